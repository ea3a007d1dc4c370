"""Single requests that are past a limit."""

import json
from collections.abc import Iterator

from afd import Afd, running_afd
from data import TOPIC, transaction
from loads import feature
from processes import check, scratch
from report import RefusalRow
from rounds import Effort
from wide.capacity import capacities
from wide.growth import AFCTL, LIBRARY, REST, once
from wide.refusal import MIB, Attempt, refusal_row, text_of

VALUE = f"/{TOPIC}/values/a"


def by_rest(method: str, path: str, body: str = "") -> tuple[str, Attempt]:
    def attempt(afd: Afd) -> float:
        return once(lambda: afd.exchange(method, path, body)[0], (400, 413, 431).__contains__)

    return REST, attempt


def by_library(name: str, size: int) -> tuple[str, Attempt]:
    return LIBRARY, lambda afd: feature(afd, name, TOPIC, size)


def by_afctl(content: str, *arguments: str) -> tuple[str, Attempt]:
    def attempt(afd: Afd) -> float:
        with scratch() as folder:
            (folder / "input").write_text(content)
            return once(lambda: afd.ctl(*arguments, "-f", folder / "input", exits=2))

    return AFCTL, attempt


def attempts() -> Iterator[tuple[str, tuple[str, Attempt]]]:
    for name, size in ("A value of 31 MiB", 31 * MIB), ("A request of 100 MiB", 100 * MIB):
        yield name, by_rest("PUT", VALUE, text_of(size))
        yield name, by_library("too-large", size)
        yield name, by_afctl(text_of(size), "topic", "put", TOPIC, "a")
    yield "500,000 operations", by_rest("POST", "/_/txn", transaction(TOPIC, (("a", "1"),) * 500_000))
    yield "500,000 operations", by_library("too-many-operations", 500_000)
    zeros = f"[{'0,' * 15 * MIB}0]"
    for route in f"/{TOPIC}/values", "/_/txn", "/_/apply", "/_/tokens":
        yield f"15 million numbers to `{route}`", by_rest("POST", route, zeros)
    nested = "[" * 500_000 + "]" * 500_000
    yield "Nesting 500,000 deep", by_rest("PUT", VALUE, nested)
    yield "Nesting 500,000 deep, in a stack file", by_afctl(nested, "apply")
    yield "A key of 10,000 bytes", by_rest("PUT", VALUE + "a" * 9999, "1")
    yield "A header of 1 MiB", by_rest("GET", VALUE + "a" * MIB)
    yield "1,000 patterns", by_rest("GET", "/_/events?" + "&".join(f"topic=T{each}*" for each in range(1000)))
    yield "1,001 watches", by_library("too-many-watches", 1001)
    yield "20,000 topics", by_rest(
        "POST", "/_/txn", transaction("internalTopics", ((f"T{each}", "{}") for each in range(20_000)))
    )
    messages = "".join(f"message M{each} {{}}" for each in range(50_000))
    yield "A type file of 850 kB", by_rest(
        "PUT", "/internalTypes/values/a.proto", json.dumps({"proto": f'syntax = "proto3"; {messages}'})
    )
    yield "A secret of 30 MiB", by_rest("PUT", "/_/secrets/a", text_of(30 * MIB))
    yield "A secret of 30 MiB", by_afctl(text_of(30 * MIB), "secret", "put", "a")


def limits(_: Effort) -> Iterator[RefusalRow]:
    for name, (interface, attempt) in attempts():
        with running_afd() as afd:
            afd.create_topic(TOPIC)
            row = refusal_row(name, interface, afd, attempt)
            check(afd.get(f"/{TOPIC}/keys") == [], f"{name} was stored")
        yield row
    yield from capacities()
