"""What a skill's script costs beside its bare commands."""

import shutil
import time
from pathlib import Path

from . import tasks
from .measure import Result, Sample, in_turns
from .world import World

REPOSITORY = """
    git init -q; echo 'version = 1.3.0' > app.toml; echo '# Changes' > CHANGES.md
    git add .; git commit -qm Start; git tag start
"""
RELEASE = [
    "sed -i 's/1.3.0/1.4.0/' app.toml",
    "echo '## 1.4.0' >> CHANGES.md",
    "git commit -qam 'Release 1.4.0'",
    "git tag v1.4.0",
]


def _script(world: World, folder: Path, commands: list[str], *flags: str) -> Path:
    store = world.new_store()
    world.record("task", folder, commands)
    world.run(world.binary, "draft", "task", *flags)
    return store / "drafts/task/scripts/run.sh"


def _timed(world: World, folder: Path, *argv: str | Path) -> Sample:
    began = time.perf_counter()
    world.run(*argv, cwd=folder)
    return Sample(time.perf_counter() - began)


def short_task(world: World) -> Result:
    commands = [tasks.TOTALS, tasks.BEST]
    shop = world.shop()
    script = _script(world, shop, commands)
    contenders = {
        "the script": lambda: _timed(world, shop, "bash", script),
        "its commands": lambda: _timed(world, shop, "bash", "-c", "\n".join(commands)),
    }
    ours, bare = series = in_turns(contenders, world.runs(31))
    return Result("A short task, run again", series, bare, "at most 30 ms more", ours.median - bare.median <= 0.03)


def large_release(world: World) -> Result:
    small, large, files = world.folder(), world.folder(), world.scaled(50_000)
    for n in range(files):
        (large / f"src/d{n // 100}").mkdir(parents=True, exist_ok=True)
        (large / f"src/d{n // 100}/{n}.txt").write_text(f"a line of file {n}\n")
    for project in small, large:
        world.run("sh", "-ec", REPOSITORY, cwd=project)
    script = _script(world, small, RELEASE, "--goal", "Release version 1.4.0")

    def from_the_start(*argv: str | Path) -> Sample:
        world.run("sh", "-c", "git reset -q --hard start; git tag -d v1.4.0; git status", cwd=large)
        return _timed(world, large, *argv)

    contenders = {
        "the script": lambda: from_the_start("bash", script, "--version", "1.4.0"),
        "its commands": lambda: from_the_start("bash", "-ec", "\n".join(RELEASE)),
        "`git status`": lambda: from_the_start("git", "status"),
    }
    ours, bare, status = series = in_turns(contenders, world.runs(9))
    shutil.rmtree(large)
    is_met = ours.median - bare.median <= 3 * status.median
    return Result(f"A release among {files:,} files", series, bare, "at most 3× `git status` more", is_met)
