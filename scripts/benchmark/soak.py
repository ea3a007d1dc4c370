"""Churns an embedded afd and one on etcd, and fails unless their memory, descriptors and disk level off.

A figure has levelled off if its peak in the last third of the run is hardly above that in the middle third.
Checkpoints make memory and disk rise and fall, so the verdict on a run of under 15 minutes means little.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from afd import Afd, running_afd
from churn import Churn
from data import batches
from lab import running_lab
from peers import etcd_flags, running_etcd
from processes import Failure, check, exit_on_signals
from report import line, number, table_head
from usage import descriptors, disk_megabytes, resident_megabytes

MOST_GROWTH = 1.05


class Gauge(NamedTuple):
    name: str
    read: Callable[[], float]
    # What it may grow by besides: the steps in which it moves.
    slack: float
    samples: list[float]


def gauges_of(name: str, afd: Afd, store: Path) -> list[Gauge]:
    return [
        Gauge(f"{name}: memory, MB", partial(resident_megabytes, afd.pid), 4, []),
        Gauge(f"{name}: descriptors", partial(descriptors, afd.pid), 4, []),
        Gauge(f"{name}: disk, MB", partial(disk_megabytes, store), 4, []),
    ]


def churn_for(seconds: float, churns: list[Churn], gauges: list[Gauge]) -> None:
    print(table_head(["Minute", *(gauge.name for gauge in gauges)]))
    began = time.monotonic()
    for step in count():
        for churn in churns:
            churn.step(step)
        for gauge in gauges:
            gauge.samples.append(gauge.read())
        elapsed = time.monotonic() - began
        if step % 60 == 0:
            print(
                line([f"{elapsed / 60:.0f}", *(f"{gauge.samples[-1]:.0f}" for gauge in gauges)]), flush=True
            )
        if elapsed >= seconds and step >= 8:
            return
        time.sleep(max(0, step + 1 - elapsed))


def judge(gauges: list[Gauge]) -> None:
    print(table_head(["Peak of", "First third", "Middle third", "Last third", "Level"]))
    growing = []
    for gauge in gauges:
        first, middle, last = (max(third) for third in batches(gauge.samples, (len(gauge.samples) + 2) // 3))
        is_level = last <= middle * MOST_GROWTH + gauge.slack
        print(line([gauge.name, *map(number, (first, middle, last)), "yes" if is_level else "**no**"]))
        growing += [] if is_level else [gauge.name]
    check(not growing, f"still growing: {'; '.join(growing)}")


def main() -> None:
    parser = argparse.ArgumentParser("scripts/soak", description=__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=30, metavar="MINUTES", help="default: 30")
    minutes = parser.parse_args().minutes
    if not minutes > 0:
        parser.error("MINUTES must be above 0")
    exit_on_signals()
    with running_lab() as lab, running_etcd() as members:
        with running_afd(lab) as embedded, running_afd(lab, *etcd_flags(members)) as node:
            # etcd's own log is left out: it keeps and drops that by its own count of entries.
            gauges = gauges_of("Embedded", embedded, embedded.folder) + gauges_of(
                "On etcd", node, members[0].folder / "member/snap"
            )
            churn_for(minutes * 60, [Churn(embedded, "embedded"), Churn(node, "node")], gauges)
    judge(gauges)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"soak: FAILED: {failure}")
