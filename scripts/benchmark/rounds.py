"""How often work is repeated, and in which order."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Effort:
    quick: bool
    chosen_rounds: int | None

    def rounds(self, usual: int) -> int:
        return self.chosen_rounds or (max(1, usual // 5) if self.quick else usual)

    def seconds(self, usual: int) -> int:
        return max(1, usual // 4) if self.quick else usual


def alternate(rounds: int, *sides: Callable[[], T]) -> list[list[T]]:
    """Gives each side's results. Taking turns spreads the machine's changes of pace over all of them."""
    results = [[side() for side in sides] for _ in range(rounds)]
    return [list(column) for column in zip(*results)]


def pause() -> None:
    """Lets earlier work die down. The random part keeps rounds out of step with the engine's 100 ms ticks."""
    time.sleep(0.25 + random.uniform(0, 0.1))


def milliseconds(work: Callable[[], object]) -> float:
    pause()
    return stopwatch(work)


def stopwatch(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000
