"""Figures, their targets, and the tables."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from processes import run

Samples = Sequence[float]


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    comparison: str = ""
    must: str = ""
    aim: str = ""


class GrowthRow(NamedTuple):
    feature: str
    interface: str
    sizes: str
    usual: str
    large: str
    growth: str


class RefusalRow(NamedTuple):
    limit: str
    interface: str
    time: str
    memory: str


AnyRow = Row | GrowthRow | RefusalRow
HEADINGS = {
    Row: ("Work", "AF", "Peer", "Compared", "Must", "Aim"),
    GrowthRow: ("Feature", "Through", "Sizes", "Usual", "Large", "Growth"),
    RefusalRow: ("Past the limit", "Through", "Refused after", "`afd`'s peak memory"),
}


def number(value: float) -> str:
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def spread(samples: Samples, unit: str) -> str:
    extremes = f" ({number(min(samples))}-{number(max(samples))})" if len(samples) > 1 else ""
    return f"{number(median(samples))}{unit}{extremes}"


def verdicts(form: str, is_met: Callable[[float], bool], *targets: float | None) -> list[str]:
    return [
        "" if each is None else f"{form.format(each)}: {'met' if is_met(each) else '**missed**'}"
        for each in targets
    ]


def ratio_row(
    work: str,
    ours: Samples,
    name: str,
    peer: Samples,
    unit: str,
    must: float | None = None,
    aim: float | None = None,
) -> Row:
    """The ratio says how many times better we are: more of a rate, less of a time."""
    ratio = median(ours) / median(peer) if unit == "/s" else median(peer) / median(ours)
    targets = verdicts("{}x", lambda least: ratio >= least, must, aim)
    return Row(work, spread(ours, unit), f"{name}: {spread(peer, unit)}", f"{number(ratio)}x", *targets)


def difference_row(work: str, ours: Samples, name: str, peer: Samples, must: float, aim: float) -> Row:
    more = median(ours) - median(peer)
    targets = verdicts("+{} ms", lambda most: more <= most, must, aim)
    return Row(work, spread(ours, " ms"), f"{name}: {spread(peer, ' ms')}", f"{more:+,.0f} ms", *targets)


def limit_row(work: str, ours: Samples, unit: str, must: float, aim: float | None = None) -> Row:
    """A rate is to reach its targets, and anything else to stay within them."""
    middle = median(ours)
    targets = verdicts(
        "{:,}" + unit, lambda limit: middle >= limit if unit == "/s" else middle <= limit, must, aim
    )
    return Row(work, spread(ours, unit), "", "", *targets)


def heading() -> str:
    def version(name: str) -> str:
        found = re.search(r"\d+(\.\d+)+", run(name, "--version"))
        return found[0] if found else "of unknown version"

    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores; "
        f"etcd {version('etcd')}, Redis {version('redis-server')}, Docker Engine {version('dockerd')}, "
        f"Docker CLI {version('docker')}"
    )


def line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(cells: Sequence[str]) -> str:
    return f"\n{line(cells)}\n{'|---' * len(cells)}|"


class Printer:
    """Prints rows as they come, and begins a new table when their kind changes."""

    def __init__(self) -> None:
        self.kind: type | None = None

    def add(self, row: AnyRow) -> None:
        if type(row) is not self.kind:
            self.kind = type(row)
            print(table_head(HEADINGS[type(row)]))
        print(line(row), flush=True)
