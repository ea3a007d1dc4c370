"""From a write to its watchers, beside etcd's watches and Redis's pub/sub."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import loads
from afd import running_afd
from data import IN_FLIGHT
from peers import running_etcd, running_redis
from report import Row, ratio_row
from rounds import Effort, alternate, pause

WATCHERS = 1000
CONNECTIONS = 10
# Slow enough for every thread to go to sleep between two writes.
WRITES_PER_SECOND = 500


@contextmanager
def running_targets() -> Iterator[tuple[loads.Target, loads.Target, loads.Target]]:
    """A durable topic, a volatile one, and etcd."""
    with running_afd() as afd, running_etcd() as [etcd]:
        afd.create_topic("Durable")
        afd.create_topic("Volatile", durability="VOLATILE")
        yield loads.library(afd, topic="Durable"), loads.library(afd, topic="Volatile"), loads.peer(
            "etcd", etcd
        )


def latency(effort: Effort) -> list[Row]:
    def turn(target: loads.Target) -> loads.Figures:
        pause()
        return loads.watched(target, effort.seconds(2), per_second=WRITES_PER_SECOND)

    with running_targets() as targets:
        turns = alternate(effort.rounds(3), *(partial(turn, target) for target in targets))
    rows = []
    for name, field in ("median", "p50_ms"), ("99th percentile", "p99_ms"):
        durable, volatile, etcd = ([figures[field] for figures in side] for side in turns)
        rows += [
            ratio_row(f"Write to watcher, durable, {name}", durable, "etcd", etcd, " ms", must=1, aim=2),
            ratio_row(f"Write to watcher, volatile, {name}", volatile, "etcd", etcd, " ms", must=3),
        ]
    return rows


def fan_out(effort: Effort) -> list[Row]:
    def turn(target: loads.Target) -> float:
        pause()
        return (
            WATCHERS
            * loads.watched(target, effort.seconds(1), WATCHERS, CONNECTIONS, IN_FLIGHT)["per_second"]
        )

    with running_targets() as targets, running_redis() as redis:
        sides = *targets, targets[1]._replace(client="events"), loads.peer("redis", redis)
        durable, volatile, etcd, events, channel = alternate(
            effort.rounds(3), *(partial(turn, side) for side in sides)
        )
    work = f"Deliveries to {WATCHERS:,} watchers"
    return [
        ratio_row(f"{work}, durable, library", durable, "etcd", etcd, "/s", must=2),
        ratio_row(f"{work}, volatile, library", volatile, "Redis pub/sub", channel, "/s", aim=2),
        ratio_row(f"{work}, volatile, server-sent events", events, "Redis pub/sub", channel, "/s", aim=2),
    ]
