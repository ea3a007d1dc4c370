"""Writes and reads a second through libaf-il, beside etcd's gRPC and pipelined Redis."""

from collections.abc import Sequence

import loads
from afd import running_afd
from data import make_values
from peers import running_etcd, running_redis
from report import Row, ratio_row
from rounds import Effort, alternate, pause
from stores import AfdStore, EtcdStore, Store, check_stored


def rate(store: Store | None, targets: Sequence[loads.Target], verb: str, seconds: int) -> float:
    """A store must afterwards have the writes that it acknowledged."""
    before = store.revision() if store else 0
    pause()
    figures = loads.calls(targets, verb, seconds)
    if store and verb == "put":
        check_stored(store, before, figures["answers"])
    return figures["per_second"]


def compare(work: str, verb: str, must: float, rounds: int, seconds: int) -> list[Row]:
    with running_afd() as afd, running_etcd() as [etcd], running_redis() as redis:
        values = make_values()
        for fill in AfdStore(afd).fill, EtcdStore(etcd).fill, redis.fill:
            fill(values)
        ours, grpc, pipelined = alternate(
            rounds,
            lambda: rate(AfdStore(afd), [loads.library(afd)], verb, seconds),
            lambda: rate(EtcdStore(etcd), [loads.peer("etcd", etcd)], verb, seconds),
            lambda: rate(None, [loads.peer("redis", redis)], verb, seconds),
        )
    return [
        ratio_row(work, ours, "etcd gRPC", grpc, "/s", must=must),
        ratio_row(work, ours, "Redis, pipelined", pipelined, "/s", aim=2),
    ]


def writes(effort: Effort) -> list[Row]:
    return compare("Durable writes, library", "put", 5, effort.rounds(5), effort.seconds(3))


def reads(effort: Effort) -> list[Row]:
    return compare("Reads, library", "get", 10, effort.rounds(3), effort.seconds(2))
