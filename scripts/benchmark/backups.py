"""The persistence service."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import loads
from afd import Afd, running_afd
from data import TOPIC, Values, make_values, put_all
from processes import check, scratch, until
from report import Row, limit_row, number
from rounds import Effort, pause
from usage import peak_megabytes
from workload import running_persistence

REPORT = "/AFBackups/values/persistence_service"


def await_saved(afd: Afd) -> None:
    # The service reports only after a change to what it saves.
    revision = afd.post("/internalTopics/values/Saved", {})["revision"]

    def is_saved() -> bool:
        report = afd.get(REPORT)
        return bool(report["State"] == "Following" and report["Revision"] >= revision)

    until("the backup to catch up", is_saved)


@contextmanager
def backup_of(values: Values) -> Iterator[Path]:
    with scratch() as volume:
        with running_afd() as afd:
            afd.create_topic(TOPIC)
            put_all(afd, TOPIC, values)
            with running_persistence(afd, volume):
                await_saved(afd)
        yield volume


def check_restored(afd: Afd, values: Values) -> None:
    keys = afd.get(f"/{TOPIC}/keys")
    check(len(keys) == len(values), f"{len(keys)} of {len(values)} keys came back")
    check(afd.text("GET", f"/{TOPIC}/values/{keys[-1]}") == values[keys[-1]], "a value came back wrong")


def restore_by_service(volume: Path, values: Values) -> tuple[float, float]:
    """Gives the seconds that it took, and the service's peak memory."""
    with running_afd() as afd:
        pause()
        began = time.perf_counter()
        with running_persistence(afd, volume, restores=True) as pid:
            seconds = time.perf_counter() - began
            check_restored(afd, values)
            return seconds, peak_megabytes(pid)


def lag(effort: Effort) -> list[Row]:
    with scratch() as volume, running_afd() as afd:
        afd.create_topic(TOPIC)
        with running_persistence(afd, volume), ThreadPoolExecutor() as pool:
            load = pool.submit(loads.calls, [loads.library(afd)], "put", effort.seconds(20))
            lags = []
            while not load.done():
                report = afd.get(REPORT)
                check(report["State"] in ("Following", "CatchingUp"), f"the backup fell behind: {report}")
                lags.append(report["LagMilliseconds"])
                time.sleep(0.2)
            await_saved(afd)
    work = f"Greatest lag of a backup under {number(load.result()['per_second'])} writes/s"
    return [limit_row(work, [max(lags)], " ms", must=1000)]


def restore(effort: Effort) -> list[Row]:
    values = make_values(100_000 if effort.quick else 1_000_000)
    with backup_of(values) as volume:
        seconds, memory = restore_by_service(volume, values)
    work = f"Restore of {len(values):,} keys"
    return [
        limit_row(work, [seconds], " s", must=20),
        limit_row(f"{work}: the service's peak memory", [memory], " MB", must=128),
    ]
