"""What afd costs while nothing happens."""

import time

from afd import running_afd
from data import TOPIC, make_values, put_all
from lab import running_lab
from processes import check, scratch
from report import Row, limit_row
from rounds import Effort, pause
from services import MANY, specs
from usage import cpu_percents, resident_megabytes

# afd reads the whole swarm again at this interval, so a shorter look could miss that.
RESYNC_SECONDS = 30


def idle(effort: Effort) -> list[Row]:
    with running_lab() as lab:
        with running_afd(lab) as afd:
            afd.apply(specs(MANY, replicas=0))
            lab.check_holds(services=MANY, containers=0)
            pause()
            ours, engine = cpu_percents([afd.pid, lab.pid], effort.seconds(RESYNC_SECONDS))
            memory = resident_megabytes(afd.pid)
            afd.check_states("Stopped", MANY)
        pause()
        [alone] = cpu_percents([lab.pid], effort.seconds(5))
    work = f"At rest with {MANY:,} services"
    return [
        limit_row(f"{work}: memory", [memory], " MB", must=64, aim=32),
        limit_row(f"{work}: `afd`'s share of a core", [ours], "%", must=1, aim=0.5),
        limit_row(f"{work}: what it adds to dockerd's", [engine - alone], "%", must=3, aim=1.5),
    ]


def million(effort: Effort) -> list[Row]:
    values = make_values(100_000 if effort.quick else 1_000_000)
    megabytes = sum(len(key) + len(value) for key, value in values.items()) / 1e6
    last = next(reversed(values))
    loaded, seconds = [], []
    with scratch() as folder:
        with running_afd(folder=folder) as afd:
            afd.create_topic(TOPIC)
            put_all(afd, TOPIC, values)
            time.sleep(2)
            written = resident_megabytes(afd.pid) / megabytes
            keys = afd.metric("af_il_keys")
        for _ in range(effort.rounds(3)):
            began = time.perf_counter()
            with running_afd(folder=folder) as afd:
                check(afd.text("GET", f"/{TOPIC}/values/{last}") == values[last], "a value came back wrong")
                seconds.append(time.perf_counter() - began)
                check(afd.metric("af_il_keys") >= keys >= len(values), "keys are missing")
                loaded.append(resident_megabytes(afd.pid) / megabytes)
    work = f"{len(values):,} keys"
    return [
        limit_row(f"{work}: memory over data, once written", [written], "x", must=2, aim=1.5),
        limit_row(f"{work}: memory over data, after a start", loaded, "x", must=2, aim=1.5),
        limit_row(f"{work}: start to first read", seconds, " s", must=3, aim=1),
    ]
