"""Takes samples in turns, and sums them up."""

import statistics
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    value: float
    """Seconds, or a count."""
    kibibytes: int | None = None
    """The peak resident memory of the largest process."""


Contender = Callable[[], Sample]


@dataclass(frozen=True)
class Series:
    label: str
    samples: list[Sample]

    @property
    def median(self) -> float:
        return statistics.median(sample.value for sample in self.samples)

    @property
    def megabytes(self) -> float | None:
        peaks = [sample.kibibytes for sample in self.samples if sample.kibibytes]
        return max(peaks) * 1024 / 1e6 if peaks else None


@dataclass(frozen=True)
class Result:
    work: str
    series: list[Series]
    """skillrec comes first, and the target applies to it."""
    peer: Series
    target: str
    met: bool
    is_count: bool = False

    def lines(self) -> list[str]:
        """One line of a Markdown table for each series."""
        lines = []
        for index, series in enumerate(self.series):
            values = [sample.value for sample in series.samples]
            median, low, high = (self._amount(value) for value in (series.median, min(values), max(values)))
            cells = [
                "" if index else self.work,
                series.label,
                median,
                f"{low} to {high}" if len(values) > 1 else "",
                str(len(values)),
                f"{series.megabytes:.0f} MB" if series.megabytes else "",
                f"{series.median / self.peer.median:.3g}×",
                "" if index else f"{self.target}: {'met' if self.met else '**missed**'}",
            ]
            lines.append(f"| {' | '.join(cells)} |")
        return lines

    def _amount(self, value: float) -> str:
        if self.is_count:
            return f"{value:.0f}"
        factor, unit = (1, "s") if abs(value) >= 1 else (1e3, "ms") if abs(value) >= 1e-3 else (1e6, "µs")
        return f"{value * factor:.3g} {unit}"


HEADER = "| Work | Who | Median | Spread | Runs | Memory | Ratio | Target |\n|---|---|---|---|---|---|---|---|"


def in_turns(contenders: Mapping[str, Contender], runs: int) -> list[Series]:
    """Runs each contender once a round, and another goes first each round, so that drift falls on all alike."""
    series = [Series(label, []) for label in contenders]
    for round_ in range(runs):
        first = round_ % len(series)
        for each in series[first:] + series[:first]:
            if sys.stderr.isatty():
                print(f"round {round_ + 1} of {runs}: {each.label}\x1b[K", end="\r", file=sys.stderr, flush=True)
            each.samples.append(contenders[each.label]())
    if sys.stderr.isatty():
        print("\x1b[K", end="", file=sys.stderr, flush=True)
    return series


def at_most(work: str, series: list[Series], ratio: float) -> Result:
    """Judges the first series against the last."""
    return Result(work, series, series[-1], f"at most {ratio:.3g}×", series[0].median <= ratio * series[-1].median)
