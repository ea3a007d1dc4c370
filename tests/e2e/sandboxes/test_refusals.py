"""The sandbox manager: malformed requests, limits and rights."""

import json

from sandboxes.user import COMMANDS, NO_CHANGE_SETS, NO_REQUESTS, User, change, command, delete, operator, put

BAD_CHANGES = [
    *({**change(put("/a#x")), "nextChangeSetId": each} for each in (-1, 0.5, 1, 2**64, "", None, [])),
    *NO_CHANGE_SETS,
    *({"nextChangeSetId": 0, "undo": each} for each in (0, -1, 1, 2**64 - 1, "all")),
    {"nextChangeSetId": 0, "accept": False},
    {**change(put("/a#x")), "undo": 1},
    change(),
    change(*[put("/a#x")] * 10_001),
    *(change(put("/a#x"), each) for each in (None, [], {}, {"objectRef": "/a"}, put("#x"), put("/a#"))),
    *(change(put(each)) for each in ("/a\n#x", "/" + "a" * 600 + "#x", "/a#" + "x" * 201)),
    *(change({**put("/a#x"), **each}) for each in ({"op": "delete"}, {"op": "move"}, {"valeu": 1})),
]
BAD_COMMANDS = [
    *(command("create", each) for each in ("", None, 1, "a b", "a/b", "*", "é", "x" * 65)),
    *(command(verb, "Nobody") for verb in ("accept", "cancel", "rename")),
    *(command(verb, "OnPP") for verb in ("accept", "cancel", "remove")),
    *(command("create", "B", basisSandbox=each) for each in ("Nobody", "B", 1)),
    command("create", "B", persisted="no"),
    command("create", "B", persistent=False),
    {**command("create", "B"), "createInfo": []},
    {"sandboxId": "A"},
]


def test_a_malformed_request_gets_a_reply_and_changes_nothing(manager, ann):
    for topic, requests in (("SBRequestsOnPPA", BAD_CHANGES), (COMMANDS, BAD_COMMANDS)):
        for request in NO_REQUESTS + requests:
            assert 0 < len(ann.ask(topic, request, "REJECTED")["message"]) < 2000
    assert ann.next_id("A") == 0 and ann.afd.ok("GET", "/SBMgmtListOnPP/keys") == ["A"]


def test_the_longest_names_and_the_largest_value_are_accepted(manager, ann):
    name, target = "n" * 64, "/" + "o" * 599 + "#" + "a" * 200
    ann.manage("create", name)
    ann.write(name, put(target, "v" * (2**20 - 1000)))
    ann.manage("accept", name)
    assert list(ann.state("")) == [target]


def test_what_the_il_refuses_gets_a_reply_and_holds_up_nobody(manager, ann):
    # It fits into a request, but not into the change set of an accept.
    request = {"nextChangeSetId": 0, "cs": {"commands": [put("/a#x", "")]}}
    request["cs"]["commands"][0]["value"] = "v" * (2**20 - len(json.dumps(request, separators=",:")))
    ann.send("A", json.dumps(request, separators=",:"))
    ann.manage("accept", "A", "REJECTED")
    ann.undo("A")


def test_rights_go_by_the_real_writer(il, manager, ann):
    bob, admin = operator(il, "bob"), User(il)
    for name, parts in {"ann": ["/north"], "bob": ["/south"], "*": ["/notes"]}.items():
        il.ok("PUT", f"/SBRightsOnPP/values/{name}", {"Write": parts})
    ann.write("A", put("/north/1#x"), put("/notes#x"), sender="bob")
    for each in (put("/north/1#x"), put("/southern#x"), put("/#x"), delete("/")):
        for sender in ("ann", "admin"):
            reply = bob.write("A", put("/south#x"), each, sender=sender, status="REJECTED")
            assert reply["message"].startswith("bob has no right")
    bob.undo("A", status="REJECTED")
    bob.send("A", {"nextChangeSetId": 1, "accept": True}, "REJECTED")
    for verb in ("accept", "cancel", "remove"):
        bob.manage(verb, "A", "REJECTED")
    ann.manage("accept", "A")
    admin.write("", put("/#x"))
    assert ann.state("") == {"/#x": 1, "/north/1#x": 1, "/notes#x": 1}


def test_rights_that_were_set_before_the_first_start_are_kept(il, spawn):
    il.ok("PUT", "/internalTopics/values/SBRightsOnPP", {"durability": "VOLATILE"})
    il.ok("PUT", "/SBRightsOnPP/values/ann", {"Write": ["/north"]})
    spawn("bin/af-sandbox", il.token, roots="OnPP").until_serving()
    assert il.ok("GET", "/SBRightsOnPP/keys") == ["ann"]
