"""What the hooks cost a coding agent, and how fast `suggest` reads a long history."""

import json
import random
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from .measure import Result, Sample, in_turns
from .world import World, discard

CALLS = 20
EVERYDAY = [
    "ls",
    "cd src",
    "git status",
    "vim a@.py",
    "git add .",
    "git commit -m @",
    "make test",
    "rm @.tmp",
    "tool@ run",
]
TASK = ["pg_dump shop@ > @.sql", "gzip -9 @.sql", "scp @.sql.gz backup:"]


def _call(world: World, project: Path) -> Sample:
    """The mean time of both hooks of a call that changes one file, with the shell that an agent starts for each."""
    settings = json.loads((project / ".claude/settings.local.json").read_text())
    hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = {"cwd": str(project), "session_id": "bench", "tool_name": "Bash", "tool_input": {"command": "date >> log"}}

    def send(event: str) -> float:
        payload = json.dumps(call | {"hook_event_name": event, "tool_response": {"stdout": ""}})
        began = time.perf_counter()
        subprocess.run(["sh", "-c", hook], input=payload, text=True, cwd=project, env=world.env, check=True)
        return time.perf_counter() - began

    def timed() -> float:
        before = send("PreToolUse")
        with (project / "log").open("a") as log:
            log.write("a line\n")
        return before + send("PostToolUse")

    return Sample(statistics.mean(timed() for _ in range(CALLS)))


def hook(world: World) -> Result:
    store, small, large, repository = world.new_store(), world.shop(), world.large_tree, world.folder()
    git = ["git", f"--git-dir={repository}", "--work-tree=."]
    world.run("git", "init", "--bare", repository)
    world.run(*git, "add", "-A", cwd=large)
    world.run(*git, "commit", "--quiet", "--message=start", cwd=large)
    for project in (small, large):
        world.run(world.binary, "connect", "claude", "--yes", cwd=project)
        _call(world, project)  # The first hook takes the first snapshot.
    contenders = {
        "skillrec": partial(_call, world, large),
        "skillrec, in a folder of one file": partial(_call, world, small),
        "`git status`": partial(world.time, *git, "status", cwd=large),
    }
    in_large, in_small, status = series = in_turns(contenders, world.runs(5))
    for name, project in (("small", small), ("large", large)):
        world.run(world.binary, "capture", name, "--no-draft", cwd=project)
        steps = json.loads(world.run(world.binary, "show", name, "--json"))["steps"]
        if sum(bool(step["changes"]) for step in steps) != CALLS * (world.runs(5) + 1):
            raise RuntimeError(f"the hooks lost calls in the {name} project")
        world.run(world.binary, "disconnect", "claude", cwd=project)
        (project / "log").unlink()
    discard(repository)
    discard(store)
    met = in_large.median <= 0.5 * status.median and in_small.median <= 0.025
    work = f"An agent's two hooks for a call, among {world.scaled(100_000):,} files"
    return Result(work, series, status, "at most 0.5×, and 25 ms in the small folder", met)


def _history(world: World, commands: int) -> Path:
    chance, lines = random.Random(1), list[str]()
    while len(lines) < commands:
        value = str(chance.randrange(100_000))
        lines += (line.replace("@", value) for line in (TASK if chance.random() < 0.002 else [chance.choice(EVERYDAY)]))
    history = world.folder() / "history"
    history.write_text("".join(f": {1_700_000_000 + 30 * n}:0;{line}\n" for n, line in enumerate(lines)))
    if "pg_dump" not in world.run(world.binary, "suggest", history):
        raise RuntimeError("the planted task was not found")
    return history


def suggest(world: World) -> Result:
    sizes = (world.scaled(100_000), world.scaled(1_000_000))
    contenders = {f"{n:,} commands": partial(world.time, world.binary, "suggest", _history(world, n)) for n in sizes}
    usual, tenfold = series = in_turns(contenders, world.runs(3))
    met = usual.median <= 2 and (usual.megabytes or 0) <= 200 and tenfold.median <= 12 * usual.median
    return Result("`suggest`", series, usual, "2 s and 200 MB, then at most 12×", met)
