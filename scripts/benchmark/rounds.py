"""How often work is repeated, and in which order."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Ours = TypeVar("Ours")
Theirs = TypeVar("Theirs")


@dataclass(frozen=True)
class Effort:
    quick: bool
    chosen_rounds: int | None

    def rounds(self, usual: int) -> int:
        return self.chosen_rounds or (max(1, usual // 5) if self.quick else usual)

    def seconds(self, usual: int) -> int:
        return max(1, usual // 4) if self.quick else usual


def alternate(
        rounds: int, ours: Callable[[], Ours], peer: Callable[[], Theirs]) -> tuple[list[Ours], list[Theirs]]:
    """Taking turns spreads the machine's changes of pace over both sides."""
    pairs = [(ours(), peer()) for _ in range(rounds)]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def pause() -> None:
    """Lets earlier work die down. The random part keeps rounds out of step with the engine's 100 ms ticks."""
    time.sleep(0.25 + random.uniform(0, 0.1))


def milliseconds(work: Callable[[], object]) -> float:
    pause()
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000
