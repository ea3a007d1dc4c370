"""Light and steady work on every part of an afd, which leaves its data at one size."""

from collections import deque
from socket import socket

import loads
from afd import Afd
from api import Api, read_past
from data import Values, make_values, put_all
from processes import check
from services import spec

# Names are never used again, so that whatever afd keeps for a name adds up. So many of each kind are alive.
ALIVE = 5
# Written in each step, which makes a checkpoint in about 160 steps.
LARGE_VALUES, LARGE_BYTES = 6, 64 * 1024


class Churn:
    def __init__(self, afd: Afd, name: str) -> None:
        self.afd, self.name = afd, name
        self.streams: deque[socket] = deque()
        for topic in "Keys", "Large", "Watched":
            afd.create_topic(topic)

    def step(self, number: int) -> None:
        """One is meant for each second."""
        self.keys(number)
        self.topics(number)
        self.connections(number)
        for period, work in (3, self.sessions), (4, self.tokens), (10, self.services):
            if number % period == 0:
                work(number // period)

    def write(self, topic: str, values: Values) -> None:
        put_all(self.afd, topic, values)
        key = next(iter(values))
        check(self.afd.text("GET", f"/{topic}/values/{key}") == values[key], f"{key} came back wrong")

    def keys(self, number: int) -> None:
        self.write("Large", make_values(LARGE_VALUES, number, LARGE_BYTES))
        values = make_values(50, number)
        self.write("Keys", {f"{number}.{key}": value for key, value in values.items()})
        self.afd.post(
            "/_/txn",
            {
                "operations": [
                    {"op": "delete", "topic": "Keys", "key": f"{number - ALIVE}.{key}"} for key in values
                ]
            },
        )

    def topics(self, number: int) -> None:
        self.afd.create_topic(f"Topic{number}", durability="VOLATILE" if number % 2 else "PERSISTENT")
        self.write(f"Topic{number}", make_values(10, number))
        if number >= ALIVE:
            self.afd.text("DELETE", f"/internalTopics/keys/Topic{number - ALIVE}")

    def connections(self, number: int) -> None:
        """Watchers that stop reading and then hang up, and a client that never says anything."""
        self.afd.connect().close()
        self.streams.append(self.afd.open_stream(f"/_/events?topic=Keys&topic=Topic{number}*"))
        read_past(self.streams[-1], b"synced")
        if len(self.streams) > ALIVE:
            self.streams.popleft().close()

    def sessions(self, _: int) -> None:
        target = loads.library(self.afd, topic="Watched")
        loads.watched(target, seconds=0.03, watchers=10, connections=2, per_second=100)

    def tokens(self, number: int) -> None:
        client = Api(self.afd.address)
        token = self.afd.post("/_/tokens", {"Name": f"token{number}", "Read": ["Watched"]})["Token"]
        client.headers["Authorization"] = f"Bearer {token}"
        with client.open_stream("/Watched/events") as stream:
            read_past(stream, b"synced")
            self.afd.text("DELETE", f"/_/tokens/token{number}")
        check(client.exchange("GET", "/Watched/keys")[0] == 401, "a revoked token still works")

    def services(self, number: int) -> None:
        """Starting a container is dear, so few have one."""
        self.afd.apply(spec(f"{self.name}{number}", replicas=int(number % 6 == 0)), wait="running")
        if number >= 1:
            self.afd.post(f"/_/services/{self.name}{number - 1}/restart", {})
        if number >= ALIVE:
            self.afd.post("/_/delete", {"services": [f"{self.name}{number - ALIVE}"]})
