"""How long a person waits for a draft."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from . import tasks
from .measure import Contender, Result, Sample, Series, at_most, in_turns
from .world import World

DEMO = Path(__file__).parent.parent / "src/cmd/demo"
COMMITS = 50
REPOSITORY = """
    git init -q; echo 'version = 1.3.0' > app.toml; echo '# Changes' > CHANGES.md
    echo 'sleep 2; ! grep -rq FIXME src' > test.sh
    git add .; git commit -qm Start
    for n in $(seq $1); do echo "change $n" >> src/d0/0.txt; git commit -qam "Change $n"; done
    git gc -q
"""
RELEASE = [
    "sh test.sh",
    "sed -i 's/1.3.0/1.4.0/' app.toml",
    "echo '## 1.4.0' >> CHANGES.md",
    "git commit -qam 'Release 1.4.0'",
    "git tag v1.4.0",
]


def exit_to_verdict(world: World) -> Result:
    files = world.scaled(5000)
    drafting, doing = Series("from `exit` to the verdict", []), Series("the task itself", [])
    for _ in range(world.runs(3)):
        project = world.folder()
        for n in range(files):
            (project / f"src/d{n // 50}").mkdir(parents=True, exist_ok=True)
            (project / f"src/d{n // 50}/{n}.txt").write_text(f"a line of file {n}\n" * 40)
        world.run("sh", "-ec", REPOSITORY, "sh", str(COMMITS), cwd=project)
        world.new_store()
        with world.terminal(world.recorder(), project) as terminal:
            began = time.perf_counter()
            for command in RELEASE:
                terminal.run(command)
            doing.samples.append(Sample(time.perf_counter() - began))
            began = time.perf_counter()
        world.run(world.binary, "draft", "task", "--goal", "Release version 1.4.0")
        drafting.samples.append(Sample(time.perf_counter() - began))
    work = f"A release in a repository of {files:,} files"
    return Result(work, [drafting, doing], doing, "at most 5× plus 2 s", drafting.median <= 5 * doing.median + 2)


def _beside_baseline(world: World, record: Callable[[World], object], runs: int) -> list[Series]:
    """Each binary drafts the recordings that it made itself."""

    def contender(binary: Path | None) -> Contender:
        own = replace(world, binary=binary or world.binary)
        record(own)
        return lambda: own.time(own.binary, "draft", "--all", "--jobs=1", "--drafts", own.folder())

    return in_turns({"skillrec": contender(None), "the baseline": contender(world.baseline)}, world.runs(runs))


def bulk_beside_baseline(world: World) -> Result:
    count = world.scaled(100)

    def record(own: World) -> None:
        for n in range(count):
            own.record(f"task-{n}", own.shop(20 + n), tasks.SMALL)

    return at_most(f"`draft --all` on {count} recordings, one job", _beside_baseline(world, record, 2), 1.2)


def demo_beside_baseline(world: World) -> Result:
    def record(own: World) -> None:
        shop = own.folder()
        (shop / "sales.csv").write_bytes((DEMO / "sales.csv").read_bytes())
        own.record("task", shop, (DEMO / "commands.txt").read_text().splitlines())

    return at_most("Drafting the demo's task", _beside_baseline(world, record, 5), 1.5)
