#!/usr/bin/env python3
"""Draws the README's picture from a real run of the demo. Usage: scripts/picture.py SKILLREC > docs/demo.svg"""

import html
import re
import subprocess
import sys
import tempfile
from pathlib import Path

STYLES = {
    "1": "font-weight:bold",
    "2": "fill:#8b949e",
    "31": "fill:#ff7b72",
    "32": "fill:#56d364",
    "33": "fill:#e3b341",
    "36": "fill:#79c0ff",
}
SGR = re.compile(r"\x1b\[([\d;]*)m")
COLUMN, ROW, MARGIN = 7.8, 18, 16


def demo(skillrec: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "TMPDIR": home, "PATH": "/usr/local/bin:/usr/bin:/bin", "CLICOLOR_FORCE": "1"}
        return subprocess.check_output([skillrec, "demo"], cwd=home, env=env, text=True).splitlines()


def excerpt(lines: list[str], first: str, last: str) -> list[str]:
    """From the line that matches `first` to the next that matches `last`."""
    plain = [SGR.sub("", line) for line in lines]
    start = next(n for n, line in enumerate(plain) if re.search(first, line))
    end = next(n for n, line in enumerate(plain) if n >= start and re.search(last, line))
    return lines[start : end + 1]


def spans(line: str) -> str:
    """Each run of text is placed by its column, so that columns line up in any font."""
    parts = SGR.split(line)
    drawn, column, style = "", 0, ""
    for text, codes in zip(parts[::2], [*parts[1::2], "0"], strict=True):
        for words in re.finditer(r"\S+( \S+)*", text):
            x = MARGIN + (column + words.start()) * COLUMN
            drawn += f'<tspan x="{x:.0f}"{f" style={style!r}" if style else ""}>{html.escape(words[0])}</tspan>'
        column += len(text)
        for code in codes.split(";"):
            style = f"{style}{STYLES[code]};" if code in STYLES else ""
    return drawn


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run = demo(Path(sys.argv[1]).resolve())
    cut = "\x1b[2m…"
    lines = ["\x1b[36m$ skillrec demo", run[0], cut, *excerpt(run, "^Kept ", "^ +--output-dir"), cut]
    lines += excerpt(run, ": pass", ": pass") + [cut] + excerpt(run, r"^5\. ", "^ +actual")
    width = round(max(len(SGR.sub("", line)) for line in lines) * COLUMN) + 2 * MARGIN
    height = len(lines) * ROW + 2 * MARGIN
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">')
    print('<rect width="100%" height="100%" rx="8" fill="#161b22"/>')
    print('<g font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="13" fill="#e6edf3">')
    for row, line in enumerate(lines):
        print(f'<text y="{MARGIN + 13 + row * ROW}">{spans(line)}</text>')
    print("</g>\n</svg>")


if __name__ == "__main__":
    main()
