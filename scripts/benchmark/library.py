"""Writes and reads a second through libaf-il, beside etcd's gRPC."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager

from afd import program
from api import Api
from processes import check, run
from report import Row, ratio_row
from rounds import Effort, alternate, pause
from stores import Store, afd_store, etcd_store
from throughput import CONNECTIONS, KEYS, VALUE_BYTES, fill, make_values

# Gives the number of answers, and their rate.
Load = Callable[[Store, bool, int], tuple[float, float]]


def drive(name: str, api: Api, *arguments: object) -> dict[str, float]:
    """Runs a program of tests/load, none of whose calls may fail."""
    token = api.headers.get("Authorization", "").removeprefix("Bearer ")
    output = run(program("../tests") / name, *map(str, arguments), AF_URL=api.url, AF_TOKEN=token)
    figures: dict[str, float] = json.loads(output)
    check(not figures["errors"], f"calls failed: {figures}")
    return figures


def through_program(name: str, place: str, store: Store, writes: bool, seconds: int) -> tuple[float, float]:
    figures = drive(name, store.api, "put" if writes else "get", place, CONNECTIONS, seconds, len(KEYS),
                    VALUE_BYTES)
    return figures["answers"], figures["per_second"]


def through_library(store: Store, writes: bool, seconds: int) -> tuple[float, float]:
    return through_program("il_load", "Bench", store, writes, seconds)


def through_grpc(store: Store, writes: bool, seconds: int) -> tuple[float, float]:
    return through_program("etcd_load", store.api.url.removeprefix("http://"), store, writes, seconds)


def compare(work: str, writes: bool, target: float, effort: Effort) -> list[Row]:
    values = make_values()[0]

    def turn(fresh_store: AbstractContextManager[Store], load: Load) -> float:
        with fresh_store as store:
            fill(store, values)
            before = max(entry.revision for entry in store.entries().values())
            pause()
            answers, rate = load(store, writes, effort.seconds(4))
            stored = max(entry.revision for entry in store.entries().values()) - before
            check(not writes or stored >= answers, f"{answers} writes were acknowledged, but {stored} stored")
            return rate

    ours, peer = alternate(effort.rounds(3), lambda: turn(afd_store(), through_library),
                           lambda: turn(etcd_store(), through_grpc))
    return [ratio_row(f"{work}, {CONNECTIONS} in flight; peer: etcd over gRPC", ours, peer, "/s", target)]


def writes(effort: Effort) -> list[Row]:
    return compare("Durable writes through the library", True, 5, effort)


def reads(effort: Effort) -> list[Row]:
    return compare("Reads through the library", False, 10, effort)
