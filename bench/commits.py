"""How fast `suggest --commits` groups a long history."""

import json
import random
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .measure import Result, in_turns
from .world import World

VERBS = ["Fix", "Add", "Remove", "Speed up", "Document", "Test", "Rename", "Simplify"]
FILES = 1000
RELEASE_EVERY = 50


def _commits(count: int) -> Iterator[tuple[str, dict[str, str]]]:
    """Each subject with the files that it writes: work on up to five files, the busy ones most, and releases."""
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(FILES)]
    paths = [f"src/{words[n % 10]}/{words[n % 50]}/{words[n]}.c" for n in range(FILES)]

    def code() -> str:
        return "".join(f"{chance.choice(words)}({chance.choice(words)});\n" for _ in range(20))

    yield "Start", {path: code() for path in paths}
    for n in range(count):
        if n % RELEASE_EVERY == 0:
            yield f"Release 1.{n}.0", {"app.toml": f'version = "1.{n}.0"\n', "README": f"Install 1.{n}.0.\n"}
        else:
            changed = [paths[int(FILES * chance.random() ** 3)] for _ in range(chance.randint(1, 5))]
            subject = " ".join([chance.choice(VERBS), *chance.choices(words, k=3)])
            yield f"{subject} (#{n})", {path: code() for path in changed}


def _repository(world: World, count: int) -> Path:
    folder = world.folder()
    world.run("git", "init", "--quiet", "--initial-branch=main", cwd=folder)
    stream = list[str]()
    for n, (subject, files) in enumerate(_commits(count)):
        stream.append(f"commit refs/heads/main\ncommitter Bench <bench@example.com> {1_400_000_000 + n * 3600} +0000\n")
        stream.append(f"data {len(subject)}\n{subject}\n")
        stream += (f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    fast_import = ["git", "fast-import", "--quiet"]
    subprocess.run(fast_import, input="".join(stream), text=True, cwd=folder, env=world.env, check=True)
    world.run("git", "repack", "-adfq", cwd=folder)
    found = json.loads(world.run(world.binary, "suggest", "--commits", "--json", cwd=folder))["tasks"]
    if [task["name"] for task in found] != ["release"]:
        raise RuntimeError(f"the releases are the only chore, but this was found: {found}")
    return folder


def grouping(world: World) -> Result:
    count = world.scaled(10_000)
    folder = _repository(world, count)
    contenders = {
        "skillrec": partial(world.time, world.binary, "suggest", "--commits", cwd=folder),
        "`git log --name-status`": partial(world.time, "git", "log", "--name-status", cwd=folder),
    }
    ours, git = series = in_turns(contenders, world.runs(7))
    met = ours.median <= 2 * git.median and (ours.megabytes or 0) <= 200
    return Result(f"`suggest --commits` on {count:,} commits", series, git, "at most 2×, in 200 MB", met)


def growth(world: World) -> Result:
    suggest = partial(world.time, world.binary, "suggest", "--commits")
    sizes = (world.scaled(100_000), world.scaled(10_000))
    contenders = {f"{n:,} commits": partial(suggest, cwd=_repository(world, n)) for n in sizes}
    tenfold, usual = series = in_turns(contenders, world.runs(3))
    return Result("`suggest --commits`", series, usual, "at most 12×", tenfold.median <= 12 * usual.median)
