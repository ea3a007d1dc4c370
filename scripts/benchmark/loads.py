"""The programs of tests/load."""

import json
from concurrent.futures import ThreadPoolExecutor
from collections.abc import Sequence
from typing import NamedTuple

from afd import Afd, built
from api import Api
from data import IN_FLIGHT, KEYS, TOPIC, VALUE_BYTES
from processes import Variables, check, run

Figures = dict[str, float]


class Target(NamedTuple):
    """Its programs are CLIENT_load and CLIENT_watch."""

    client: str
    place: str
    variables: Variables = {}


def library(*nodes: Afd, topic: str = TOPIC) -> Target:
    return Target("il", topic, {**nodes[0].variables, "AF_URL": ",".join(node.url for node in nodes)})


def peer(client: str, server: Api) -> Target:
    return Target(client, f"127.0.0.1:{server.address}")


def drive(name: str, variables: Variables, *arguments: object) -> Figures:
    """None of the program's calls may fail."""
    figures: Figures = json.loads(
        run(built(f"tests/{name}"), *map(str, arguments), variables=variables).splitlines()[-1]
    )
    check(not figures["errors"], f"calls of {name} failed: {figures}")
    return figures


def calls(targets: Sequence[Target], verb: str, seconds: float) -> Figures:
    """Keeps IN_FLIGHT puts or gets going, shared among the targets."""

    def share(number: int, target: Target) -> Figures:
        lanes = len(range(number, IN_FLIGHT, len(targets)))
        return drive(
            f"{target.client}_load", target.variables, verb, target.place, lanes, seconds, KEYS, VALUE_BYTES
        )

    with ThreadPoolExecutor(len(targets)) as pool:
        shares = list(pool.map(share, range(len(targets)), targets))
    return {name: sum(each[name] for each in shares) for name in ("answers", "per_second")}


def watched(
    target: Target,
    seconds: float,
    watchers: int = 1,
    connections: int = 1,
    in_flight: int = 1,
    per_second: float = 0,
) -> Figures:
    """Writes one key. A write counts when all watchers have it."""
    return drive(
        f"{target.client}_watch",
        target.variables,
        target.place,
        watchers,
        connections,
        in_flight,
        per_second,
        seconds,
        VALUE_BYTES,
    )


def feature(afd: Afd, name: str, place: str, size: int) -> float:
    """Gives the milliseconds that one use of it through the library took."""
    return drive("il_feature", afd.variables, name, place, size)["p50_ms"]
