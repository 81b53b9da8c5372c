# What each case of cases.yaml must give. `skillrec verify --update` rewrites this file.
normal:
  changes:
  - path: .git
    is: git
    text: |
      ref refs/heads/main
        is new commit 1
      new commit 1
        parent old commit 4d48d7f096a5 "Start"
        message
        | Add GET /orders
        writes API.md (100644) as it is in the workspace
        writes shop/app.py (100644) as it is in the workspace
        writes shop/routes/orders.py (100644) as it is in the workspace
        writes tests/test_orders.py (100644) as it is in the workspace
      index: nothing staged
  - path: API.md
    mode: '644'
    text: |
      # API

      - `GET /orders` (token)
  - path: shop/app.py
    mode: '644'
    diff: |
      @ 5
      +import shop.routes.orders
  - path: shop/routes/orders.py
    mode: '644'
    text: |
      from shop.core import needs_token, route

      @route("/orders")
      @needs_token
      def listing(env):
          return "200 OK", []
  - path: tests/test_orders.py
    mode: '644'
    text: |
      import unittest
      from tests.client import get

      class Endpoint(unittest.TestCase):
          def test_needs_a_token(self):
              self.assertEqual(get("/orders")[0], 401)
          def test_lists(self):
              self.assertEqual(get("/orders", "demo"), (200, []))
other-values:
  changes:
  - path: .git
    is: git
    text: |
      {{@any order}}
      ref refs/heads/main
        is new commit 1
      new commit 1
        parent old commit {{@text}}
        message
        | Add GET /oukuvu
        writes API.md (100644) as it is in the workspace
        writes shop/app.py (100644) as it is in the workspace
        writes shop/routes/oukuvu.py (100644) as it is in the workspace
        writes tests/test_oukuvu.py (100644) as it is in the workspace
      index: nothing staged
  - path: API.md
    mode: '644'
    text: |
      {{@any order}}
      # API

      - `GET /oukuvu` (token)
  - path: shop/app.py
    mode: '644'
    diff: |
      @ 1
      +{{@any order}}
      @ 5
      +import shop.routes.oukuvu
  - path: shop/routes/oukuvu.py
    mode: '644'
    text: '{{@lines}}'
  - path: tests/test_oukuvu.py
    mode: '644'
    text: '{{@lines}}'
