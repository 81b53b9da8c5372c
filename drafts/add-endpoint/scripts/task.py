import argparse
import json
import keyword
import re
import subprocess
import sys
from pathlib import Path


def stop(why):
    sys.exit(f"error: {why}")


def run(*cmd, **kw):
    """Return a command's output, or stop if it fails."""
    done = subprocess.run([str(c) for c in cmd], capture_output=True, encoding="utf-8", **kw)
    if done.returncode:
        stop(f"{' '.join(map(str, cmd))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def read(path):
    if not Path(path).is_file():
        stop(f"{path} is missing")
    return Path(path).read_text(encoding="utf-8")


def append(path, line):
    old = read(path)
    with open(path, "a", encoding="utf-8") as f:
        f.write(("\n" if old and not old.endswith("\n") else "") + line + "\n")


def hand_over(task):
    print(json.dumps({"task": task, "then": "--written"}))
    sys.exit(4)


p = argparse.ArgumentParser()
p.add_argument("--name", required=True)
p.add_argument("--written", action="store_true")
a = p.parse_args()
name = a.name.removeprefix("/")
module = re.sub(r"[-/]", "_", name)
if not re.fullmatch(r"[A-Za-z][\w/-]*", name) or keyword.iskeyword(module):
    stop("--name must be a fixed path of letters, digits, _, - and /, and no Python keyword")
path, code, test = f"/{name}", f"shop/routes/{module}.py", f"tests/test_{module}.py"
app, api, load = "shop/app.py", "API.md", f"import shop.routes.{module}"
lines = read(app).splitlines(keepends=True)
if f"`GET {path}`" in read(api) or load in map(str.strip, lines):
    stop(f"GET {path} is already in {api} or {app}")
marks = [i for i, line in enumerate(lines) if line.startswith("# routes")]
if len(marks) != 1:
    stop(f"{app} needs exactly one '# routes' line; it has {len(marks)}")
for other in Path("shop").rglob("*.py"):
    if str(other) != code and re.search(rf"@route\([\"']{re.escape(path)}[\"']\)", read(other)):
        stop(f"{other} serves {path} already")
if run("git", "status", "--porcelain", "--", app, api):
    stop(f"{app} or {api} has uncommitted changes, which would get into the commit")
if not a.written:
    for f in (code, test):
        if Path(f).exists():
            stop(f"{f} exists already; if it is your finished work, add --written")
    for f in ("shop/core.py", "shop/data.py", "tests/client.py"):
        print(f"--- {f}\n{read(f)}")
    hand_over(
        f"Write {code}: the handler of GET {path}, with @route above @needs_token. Write {test}: one test that it "
        "answers 401 without a token, and one of its answer with a token. "
        "Edit nothing else; the script registers, documents and commits it."
    )

if not re.search(r"^\s*@needs_token\b", read(code), re.M):
    stop(f"{code} must use @needs_token")
tests = read(test)
if not re.search(r"assert.*\b401\b", tests) or path not in tests or len(re.findall(r"def test", tests)) < 2:
    stop(f"{test} must assert 401 for {path} without a token, and have a second test of the answer")
lines.insert(marks[0] + 1, load + "\n")
Path(app).write_text("".join(lines), encoding="utf-8")
run("python3", "-m", "unittest", "-q")
status = run("python3", "-c", "import sys; from tests.client import get; print(get(sys.argv[1])[0])", path).strip()
if status != "401":
    stop(f"GET {path} answers {status} without a token, not 401; put @route above @needs_token")
append(api, f"- `GET {path}` (token)")
run("git", "add", "--", code, test, app, api)
run("git", "commit", "-qm", f"Add GET {path}", "--", code, test, app, api)
print(f"committed GET {path}")
