"""The persistence service and the sandbox manager, each as a plain process beside a fresh afd."""

import json
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from afd import Afd, program, running_afd
from library import drive
from processes import check, scratch, server, until
from report import Row, limit_row, number, spread
from rounds import Effort, pause
from throughput import CONNECTIONS, KEYS, VALUE_BYTES

CLIENTS = 16


@contextmanager
def workload(afd: Afd, name: str, ready: str, **settings: str) -> Iterator[int]:
    variables = {"AF_URL": afd.url, "AF_TOKEN": afd.token, **settings}
    with scratch() as folder, server(
            ["env", *(f"{key}={value}" for key, value in variables.items()), program(name)],
            folder / f"{name}.log", lambda: ready in (folder / f"{name}.log").read_text()) as pid:
        yield pid


def peak_megabytes(pid: int) -> float:
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1] if found else 0) * 1024 / 1e6


def await_saved(afd: Afd) -> None:
    revision = afd.post("/_/txn", {"operations": [{"op": "put", "topic": "Bench", "key": "end", "value": 1}]})

    def is_saved() -> bool:
        report = afd.get("/AFBackups/values/persistence_service")
        return bool(report["State"] == "Following" and report["Revision"] >= revision["revision"])

    until("the backup to catch up", is_saved)


def lag(effort: Effort) -> list[Row]:
    with scratch() as volume, running_afd(None) as afd:
        afd.post("/internalTopics/values/Bench", {})
        with workload(afd, "af-persistence", "caught up", AF_VOLUME_DATA=str(volume)), \
                ThreadPoolExecutor() as pool:
            load = pool.submit(drive, "il_load", afd, "put", "Bench", CONNECTIONS, effort.seconds(20),
                               len(KEYS), VALUE_BYTES)
            reports = {}
            while not load.done():
                report = afd.get("/AFBackups/values/persistence_service")
                check(report["State"] in ("Following", "CatchingUp"), f"the backup fell behind: {report}")
                reports[report["Time"]] = report["LagMilliseconds"]
                time.sleep(0.2)
            await_saved(afd)
    lags = list(reports.values())
    return [Row(f"Backup lag under {number(load.result()['per_second'])} writes/s", spread(lags, " ms"),
                target="always within 1000 ms", met=max(lags) < 1000)]


def restore(effort: Effort) -> list[Row]:
    count = 100_000 if effort.quick else 1_000_000
    value = "x" * (VALUE_BYTES - 2)
    with scratch() as volume:
        with running_afd(None) as afd:
            afd.post("/internalTopics/values/Bench", {})
            for first in range(0, count, 20_000):
                afd.post("/_/txn", {"operations": [
                    {"op": "put", "topic": "Bench", "key": f"key{each:07}", "value": value}
                    for each in range(first, first + 20_000)]})
            with workload(afd, "af-persistence", "caught up", AF_VOLUME_DATA=str(volume)):
                await_saved(afd)
        with running_afd(None) as afd:
            pause()
            began = time.perf_counter()
            with workload(afd, "af-persistence", "restored revision", AF_VOLUME_DATA=str(volume),
                          restore="true") as pid:
                seconds = time.perf_counter() - began
                await_saved(afd)
                following = time.perf_counter() - began
                memory = peak_megabytes(pid)
            keys = afd.get("/Bench/keys")
            check(len(keys) == count + 1, f"{len(keys) - 1} of {count} keys came back")
            check(afd.get(f"/Bench/values/{keys[-1]}") == value, "a value came back wrong")
    return [Row(f"Restore of {count:,} entries of {VALUE_BYTES} bytes",
                f"{seconds:.1f} s; backed up anew after {following:.1f} s", target="within 20 s",
                met=seconds < 20),
            Row("The service's peak memory meanwhile", f"{memory:.0f} MB", target="under 128 MB",
                met=memory < 128)]


def sandboxes(effort: Effort) -> list[Row]:
    def measure(afd: Afd, sandbox: str, verb: str = "put", clients: int = CLIENTS) -> dict[str, float]:
        pause()
        return drive("sandbox_load", afd, verb, sandbox, clients, 1, len(KEYS), 8)

    def length(afd: Afd, sandbox: str) -> int:
        return len(json.loads(afd.text("GET", f"/SBChangeSetsOnPP{sandbox}/keys")))

    young, old, young_views, old_views = [], [], [], []
    with running_afd(None) as afd, workload(afd, "af-sandbox", "serving", roots="OnPP"):
        afd.ctl("sandbox", "create", "Old")
        sent = 0.0
        while sent < 100_000:
            sent += measure(afd, "Old")["answers"]
        check(length(afd, "Old") == sent, "the sandbox has not as many change sets as were accepted")
        for each in range(effort.rounds(5)):
            afd.ctl("sandbox", "create", f"New{each}")
            # Only once it has as many replies as are kept does it do all the work of an old one.
            while length(afd, f"New{each}") < 10_000:
                measure(afd, f"New{each}")
            young.append(measure(afd, f"New{each}"))
            old.append(measure(afd, "Old"))
            young_views.append(measure(afd, f"New{each}", "get", 1)["p50_ms"])
            old_views.append(measure(afd, "Old", "get", 1)["p50_ms"])
    rates, later = [each["per_second"] for each in young], [each["per_second"] for each in old]
    return [
        Row(f"Durable change sets from {CLIENTS} clients", spread(rates, "/s"), target="at least 10,000/s",
            met=median(rates) >= 10_000),
        limit_row("Request to reply meanwhile, 99th percentile", [each["p99_ms"] for each in young + old], 5),
        Row("The same after 100,000 change sets; peer: after 10,000", spread(later, "/s"),
            spread(rates, "/s"), f"{median(later) / median(rates):.2f}x"),
        Row("Opening a view of it; peer: the same", spread(old_views, " ms"), spread(young_views, " ms"),
            f"{median(young_views) / median(old_views):.2f}x"),
    ]
