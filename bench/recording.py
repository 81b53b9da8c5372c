"""What recording costs the person at the terminal."""

import shutil
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import tasks
from .measure import Result, Sample, at_most, in_turns
from .terminal import Terminal
from .world import World, discard

SCRIPT = "script(1)"
ASCIINEMA = "asciinema"
BARE = "a bare PTY"
A_STEP = "true"  # `record` fails if it has nothing to save.


def _shells(world: World, who: list[str], job: Callable[[Terminal], float]) -> dict[str, Callable[[], Sample]]:
    """`job` in a new bash under each of these recorders."""

    def sample(label: str) -> Sample:
        store, workspace = world.new_store(), world.folder()
        argv = {
            "skillrec": world.recorder(),
            SCRIPT: ["script", "--quiet", f"{store}/log"],
            ASCIINEMA: [shutil.which("asciinema") or "asciinema", "rec", "--quiet", f"{store}/log.cast"],
            BARE: ["bash"],
        }[label]
        with world.terminal(argv, workspace) as terminal:
            taken = Sample(job(terminal), None if label == BARE else terminal.kibibytes())
            terminal.run(A_STEP)
        discard(store)
        return taken

    return {label: partial(sample, label) for label in who}


def output(world: World) -> Result:
    text = world.folder() / "text"
    text.write_text(tasks.LINE * world.scaled(100_000_000 // len(tasks.LINE)))
    shells = _shells(world, ["skillrec", SCRIPT, ASCIINEMA, BARE], lambda terminal: terminal.run(f"cat {text}"))
    ours, *peers, _ = series = in_turns(shells, world.runs(5))
    peer = min(peers, key=lambda peer: peer.median)
    met = ours.median <= peer.median and (ours.megabytes or 0) < 50
    discard(text.parent)
    return Result(f"{world.scaled(100)} MB of output", series, peer, "at most 1×, under 50 MB", met)


def digits(world: World) -> Result:
    """Short lines, for a reader that waits in `select` before each read, as most terminals do."""
    text = world.folder() / "text"
    text.write_text("".join(f"{n:079}\n" for n in range(world.scaled(50_000_000 // 80))))

    def cat(terminal: Terminal) -> float:
        terminal.selects = True
        return terminal.run(f"cat {text}")

    series = in_turns(_shells(world, ["skillrec", BARE, SCRIPT], cat), world.runs(9))
    discard(text.parent)
    return at_most(f"{world.scaled(50)} MB of 79-digit lines", series, 1)


def echo(world: World) -> Result:
    def keystrokes(terminal: Terminal) -> float:
        times: list[float] = []
        for _ in range(world.scaled(20)):
            times += (terminal.time(b"x", b"x") for _ in range(100))
            terminal.run("\x15")
        return statistics.median(times)

    series = in_turns(_shells(world, ["skillrec", BARE, SCRIPT], keystrokes), world.runs(15))
    return at_most("A keystroke's echo", series, 1.2)


def snapshot(world: World) -> Result:
    tree = world.large_tree

    def record(folder: Path) -> Sample:
        store = world.new_store()
        with world.terminal(world.recorder(), folder) as terminal:
            taken = Sample(terminal.seconds_to_prompt, terminal.kibibytes())
            terminal.run(A_STEP)
        discard(store)
        return taken

    def git_add() -> Sample:
        repository = world.folder()
        world.run("git", "init", "--bare", repository)
        taken = world.time("git", f"--git-dir={repository}", "--work-tree=.", "add", "-A", cwd=tree)
        discard(repository)
        return taken

    contenders = {
        "skillrec": lambda: record(tree),
        "skillrec, in a folder of one file": lambda: record(world.shop()),
        "`git add -A`": git_add,
    }
    series = in_turns(contenders, world.runs(3))
    return at_most(f"First snapshot of {world.scaled(100_000):,} files", series, 0.3)


def wait(world: World) -> Result:
    tree, repository = world.large_tree, world.folder()
    git = ["git", f"--git-dir={repository}", "--work-tree=."]
    world.run("git", "init", "--bare", repository)
    world.run(*git, "add", "-A", cwd=tree)
    world.run(*git, "commit", "--quiet", "--message=start", cwd=tree)
    world.run(*git, "status", cwd=tree)
    store = world.new_store()
    command = "echo x >> d0/0.txt"
    with (
        world.terminal(world.recorder("large"), tree) as large,
        world.terminal(world.recorder("small"), world.shop()) as small,
        world.terminal(["bash"], world.shop()) as bare,
    ):
        small.run("mkdir d0")
        bare.run("mkdir d0")

        def added(recorded: Terminal) -> Sample:
            return Sample(statistics.mean(recorded.run(command) - bare.run(command) for _ in range(20)))

        contenders = {
            "skillrec": lambda: added(large),
            "skillrec, in a folder of one file": lambda: added(small),
            "`git status`": lambda: world.time(*git, "status", cwd=tree),
        }
        series = in_turns(contenders, world.runs(9))
    discard(repository)
    discard(store)
    return at_most("Wait added to a command there", series, 0.1)
