"""How many bugs in an author's script the judge refutes or doubts, when each keeps the recorded result."""

import json
import shutil
import subprocess
import sys
import time
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .measure import Result, Sample, Series
from .world import World

LANGUAGES = ("bash", "python3")


@dataclass
class Task:
    name: str
    goal: str
    setup: str
    commands: list[str]
    inputs: dict[str, str]
    later: list[tuple[str, list[str]]]
    bash: str
    python3: str
    bugs: list[tuple[str, str, str, str]]

    def script(self, language: str, old: str = "", new: str = "") -> str:
        sound = self.bash if language == "bash" else self.python3
        if old not in sound:
            raise RuntimeError(f"the {language} script of `{self.name}` has no `{old}`")
        return sound.replace(old, new, 1).replace("@TODAY@", time.strftime("%F"))


def _results(world: World, task: Task, language: str, script: str) -> list[object]:
    """What the script gives, without skillrec: on the recorded occasion, and then on each later one."""

    def run(folder: Path, values: list[str], *before: str) -> object:
        flags = [word for pair in zip(task.inputs, values, strict=True) for word in pair]
        command = [*before, language, "-c", script, *(["script"] if language == "bash" else []), *flags]
        status = subprocess.run(command, cwd=folder, env=world.env, capture_output=True).returncode
        return status == 0 and {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    start = world.folder()
    world.run("bash", "-ec", task.setup, cwd=start)
    results = [run(start, list(task.inputs.values()))]
    for change, values in task.later:
        folder = shutil.copytree(start, world.folder() / "later")
        world.run("bash", "-ec", change, cwd=folder)
        results.append(run(folder, values, "faketime", "2040-01-02"))
    return results


def _check_bugs(world: World, task: Task) -> None:
    sound = {language: _results(world, task, language, task.script(language)) for language in LANGUAGES}
    if sound["bash"] != sound["python3"]:
        raise RuntimeError(f"the sound scripts of `{task.name}` disagree")
    for language, kind, old, new in task.bugs:
        recorded, *later = _results(world, task, language, task.script(language, old, new))
        if recorded != sound[language][0] or later == sound[language][1:]:
            raise RuntimeError(f"in `{task.name}`, this must keep the recorded result and change a later one: {kind}")


def _verdict(world: World, task: Task, language: str, script: str) -> str:
    folder = world.folder()
    (folder / "scripts").mkdir()
    (folder / "scripts/task").write_text(script)
    inputs = [{"flag": flag, "recorded": value} for flag, value in task.inputs.items()]
    manifest = {"version": 2, "run": [language, "scripts/task"], "inputs": inputs}
    (folder / "skillrec.json").write_text(json.dumps(manifest))
    command: list[str | Path] = [world.binary, "draft", task.name, "--goal", task.goal, "--propose", folder]
    ran = subprocess.run([*command, "--force", "--json"], cwd=world.root, env=world.env, capture_output=True)
    return str(json.loads(ran.stdout)["verdict"])


def mutation(world: World) -> Result:
    world.new_store()
    tables = tomllib.loads(Path(__file__).with_name("written.toml").read_text())
    verdicts: Counter[str] = Counter()
    for task in (Task(name, **table) for name, table in tables.items()):
        _check_bugs(world, task)
        workspace = world.folder()
        world.run("bash", "-ec", task.setup, cwd=workspace)
        world.record(task.name, workspace, task.commands)
        sound = {language: _verdict(world, task, language, task.script(language)) for language in LANGUAGES}
        print(f"the sound scripts of `{task.name}`: {sound}", file=sys.stderr)
        for language, kind, old, new in task.bugs:
            verdict = _verdict(world, task, language, task.script(language, old, new))
            # A verdict that the sound script gets too says nothing about the bug.
            is_caught = verdict in ("fail", "partial") and verdict != sound[language]
            verdicts[verdict if is_caught else "missed"] += 1
            if not is_caught:
                print(f"not caught, in `{task.name}`: {kind}", file=sys.stderr)
    print(f"refuted {verdicts['fail']}, doubted {verdicts['partial']}, missed {verdicts['missed']}", file=sys.stderr)
    caught = Series("refuted or doubted", [Sample(verdicts["fail"] + verdicts["partial"])])
    made = Series("put in", [Sample(verdicts.total())])
    is_met = caught.median >= 0.9 * made.median
    return Result("Bugs in an author's scripts", [caught, made], made, "at least 0.9×", is_met, is_count=True)
