"""How many small bugs in a drafted script its own cases catch."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .measure import Result, Sample, Series
from .mutants import BUGS, Bug
from .subjects import TASKS
from .world import World

SCRIPT = "scripts/run.sh"
CHECK_FAILED = 1


def _verify(world: World, draft: Path) -> int:
    command: list[str | Path] = [world.binary, "verify", draft]
    return subprocess.run(command, cwd=world.root, env=world.env, capture_output=True).returncode


def _draft(world: World, name: str) -> Path:
    task, workspace, drafts = TASKS[name], world.folder() / "work", world.folder()
    workspace.mkdir()
    world.run("bash", "-ec", task.setup, cwd=workspace)
    world.record(name, workspace, task.commands)
    command: list[str | Path] = [world.binary, "draft", name, "--goal", task.goal, "--drafts", drafts, "--json"]
    verdict = json.loads(subprocess.run(command, cwd=workspace, env=world.env, capture_output=True).stdout)["verdict"]
    if verdict not in ("pass", "partial"):
        raise RuntimeError(f"the draft of `{name}` has the verdict {verdict} before any bug is put in")
    return drafts / name


def _mutant(world: World, draft: Path, bug: Bug) -> Path:
    broken = re.sub(bug.old, bug.new, (draft / SCRIPT).read_text(), count=1)
    copy = shutil.copytree(draft, world.folder() / draft.name)
    (copy / SCRIPT).write_text(broken)
    # A syntax error would be caught for the wrong reason.
    world.run("bash", "-n", copy / SCRIPT)
    return copy


def mutation(world: World) -> Result:
    world.new_store()
    drafts = {name: _draft(world, name) for name in TASKS}
    scripts = {name: (draft / SCRIPT).read_text() for name, draft in drafts.items()}
    if stale := [bug.kind for bug in BUGS if not re.search(bug.old, scripts[bug.task])]:
        raise RuntimeError(f"the scripts have no place for these bugs: {'; '.join(stale)}")
    mutants = [(bug, _mutant(world, drafts[bug.task], bug)) for bug in BUGS]
    survivors = [bug for bug, mutant in mutants if _verify(world, mutant) != CHECK_FAILED]
    for bug in survivors:
        print(f"not caught, in `{bug.task}`: {bug.kind}", file=sys.stderr)
    caught, made = Series("caught", [Sample(len(BUGS) - len(survivors))]), Series("put in", [Sample(len(BUGS))])
    is_met = caught.median >= 0.95 * made.median
    return Result("Bugs in drafted scripts", [caught, made], made, "at least 0.95×", is_met, is_count=True)
