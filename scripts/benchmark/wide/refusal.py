"""How soon afd refuses what is past a limit, and how much memory it takes until then."""

import math
from collections.abc import Callable

from afd import Afd
from report import RefusalRow, number
from usage import peak_megabytes

MIB = 2**20
QUICK_MS = 1000
# What afd may take beyond what a limit allows: a request in hand, the kept changes, and storage's buffers.
SPARE_MEGABYTES = 128

# Gives the milliseconds until the refusal; infinity if none came.
Attempt = Callable[[Afd], float]


def text_of(size: int) -> str:
    return f'"{"x" * size}"'


def refusal_row(name: str, interface: str, afd: Afd, attempt: Attempt, allowed_bytes: int = 0) -> RefusalRow:
    """The afd must be fresh. A figure is in bold if the refusal is slow, or memory is not capped."""
    before = peak_megabytes(afd.pid)
    taken = attempt(afd)
    peak = peak_megabytes(afd.pid)
    time = f"{number(taken)} ms" if math.isfinite(taken) else "no answer"
    memory = f"{peak:.0f} MB (+{peak - before:.0f})"
    is_capped = peak - before <= allowed_bytes / 1e6 + SPARE_MEGABYTES
    return RefusalRow(
        name,
        interface,
        time if taken <= QUICK_MS else f"**{time}**",
        memory if is_capped else f"**{memory}**",
    )
