"""How soon afd carries one difference to the engine."""

import time
from collections.abc import Callable
from typing import Any

from afd import Afd, running_afd
from lab import Lab, moment, running_lab
from processes import check, until
from relay import running_relay
from report import Row, limit_row
from rounds import Effort, pause
from services import MANY, spec, specs


def delay(lab: Lab, name: str, cause: Callable[[], object], has_effect: Callable[[Any], bool]) -> float:
    """Milliseconds until the spec shows the effect, by the engine's UpdatedAt, so polling adds nothing."""

    def updated() -> float | None:
        service = lab.get(f"/services/{name}")
        return moment(service["UpdatedAt"]) if has_effect(service["Spec"]) else None

    pause()
    began = time.time()
    cause()
    return (until(f"the engine's spec of {name} to be right", updated, patience=30) - began) * 1000


def repair(lab: Lab, afd: Afd) -> float:
    afd.get("/AFCurrentStates/values/subject?wait=running&timeout=60s")
    service = lab.get("/services/subject")
    desired = service["Spec"]["Mode"]
    service["Spec"]["Mode"] = {"Replicated": {"Replicas": 2}}
    taken = delay(lab, "subject", lambda: lab.update(service), lambda found: bool(found["Mode"] == desired))
    until("the extra task to go", lambda: len(lab.get("/tasks")) == len(lab.running_tasks()) == 1)
    return taken


def drift(effort: Effort) -> list[Row]:
    rows = []
    with running_lab() as lab, running_afd(lab) as afd:
        for work, total in (("alone", 1), (f"among {MANY:,}", MANY)):
            afd.apply([spec("subject", replicas=1), *specs(total - 1, replicas=0)], wait="running")
            lab.check_holds(services=total, containers=1)
            taken = [repair(lab, afd) for _ in range(effort.rounds(10))]
            rows.append(limit_row(f"A service scaled by hand is set back, {work}", taken, " ms", must=100))
    return rows


def change(effort: Effort) -> list[Row]:
    def turn(variable: str) -> float:
        changed = spec("service0", replicas=0)
        changed["TaskTemplate"]["ContainerSpec"]["Env"] = [variable]
        pause()
        relay.updates.clear()
        began = time.perf_counter()
        afd.post("/AFDesiredStates/values", changed)
        until("an update", lambda: relay.updates, patience=30)
        until("the engine to have it", lambda: variable in lab.text("GET", "/services/service0"), patience=30)
        check(len(relay.updates) == 1, f"one change made {len(relay.updates)} updates")
        return (relay.updates[0] - began) * 1000

    with running_lab() as lab, running_relay(lab) as relay, running_afd(relay) as afd:
        afd.apply(specs(MANY, replicas=0))
        lab.check_holds(services=MANY, containers=0)
        taken = [turn(f"ROUND={number}") for number in range(effort.rounds(15))]
    return [
        limit_row(f"One change among {MANY:,} services, until the engine's call", taken, " ms", must=5, aim=2)
    ]
