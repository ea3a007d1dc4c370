"""Checks what concurrent clients recorded, for linearizability and for gapless watches. It does no I/O.

Each write puts a name of its own into one register and, in the same transaction, into a journal. So the
journal at the end tells which writes happened and proposes their order. The order is not trusted: the check
passes only if every call, on all registers together, has a place in it that fits its answer and real time.
"""

import bisect
import collections
import math
from dataclasses import dataclass, field

COMMITTED, MISMATCH, REJECTED, IN_DOUBT = "committed", "mismatch", "rejected", "in doubt"
# afd keeps 16 MiB of changes, in which the small ones count too.
SURELY_KEPT = 8 * 2**20


class Violation(AssertionError):
    pass


@dataclass
class Write:
    began: float
    ended: float
    key: str
    name: str
    outcome: str
    revision: int = 0
    # The revision that the register must have, if the write is conditional.
    expected: int | None = None
    padding: int = 0


@dataclass
class Read:
    began: float
    ended: float
    key: str
    name: str
    revision: int


@dataclass
class Listed:
    """A watch's snapshot: (name, revision) for each register."""

    revision: int
    registers: dict


@dataclass
class Changed:
    key: str
    name: str
    revision: int


@dataclass
class History:
    calls: list = field(default_factory=list)
    # For each watcher, what it was sent.
    watches: list = field(default_factory=list)
    # The revision of each name.
    journal: dict = field(default_factory=dict)


def require(holds, fault, *evidence):
    if not holds:
        raise Violation(f"{fault}: {evidence}")


class Order:
    """The writes that happened. Place 2n + 1 is the nth of them, and the even places lie between."""

    def __init__(self, history):
        writes = {call.name: call for call in history.calls if isinstance(call, Write)}
        for name in history.journal:
            require(name in writes, "nobody wrote this", name)
        for write in writes.values():
            stored = history.journal.get(write.name)
            if write.outcome == COMMITTED:
                require(stored is not None, "an acknowledged write is lost", write)
                require(stored == write.revision, "a write has two revisions", write, stored)
            elif write.outcome != IN_DOUBT:
                require(stored is None, "a refused write was applied", write)
        self.writes = [writes[name] for name in sorted(history.journal, key=history.journal.get)]
        self.changes = [Changed(each.key, each.name, history.journal[each.name]) for each in self.writes]
        self.revisions = [change.revision for change in self.changes]
        require(len(set(self.revisions)) == len(self.revisions), "a revision was used twice")

        # The first and last place at which a register has a revision.
        self.spans, self.places, latest = {}, {}, {}
        for number, (write, change) in enumerate(zip(self.writes, self.changes)):
            before = latest.get(write.key)
            require(write.expected in (None, before), "a false condition was taken", write, before)
            if before is not None:
                self.spans[write.key, before][1] = 2 * number
            self.spans[write.key, change.revision] = [2 * number + 2, math.inf]
            self.places[write.name] = 2 * number + 1
            latest[write.key] = change.revision

    def first_place(self, call, earliest):
        """The first place from `earliest` on that explains the call's answer."""
        if isinstance(call, Write) and call.name in self.places:
            require(self.places[call.name] >= earliest, "a write took effect before it began", call)
            return self.places[call.name]
        gap = earliest + earliest % 2
        if isinstance(call, Read):
            first, last = self.spans.get((call.key, call.revision), (None, None))
            require(first and self.places.get(call.name) == first - 1, "a read saw what never held", call)
            require(gap <= last, "a read is stale", call)
            return max(gap, first)
        first, last = self.spans.get((call.key, call.expected), (math.inf, math.inf))
        if first <= gap <= last:
            require(last < math.inf, "a true condition was refused", call)
            return last + 2
        return gap

    def registers_at(self, revision):
        count = bisect.bisect_right(self.revisions, revision)
        return {change.key: (change.name, change.revision) for change in self.changes[:count]}


def check_linearizable(history):
    """Gives each call the first place that it can have, which leaves the most room to those after it."""
    order = Order(history)
    moments = []
    for number, call in enumerate(history.calls):
        if isinstance(call, Read) or call.outcome == MISMATCH or call.name in order.places:
            moments.append((call.began, False, number))
            # One in doubt may take effect at any later time.
            if isinstance(call, Read) or call.outcome != IN_DOUBT:
                moments.append((call.ended, True, number))
    earliest, places = 0, {}
    for _, is_end, number in sorted(moments):
        if is_end:
            earliest = max(earliest, places[number])
        else:
            places[number] = order.first_place(history.calls[number], earliest)


def check_gapless(history):
    """Each watcher must have come to the end, and may have listed again only when it was far behind."""
    order = Order(history)
    for watch in history.watches:
        require(watch and isinstance(watch[0], Listed), "a watch began without a snapshot")
        seen = None
        for step in watch:
            if isinstance(step, Changed):
                due = order.changes[seen] if seen < len(order.changes) else None
                require(step == due, "a watch went out of step", step, due)
                seen += 1
                continue
            require(step.registers == order.registers_at(step.revision), "a snapshot never held", step)
            count = bisect.bisect_right(order.revisions, step.revision)
            if seen is not None:
                skipped = sum(write.padding for write in order.writes[seen:count])
                require(skipped > SURELY_KEPT, "a watch had to list again without need", step, skipped)
            seen = count
        require(seen == len(order.changes), "a watch missed the last changes", seen, len(order.changes))


def summary(history):
    counts = collections.Counter()
    for call in history.calls:
        kind = "reads" if isinstance(call, Read) else f"writes {call.outcome}"
        counts[kind] += 1
        counts["writes in doubt that happened"] += kind == "writes in doubt" and call.name in history.journal
    for step in (step for watch in history.watches for step in watch):
        counts["snapshots" if isinstance(step, Listed) else "events"] += 1
    return dict(sorted(counts.items()))
