"""Many services, and a service's history and logs."""

import json
from collections.abc import Iterator
from functools import partial

from afd import running_afd
from lab import Lab, running_lab
from loads import feature
from processes import scratch, until
from report import GrowthRow
from rounds import Effort
from services import MANY, spec, stack_file
from stacks import STACK, apply
from wide.explorer import first_paint
from wide.growth import AFCTL, LIBRARY, REST, Timing, compare, has, once, thrice


def has_no_news(plan: str) -> bool:
    return all(change["action"] == "unchanged" for change in json.loads(plan)["changes"])


def many_services(size: int) -> Iterator[Timing]:
    names_all = has(size, f"{STACK}_service")
    with running_lab() as lab, running_afd(lab) as afd, scratch() as folder:
        file = stack_file(folder, size, 0)
        files = ["-f", str(file), "--stack", STACK]
        yield Timing("Validate", AFCTL, once(lambda: afd.ctl("validate", *files)))
        yield Timing("Convert", AFCTL, once(lambda: afd.ctl("convert", *files), names_all))
        body = afd.ctl("convert", *files)

        def post(route: str) -> str:
            return afd.text("POST", f"/_/{route}?stack={STACK}", body)

        yield Timing("Plan, all new", REST, once(lambda: post("plan"), has(size, "created")))
        yield Timing("Plan, all new", AFCTL, once(lambda: afd.ctl("diff", *files, exits=1), names_all))
        yield Timing("Apply, all new", AFCTL, once(lambda: apply(afd, file)))
        afd.check_states("Stopped", size)
        lab.check_holds(services=size, containers=0)
        yield Timing("Plan, unchanged", REST, once(lambda: post("plan"), has_no_news))
        yield Timing("Apply, unchanged", REST, once(lambda: post("apply"), has(size, "unchanged")))
        yield Timing("Apply, unchanged", AFCTL, once(lambda: apply(afd, file)))
        yield Timing("States", REST, thrice(lambda: afd.text("GET", "/AFCurrentStates/values"), names_all))
        yield Timing("States", LIBRARY, feature(afd, "list", "AFCurrentStates", size))
        yield Timing("States", AFCTL, once(lambda: afd.ctl("get"), names_all))
        one = f"{STACK}_service0"
        yield Timing(
            "Describing one", AFCTL, thrice(lambda: afd.ctl("describe", one), has(1, "Stopped")), grows=False
        )
        restart = f"/_/services/{one}/restart?wait=stable"
        yield Timing(
            "Restarting one", REST, thrice(lambda: afd.text("POST", restart), has(1, "Stopped")), grows=False
        )
        yield Timing("First paint of services", "Explorer", first_paint(afd, "services", "Stopped"))
        yield Timing(
            "Deleting all",
            AFCTL,
            once(lambda: afd.ctl("delete", "--stack", STACK), lambda _: not lab.versions()),
        )


def services(_: Effort) -> Iterator[GrowthRow]:
    return compare(many_services, MANY, 10 * MANY, "services")


def history(_: Effort) -> Iterator[GrowthRow]:
    def stage(size: int) -> Iterator[Timing]:
        def revise() -> None:
            for number in range(1, size + 1):
                afd.post("/_/apply", spec("subject", replicas=0) | {"Labels": {"round": f"round{number}"}})

        # Revisions are kept also while the engine is away.
        with running_afd() as afd:
            yield Timing("Revising a service", REST, once(revise))
            path = "/_/services/subject/history"
            yield Timing("History", REST, thrice(lambda: afd.text("GET", path), has(1, f"round{size}")))
            yield Timing(
                "History",
                AFCTL,
                thrice(lambda: afd.ctl("history", "subject", "-o", "json"), has(1, f"round{size}")),
            )

    return compare(stage, 20, 200, "revisions")


def long_log(lab: Lab, size: int) -> Iterator[Timing]:
    name = f"talker{size}"
    talker = spec(name, replicas=1)
    talker["TaskTemplate"]["ContainerSpec"]["Command"] = [
        "sh",
        "-c",
        f"seq {size} | sed s/^/said/; sleep 999",
    ]
    path, has_last = f"/_/logs?service={name}", has(1, f"said{size}")
    with running_afd(lab) as afd:
        afd.apply(talker, wait="running")
        until("the last line", lambda: has_last(afd.text("GET", f"{path}&tail=1")), every=0.2)
        yield Timing(
            "Logs",
            "`docker`, to compare",
            once(lambda: lab.docker("service", "logs", name), has(size, "said")),
        )
        yield Timing("Logs", REST, once(lambda: afd.text("GET", path), has(size, "said")))
        yield Timing("Logs", AFCTL, once(lambda: afd.ctl("logs", name), has(size, "said")))
        yield Timing(
            "Their last ten lines",
            AFCTL,
            thrice(lambda: afd.ctl("logs", "--tail", "10", name), has_last),
            grows=False,
        )


def logs(_: Effort) -> Iterator[GrowthRow]:
    with running_lab() as lab:
        yield from compare(partial(long_log, lab), 10_000, 100_000, "lines")
