"""A throwaway home in which the programs run, and the files that they work on."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .measure import Sample
from .terminal import PROMPT, Terminal

GOAL = "Total the sales per region"


@dataclass
class World:
    root: Path
    binary: Path
    size: float
    """Scales every job; 1 is the size that the targets are set for."""
    chosen_runs: int | None
    baseline: Path | None = None
    """An earlier skillrec to compare with."""

    def __post_init__(self) -> None:
        home = self.folder()
        (home / ".bashrc").write_text(f"PS1='{PROMPT.decode()}'\n")
        # A background `git gc` would disturb whichever row comes next.
        (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
        self.env = {"HOME": str(home), "PATH": "/usr/local/bin:/usr/bin:/bin", "SHELL": "/bin/bash"}
        self.env |= {"TERM": "xterm", "LANG": "C.UTF-8", "TMPDIR": str(self.folder())}
        self.env["SKILLREC_SANDBOX"] = os.environ.get("SKILLREC_SANDBOX", "bubblewrap")
        self.new_store()

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.size))

    def runs(self, usual: int) -> int:
        return self.chosen_runs or usual

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def new_store(self) -> Path:
        """Gives skillrec an empty `SKILLREC_HOME` from now on."""
        store = self.folder()
        self.env["SKILLREC_HOME"] = str(store)
        return store

    def run(self, *argv: str | Path, cwd: Path | None = None) -> str:
        ran = subprocess.run(
            argv, cwd=cwd or self.root, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        if ran.returncode:
            raise RuntimeError(f"{argv} exited {ran.returncode}\n{ran.stdout[-2000:]}{ran.stderr[-2000:]}")
        return ran.stdout

    def time(self, *argv: str | Path, cwd: Path | None = None) -> Sample:
        """Times a program, which must succeed. A child of Python would count Python's memory as its own."""
        peak = self.root / "peak"
        began = time.perf_counter()
        self.run("/usr/bin/time", "--format=%M", f"--output={peak}", *argv, cwd=cwd)
        return Sample(time.perf_counter() - began, int(peak.read_text()))

    def terminal(self, argv: Sequence[str], folder: Path) -> Terminal:
        return Terminal(argv, folder, self.env)

    def recorder(self, name: str = "task") -> list[str]:
        return [str(self.binary), "record", name, "--goal", GOAL, "--no-draft"]

    def record(self, name: str, folder: Path, commands: Iterable[str]) -> Sample:
        began = time.perf_counter()
        with self.terminal(self.recorder(name), folder) as terminal:
            for command in commands:
                terminal.run(command)
            peak = terminal.kibibytes()
        return Sample(time.perf_counter() - began, peak)

    def shop(self, rows: int = 20, folder: Path | None = None) -> Path:
        """A workspace that holds sales.csv."""
        folder = folder or self.folder()
        regions = ["north", "south", "east", "west", "centre"]
        lines = (
            f"2026-03-{n % 28 + 1:02},{regions[n * n % 7 % 5]},item{n % 97},{n * 7919 % 997}\n" for n in range(rows)
        )
        (folder / "sales.csv").write_text("date,region,product,amount\n" + "".join(lines))
        return folder

    @cached_property
    def large_tree(self) -> Path:
        """100,000 files of about 400 bytes, all different, in folders of 100."""
        tree = self.folder()
        for n in range(self.scaled(100_000)):
            if n % 100 == 0:
                (tree / f"d{n // 100}").mkdir()
            (tree / f"d{n // 100}/{n}.txt").write_text(f"a line of file {n}\n" * 20)
        os.sync()
        return tree


def discard(folder: Path) -> None:
    """Removes a folder and waits for the disk, so that the next run does not pay for this one."""
    shutil.rmtree(folder)
    os.sync()
