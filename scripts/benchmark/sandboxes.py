"""The sandbox manager, under many change sets."""

from afd import Afd, running_afd
from data import KEYS
from loads import Figures, drive
from processes import check
from report import Row, limit_row, ratio_row
from rounds import Effort, pause
from workload import ROOT, running_sandbox_manager

CLIENTS = 16


def measure(afd: Afd, sandbox: str, verb: str = "put", clients: int = CLIENTS) -> Figures:
    pause()
    return drive("sandbox_load", afd.variables, verb, sandbox, clients, 1, KEYS, 8)


def length(afd: Afd, sandbox: str) -> int:
    return len(afd.get(f"/SBChangeSets{ROOT}{sandbox}/keys"))


def change_sets(effort: Effort) -> list[Row]:
    young, old, young_views, old_views = [], [], [], []
    with running_afd() as afd, running_sandbox_manager(afd):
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
        limit_row(f"Durable change sets from {CLIENTS} clients", rates, "/s", must=10_000),
        limit_row(
            "Their request to reply, 99th percentile", [each["p99_ms"] for each in young + old], " ms", must=5
        ),
        ratio_row("Change sets, after 100,000 of them", later, "after 10,000", rates, "/s"),
        ratio_row("Opening a view, after 100,000", old_views, "after 10,000", young_views, " ms"),
    ]
