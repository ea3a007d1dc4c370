"""Many keys, typed keys, large values, and many topics."""

from collections.abc import Iterator

from afd import Afd, running_afd
from api import read_past
from data import TOPIC, make_values, transaction
from loads import feature
from processes import scratch
from report import GrowthRow
from rounds import Effort
from wide.explorer import first_paint
from wide.growth import AFCTL, LIBRARY, REST, Timing, compare, has, once, thrice

TRIP = 'syntax = "proto3"; package bench; message Trip { string id = 1; %s delay = 2; }'


def snapshot(afd: Afd, path: str) -> str:
    with afd.open_stream(path) as stream:
        return read_past(stream, b"event: synced").decode()


def lists(afd: Afd, name: str, size: int, text: str) -> Iterator[Timing]:
    """Each value of the topic has the text."""
    yield Timing(name, REST, thrice(lambda: afd.text("GET", f"/{TOPIC}/values"), has(size, text)))
    yield Timing(name, LIBRARY, feature(afd, "list", TOPIC, size))
    yield Timing(name, AFCTL, once(lambda: afd.ctl("topic", "get", TOPIC), has(size, text)))


def keys(_: Effort) -> Iterator[GrowthRow]:
    def stage(size: int) -> Iterator[Timing]:
        body = transaction(TOPIC, make_values(size).items())
        with running_afd() as afd:
            afd.create_topic(TOPIC)
            afd.create_topic("Other")
            yield Timing(
                "Transaction", REST, once(lambda: afd.text("POST", "/_/txn", body), has(size, '"key"'))
            )
            yield Timing("Transaction", LIBRARY, feature(afd, "transaction", "Other", size))
            yield from lists(afd, "List", size, '"key')
            page = f"/{TOPIC}/values?after=key05000&limit=100"
            yield Timing(
                "A page of 100",
                REST,
                thrice(lambda: afd.text("GET", page), has(100, "revision")),
                grows=False,
            )
            yield Timing(
                "A watch's snapshot",
                REST,
                once(lambda: snapshot(afd, f"/{TOPIC}/events"), has(size, "event: put")),
            )
            yield Timing("A watch's snapshot", LIBRARY, feature(afd, "view", TOPIC, size))
            yield Timing("Removing a topic", AFCTL, once(lambda: afd.ctl("topic", "delete", "Other")))
            afd.use_tls()
            yield from lists(afd, "List over TLS", size, '"key')

    return compare(stage, 10_000, 100_000, "keys")


def types(_: Effort) -> Iterator[GrowthRow]:
    def stage(size: int) -> Iterator[Timing]:
        body = transaction(TOPIC, ((str(number), '{"id":"TGV","delay":3}') for number in range(size)))
        with running_afd() as afd, scratch() as folder:
            file = folder / "trip.proto"
            file.write_text(TRIP % "int32")
            afd.ctl("type", "put", file)
            afd.create_topic(TOPIC, dataType="bench.Trip")
            yield Timing(
                "Typed transaction", REST, once(lambda: afd.text("POST", "/_/txn", body), has(size, '"key"'))
            )
            yield Timing("Typed transaction", LIBRARY, feature(afd, "typed", TOPIC, size))
            yield from lists(afd, "Typed list", size, "ICE")
            file.write_text(TRIP % "int64")
            yield Timing("Changing a type", AFCTL, once(lambda: afd.ctl("type", "put", file)))

    return compare(stage, 10_000, 100_000, "keys")


def values(_: Effort) -> Iterator[GrowthRow]:
    def stage(kibibytes: int) -> Iterator[Timing]:
        ten = make_values(10, size=kibibytes * 1024)

        def by_rest(key: str) -> str:
            afd.text("PUT", f"/{TOPIC}/values/{key}", ten[key])
            return afd.text("GET", f"/{TOPIC}/values/{key}")

        def by_afctl(key: str) -> str:
            afd.ctl("topic", "put", "Other", key, "-f", folder / key)
            return afd.ctl("topic", "get", "Other", key)

        with running_afd() as afd, scratch() as folder:
            afd.create_topic(TOPIC)
            afd.create_topic("Other")
            for key, value in ten.items():
                (folder / key).write_text(value)
            name = "Ten puts and gets"
            yield Timing(name, REST, once(lambda: {key: by_rest(key) for key in ten}, ten.__eq__))
            yield Timing(name, LIBRARY, feature(afd, "value", TOPIC, kibibytes * 1024))
            yield Timing(name, AFCTL, once(lambda: {key: by_afctl(key) for key in ten}, ten.__eq__))

    return compare(stage, 64, 1024, "KiB")


def topics(_: Effort) -> Iterator[GrowthRow]:
    def stage(size: int) -> Iterator[Timing]:
        names = [f"Many{number}" for number in range(size)]
        with running_afd() as afd:
            yield Timing("Creating topics", REST, once(lambda: list(map(afd.create_topic, names))))
            yield Timing("Creating topics", LIBRARY, feature(afd, "topics", "More", size))
            afd.post(
                "/_/txn",
                {"operations": [{"op": "put", "topic": name, "key": "a", "value": 1} for name in names]},
            )
            yield Timing(
                "Listing topics",
                REST,
                thrice(lambda: afd.text("GET", "/internalTopics/keys"), has(size, "Many")),
            )
            yield Timing("Listing topics", AFCTL, thrice(lambda: afd.ctl("topic", "list"), has(size, "Many")))
            yield Timing(
                "A pattern's snapshot",
                REST,
                thrice(lambda: snapshot(afd, "/_/events?topic=Many*"), has(size, "event: put")),
            )
            yield Timing(
                "Metrics",
                REST,
                thrice(lambda: afd.metric("af_il_topics"), lambda found: found >= size),
                grows=False,
            )
            yield Timing("First paint of topics", "Explorer", first_paint(afd, "topics", "Many"))

    return compare(stage, 100, 1000, "topics")
