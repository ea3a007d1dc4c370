"""afctl test: stand-ins for services that answer requests."""

import pytest

from scenarios.running import EXAMPLES, FAIL, PASS
from scenarios.snippets import SOON

TIMETABLE = "{request: ChainTimetable, value: {trip: ICE-42}}"
PLATFORMS = "{request: ChainPlatforms, value: {at: '08:12', more: ignored}}"


@pytest.mark.parametrize(
    "calls, verdict, words",
    [
        ([TIMETABLE, PLATFORMS], PASS, "PASS"),
        ([TIMETABLE, PLATFORMS.replace("12", "13")], FAIL, "2.2 to the dummy ChainPlatforms differs at /at"),
        ([PLATFORMS, TIMETABLE], FAIL, "expected: request 2.1, to ChainTimetable"),
        ([TIMETABLE], FAIL, "The request 2.2 has not reached the dummy ChainPlatforms"),
        ([TIMETABLE, PLATFORMS, PLATFORMS], FAIL, "expected: no more requests"),
    ],
    ids=["right", "wrong input", "wrong order", "no request", "one too many"],
)
def test_dummies_check_what_a_planner_asks_them(desk, calls, verdict, words):
    planner = (
        "do: [{topic: ChainPlanner, requests: true},"
        f" {{serve: ChainPlanner, do: [{', '.join(calls)}, reply: {{departs: '08:12', platform: 7}}]}}]"
    )
    text = (EXAMPLES / "dummy-chain.yaml").read_text().replace("dummy: ChainPlanner", planner)
    assert words in desk.run(text, verdict=verdict)


def test_a_stand_in_that_is_still_at_work_has_its_say(desk):
    serve = f"{{serve: R, do: [{{expect: {{variable: request}}, value: 1, {SOON}}}]}}"
    assert "actual:   2" in desk.steps(
        "{topic: R, requests: true}", serve, "{put: R/a, value: 2}", verdict=FAIL
    )


def test_a_dummy_is_called_back_and_passes_on_what_it_captures(desk):
    desk.run(
        """
        interaction:
          1: {request: A, value: start, reply: {got: $n}}
          1.1: {request: B, value: next, reply: {n: 5}, capture: {n: /n}}
          1.1.1: {request: A, value: back, reply: busy, refused: true}
        setup: [dummy: A, dummy: B]
        run: [{request: A, value: start, reply: {got: 5}}]
        """
    )
