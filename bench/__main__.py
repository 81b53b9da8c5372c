"""Runs skillrec beside its peers, in turns, and prints a Markdown table. Exits 1 if a target is missed."""

import argparse
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import agents, commits, drafting, growth, judging, libraries, mutation, recording, replaying, services, wrapper
from .measure import HEADER, Result
from .world import World

ROWS: dict[str, Callable[[World], Result]] = {
    "output": recording.output,
    "digits": recording.digits,
    "echo": recording.echo,
    "snapshot": recording.snapshot,
    "wait": recording.wait,
    "shim": services.shim,
    "download": services.download,
    "hook": agents.hook,
    "suggest": agents.suggest,
    "wrapper": wrapper.short_task,
    "wrapper-large": wrapper.large_release,
    "commits": commits.grouping,
    "grow-commits": commits.growth,
    "verify-case": replaying.verify_case,
    "verify-large": replaying.verify_large,
    "prune": replaying.prune,
    "mutation": mutation.mutation,
    "mutation-written": judging.mutation,
    "lint": libraries.lint,
    "gate": libraries.gate,
    "usage": libraries.usage,
    "usage-log": libraries.usage_log,
    "cached": libraries.cached,
    "exit": drafting.exit_to_verdict,
    "propose": drafting.judging_again,
    "was-bulk": drafting.bulk_beside_baseline,
    "grow-output": growth.output,
    "grow-record": growth.record,
    "grow-prune": partial(growth.prune, longer_skill=False),
    "grow-needed": partial(growth.prune, longer_skill=True),
    "grow-import": growth.import_,
    "grow-verify": growth.verify,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/bench.sh", description=__doc__, epilog="Example: scripts/bench.sh echo lint --runs 9"
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
    parser.add_argument("--runs", type=int, metavar="N", help="rounds for each row (default: 1 to 15, by its cost)")
    parser.add_argument("--size", type=float, default=1, metavar="FACTOR", help="scale each job, as in 0.1 for a trial")
    parser.add_argument("--binary", type=Path, required=True, help="the skillrec to measure")
    parser.add_argument("--baseline", type=Path, help="an earlier skillrec, for the rows that begin with `was-`")
    args = parser.parse_args()
    if unknown := [row for row in args.rows if row not in ROWS]:
        parser.error(f"there is no row called {unknown[0]}; the rows are {', '.join(ROWS)}")
    rows = args.rows or [row for row in ROWS if args.baseline or not row.startswith("was-")]
    if not args.baseline and any(row.startswith("was-") for row in rows):
        parser.error("the rows that begin with `was-` need --baseline")
    if args.size <= 0 or (args.runs is not None and args.runs < 1):
        parser.error("--size and --runs must be above 0")

    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    print(f"{os.cpu_count()} cores of {processor[0]}, Linux {platform.release()}, load {os.getloadavg()[0]:.1f}")
    print(f"\n{HEADER}", flush=True)
    met = True
    with tempfile.TemporaryDirectory(prefix="skillrec-bench-") as root:
        world = World(
            Path(root), args.binary.resolve(), args.size, args.runs, args.baseline and args.baseline.resolve()
        )
        for row in rows:
            result = ROWS[row](world)
            print("\n".join(result.lines()), flush=True)
            met &= result.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
