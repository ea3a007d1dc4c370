"""afctl test: concurrent actors, and loops."""

import json
import re

import pytest

from scenarios.running import FAIL, afctl_test
from scenarios.snippets import SOON


def test_a_semaphore_admits_so_many_and_a_barrier_waits_for_all(desk):
    text = """
        environment: {doors: 2, inside: 0, done: 0}
        setup: [topic: T, {always: {variable: inside}, value: {$max: 2}}]
        run:
          - fork: 20
            do:
              - acquire: doors
              - add: {inside: 1}
              - {put: T/$copy, value: $actor}
              - {expect: {variable: inside}, value: {$min: 1}}
              - add: {inside: -1, done: 1}
              - release: doors
              - barrier: all
              - {expect: {variable: done}, value: 20, within: 0s}
        assess: [{expect: T, value: {$count: 20, "20": copy20}}]
        """
    desk.run(text)
    crowded = text.replace("- {put:", "- barrier: in\n              - {put:")
    assert "actual:   3" in desk.run(crowded, "--set", "doors=20", verdict=FAIL)


@pytest.mark.parametrize(
    "step, words",
    [
        (f"{{fork: 2, do: [{{acquire: till, {SOON}}}]}}", "semaphore till was not free"),
        (f"{{fork: 2, do: [{{barrier: b, count: 3, {SOON}}}]}}", "Not all 3 actors"),
        (f"parallel: {{a: [{{barrier: b, within: 1h}}], b: [{{expect: T/k, {SOON}}}]}}", "b: T/k differs"),
    ],
)
def test_actors_that_wait_in_vain_do_not_hang(desk, step, words):
    assert words in desk.steps(step, top="environment: {till: 1}", verdict=FAIL)


def test_loops_count_their_rounds_and_are_held_to_their_bounds(desk):
    def load(bounds, **options):
        loop = f"{{name: load, loop: 5, bounds: {bounds}, do: [{{never: T/k, for: 2ms}}]}}"
        return desk.steps(f"{{fork: 3, do: [{loop}]}}", **options)

    assert re.search(r"load: 15 rounds, p50 .*p99 .*rate", load("{p99: 1m, rate: 0.01}"))
    assert "expected: at most 1ms" in load("{p50: 1ms}", verdict=FAIL)
    assert "expected: at least 2000" in load("{rate: 2000}", verdict=FAIL)


def test_a_timed_loop_lasts_its_time(desk):
    file = desk.write("setup: [topic: T]\nrun: [{loop: 300ms, do: [{put: T/k, value: $round}]}]")
    assert json.loads(afctl_test("-o", "json", file))[0]["Seconds"] >= 0.3
