"""Whether ten times the job costs more than ten times the time or memory."""

import json
from collections.abc import Callable
from functools import partial

from . import tasks
from .libraries import library_of
from .measure import Contender, Result, Sample, in_turns
from .terminal import PROMPT
from .world import World


def _tenfold(world: World, work: str, unit: str, prepare: Callable[[int], Contender], runs: int) -> Result:
    usual = world.scaled(100)
    large, small = series = in_turns({f"{n:,} {unit}": prepare(n) for n in (usual * 10, usual)}, world.runs(runs))
    met = large.median <= 10 * small.median and (large.megabytes or 0) <= 10 * (small.megabytes or 0)
    return Result(work, series, small, "at most 10×", met)


def output(world: World) -> Result:
    megabyte = world.folder() / "text"
    megabyte.write_text(tasks.LINE * (1_000_000 // len(tasks.LINE)))

    def sample(megabytes: int) -> Sample:
        world.new_store()
        return world.record("task", world.shop(), [f"yes {megabyte} | head -{megabytes} | xargs cat"])

    return _tenfold(world, "Recording output", "MB", lambda megabytes: partial(sample, megabytes), 1)


def record(world: World) -> Result:
    def sample(steps: int) -> Sample:
        world.new_store()
        return world.record("task", world.shop(), tasks.messy(steps))

    return _tenfold(world, "Recording", "steps", lambda steps: partial(sample, steps), 3)


def prune(world: World, longer_skill: bool) -> Result:
    world.new_store()

    def prepare(steps: int) -> Contender:
        world.record(f"task-{steps}", world.shop(), tasks.messy(steps, steps // 10 if longer_skill else 10))
        return lambda: world.time(world.binary, "draft", f"task-{steps}", "--drafts", world.folder())

    return _tenfold(world, f"`draft`, {'a tenth' if longer_skill else '10'} of the steps needed", "steps", prepare, 1)


def import_(world: World) -> Result:
    def prepare(steps: int) -> Contender:
        typescript = world.folder() / "typescript"
        commands = tasks.messy(steps)
        with world.terminal(["script", "--quiet", str(typescript)], world.shop()) as terminal:
            for command in commands:
                terminal.run(command)
        argv = ["import", str(typescript), "--name=task", f"--prompt={PROMPT.decode()}", f"--start={world.shop()}"]

        def sample() -> Sample:
            world.new_store()
            taken = world.time(world.binary, *argv)
            found = len(json.loads(world.run(world.binary, "show", "task", "--json"))["steps"])
            if found != len(commands):
                raise RuntimeError(f"{found} of {len(commands)} steps were imported")
            return taken

        return sample

    return _tenfold(world, "`import --start`", "steps", prepare, 3)


def verify(world: World) -> Result:
    def prepare(skills: int) -> Contender:
        return partial(world.time, world.binary, "verify", library_of(world, skills))

    return _tenfold(world, "`verify` of a library", "skills", prepare, 3)
