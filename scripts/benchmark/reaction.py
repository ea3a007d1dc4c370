"""How soon afd carries one difference to the engine."""

import time
from collections.abc import Callable
from itertools import count
from typing import Any

from afd import Afd, running_afd
from lab import Lab, moment, running_lab
from processes import until
from report import Row, difference_row, limit_row
from rounds import Effort, alternate, pause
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
            rows.append(limit_row(f"A service scaled by hand is set back, {work}", taken, 100))
    return rows


def change(effort: Effort) -> list[Row]:
    numbers = count()

    def measure(name: str, changed: Any, send: Callable[[], object]) -> float:
        variable = f"ROUND={next(numbers)}"
        changed["TaskTemplate"]["ContainerSpec"]["Env"] = [variable]
        return delay(lab, name, send,
                     lambda found: variable in found["TaskTemplate"]["ContainerSpec"].get("Env", []))

    def our_turn() -> float:
        changed = spec("service0", replicas=0)
        return measure("service0", changed, lambda: afd.post("/AFDesiredStates/values", changed))

    def peer_turn() -> float:
        service = lab.get("/services/unmanaged")
        return measure("unmanaged", service["Spec"], lambda: lab.update(service))

    with running_lab() as lab, running_afd(lab) as afd:
        afd.apply(specs(MANY, replicas=0))
        lab.post("/services/create", spec("unmanaged", replicas=0))
        lab.check_holds(services=MANY + 1, containers=0)
        ours, peer = alternate(effort.rounds(10), our_turn, peer_turn)
    return [difference_row(f"One change among {MANY:,}, POST to engine; peer: bare update", ours, peer)]
