"""The fault test's clients. They keep calling, and record a `History`."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from random import Random

from backups import create, put
from cluster import BROKEN
from harness import Events, exchange, until
from history import COMMITTED, IN_DOUBT, MISMATCH, REJECTED, Changed, History, Listed, Read, Write

KEYS = ("a", "b", "c", "d")
OUTCOMES = {200: COMMITTED, 412: MISMATCH, 503: REJECTED, 504: IN_DOUBT}
# Some writes are large, so that checkpoints and compactions fall among the faults.
PADDING, PADDED_SHARE = 700_000, 0.01
# A client that gives up soon has a fresh request waiting whenever a node wakes.
HASTY, PATIENT = 1, 30


class Workload:
    def __init__(self, nodes, seed):
        self.nodes, self.random, self.history = nodes, Random(seed), History()
        self.numbers, self.is_over, self.last_revision = itertools.count(), threading.Event(), None
        self.commits = dict.fromkeys(nodes, 0)
        self.pool, self.callers, self.watchers = ThreadPoolExecutor(32), [], []

    def start(self):
        first = self.nodes[0]
        create(first, "Registers", "Journal", "Padding")
        for key in KEYS:
            assert self.write(first, first.connect(), key).outcome == COMMITTED
        for node in self.nodes:
            for timeout, share_of_writes in ((HASTY, 0), (HASTY, 0.6), (PATIENT, 0.6)):
                random = Random(self.random.random())
                self.callers.append(self.pool.submit(self.call, node, timeout, share_of_writes, random))
            for route in ([node], [node, *self.nodes]):
                self.history.watches.append([])
                self.watchers.append(self.pool.submit(self.watch, route, self.history.watches[-1]))

    def until_commits(self, nodes, count):
        """Waits until each of the nodes has acknowledged so many more writes."""
        goals = {node: self.commits[node] + count for node in nodes}

        def reached():
            for client in self.callers + self.watchers:
                assert not client.done(), client.result()
            return all(self.commits[node] >= goal for node, goal in goals.items())

        until(reached)

    def finish(self):
        self.is_over.set()
        for caller in self.callers:
            caller.result()
        # A write in doubt that a node still holds goes before that node's last one.
        closing_writes = [self.write(node, node.connect(), KEYS[0]) for node in self.nodes]
        assert [write.outcome for write in closing_writes] == [COMMITTED] * len(self.nodes)
        journals = [node.ok("GET", "/Journal/values") for node in self.nodes]
        assert all(journal == journals[0] for journal in journals), "the nodes differ"
        self.history.journal = {entry["key"]: entry["revision"] for entry in journals[0]}
        self.last_revision = max(self.history.journal.values())
        for watcher in self.watchers:
            watcher.result(60)
        return self.history

    def abandon(self):
        self.is_over.set()
        self.last_revision = 0
        self.pool.shutdown(wait=False)

    def write(self, node, connection, key, expected=None, padding=0):
        name = f"w{next(self.numbers)}"
        operations = [put("Registers", key, name), put("Journal", name, 0)]
        operations += [put("Padding", key, "x" * padding)] if padding else []
        conditions = [{"topic": "Registers", "key": key, "revision": expected}] if expected else []
        write = Write(time.monotonic(), 0, key, name, IN_DOUBT, expected=expected, padding=padding)
        self.history.calls.append(write)
        body = {"conditions": conditions, "operations": operations}
        answer = exchange(connection, "POST", "/_/txn", body, node.auth)
        assert answer.status in OUTCOMES, answer
        write.ended, write.outcome = time.monotonic(), OUTCOMES[answer.status]
        if write.outcome == COMMITTED:
            write.revision = answer.json["revision"]
            self.commits[node] += 1
        return write

    def read(self, node, connection, key):
        """Gives the revision, if the node can answer."""
        began = time.monotonic()
        answer = exchange(connection, "GET", f"/Registers/values/{key}", None, node.auth)
        assert answer.status in (200, 503), answer
        if answer.status == 503:
            return None
        revision = int(answer.headers["ETag"].strip('"'))
        self.history.calls.append(Read(began, time.monotonic(), key, answer.json, revision))
        return revision

    def call(self, node, timeout, share_of_writes, random):
        def is_served(connection):
            key, padding = random.choice(KEYS), PADDING * (random.random() < PADDED_SHARE)
            if random.random() >= share_of_writes:
                return self.read(node, connection, key)
            expected = self.read(node, connection, key) if random.random() < 0.5 else None
            return self.write(node, connection, key, expected, padding).outcome != REJECTED

        while not self.is_over.wait(0.05):
            with suppress(*BROKEN), closing(node.connect(timeout)) as connection:
                while is_served(connection) and not self.is_over.wait(random.uniform(0, 0.01)):
                    pass

    def watch(self, route, seen):
        """Resumes at the route's next node whenever the stream ends or is silent."""
        cursor, routes = None, itertools.cycle(route)

        def is_done():
            return self.last_revision is not None and (seen[-1].revision if seen else 0) >= self.last_revision

        def follow(node):
            nonlocal cursor
            with suppress(*BROKEN), closing(node.connect(HASTY)) as connection:
                headers = {**node.auth, **({"Last-Event-ID": cursor} if cursor else {})}
                events = Events(connection, "/Registers/events", headers, may_be_unavailable=True)
                snapshot = None if cursor else {}
                while not is_done():
                    events.deadline = time.monotonic() + PATIENT
                    kind, data, place = events.next()
                    if kind == "list-again":
                        snapshot = {}
                    elif kind == "synced" and snapshot is not None:
                        seen.append(Listed(int(place.rpartition("-")[2]), snapshot))
                        snapshot, cursor = None, place
                    elif snapshot is not None:
                        snapshot[data["key"]] = (data["value"], data["revision"])
                    elif kind != "synced":
                        seen.append(Changed(data["key"], data["value"], data["revision"]))
                        cursor = place
            return is_done()

        until(lambda: follow(next(routes)), float("inf"))
