"""What work on many skills costs."""

import random
import re
import shutil
import string
import sys
from pathlib import Path

from . import tasks
from .measure import Result, Sample, at_most, in_turns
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
    return at_most(f"`lint` of {skills:,} skills", in_turns(contenders, world.runs(5)), 0.1)


def bulk(world: World) -> Result:
    recordings = world.scaled(100)
    world.new_store()
    for n in range(recordings):
        world.record(f"task-{n}", world.shop(20 + n), tasks.SMALL)

    def draft(jobs: int) -> Sample:
        return world.time(world.binary, "draft", "--all", f"--jobs={jobs}", "--drafts", world.folder())

    series = in_turns({"2 jobs": lambda: draft(2), "1 job": lambda: draft(1)}, world.runs(2))
    return at_most(f"`draft --all` on {recordings} recordings", series, 1 / 1.7)
