"""What verifying and pruning cost."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from . import tasks
from .measure import Result, Sample, Series, at_most, in_turns
from .world import World, discard


def _draft_busy_task(world: World, workspace: Path) -> Path:
    store = world.new_store()
    world.record("task", world.shop(tasks.BUSY_ROWS, workspace), tasks.BUSY)
    world.run(world.binary, "draft", "task")
    for made in ("largest.csv", "totals.csv", "best.csv"):
        (workspace / made).unlink()
    return store / "drafts/task"


def verify_case(world: World) -> Result:
    workspace = world.folder()
    draft = _draft_busy_task(world, workspace)
    on_a_copy = """
        cp -a "$1" "$2"
        bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --bind "$TMPDIR" "$TMPDIR" \\
            --bind "$2" "$2" --chdir "$2" bash "$3"
        rm -r "$2"
    """
    bare = ["bash", "-ec", on_a_copy, "bare", workspace, world.root / "copy", draft / "scripts/run.sh"]
    contenders = {
        "skillrec": lambda: world.time(world.binary, "verify", "task", "--case", "normal"),
        "one run in bare bubblewrap": lambda: world.time(*map(str, bare)),
    }
    return at_most("`verify` of its recorded case", in_turns(contenders, world.runs(15)), 1.15)


def verify_large(world: World) -> Result:
    tree = world.large_tree
    store = _draft_busy_task(world, tree).parent.parent
    world.run(world.binary, "verify", "task")

    def first_time() -> Sample:
        if (store / "cache").exists():
            discard(store / "cache")
        return world.time(world.binary, "verify", "task")

    def copy() -> Sample:
        target = world.folder()
        taken = world.time("cp", "-a", tree, target)
        discard(target)
        return taken

    contenders = {
        "skillrec": lambda: world.time(world.binary, "verify", "task"),
        "skillrec, with an empty cache": first_time,
        "`cp -a`": copy,
    }
    series = in_turns(contenders, world.runs(3))
    discard(store)
    return at_most(f"That task among {world.scaled(100_000):,} files", series, 0.1)


def delta_debug(steps: int, suffices: Callable[[tuple[int, ...]], bool]) -> tuple[tuple[int, ...], int]:
    """Zeller's ddmin: the steps that it keeps, and its replays. No set of steps is replayed twice."""
    tried: dict[tuple[int, ...], bool] = {}

    def passes(subset: tuple[int, ...]) -> bool:
        if subset not in tried:
            tried[subset] = suffices(subset)
        return tried[subset]

    kept, parts = tuple(range(steps)), 2
    while len(kept) > 1:
        spans = [(len(kept) * n // parts, len(kept) * (n + 1) // parts) for n in range(parts)]
        if subset := next(filter(passes, (kept[start:end] for start, end in spans)), None):
            kept, parts = subset, 2
        elif complement := next(filter(passes, (kept[:start] + kept[end:] for start, end in spans)), None):
            kept, parts = complement, max(parts - 1, 2)
        elif parts < len(kept):
            parts = min(parts * 2, len(kept))
        else:
            break
    return kept, len(tried)


def prune(world: World) -> Result:
    commands = tasks.messy(world.scaled(100))
    world.new_store()
    world.record("task", world.shop(), commands)
    report = json.loads(world.run(world.binary, "draft", "task", "--json"))

    def outcome(steps: tuple[int, ...]) -> dict[str, bytes]:
        copy = world.shop()
        world.run("bash", "-c", "".join(f"{commands[step]}\n" for step in steps) + "true", cwd=copy)
        files = {path.name: path.read_bytes() for path in copy.iterdir()}
        shutil.rmtree(copy)
        return files

    recorded = outcome(tuple(range(len(commands))))
    needed, replays = delta_debug(len(commands), lambda steps: outcome(steps) == recorded)
    kept = tuple(step["index"] - 1 for step in report["steps"] if step["kept"])
    if kept != needed:
        raise RuntimeError(f"skillrec kept {kept}, and delta debugging {needed}")
    ours = Series("skillrec", [Sample(report["replays"])])
    peer = Series("plain delta debugging", [Sample(replays)])
    work = f"Replays to prune {len(commands)} steps to {len(kept)}"
    return Result(work, [ours, peer], peer, "at most 4", ours.median <= 4, is_count=True)
