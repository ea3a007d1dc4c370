"""What afd costs while nothing happens."""

import os
import time
from pathlib import Path

from afd import running_afd
from lab import running_lab
from report import Row, spread
from rounds import Effort, pause
from services import MANY, specs


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def resident_mebibytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def rest(effort: Effort) -> list[Row]:
    seconds = effort.seconds(10)
    memory, shares = [], []
    with running_lab() as lab, running_afd(lab) as afd:
        afd.apply(specs(MANY, replicas=0))
        lab.check_holds(services=MANY, containers=0)
        for _ in range(effort.rounds(1)):
            pause()
            before = cpu_seconds(afd.pid)
            time.sleep(seconds)
            shares.append((cpu_seconds(afd.pid) - before) / seconds * 100)
            memory.append(resident_mebibytes(afd.pid))
        afd.check_states("Stopped", MANY)
    work = f"At rest with {MANY:,} services of no replicas"
    return [Row(f"{work}: resident memory", spread(memory, " MiB")),
            Row(f"{work}: CPU over {seconds} s", spread(shares, "% of a core"))]
