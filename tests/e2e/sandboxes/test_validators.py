"""The sandbox manager with a validator."""

import json

import pytest

from harness import until
from sandboxes.user import COMMANDS, NO_CHANGE_SETS, NO_REQUESTS, change, command, put


@pytest.fixture
def start_validator(il, spawn):
    token = il.holder("validator", "--read", "SBRequests*", "--write", "SBValidated*").token
    return lambda: spawn("tests/sandbox-validator", token)


def test_the_example_validator_judges_each_change(il, start_manager, start_validator, ann):
    start_manager(validated="OnPP")
    start_validator()
    ann.manage("create", "A")
    ann.write("A", put("/a#delay", 3))
    assert "A delay is" in ann.write("A", put("/a#delay", -3), status="REJECTED")["message"]
    for request in NO_REQUESTS + NO_CHANGE_SETS:
        ann.send("A", request, "REJECTED")
    # The validator and the manager must not read different commands from a repeated member.
    bad = json.dumps([put("/a#delay", -3)])
    ann.send("A", f'{{"nextChangeSetId": 1, "cs": {{"commands": {bad}, "commands": 0}}}}', "REJECTED")
    assert ann.state("A") == {"/a#delay": 3} and il.ok("GET", "/SBValidatedOnPPA/keys") == []


def test_without_a_verdict_on_that_very_request_it_is_rejected(il, start_manager, ann):
    start_manager(validated="OnPP", validatorTimeout="200ms")
    il.ok("PUT", "/SBValidatedOnPP/values/k", {"revision": 1, "status": "OK"})
    ann.afd.request("PUT", "/SBRequestsOnPP/values/k", change(put("/a#x")))
    assert "No validator" in until(lambda: ann.reply("SBRequestsOnPP", "k"))["message"]


def test_a_command_does_not_overtake_a_change_that_awaits_its_verdict(start_manager, start_validator, ann):
    start_manager(validated="OnPP")
    ann.manage("create", "A")
    ann.post("SBRequestsOnPPA", change(put("/a#x")))
    key = ann.post(COMMANDS, command("accept", "A"))
    start_validator()
    until(lambda: ann.reply(COMMANDS, key))
    assert ann.state("") == {"/a#x": 1}


def test_a_change_does_not_overtake_a_command_that_waits(il, start_manager, ann):
    def approve(name, key):
        (entry,) = il.ok("GET", f"/SBRequestsOnPP{name}/values")
        il.ok("PUT", f"/SBValidatedOnPP{name}/values/{key}", {"revision": entry["revision"], "status": "OK"})

    process = start_manager(validated="OnPP")
    for name in "AB":
        ann.manage("create", name)
    process.stop()
    first = ann.post("SBRequestsOnPPA", change(put("/a#x")))
    ann.post(COMMANDS, command("accept", "A"))
    ann.post(COMMANDS, command("cancel", "B"))
    approve("B", ann.post("SBRequestsOnPPB", change(put("/b#x"))))
    start_manager(validated="OnPP")
    approve("A", first)
    until(lambda: il.ok("GET", f"/{COMMANDS}/keys") == il.ok("GET", "/SBRequestsOnPPB/keys") == [])
    assert ann.state("B") == {"/a#x": 1, "/b#x": 1}
