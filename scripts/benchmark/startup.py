"""From a POST until services run, beside the bare Engine API."""

import time
from collections.abc import Callable
from typing import NamedTuple

from afd import running_afd
from lab import Lab, moment, running_lab
from processes import until
from report import Row, difference_row
from rounds import Effort, alternate, pause
from services import specs


class Timing(NamedTuple):
    total: float
    # The total without the engine's scheduling and starting, which vary by far more than afd adds.
    overhead: float


def measure(lab: Lab, count: int, deploy: Callable[[], None]) -> Timing:
    pause()
    posted = time.time()
    deploy()
    answered = time.time()
    lab.check_holds(services=count, containers=count)
    created = max(moment(service["CreatedAt"]) for service in lab.get("/services"))
    running = max(moment(task["UpdatedAt"]) for task in lab.running_tasks())
    return Timing((answered - posted) * 1000, (created - posted + answered - running) * 1000)


def compare(lab: Lab, work: str, count: int, poll: float, rounds: int) -> list[Row]:
    wanted = specs(count, replicas=1)

    def deploy_bare() -> None:
        for spec in wanted:
            lab.post("/services/create", spec)
        until("the tasks to run", lambda: len(lab.running_tasks()) == count, every=poll)

    def our_turn() -> Timing:
        lab.empty()
        with running_afd(lab) as afd:
            return measure(lab, count, lambda: afd.apply(wanted, wait="running"))

    def peer_turn() -> Timing:
        lab.empty()
        return measure(lab, count, deploy_bare)

    ours, peer = alternate(rounds, our_turn, peer_turn)
    return [
        difference_row(
            f"{work}, POST to `Running`",
            [each.total for each in ours],
            "Engine API",
            [each.total for each in peer],
            must=60,
            aim=20,
        ),
        difference_row(
            f"{work}, the part outside the engine",
            [each.overhead for each in ours],
            "Engine API",
            [each.overhead for each in peer],
            must=60,
            aim=20,
        ),
    ]


def start(effort: Effort) -> list[Row]:
    with running_lab() as lab:
        # An engine's first container is slow, and would count against whoever goes first.
        lab.post("/services/create", specs(1, replicas=1)[0])
        until("the first task to run", lab.running_tasks)
        return compare(lab, "1 service", 1, poll=0.005, rounds=effort.rounds(9)) + compare(
            lab, "50 services", 50, poll=0.02, rounds=effort.rounds(9)
        )
