"""Long scenarios, and scenarios of many actors."""

import json
from collections.abc import Iterator
from functools import partial

from afd import running_afd
from processes import scratch
from report import GrowthRow
from rounds import Effort
from wide.growth import AFCTL, Timing, compare, has, once

FLAGS: dict[str, list[str]] = {AFCTL: [], "`afctl --local`": ["--local"]}


def stage(size: int) -> Iterator[Timing]:
    def write_and_check(key: object) -> list[object]:
        return [{"put": f"Played/{key}", "value": 1}, {"expect": f"Played/{key}", "value": 1}]

    runs = {
        "Scenario of many steps": [step for number in range(size) for step in write_and_check(number)],
        "Scenario of many rounds": [{"loop": size, "do": write_and_check("$round")}],
        "Scenario of many actors": [{"fork": size, "do": write_and_check("$copy")}],
    }
    for name, steps in runs.items():
        with running_afd() as afd, scratch() as folder:
            file = folder / "scenario.yaml"
            file.write_text(
                json.dumps(
                    {
                        "name": "bench",
                        "setup": [{"topic": "Played"}],
                        "run": steps,
                        "assess": [{"expect": "Played", "value": {"$count": size}}],
                    }
                )
            )
            for interface, flags in FLAGS.items():
                yield Timing(name, interface, once(partial(afd.ctl, "test", *flags, file), has(1, "PASS")))


def scenarios(_: Effort) -> Iterator[GrowthRow]:
    return compare(stage, 100, 1000, "puts")
