"""Figures, their targets, and the table."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from processes import run


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str = ""
    comparison: str = ""
    target: str = ""
    met: bool | None = None


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}"


def spread(samples: Sequence[float], unit: str) -> str:
    extremes = f" ({number(min(samples))}-{number(max(samples))})" if len(samples) > 1 else ""
    return f"{number(median(samples))}{unit}{extremes}"


def ratio_row(work: str, ours: Sequence[float], peer: Sequence[float], unit: str, least: float) -> Row:
    """The ratio says how many times better we are: more of a rate, less of a time."""
    ratio = median(ours) / median(peer) if unit == "/s" else median(peer) / median(ours)
    target = f"at least {least}x"
    return Row(work, spread(ours, unit), spread(peer, unit), f"{ratio:.2f}x", target, ratio >= least)


def difference_row(work: str, ours: Sequence[float], peer: Sequence[float], most: float | None = None) -> Row:
    more = median(ours) - median(peer)
    target, met = ("", None) if most is None else (f"at most +{most} ms", more <= most)
    return Row(work, spread(ours, " ms"), spread(peer, " ms"), f"{more:+,.1f} ms", target, met)


def limit_row(work: str, ours: Sequence[float], most: float) -> Row:
    return Row(work, spread(ours, " ms"), target=f"within {most} ms", met=median(ours) <= most)


def heading() -> str:
    def version(name: str) -> str:
        found = re.search(r"\d+(\.\d+)+", run(name, "--version"))
        return found[0] if found else "of unknown version"

    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores; "
            f"etcd {version('etcd')}, Docker Engine {version('dockerd')}, Docker CLI {version('docker')}")


def table(rows: Sequence[Row]) -> str:
    verdicts = {True: "yes", False: "**no**", None: ""}
    lines = [("Work", "AF: median (min-max)", "Peer: median (min-max)", "Compared", "Target", "Met"),
             ("---",) * 6,
             *((row.work, row.ours, row.peer, row.comparison, row.target, verdicts[row.met]) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
