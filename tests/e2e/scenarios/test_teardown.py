"""afctl test: what it undoes, and what it leaves alone."""

import json
import signal
from pathlib import Path

import pytest

from backups import TYPES
from harness import service, until
from scenarios.running import FAIL, NOGO, PASS, ends_with, start_waiting, users_data
from scenarios.snippets import ENDED, SOON, WAITING, shell

CHILD = shell("sleep 600 & echo $$! > child; echo up; wait"), "{expect: {log: p}, value: up}"


def is_alive(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/status")
    return status.exists() and "zombie" not in status.read_text()


@pytest.mark.parametrize("verdict", [PASS, FAIL])
def test_teardown_brings_back_keys_and_removes_what_was_made(desk, il, verdict):
    for key in ("changed", "deleted", "untouched"):
        il.ok("PUT", f"/Trips/values/{key}", {"was": key})
    before = users_data(il)
    desk.steps(
        "topic: Trips",
        json.dumps({"put": "internalTypes/trip.proto", "value": {"proto": TYPES["trip.proto"]}}),
        "{topic: Typed, dataType: rail.Trip}",
        "{loop: 2, do: [{put: trips/changed, value: $round}]}",
        "delete: Trips/deleted",
        "{put: Trips/new, value: 1}",
        f"{{expect: Trips/new, value: {1 + verdict}, {SOON}}}",
        afd=il,
        verdict=verdict,
    )
    assert users_data(il) == before


def test_teardown_leaves_what_others_wrote_meanwhile(desk, il):
    il.ok("PUT", "/Trips/values/old", 1)
    process = start_waiting(desk, il, "{put: Trips/old, value: 2}")
    il.ok("PUT", "/internalTopics/values/Theirs", {})
    il.ok("PUT", "/Trips/values/old", 3)
    il.ok("PUT", "/Trips/values/go", 1)
    ends_with(process, PASS)
    assert users_data(il)["Trips"] == {"old": 3, "go": 1} and "Theirs" in users_data(il)


def test_teardown_brings_back_what_another_wrote_during_the_run(desk, il):
    steps = shell("afctl topic put Trips k 2"), ENDED, "{put: Trips/k, value: 3}"
    desk.steps(*steps, afd=il)
    assert users_data(il)["Trips"] == {"k": 2}


@pytest.mark.parametrize(
    "step",
    [
        "{topic: Trips, requests: true}",
        "delete: internalTopics/trips",
        "remove: web",
        "delete: afdesiredservices/web",
        json.dumps({"put": "AFDesiredStates", "value": service("web", replicas=2)}),
        "{put: AFControls/web, value: {Action: scale, Replicas: 0}}",
    ],
)
@pytest.mark.parametrize("phase", ["run: [", "run: [set: {a: 1}]\nteardown: ["], ids=["run", "teardown"])
def test_topics_and_services_that_were_there_are_not_changed(desk, il, phase, step):
    il.post(service("web"))
    before = users_data(il)
    assert "was there before" in desk.run(f"{phase}{step}]", afd=il, verdict=NOGO)
    assert users_data(il) == before


def test_every_step_of_a_teardown_runs_and_a_failed_one_is_nogo(desk):
    teardown = f"teardown: [{{expect: T/k, {SOON}}}, {shell('touch ran')}, {ENDED}]"
    assert "Teardown: " in desk.steps("set: {a: 1}", top=teardown, verdict=NOGO)
    assert (desk.folder / "ran").exists()


def test_an_unanswered_request_is_taken_back(desk, il):
    il.ok("PUT", "/internalTopics/values/Asks", {"requests": True})
    desk.steps(f"{{request: Asks, value: 1, {SOON}}}", afd=il, verdict=FAIL)
    assert il.ok("GET", "/Asks/keys") == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
def test_a_signal_tears_down(desk, il, number):
    before = users_data(il)
    teardown = f"teardown: [{shell('touch ran', 'q')}, expect: {{file: ran}}]"
    process = start_waiting(desk, il, "topic: Mine", *CHILD, top=teardown)
    process.send_signal(number)
    assert "It was interrupted" in ends_with(process, NOGO)
    assert users_data(il) == before and (desk.folder / "ran").exists()
    until(lambda: not is_alive(desk.folder / "child"))


def test_the_two_signals_of_timeout_1_do_not_cut_the_teardown_short(desk, il):
    process = start_waiting(desk, il, "topic: Mine", top=f"teardown: [{WAITING}]")
    process.terminate()
    assert "tearing down" in process.stderr.readline()
    process.terminate()
    il.ok("PUT", "/Trips/values/go", 1)
    ends_with(process, NOGO)
    assert "Mine" not in users_data(il)


def test_ctrl_c_again_leaves_a_teardown_that_hangs_and_ends_the_programs(desk, il):
    process = start_waiting(desk, il, *CHILD, top=f"teardown: [{WAITING}]")
    until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    ends_with(process, NOGO)
    until(lambda: not is_alive(desk.folder / "child"), 10)
