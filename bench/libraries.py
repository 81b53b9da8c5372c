"""What work on many skills costs."""

import json
import random
import re
import shutil
import string
import sys
import time
from pathlib import Path

from . import tasks
from .measure import Result, Sample, Series, at_most, in_turns
from .world import World

VALIDATE = """
import pathlib, sys, skills_ref
sys.exit(any([skills_ref.validate(skill) for skill in pathlib.Path(sys.argv[1]).iterdir()]))
"""


def library_of(world: World, skills: int) -> Path:
    """Copies of one real draft, each with its own name and description."""
    draft = world.new_store() / "drafts/task"
    world.record("task", world.shop(), tasks.SMALL)
    world.run(world.binary, "draft", "task")
    document = (draft / "SKILL.md").read_text()
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(5000)]
    library = world.folder()
    for n in range(skills):
        copy = shutil.copytree(draft, library / f"task-{n}")
        about = f"Totals {' '.join(chance.sample(words, 15))}. Use when asked for {' '.join(chance.sample(words, 5))}."
        text = re.sub(r"(?m)^name: .*\ndescription: .*", f"name: task-{n}\ndescription: {about}", document, count=1)
        (copy / "SKILL.md").write_text(text)
    return library


def lint(world: World) -> Result:
    skills = world.scaled(1000)
    library = library_of(world, skills)
    contenders = {
        "skillrec, every rule": lambda: world.time(world.binary, "lint", "--strict", library),
        "skillrec `--format-only`": lambda: world.time(world.binary, "lint", "--strict", "--format-only", library),
        "skills-ref, in one process": lambda: world.time(sys.executable, "-c", VALIDATE, library),
    }
    return at_most(f"`lint` of {skills:,} skills", in_turns(contenders, world.runs(5)), 0.05)


def gate(world: World) -> Result:
    skills = world.scaled(1000)
    drafts, project = library_of(world, skills), world.folder()
    for draft in sorted(drafts.iterdir()):
        world.run(world.binary, "promote", draft, "--yes", "--to", project / "skills")
    world.run("sh", "-ec", "git init -qb main; git add .; git commit -qm Start", cwd=project)
    with (drafts / "task-0/SKILL.md").open("a") as page:
        page.write("\nOne more line.\n")
    world.run(world.binary, "promote", drafts / "task-0", "--yes", "--to", project / "skills")
    command: list[str | Path] = [world.binary, "verify", "skills", "--gate"]
    contenders = {
        "`--changed`, with one skill changed": lambda: world.time(*command, "--changed", "main", cwd=project),
        "the whole library": lambda: world.time(*command, cwd=project),
    }
    return at_most(f"`verify --gate` of {skills:,} skills", in_turns(contenders, world.runs(1)), 0.05)


def usage(world: World) -> Result:
    script, shop = library_of(world, 1) / "task-0/scripts/run.sh", world.shop()

    def run(state: str) -> Sample:
        world.run(world.binary, "config", "usage", state)
        began = time.perf_counter()
        world.run("bash", script, cwd=shop)
        return Sample(time.perf_counter() - began)

    runs = world.runs(31)
    on, off = in_turns({"with the log on": lambda: run("on"), "with it off": lambda: run("off")}, runs)
    if json.loads(world.run(world.binary, "usage", "--json"))["skills"][0]["runs"] != runs:
        raise RuntimeError("the runs were not logged")
    return Result("A skill's script", [on, off], off, "at most 10 ms more", on.median - off.median <= 0.01)


def usage_log(world: World) -> Result:
    lines, log = world.scaled(1_000_000), world.folder() / "log.jsonl"
    run = {"v": 1, "event": "run", "version": "1.0.0", "time": "2026-03-02T09:30:00Z", "flags": ["--input", "a.csv"]}
    with log.open("w") as file:
        for n in range(lines):
            ending = {"outputs": ["out.txt"], "status": int(n % 9 == 0), "step": n % 5, "ms": n % 999}
            file.write(json.dumps(run | {"skill": f"task-{n % 200}"} | ending) + "\n")
    [series] = in_turns({"skillrec": lambda: world.time(world.binary, "usage", log)}, world.runs(3))
    return Result(f"`usage` of {lines:,} lines", [series], series, "at most 2 s", series.median <= 2)


def cached(world: World) -> Result:
    skills = world.scaled(1000)
    library = library_of(world, skills)

    def verify() -> Sample:
        return world.time(world.binary, "verify", library, "--cached")

    first = Series("the first time", [verify()])
    series = [*in_turns({"skillrec `--cached`": verify}, world.runs(5)), first]
    return at_most(f"`verify` of {skills:,} unchanged skills", series, 0.03)
