"""How long a person waits for a draft."""

import resource
import time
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
    return Result(work, [drafting, doing], doing, "at most 3× plus 1 s", drafting.median <= 3 * doing.median + 1)


def _processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bulk_beside_baseline(world: World) -> Result:
    """Each binary drafts the recordings that it made itself."""
    count = world.scaled(20)

    def contender(binary: Path | None) -> Contender:
        own = replace(world, binary=binary or world.binary)
        for n in range(count):
            own.record(f"task-{n}", own.shop(20 + n), tasks.SMALL)

        def draft() -> Sample:
            before = _processor_time()
            own.run(own.binary, "draft", "--all", "--drafts", own.folder())
            return Sample(_processor_time() - before)

        return draft

    series = in_turns({"skillrec": contender(None), "the baseline": contender(world.baseline)}, world.runs(2))
    return at_most(f"`draft --all` on {count} recordings, in processor time", series, 0.5)


def judging_again(world: World) -> Result:
    """The demo's task, with the demo's proposal put right and then edited before each run."""
    world.new_store()
    shop, proposal = world.folder(), world.folder()
    (shop / "sales.csv").write_bytes((DEMO / "sales.csv").read_bytes())
    world.record("task", shop, (DEMO / "commands.txt").read_text().splitlines())
    (proposal / "scripts").mkdir()
    (proposal / "skillrec.json").write_bytes((DEMO / "plausible.json").read_bytes())
    sound = (DEMO / "plausible.sh").read_text().replace("-k2,2r", "-k2,2nr")
    series = Series("skillrec", [])
    for turn in range(world.runs(5) + 1):
        (proposal / "scripts/totals.sh").write_text(f"{sound}# Edit {turn}\n")
        taken = world.time(world.binary, "draft", "task", "--propose", proposal)
        series.samples.extend([taken] if turn else [])
    return Result("Judging an edited proposal again", [series], series, "at most 2 s", series.median <= 2)
