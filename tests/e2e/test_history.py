"""The fault test's checkers take good histories, and reject bad ones."""

import itertools
import math
from random import Random

import pytest

from history import (
    COMMITTED,
    IN_DOUBT,
    MISMATCH,
    REJECTED,
    SURELY_KEPT,
    Changed,
    History,
    Listed,
    Read,
    Violation,
    Write,
    check_gapless,
    check_linearizable,
)

FIRST = [Write(0, 1, "x", "x1", COMMITTED, 1), Write(2, 3, "y", "y1", COMMITTED, 2)]


def history(*calls, watch=(), **journal):
    return History([*FIRST, *calls], [list(watch)], {"x1": 1, "y1": 2, **journal})


def x2(outcome=COMMITTED, ended=11, **more):
    return Write(10, ended, "x", "x2", outcome, 3, **more)


def old(began):
    return Read(began, began + 1, "x", "x1", 1)


def new(began):
    return Read(began, began + 1, "x", "x2", 3)


GOOD = {
    "reads beside a write": history(x2(ended=20), old(12), new(14), x2=3),
    "in doubt, and lost": history(x2(IN_DOUBT), old(20)),
    "in doubt, and late": history(x2(IN_DOUBT), old(20), new(30), x2=3),
    "a race of conditions": history(x2(expected=1), Write(9, 12, "x", "x3", MISMATCH, expected=1), x2=3),
}
BAD = [
    ("is stale", history(x2(), old(12), x2=3)),
    ("is stale", history(x2(ended=20), new(12), old(14), x2=3)),
    ("is stale", history(x2(IN_DOUBT), new(20), old(30), x2=3)),
    ("is lost", history(x2())),
    ("two revisions", history(x2(), x2=4)),
    ("used twice", history(x2(), Write(10, 11, "y", "y2", COMMITTED, 3), x2=3, y2=3)),
    ("refused write was applied", history(x2(REJECTED), x2=3)),
    ("nobody wrote", history(x2=3)),
    ("never held", history(x2(IN_DOUBT), new(20))),
    ("never held", history(x2(), Read(12, 13, "x", "x1", 3), x2=3)),
    ("before it began", history(new(5), x2(), x2=3)),
    ("before it began", history(Write(5, 6, "y", "y2", COMMITTED, 4), x2(), x2=3, y2=4)),
    ("false condition", history(x2(), Write(10, 11, "x", "x3", COMMITTED, 4, expected=1), x2=3, x3=4)),
    ("true condition", history(x2(MISMATCH, expected=1))),
    ("before it began", history(Write(5, 6, "x", "x3", MISMATCH, expected=1), x2(), x2=3)),
]


@pytest.mark.parametrize("name", GOOD)
def test_linearizable_a_good_history_is_taken(name):
    check_linearizable(GOOD[name])


@pytest.mark.parametrize("fault, bad", BAD)
def test_linearizable_a_bad_history_is_rejected(fault, bad):
    with pytest.raises(Violation, match=fault):
        check_linearizable(bad)


def explains(calls, journal):
    """Whether the calls, one after the other, give these answers and keep to real time."""
    registers, last = {}, 0
    for number, call in enumerate(calls):
        ended = math.inf if getattr(call, "outcome", None) == IN_DOUBT else call.ended
        name, revision = registers.get(call.key, (None, None))
        if any(earlier.began > ended for earlier in calls[:number]):
            return False
        if isinstance(call, Read):
            fits = (call.name, call.revision) == (name, revision)
        elif call.outcome == MISMATCH:
            fits = call.expected != revision
        else:
            fits = call.expected in (None, revision) and journal[call.name] > last
            last = journal[call.name]
            registers[call.key] = (call.name, last)
        if not fits:
            return False
    return True


def random_history(random):
    made = history()
    versions = {"x": [("x1", 1)], "y": [("y1", 2)]}
    for revision in range(3, 8):
        key, began = random.choice("xy"), revision + random.uniform(1, 5)
        times, (name, known) = (began, began + random.uniform(0, 2)), random.choice(versions[key])
        outcome = random.choice([None, None, COMMITTED, IN_DOUBT, MISMATCH])
        if outcome is None:
            made.calls.append(Read(*times, key, name, known))
            continue
        expected = known if outcome == MISMATCH or random.random() < 0.3 else None
        made.calls.append(Write(*times, key, f"w{revision}", outcome, revision, expected))
        if outcome != MISMATCH:
            made.journal[f"w{revision}"] = revision
            versions[key].append((f"w{revision}", revision))
    return made


def test_linearizable_the_checker_agrees_with_trying_every_order():
    verdicts = []
    for seed in range(500):
        made = random_history(Random(seed))
        orders = itertools.permutations(made.calls[2:])
        verdicts.append(any(explains([*FIRST, *order], made.journal) for order in orders))
        if verdicts[-1]:
            check_linearizable(made)
        else:
            with pytest.raises(Violation):
                check_linearizable(made)
    assert 100 < sum(verdicts) < 400


EMPTY, X1, Y1, X2 = Listed(0, {}), Changed("x", "x1", 1), Changed("y", "y1", 2), Changed("x", "x2", 3)
LAST = Listed(3, {"x": ("x2", 3), "y": ("y1", 2)})


def test_gapless_good_watches_are_taken():
    check_gapless(history(x2(), x2=3, watch=[EMPTY, X1, Y1, X2]))
    check_gapless(history(x2(IN_DOUBT), watch=[Listed(1, {"x": ("x1", 1)}), Y1]))
    check_gapless(history(x2(padding=SURELY_KEPT + 1), x2=3, watch=[EMPTY, X1, LAST]))


@pytest.mark.parametrize(
    "fault, watch",
    [
        ("out of step", [EMPTY, X1, X2]),
        ("out of step", [EMPTY, X1, Y1, Y1, X2]),
        ("out of step", [EMPTY, Y1, X1, X2]),
        ("out of step", [EMPTY, X1, Y1, Changed("x", "other", 3)]),
        ("out of step", [LAST, Changed("x", "x3", 4)]),
        ("missed the last", [EMPTY, X1, Y1]),
        ("never held", [Listed(3, {"x": ("x1", 1), "y": ("y1", 2)})]),
        ("without need", [EMPTY, X1, LAST]),
        ("without a snapshot", [X1, Y1, X2]),
    ],
)
def test_gapless_a_bad_watch_is_rejected(fault, watch):
    with pytest.raises(Violation, match=fault):
        check_gapless(history(x2(), x2=3, watch=watch))
