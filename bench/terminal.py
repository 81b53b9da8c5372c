"""Types into a shell through a PTY, and times what comes back."""

import fcntl
import os
import re
import select
import subprocess
import termios
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

PROMPT = b"ready> "


class Terminal:
    selects = False

    def __init__(self, argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> None:
        self._master, slave = os.openpty()
        termios.tcsetwinsize(self._master, (40, 200))
        began = time.perf_counter()
        self._process = subprocess.Popen(
            argv,
            cwd=folder,
            env=env,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.time(b"", PROMPT)
        self.seconds_to_prompt = time.perf_counter() - began

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure:
            os.write(self._master, b"exit\r")
            while self._read():
                pass
            self._process.wait()
        os.close(self._master)
        if not failure and self._process.returncode:
            raise RuntimeError(f"{self._process.args!r} exited {self._process.returncode}")

    def time(self, keys: bytes, awaited: bytes) -> float:
        """The seconds from typing `keys` until the terminal shows `awaited`."""
        recent = b""
        began = time.perf_counter()
        os.write(self._master, keys)
        while awaited not in recent:
            more = self._read()
            if not more:
                raise RuntimeError(f"{self._process.args!r} ended before {awaited!r}, after {recent!r}")
            recent = recent[-300:] + more
        return time.perf_counter() - began

    def run(self, command: str) -> float:
        return self.time(f"{command}\r".encode(), PROMPT)

    def kibibytes(self) -> int:
        """The most memory that the program has held so far, without its shell's."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    def _read(self) -> bytes:
        if self.selects:
            select.select([self._master], [], [])
        try:
            return os.read(self._master, 1 << 16)
        except OSError:  # How Linux says that the other end has closed.
            return b""
