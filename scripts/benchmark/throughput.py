"""REST writes and reads a second, beside etcd's HTTP gateway."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from random import Random

from processes import check, run, scratch
from report import Row, ratio_row
from rounds import Effort, alternate, pause
from stores import Request, Store, afd_store, etcd_store

KEYS = [f"key{number:05}" for number in range(10_000)]
VALUE_BYTES = 256
CONNECTIONS = 64
# A key's value changes with each pass over the keys, since a store may skip a write that changes nothing.
PASSES = 3
# etcd takes at most 128 operations in a transaction.
BATCH = 100

Passes = list[dict[str, str]]
Rate = Callable[[Store, Passes, int], float]


def make_values() -> Passes:
    """JSON strings, of VALUE_BYTES with their quotes."""
    random = Random(0)
    return [{key: f'"{random.randbytes(VALUE_BYTES // 2 - 1).hex()}"' for key in KEYS} for _ in range(PASSES)]


def fill(store: Store, values: dict[str, str]) -> None:
    for first in range(0, len(KEYS), BATCH):
        store.fill({key: values[key] for key in KEYS[first:first + BATCH]})


def load(store: Store, requests: list[Request], seconds: int) -> tuple[int, float]:
    """Returns the number of answers, and their rate."""
    with scratch() as folder:
        (folder / "requests").write_text("".join(" ".join(request) + "\n" for request in requests))
        headers = [f"--header={name}: {value}" for name, value in store.api.headers.items()]
        pause()
        output = run("wrk", "--threads=1", f"--connections={CONNECTIONS}", f"--duration={seconds}s",
                     "--timeout=10s", *headers, "--script", Path(__file__).with_name("load.lua"),
                     store.api.url, "--", folder / "requests")
    summary = json.loads(output.splitlines()[-1])
    check(summary["answers"] and not summary["errors"], f"requests failed:\n{output}")
    return summary["answers"], summary["answers"] / summary["microseconds"] * 1e6


def write_rate(store: Store, passes: Passes, seconds: int) -> float:
    before = max(entry.revision for entry in store.entries().values())
    answers, rate = load(store, [store.write(*item) for values in passes for item in values.items()], seconds)
    entries = store.entries()
    # In both stores, each write takes one revision.
    stored = max(entry.revision for entry in entries.values()) - before
    check(stored >= answers, f"{answers} writes were acknowledged, but only {stored} stored")
    for key in KEYS:
        check(key in entries and any(entries[key].value == values[key] for values in passes),
              f"{key} holds no value that was written to it")
    return rate


def read_rate(store: Store, passes: Passes, seconds: int) -> float:
    _, rate = load(store, [store.read(key) for key in KEYS], seconds)
    # wrk would slow down if it looked at the bodies, so a sample of its requests is sent again.
    for key in KEYS[::100]:
        check(store.value_in(store.api.text(*store.read(key))) == passes[-1][key], f"{key} was read wrongly")
    return rate


def compare(work: str, rate: Rate, target: float, effort: Effort) -> list[Row]:
    passes = make_values()

    def turn(fresh_store: AbstractContextManager[Store]) -> float:
        with fresh_store as store:
            fill(store, passes[-1])
            return rate(store, passes, effort.seconds(4))

    ours, peer = alternate(effort.rounds(3), lambda: turn(afd_store()), lambda: turn(etcd_store()))
    return [ratio_row(f"{work}, {CONNECTIONS} connections; peer: etcd over HTTP", ours, peer, "/s", target)]


def writes(effort: Effort) -> list[Row]:
    return compare("Durable REST writes", write_rate, 4, effort)


def reads(effort: Effort) -> list[Row]:
    return compare("REST reads", read_rate, 10, effort)
