"""Many clients at once."""

from collections.abc import Iterator
from contextlib import ExitStack
from socket import socket

from afd import Afd, running_afd
from api import read_past
from data import TOPIC
from loads import feature
from report import GrowthRow
from rounds import Effort
from wide.growth import LIBRARY, REST, Timing, compare, once, thrice


def watchers(afd: Afd, size: int, suffix: str) -> Iterator[Timing]:
    streams: list[socket] = []

    def open_all() -> None:
        for _ in range(size):
            streams.append(stack.enter_context(afd.open_stream(f"/{TOPIC}/events")))
            read_past(streams[-1], b"event: synced")

    def tell_all() -> None:
        afd.post(f"/{TOPIC}/values/a", "news")
        for stream in streams:
            read_past(stream, b"news")

    with ExitStack() as stack:
        yield Timing(f"Opening watches{suffix}", REST, once(open_all))
        yield Timing(f"One change to all{suffix}", REST, once(tell_all))
        yield Timing(
            f"A write that none watches{suffix}",
            REST,
            thrice(lambda: afd.text("PUT", "/Other/values/a", "1")),
            grows=False,
        )


def connections(_: Effort) -> Iterator[GrowthRow]:
    def plain(size: int) -> Iterator[Timing]:
        with running_afd() as afd:
            afd.create_topic(TOPIC)
            afd.create_topic("Other")
            yield from watchers(afd, size, "")

    def dear(size: int) -> Iterator[Timing]:
        """Each of the library's takes two threads, and each with TLS a handshake."""
        with running_afd() as afd:
            afd.create_topic(TOPIC)
            afd.create_topic("Other")
            yield Timing("Connecting", LIBRARY, feature(afd, "connections", TOPIC, size))
            afd.use_tls()
            yield Timing("Connecting, over TLS", LIBRARY, feature(afd, "connections", TOPIC, size))
            yield from watchers(afd, size, ", over TLS")

    yield from compare(plain, 1000, 10_000, "connections")
    yield from compare(dear, 100, 1000, "connections")
