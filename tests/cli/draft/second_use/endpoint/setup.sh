# shellcheck shell=bash
# A small web shop, with no endpoint yet.
git init -q
mkdir -p shop/routes tests; echo __pycache__ > .gitignore; touch shop/__init__.py shop/routes/__init__.py tests/__init__.py
cat > shop/core.py <<'E'
ROUTES = {}
TOKENS = {"demo"}


def route(path):
    return lambda handler: ROUTES.setdefault(path, handler)


def needs_token(handler):
    def guarded(env):
        known = env.get("HTTP_AUTHORIZATION", "").removeprefix("Bearer ") in TOKENS
        return handler(env) if known else ("401 Unauthorized", {"error": "no token"})
    return guarded
E
cat > shop/data.py <<'E'
ORDERS = [{"id": 1, "open": True}, {"id": 2, "open": False}]
PRODUCTS = [{"sku": "mug", "left": 4, "cost": 2}, {"sku": "cap", "left": 0, "cost": 3}, {"sku": "bag", "left": 9, "cost": 5}]
E
cat > shop/app.py <<'E'
import json

from shop.core import ROUTES
# routes


def application(env, start_response):
    status, body = ROUTES.get(env["PATH_INFO"], lambda env: ("404 Not Found", {}))(env)
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]
E
cat > tests/client.py <<'E'
import json

from shop.app import application


def get(path, token=""):
    seen = []
    body = application({"PATH_INFO": path, "HTTP_AUTHORIZATION": f"Bearer {token}"}, lambda status, _: seen.append(status))
    return int(seen[0][:3]), json.loads(body[0])
E
printf '# API\n\n' > API.md; git add .; git commit -qm Start
