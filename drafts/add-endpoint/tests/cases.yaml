# The cases that `skillrec verify` replays. The result that each expects is in expected.yaml.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 3
start: start.tar.gz
folder: work
clock: 2027-01-03T02:08:34.178269056Z
locale: C.UTF-8
time_zone: Etc/UTC
umask: '022'
tools:
- git
- python3
git:
  settings:
  - - init.defaultbranch
    - main
history:
  branch: main
  commits:
  - message: Start
steps: 1
cases:
- name: normal
  kind: normal
  about: the recording
  args:
  - --name
  - orders
  stand_ins:
  - step: 1
    kind: hand-over
    title: 'Write shop/routes/orders.py: the handler of GET /orders, with @route above @needs_token. Write tests/test_orders.py: one test that it answers 401 without a token, and one of its answer with a token. Edit nothing else; the script registers, documents and commits it.'
    files:
    - path: shop/routes/orders.py
      text: |
        from shop.core import needs_token, route

        @route("/orders")
        @needs_token
        def listing(env):
            return "200 OK", []
    - path: tests/test_orders.py
      text: |
        import unittest
        from tests.client import get

        class Endpoint(unittest.TestCase):
            def test_needs_a_token(self):
                self.assertEqual(get("/orders")[0], 401)
            def test_lists(self):
                self.assertEqual(get("/orders", "demo"), (200, []))
- name: other-values
  kind: boundary
  about: everywhere, orders is oukuvu
  differs:
  - path: shop/data.py
    diff: |
      @ 1
      -ORDERS = [{"id": 1, "open": True}, {"id": 2, "open": False}]
      +OUKUVU = [{"id": 1, "open": True}, {"id": 2, "open": False}]
    modified: 2027-01-03T02:08:33.957876769Z
  args:
  - --name
  - oukuvu
  stand_ins:
  - step: 1
    kind: hand-over
    title: 'Write shop/routes/oukuvu.py: the handler of GET /oukuvu, with @route above @needs_token. Write tests/test_oukuvu.py: one test that it answers 401 without a token, and one of its answer with a token. Edit nothing else; the script registers, documents and commits it.'
    files:
    - path: shop/routes/oukuvu.py
      text: |
        from shop.core import needs_token, route

        @route("/oukuvu")
        @needs_token
        def listing(env):
            return "200 OK", []
    - path: tests/test_oukuvu.py
      text: |
        import unittest
        from tests.client import get

        class Endpoint(unittest.TestCase):
            def test_needs_a_token(self):
                self.assertEqual(get("/oukuvu")[0], 401)
            def test_lists(self):
                self.assertEqual(get("/oukuvu", "demo"), (200, []))
- name: next-time
  kind: boundary
  about: it begins where the recording ended, with --name zamoni
  differs:
  - path: API.md
    text: |
      # API

      - `GET /orders` (token)
    modified: 2027-01-03T02:08:34.388632241Z
  - path: shop/app.py
    diff: |
      @ 5
      +import shop.routes.orders
    modified: 2027-01-03T02:08:34.327506787Z
  - path: shop/routes/orders.py
    text: |
      from shop.core import needs_token, route

      @route("/orders")
      @needs_token
      def listing(env):
          return "200 OK", []
    modified: 2027-01-03T02:08:34.175497268Z
  - path: tests/test_orders.py
    text: |
      import unittest
      from tests.client import get

      class Endpoint(unittest.TestCase):
          def test_needs_a_token(self):
              self.assertEqual(get("/orders")[0], 401)
          def test_lists(self):
              self.assertEqual(get("/orders", "demo"), (200, []))
    modified: 2027-01-03T02:08:34.185885813Z
  clock: 2027-01-03T02:08:36.178269056Z
  args:
  - --name
  - zamoni
  rules:
  - rule: writes
    path: .git
    text: zamoni
  - rule: writes
    path: API.md
    text: zamoni
  - rule: writes
    path: shop/app.py
    text: zamoni
  - rule: at-most
    path: .git
    text: orders
    times: 0
  - rule: at-most
    path: API.md
    text: orders
    times: 1
  - rule: at-most
    path: shop/app.py
    text: orders
    times: 1
  - rule: keeps
    path: API.md
    text: '- `GET /orders` (token)'
  - rule: keeps
    path: shop/app.py
    text: import shop.routes.orders
  - rule: untouched
    path: shop/routes/orders.py
  - rule: untouched
    path: tests/test_orders.py
  stand_ins:
  - step: 1
    kind: hand-over
    title: 'Write shop/routes/zamoni.py: the handler of GET /zamoni, with @route above @needs_token. Write tests/test_zamoni.py: one test that it answers 401 without a token, and one of its answer with a token. Edit nothing else; the script registers, documents and commits it.'
    files:
    - path: shop/routes/zamoni.py
      text: |
        from shop.core import needs_token, route

        @route("/zamoni")
        @needs_token
        def listing(env):
            return "200 OK", []
    - path: tests/test_zamoni.py
      text: |
        import unittest
        from tests.client import get

        class Endpoint(unittest.TestCase):
            def test_needs_a_token(self):
                self.assertEqual(get("/zamoni")[0], 401)
            def test_lists(self):
                self.assertEqual(get("/zamoni", "demo"), (200, []))
