"""What a process or a folder takes of the machine."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    # This is the clock that clock_getcpuclockid gives. /proc counts only in ticks of 10 ms.
    return time.clock_gettime(~pid << 3 | 2)


def cpu_percents(pids: list[int], seconds: float) -> list[float]:
    """Of one core, over the next seconds."""
    before = [cpu_seconds(pid) for pid in pids]
    time.sleep(seconds)
    return [(cpu_seconds(pid) - then) / seconds * 100 for pid, then in zip(pids, before)]


def status_megabytes(pid: int, field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def resident_megabytes(pid: int) -> float:
    return status_megabytes(pid, "VmRSS")


def peak_megabytes(pid: int) -> float:
    return status_megabytes(pid, "VmHWM")


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def disk_megabytes(folder: Path) -> float:
    total = 0
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError):
            total += file.stat().st_blocks * 512
    return total / 1e6
