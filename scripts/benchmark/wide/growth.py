"""Runs a stage at two sizes, and sets its times side by side."""

from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple, TypeVar

from processes import check
from report import GrowthRow, number
from rounds import stopwatch

T = TypeVar("T")
REST, LIBRARY, AFCTL = "REST", "library", "`afctl`"
# Caches make large jobs somewhat dearer, and short times are mostly chance.
TOLERANCE, NEGLIGIBLE_MS = 1.5, 20


class Timing(NamedTuple):
    feature: str
    interface: str
    milliseconds: float
    # If not, the job is the same at both sizes, and only its surroundings grow.
    grows: bool = True


Stage = Callable[[int], Iterator[Timing]]


def once(work: Callable[[], T], is_right: Callable[[T], object] = lambda _: True) -> float:
    """Milliseconds, without the check of the answer."""
    answers: list[T] = []
    taken = stopwatch(lambda: answers.append(work()))
    check(is_right(answers[0]), f"this answer is wrong: {str(answers[0])[:500]}")
    return taken


def thrice(work: Callable[[], T], is_right: Callable[[T], object] = lambda _: True) -> float:
    return median(once(work, is_right) for _ in range(3))


def has(count: int, text: str) -> Callable[[str], bool]:
    """The check that an answer has a text at least so often."""
    return lambda answer: answer.count(text) >= count


def compare(stage: Stage, usual: int, large: int, unit: str) -> Iterator[GrowthRow]:
    for first, second in zip(list(stage(usual)), stage(large), strict=True):
        job = large / usual if first.grows else 1
        growth = second.milliseconds / first.milliseconds
        is_steep = second.milliseconds > first.milliseconds * job * TOLERANCE + NEGLIGIBLE_MS
        verdict = f"{growth:.1f}x for {job:.0f}x"
        yield GrowthRow(
            first.feature,
            first.interface,
            f"{usual:,} and {large:,} {unit}",
            f"{number(first.milliseconds)} ms",
            f"{number(second.milliseconds)} ms",
            f"**{verdict}**" if is_steep else verdict,
        )