- name: other-work
  kind: boundary
  about: there is other work in API.unrelated, shop/app.unrelated, shop/routes/orders.unrelated, tests/test_orders.unrelated, work.unrelated
  differs:
  - path: API.unrelated
    modified: 2027-01-03T02:08:33.960212822Z
  - path: shop/app.unrelated
    modified: 2027-01-03T02:08:33.959054484Z
  - path: shop/routes/orders.unrelated
  - path: tests/test_orders.unrelated
  - path: work.unrelated
  args:
  - --name
  - orders
  rules:
  - rule: untouched
    path: API.unrelated
  - rule: untouched
    path: shop/app.unrelated
  - rule: untouched
    path: shop/routes/orders.unrelated
  - rule: untouched
    path: tests/test_orders.unrelated
  - rule: untouched
    path: work.unrelated
  - rule: at-most
    path: .git
    text: .unrelated
    times: 0
  stand_ins:
  - step: 1
    kind: hand-over
    title: 'Write shop/routes/orders.py: the handler of GET /orders, with @route above @needs_token. Write tests/test_orders.py: one test that it answers 401 without a token, and one of its answer with a token. Edit nothing else; the script registers, documents and commits it.'
    files:
    - path: shop/routes/orders.py
      text: |
        from shop.core import needs_token, route

        @route("/orders")
        @needs_token
        def listing(env):
            return "200 OK", []
    - path: tests/test_orders.py
      text: |
        import unittest
        from tests.client import get

        class Endpoint(unittest.TestCase):
            def test_needs_a_token(self):
                self.assertEqual(get("/orders")[0], 401)
            def test_lists(self):
                self.assertEqual(get("/orders", "demo"), (200, []))
- name: failing-check-4
  kind: boundary
  about: shop/__init__.py is broken, so that `python3 -m unittest -q` fails
  differs:
  - path: shop/__init__.py
    text: |
      other text
    modified: 2027-01-03T02:08:33.950845318Z
  args:
  - --name
  - orders
  rules:
  - rule: stops
  - rule: untouched
    path: .git
  stand_ins:
  - step: 1
    kind: hand-over
    title: 'Write shop/routes/orders.py: the handler of GET /orders, with @route above @needs_token. Write tests/test_orders.py: one test that it answers 401 without a token, and one of its answer with a token. Edit nothing else; the script registers, documents and commits it.'
    files:
    - path: shop/routes/orders.py
      text: |
        from shop.core import needs_token, route

        @route("/orders")
        @needs_token
        def listing(env):
            return "200 OK", []
    - path: tests/test_orders.py
      text: |
        import unittest
        from tests.client import get

        class Endpoint(unittest.TestCase):
            def test_needs_a_token(self):
                self.assertEqual(get("/orders")[0], 401)
            def test_lists(self):
                self.assertEqual(get("/orders", "demo"), (200, []))
- name: idle-agent
  kind: boundary
  about: the agent does nothing, so the checks must fail
  args:
  - --name
  - orders
  rules:
  - rule: stops
  - rule: untouched
    path: .git
  stand_ins:
  - step: 1
    kind: hand-over
    title: 'Write shop/routes/orders.py: the handler of GET /orders, with @route above @needs_token. Write tests/test_orders.py: one test that it answers 401 without a token, and one of its answer with a token. Edit nothing else; the script registers, documents and commits it.'
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  args:
  - --name
  - orders
  dry_run: true
