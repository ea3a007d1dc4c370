"""The sandbox manager: change sets, conflicts, undoing and accepting."""

import pytest

from harness import until
from sandboxes.user import COMMANDS, change, command, delete, operator, put


def test_nested_sandboxes_see_their_bases_and_are_accepted_level_by_level(manager, ann):
    ann.manage("create", "B", basisSandbox="A", persisted=False)
    ann.write("", put("/a#x", 0), put("/gone/deep#x"))
    ann.write("A", put("/a#y"))
    ann.write("B", put("/a#z"), delete("/gone"))
    ann.write("B", put("/a#z", 2))
    root, all_changes = {"/a#x": 0, "/gone/deep#x": 1}, {"/a#x": 0, "/a#y": 1, "/a#z": 2}
    assert [ann.state(name) for name in ("", "A", "B")] == [root, {**root, "/a#y": 1}, all_changes]
    assert "B" in ann.manage("remove", "A", "REJECTED")["message"]

    ann.send("B", {"nextChangeSetId": 2, "accept": True})
    assert (ann.state(""), ann.state("A"), ann.change_sets("B")) == (root, all_changes, [])
    assert ann.change_sets("A")[-1]["commands"] == [delete("/gone"), put("/a#z", 2)]
    ann.undo("A")
    ann.manage("accept", "A")
    assert ann.state("") == ann.state("B") == {**root, "/a#y": 1}
    for name in "BA":
        ann.manage("remove", name)
        assert ann.parts(name) == [None] * 4
    until(lambda: ann.afd.ok("GET", "/SBScratchOnPP/keys") == [], 10)


# What one has done, what another then does without having seen it, and the targets in conflict.
MEETINGS = [
    (put("/a#x"), put("/a#y"), []),
    (put("/a#x"), put("/a/b#x"), []),
    (put("/ab#x"), delete("/a"), []),
    (delete("/a/b"), put("/a#x"), []),
    (put("/a#x"), put("a/#x", 2), ["/a#x"]),
    (put("/a#2"), {**put("/a#2"), "attributeId": 2}, ["/a#2"]),
    (put("/a/b/c#x"), delete("/a"), ["/a/b/c#x"]),
    (put("/a#x"), delete("/"), ["/a#x"]),
    (delete("/a"), put("/a/b/c#x"), ["/a"]),
    (delete("/a"), {"objectRef": "/a/b", "op": "create"}, ["/a"]),
    ({"objectRef": "/a/b", "op": "create"}, delete("/a"), ["/a/b"]),
]


@pytest.mark.parametrize("by", ["request", "accept"])
def test_what_is_behind_is_merged_or_is_a_conflict_that_names_its_targets(manager, ann, by):
    for number, (first, second, targets) in enumerate(MEETINGS):
        basis, own, status = f"P{number}", f"C{number}", "CONFLICT" if targets else "OK"
        ann.manage("create", basis)
        ann.manage("create", own, basisSandbox=basis)
        ann.send(basis, change(first))
        if by == "request":
            reply = ann.send(basis, change(second), status)
        else:
            ann.send(own, change(second))
            reply = ann.manage("accept", own, status)
            assert len(ann.change_sets(own)) == len(targets)
        assert reply.get("targets", []) == targets and all(each in reply["message"] for each in targets)
        assert len(ann.change_sets(basis)) == 2 - len(targets)


@pytest.mark.parametrize("verb", ["accept", "cancel"])
def test_emptying_the_sandbox_between_hides_no_conflict_with_the_root(manager, ann, verb):
    ann.manage("create", "B", basisSandbox="A")
    ann.write("B", put("/a#x", "from B"))
    ann.write("", put("/a#x", "later"))
    ann.manage(verb, "A")
    for name in "BA":
        ann.afd.request("PUT", f"/{COMMANDS}/values/{name}", command("accept", name))
    assert ann.state("") == {"/a#x": "later"}


def test_emptying_two_sandboxes_between_hides_no_conflict_with_the_root(manager, ann):
    ann.manage("create", "B", basisSandbox="A")
    ann.manage("create", "C", basisSandbox="B")
    ann.write("C", put("/a#x", "from C"))
    ann.write("", put("/a#x", "later"))
    for verb, name in (("cancel", "B"), ("accept", "C"), ("cancel", "A"), ("accept", "B"), ("accept", "A")):
        ann.afd.request("PUT", f"/{COMMANDS}/values/k", command(verb, name))
    assert ann.state("") == {"/a#x": "later"}


def test_undo_and_cancel_take_ids_and_conflict_with_those_who_have_not_seen_them(manager, ann):
    for value in range(3):
        ann.write("A", put("/a#x", value))
    ann.send("A", {"nextChangeSetId": 2, "undo": 1}, "CONFLICT")
    ann.send("A", {"nextChangeSetId": 2, "accept": True}, "CONFLICT")
    ann.undo("A", 4, "REJECTED")
    assert ann.undo("A", 2)["nextChangeSetId"] == 4 and ann.state("A") == {"/a#x": 0}
    ann.send("A", change(put("/a#x"), seen=3), "CONFLICT")
    assert ann.manage("cancel", "A")["nextChangeSetId"] == 5 and ann.state("A") == ann.state("") == {}
    ann.send("A", change(put("/a#x"), seen=4), "CONFLICT")
    ann.write("A", put("/a#x"))
    assert ann.afd.ok("GET", "/SBChangeSetsOnPPA/keys") == ["0000000000000005"]


def test_only_the_same_writer_and_sender_replace_a_change_set(il, manager, ann):
    bob = operator(il, "bob")
    for user, sender, count in ((ann, "ui", 1), (ann, "ui", 1), (bob, "ui", 2), (bob, "other", 3)):
        user.write("A", put("/a#x"), sender=sender)
        assert len(ann.change_sets("A")) == count


def test_no_member_of_a_change_set_makes_an_undo_take_back_more(manager, ann):
    ann.write("A", put("/a#x"))
    answer = ann.afd.request("PUT", "/SBRequestsOnPPA/values/k", change(put("/b#x"), continues=True))
    if answer.status == 200:
        ann.undo("A")
    assert ann.state("A") == {"/a#x": 1}


def test_a_snapshot_keeps_the_state_and_the_latest_can_be_undone(il, manager, ann):
    requests = [change(put(f"/trips/{number}#delay", number)) for number in range(1300)]
    operations = [
        {"op": "put", "topic": "SBRequestsOnPPA", "key": f"{number:04}", "value": request}
        for number, request in enumerate(requests)
    ]
    ann.afd.ok("POST", "/_/txn", {"operations": operations})
    until(lambda: ann.reply("SBRequestsOnPPA", "1299"))
    assert il.ok("GET", "/SBSnapshotsOnPP/keys?prefix=snapshot/a/")
    ann.undo("A", 1001, "REJECTED")
    ann.undo("A", 1000)
    ann.manage("accept", "A")
    assert ann.state("") == {f"/trips/{number}#delay": number for number in range(300)}
    until(lambda: not il.ok("GET", "/SBSnapshotsOnPP/keys?prefix=snapshot/a/"), 10)
