"""REST writes and reads a second, beside etcd's HTTP gateway and a bare Beast server."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from afd import running_afd
from api import Api
from data import IN_FLIGHT, Values, make_values
from peers import running_bare_http, running_etcd
from processes import check, run, scratch
from report import Row, ratio_row
from rounds import Effort, alternate, pause
from stores import AfdStore, EtcdStore, Request, Store, check_stored

# A key's value changes with each pass over the keys, since a store may skip a write that changes nothing.
PASSES = 3
# wrk would slow down if it looked at the bodies, so one key in so many is read again afterwards.
SAMPLE = 100

Rate = Callable[[Store, Api, list[Values], int], float]


def load(server: Api, requests: list[Request], seconds: int) -> tuple[int, float]:
    """Returns the number of answers, and their rate."""
    with scratch() as folder:
        (folder / "requests").write_text("".join(" ".join(request) + "\n" for request in requests))
        headers = [f"--header={name}: {value}" for name, value in server.headers.items()]
        pause()
        output = run(
            "wrk",
            "--threads=1",
            f"--connections={IN_FLIGHT}",
            f"--duration={seconds}s",
            "--timeout=10s",
            *headers,
            "--script",
            Path(__file__).with_name("load.lua"),
            server.url,
            "--",
            folder / "requests",
        )
    summary = json.loads(output.splitlines()[-1])
    check(summary["answers"] and not summary["errors"], f"requests failed:\n{output}")
    return summary["answers"], summary["answers"] / summary["microseconds"] * 1e6


def check_values(store: Store, server: Api, passes: list[Values]) -> None:
    for key in list(passes[0])[::SAMPLE]:
        found = store.value_in(server.text(*store.read(key)))
        check(any(found == values[key] for values in passes), f"{key} holds no value that was written to it")


def write_rate(store: Store, server: Api, passes: list[Values], seconds: int) -> float:
    before = store.revision()
    answers, rate = load(
        server, [store.write(*item) for values in passes for item in values.items()], seconds
    )
    if server is store.api:
        check_stored(store, before, answers)
    check_values(store, server, passes)
    return rate


def read_rate(store: Store, server: Api, passes: list[Values], seconds: int) -> float:
    _, rate = load(server, [store.read(key) for key in passes[-1]], seconds)
    check_values(store, server, passes[-1:])
    return rate


def compare(work: str, rate: Rate, must: float, aim: float, rounds: int, seconds: int) -> list[Row]:
    passes = [make_values(seed=seed) for seed in range(PASSES)]
    with running_afd() as afd, running_etcd() as [etcd], running_bare_http() as bare:
        ours, gateway = AfdStore(afd), EtcdStore(etcd)
        ours.fill(passes[-1])
        gateway.fill(passes[-1])
        # The bare server gets the very requests that afd gets.
        bare.headers = afd.headers
        for item in passes[-1].items():
            bare.text(*ours.write(*item))
        sides: list[tuple[Store, Api]] = [(ours, afd), (gateway, etcd), (ours, bare)]
        rates = alternate(rounds, *(partial(rate, *side, passes, seconds) for side in sides))
    return [
        ratio_row(work, rates[0], "etcd's gateway", rates[1], "/s", must=must),
        ratio_row(work, rates[0], "bare Beast", rates[2], "/s", aim=aim),
    ]


def writes(effort: Effort) -> list[Row]:
    return compare("Durable writes, REST", write_rate, 5, 0.8, effort.rounds(7), effort.seconds(3))


def reads(effort: Effort) -> list[Row]:
    return compare("Reads, REST", read_rate, 10, 0.9, effort.rounds(3), effort.seconds(2))
