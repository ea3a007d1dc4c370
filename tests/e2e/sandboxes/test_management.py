"""The sandbox manager: its settings and restarts, and creating and removing sandboxes."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, run, until
from sandboxes.user import COMMANDS, PARTS, change, command, put


@pytest.mark.parametrize("verb", ["create", "remove", "accept"])
def test_each_half_finished_state_of_appendix_c_ends_right(il, start_manager, ann, verb):
    process = start_manager()
    for case in range(16):
        name, target = f"S{case}", f"/trips/{case}#delay"
        ann.manage("create", name)
        whole = ann.parts(name)
        if verb != "create":
            ann.write(name, put(target))
        process.stop()
        paths = [f"/internalTopics/keys/{part}OnPP{name}" for part in PARTS]
        for bit, path in enumerate([*paths, f"/SBMgmtListOnPP/keys/{name}"]):
            if not case >> bit & 1:
                il.ok("DELETE", path)
        before = ann.parts(name)
        process = start_manager()

        has_changes, is_listed = case & 4, case & 8
        is_refused = verb == "accept" and not is_listed
        ann.manage(verb, name, "REJECTED" if is_refused else "OK")
        assert il.ok("GET", f"/{COMMANDS}/keys") == []
        assert ann.parts(name) == (before if is_refused else [None] * 4 if verb == "remove" else whole), case
        assert (target in ann.state("")) == bool(verb == "accept" and is_listed and has_changes), case
        ann.manage("create", name)
        assert ann.change_sets(name) == [], case
        ann.write(name, put(target, 2))


def test_a_creation_takes_over_topics_that_another_made_otherwise(il, manager, ann):
    other = il.holder("other", "--write", "SB*")
    for part in PARTS:
        other.ok("PUT", f"/internalTopics/values/{part}OnPPB", {"durability": "VOLATILE"})
    other.ok("PUT", "/SBChangeSetsOnPPB/values/0000000000000007", change(put("/old#x"))["cs"])
    ann.manage("create", "B")
    assert {part["durability"] for part in ann.parts("B")[:3]} == {"PERSISTENT"}
    assert ann.write("B", put("/a#x"))["nextChangeSetId"] == 1 and ann.state("B") == {"/a#x": 1}


def test_what_waited_for_a_manager_is_served_in_the_order_written(start_manager, manager, ann):
    manager.stop()
    for value in range(12):
        ann.post("SBRequestsOnPPA", change(put("/a#x", value), seen=value))
        key = ann.post(COMMANDS, command("accept", "A"))
    start_manager()
    until(lambda: ann.reply(COMMANDS, key))
    assert [cs["commands"] for cs in ann.change_sets("")] == [[put("/a#x", value)] for value in range(12)]


def test_a_removal_under_load_leaves_no_sender_waiting(manager, ann):
    def load(client):
        for number in itertools.count():
            request = change(put(f"/{client}/{number}#x"))
            answer = ann.afd.request("PUT", f"/SBRequestsOnPPA/values/{client}-{number}", request)
            if answer.status != 200:
                return answer.status

    for _ in range(3):
        ann.manage("create", "A")
        with ThreadPoolExecutor(8) as pool:
            ends = pool.map(load, range(8))
            try:
                until(lambda: len(ann.change_sets("A")) > 50)
            finally:
                ann.manage("remove", "A")
        assert set(ends) <= {404, 409}


def test_old_replies_are_dropped_but_not_those_of_another_manager(il, start_manager, ann):
    start_manager(roots="Other")
    ann.ask("SBRequestsOther", change(put("/a#x")))
    start_manager(keepRepliesFor="500ms")
    ann.manage("create", "A")
    ann.send("A", change(put("/a#x")))
    for topic in ("SBMgmtNotificationsOnPP", "SBNotificationsOnPPA"):
        until(lambda: il.ok("GET", f"/{topic}/keys") == [], 10)
    assert len(il.ok("GET", "/SBNotificationsOther/keys")) == 1


def test_a_name_whose_topics_are_those_of_another_is_refused(start_manager, ann):
    start_manager(roots="OnPP,OnPPx")
    ann.manage("create", "Adam")
    ann.write("Adam", put("/a#x"))
    ann.ask("SBMgmtCommandsOnPPx", command("create", "y"))
    for name, info in (("adam", {}), ("Adam", {"persisted": False}), ("x", {}), ("XY", {})):
        ann.manage("create", name, "REJECTED", **info)
    for name in ("x", "xy"):
        ann.manage("remove", name, "REJECTED")
    ann.manage("create", "Adam")
    ann.manage("create", "OnPP", basisSandbox="")
    assert ann.state("Adam") == {"/a#x": 1} and ann.afd.ok("GET", "/SBMgmtListOnPP/keys") == ["Adam"]


@pytest.mark.parametrize(
    "writes",
    [
        {"SBMgmtListOnPP/values/a": {"persisted": False}},
        {"internalTopics/values/SBMgmtListOn": {}, "SBMgmtListOn/values/PP": {}},
        {"SBMgmtListOnPP/values/X": {"basisSandbox": "Y"}, "SBMgmtListOnPP/values/Y": {"basisSandbox": "X"}},
        {"SBMgmtListOnPP/values/no%20name": 7, "SBChangeSetsOnPPA/values/junk": []},
    ],
    ids=["twins", "root", "circle", "junk"],
)
def test_stray_entries_stop_no_manager(il, manager, ann, writes):
    for path, value in writes.items():
        il.ok("PUT", f"/{path}", value)
    ann.manage("create", "B")
    ann.write("B", put("/a#x"))


@pytest.mark.embedded
def test_a_restart_of_the_il_empties_only_what_is_not_persisted(il, manager, ann):
    ann.manage("create", "V", persisted=False)
    ann.write("", put("/root#x"))
    ann.write("A", put("/a#x"))
    seen = ann.write("V", put("/v#x"))["nextChangeSetId"]
    il.kill()
    il.start()
    key = ann.post("SBRequestsOnPPV", change(put("/v#y"), seen=seen))
    reply = until(lambda: ann.reply("SBRequestsOnPPV", key))
    assert reply["status"] == "CONFLICT" and "restart" in reply["message"]
    assert (ann.state("A"), ann.state("V")) == ({"/root#x": 1, "/a#x": 1}, {"/root#x": 1})
    assert ann.write("V", put("/v#z"))["nextChangeSetId"] > seen + 1
    ann.manage("accept", "V")
    assert ann.state("") == {"/root#x": 1, "/v#z": 1}


@pytest.mark.parametrize(
    "settings, hint",
    [
        ({}, "roots=OnPP"),
        ({"roots": "a b"}, "no name of a root"),
        ({"roots": "OnPP", "validated": "Other"}, "none of the roots"),
        ({"roots": "OnPP", "keepRepliesFor": "soon"}, "is a duration"),
    ],
)
def test_a_wrong_setting_is_explained(il, settings, hint):
    assert hint in run(BUILD / "bin/af-sandbox", code=1, AF_URL=il.url, AF_TOKEN=il.token, **settings)
