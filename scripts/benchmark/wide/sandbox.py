"""Viewing and accepting a sandbox of many changes."""

from collections.abc import Callable, Iterator
from functools import partial

from afd import Afd, running_afd
from data import batches
from loads import feature
from processes import check, until
from report import GrowthRow
from rounds import Effort
from wide.growth import AFCTL, LIBRARY, REST, Timing, compare, has, once
from workload import ROOT, running_sandbox_manager

COMMANDS_IN_A_SET = 100


def fill(afd: Afd, name: str, size: int) -> None:
    afd.ctl("sandbox", "create", name)
    commands = (
        {"objectRef": f"/trips/{number}", "attributeId": "delay", "value": 3} for number in range(size)
    )
    for number, batch in enumerate(batches(commands, COMMANDS_IN_A_SET)):
        afd.post(
            f"/SBRequests{ROOT}{name}/values/{number}", {"nextChangeSetId": number, "cs": {"commands": batch}}
        )


def accept_by_rest(afd: Afd) -> None:
    afd.post(f"/SBMgmtCommands{ROOT}/values/accept", {"sandboxId": "Plan", "command": "ACCEPT_SANDBOX"})
    # The answer is a 202 if the manager takes long.
    until("the manager's reply", lambda: not afd.get(f"/SBMgmtCommands{ROOT}/keys"))


def stage(size: int) -> Iterator[Timing]:
    accepts: dict[str, Callable[[Afd], float]] = {
        REST: lambda afd: once(partial(accept_by_rest, afd)),
        LIBRARY: lambda afd: feature(afd, "sandbox-accept", "Plan", size),
        AFCTL: lambda afd: once(partial(afd.ctl, "sandbox", "accept", "Plan")),
    }
    names_all = has(size, "/trips/")
    for interface, accept in accepts.items():
        with running_afd() as afd, running_sandbox_manager(afd):
            filling = once(partial(fill, afd, "Plan", size))
            if interface == REST:
                yield Timing("Changing a sandbox", REST, filling)
                yield Timing("Viewing it", LIBRARY, feature(afd, "sandbox-view", "Plan", size))
                yield Timing(
                    "Viewing it", AFCTL, once(partial(afd.ctl, "sandbox", "show", "Plan"), names_all)
                )
                yield Timing(
                    "Its difference",
                    AFCTL,
                    once(partial(afd.ctl, "sandbox", "diff", "Plan", exits=1), names_all),
                )
            yield Timing("Accepting it", interface, accept(afd))
            check(names_all(afd.ctl("sandbox", "show", ROOT)), "the root lacks accepted changes")


def sandbox(_: Effort) -> Iterator[GrowthRow]:
    return compare(stage, 5000, 50_000, "commands")
