"""The sandbox manager as its users meet it: as a process beside an IL, and deployed on a swarm."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, ROOT, clean_environment, run, until

SPEC = json.loads((ROOT / "specs/sandbox_manager.json").read_text())
COMMANDS = "SBMgmtCommandsOnPP"
PARTS = ("SBRequests", "SBNotifications", "SBChangeSets")
KEYS = itertools.count()


def put(target, value=1):
    """The command that sets `/object#attribute`."""
    path, attribute = target.split("#")
    return {"objectRef": path, "attributeId": attribute, "value": value}


def delete(path):
    return {"objectRef": path, "op": "delete"}


def command(verb, name, **info):
    word = "CREATE_EMPTY" if verb == "create" else verb.upper()
    return {"sandboxId": name, "command": f"{word}_SANDBOX", **({"createInfo": info} if info else {})}


def change(*commands, seen=0, sender=None, **more):
    """From a sender of its own by default, so that it replaces no other."""
    cs = {"timestamp": "1", "sender": sender or f"s{next(KEYS)}", "commands": commands, **more}
    return {"nextChangeSetId": seen, "cs": cs}


class User:
    """Works with the sandboxes of OnPP. The root is the one with an empty name."""

    def __init__(self, afd):
        self.afd = afd

    def ask(self, topic, request, status="OK"):
        """The reply, which the notification repeats."""
        key = f"r{next(KEYS)}"
        answer = self.afd.request("PUT", f"/{topic}/values/{key}", request)
        assert answer.status == (200 if status == "OK" else 409), answer
        reply = answer.json["reply"]
        assert reply["status"] == status and self.reply(topic, key) == reply
        return reply

    def post(self, topic, request):
        """Gives the request's key, without waiting for it to be served."""
        key = f"r{next(KEYS)}"
        operations = [{"op": "put", "topic": topic, "key": key, "value": request}]
        self.afd.ok("POST", "/_/txn", {"operations": operations})
        return key

    def reply(self, topic, key):
        replies = topic.replace("Requests", "Notifications").replace("Commands", "Notifications")
        answer = self.afd.request("GET", f"/{replies}/values/{key}")
        return answer.json if answer.status == 200 else None

    def manage(self, verb, name, status="OK", **info):
        return self.ask(COMMANDS, command(verb, name, **info), status)

    def send(self, name, request, status="OK"):
        return self.ask(f"SBRequestsOnPP{name}", request, status)

    def show(self, name):
        return json.loads(self.afd.ctl("sandbox", "show", name or "OnPP", "--root=OnPP", "-o", "json").stdout)

    def next_id(self, name):
        return self.show(name)["nextChangeSetId"]

    def write(self, name, *commands, status="OK", **more):
        return self.send(name, change(*commands, seen=self.next_id(name), **more), status)

    def undo(self, name, count=1, status="OK"):
        return self.send(name, {"nextChangeSetId": self.next_id(name), "undo": count}, status)

    def state(self, name):
        objects = self.show(name)["objects"]
        return {f"{path}#{key}": value for path in objects for key, value in objects[path].items()}

    def change_sets(self, name):
        return [entry["value"] for entry in self.afd.ok("GET", f"/SBChangeSetsOnPP{name}/values")]

    def parts(self, name):
        """Its topics' settings, and its entry in the list."""
        answers = [self.afd.request("GET", f"/internalTopics/values/{part}OnPP{name}") for part in PARTS]
        answers.append(self.afd.request("GET", f"/SBMgmtListOnPP/values/{name}"))
        return [answer.json if answer.status == 200 else None for answer in answers]


@pytest.fixture
def spawn(il, tmp_path):
    """Starts a program as a client of the IL."""
    started = []

    def start(program, token, **settings):
        log_file = tmp_path / f"program{len(started)}.log"
        with log_file.open("w") as log:
            environment = clean_environment(AF_URL=il.url, AF_TOKEN=token, **settings)
            started.append(subprocess.Popen([BUILD / program], stderr=log, env=environment))
        started[-1].log = log_file.read_text
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        print(process.log()[-1000:])


@pytest.fixture
def start_manager(il, spawn):
    """Starts one that has the rights of the spec, and waits until it serves."""
    token = il.ok("POST", "/_/tokens", {"Name": "manager", **SPEC["Topics"]})["Token"]

    def start(**settings):
        process = spawn("bin/af-sandbox", token, **{"roots": "OnPP", **settings})
        until(lambda: "serving" in process.log() or process.poll() is not None, 10)
        assert process.poll() is None, process.log()
        return process

    return start


def stop(process):
    process.terminate()
    assert process.wait(10) == 0


def operator(il, name):
    return User(il.holder(name, "--read", "SB*", "--write", "SBRequests*", "--write", "SBMgmtCommands*"))


@pytest.fixture
def ann(il):
    return operator(il, "ann")


@pytest.fixture
def manager(start_manager, ann):
    """It serves the empty sandbox A."""
    process = start_manager()
    ann.manage("create", "A")
    return process


@pytest.mark.parametrize("verb", ["create", "remove", "accept"])
def test_each_half_finished_state_of_appendix_c_ends_right(il, start_manager, ann, verb):
    process = start_manager()
    for case in range(16):
        name, target = f"S{case}", f"/trips/{case}#delay"
        ann.manage("create", name)
        whole = ann.parts(name)
        if verb != "create":
            ann.write(name, put(target))
        stop(process)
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


NO_REQUESTS = ["null", "7", '"text"', "[]", "{}", '[{"nextChangeSetId": 0}]', {"é" * 50_000: 1}]
BAD_CHANGES = [
    *({**change(put("/a#x")), "nextChangeSetId": each} for each in (-1, 0.5, 1, 2**64, "", None, [])),
    *({"nextChangeSetId": 0, "cs": each} for each in (None, 1, "{", [], {}, {"commands": {}})),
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


def test_what_waited_for_a_manager_is_served_in_the_order_written(start_manager, manager, ann):
    stop(manager)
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
    process = spawn("bin/af-sandbox", il.token, roots="OnPP")
    until(lambda: "serving" in process.log() or process.poll() is not None, 10)
    assert il.ok("GET", "/SBRightsOnPP/keys") == ["ann"]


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
    for request in NO_REQUESTS + BAD_CHANGES[7:13]:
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
    stop(process)
    first = ann.post("SBRequestsOnPPA", change(put("/a#x")))
    ann.post(COMMANDS, command("accept", "A"))
    ann.post(COMMANDS, command("cancel", "B"))
    approve("B", ann.post("SBRequestsOnPPB", change(put("/b#x"))))
    start_manager(validated="OnPP")
    approve("A", first)
    until(lambda: il.ok("GET", f"/{COMMANDS}/keys") == il.ok("GET", "/SBRequestsOnPPB/keys") == [])
    assert ann.state("B") == {"/a#x": 1, "/b#x": 1}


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


def test_afctl_serves_people(manager, ann):
    def rows(*arguments, code=0):
        return [line.split() for line in ann.afd.ctl("sandbox", *arguments, code=code).stdout.splitlines()]

    assert rows("create", "B", "--basis", "A", "--volatile") == [["sandbox", "B", "created"]]
    assert rows("list")[1:] == [["OnPP", "yes"], ["A", "OnPP", "yes", "A"], ["B", "A", "no", "B"]]
    ann.write("A", put("/a#x"), put("/b#x"))
    assert rows("diff", "B")[1:] == []
    ann.write("B", put("/a#x", 2), delete("/c"), sender="desk")
    assert rows("show", "B")[1:] == [["/a", "x", "2"], ["/b", "x", "1"]]
    assert rows("show", "B", "--prefix", "/b")[1:] == [["/b", "x", "1"]]
    assert rows("diff", "B", code=1)[1:] == [["set", "/a", "x", "1", "2"], ["delete", "/c"]]
    assert [[row[0], *row[2:]] for row in rows("log", "B")[1:]] == [["0", "desk", "/a#x,", "delete", "/c"]]
    for arguments, code, hint in (
        (("accept", "B"), 1, "CONFLICT: Since this sandbox began, A has changed /a#x"),
        (("remove", "A"), 1, "basis of B"),
        (("remove", "Nobody"), 1, "no sandbox"),
        (("undo", "B", "2"), 1, "Only 1"),
        (("undo", "B", "0"), 2, "COUNT"),
        (("list", "--root", "Nothing"), 1, "Nothing"),
        *(((verb, "Nobody"), 1, "Nobody") for verb in ("show", "diff", "log", "undo", "accept", "cancel")),
    ):
        assert hint in ann.afd.ctl("sandbox", *arguments, code=code).stderr
    for verb, done in dict(undo="undone", cancel="cancelled", accept="accepted", remove="removed").items():
        assert rows(verb, "B") == [["sandbox", "B", done]]


def test_afctl_serves_scripts(manager, ann):
    def ask(*arguments, code=0):
        return json.loads(ann.afd.ctl("sandbox", *arguments, "-o", "json", code=code).stdout)

    assert ask("list") == [{"key": "A", "value": {"name": "A", "persisted": True, "basisSandbox": "OnPP"}}]
    assert ask("create", "B") == {"status": "OK", "message": "", "nextChangeSetId": 0}
    ann.write("", put("/a#x"))
    ann.write("B", put("/a#x", {"text": "é\n"}))
    assert ask("show", "B") == {"nextChangeSetId": 1, "objects": {"/a": {"x": {"text": "é\n"}}}}
    assert ask("diff", "B", code=1) == [{"op": "set", **put("/a#x", {"text": "é\n"}), "before": 1}]
    assert [(line["id"], line["cs"]) for line in ask("log", "B")] == [(0, *ann.change_sets("B"))]
    assert ask("accept", "B", code=1)["targets"] == ["/a#x"]
    assert [ask(verb, "B")["status"] for verb in ("undo", "cancel", "accept", "remove")] == ["OK"] * 4


@pytest.fixture(scope="session")
def image(shared_lab):
    for node in (1, 2, 3):
        arguments = (SPEC["ContainerSpec"]["Image"], BUILD / "bin/af-sandbox")
        shared_lab.run("in", node, "env", "HEALTH=1", ROOT / "scripts/image-of", *arguments)


def test_the_flow_of_appendix_a_passes_from_chakram_100_times(image, reachable_afd):
    afd = reachable_afd
    afd.ctl("apply", "-f", ROOT / "specs/sandbox_manager.json", "--until", "running")
    modules, token = BUILD / "chakram/node_modules", operator(afd, "ci").afd.token
    assert "100 passing" in run(
        *(modules / ".bin/mocha", "--reporter", "dot", ROOT / "tests/e2e/chakram/sandbox_spec.js"),
        NODE_PATH=str(modules),
        NO_PROXY="*",
        APP_URL=f"http://ci:{token}@127.0.0.1:{afd.port}",
        RUNS="100",
    )


@pytest.mark.parametrize("replicas", [1, 2])
def test_killing_a_container_under_load_loses_and_repeats_nothing(image, reachable_afd, lab, replicas):
    afd, topic, is_over = reachable_afd, "SBRequestsOnPPA", threading.Event()
    spec = {**SPEC, "Mode": {"Replicated": {"Replicas": replicas}}, "RestartPolicy": {"Delay": "100ms"}}
    instance = afd.apply(spec, wait="running")[SPEC["Name"]]["Instances"][0]
    container = lab.api("GET", f"/tasks/{instance['Id']}")["Status"]["ContainerStatus"]["ContainerID"]
    ann = operator(afd, "ann")
    ann.manage("create", "A")

    def load(client):
        """Gives what it has sent, in order. A repeat would show, since no change set replaces another."""
        sent = []
        while not is_over.is_set():
            request = change(put(f"/{client}/{len(sent)}#x"))
            answer = ann.afd.request("PUT", f"/{topic}/values/{client}-{len(sent)}", request)
            assert answer.status in (200, 202), answer
            sent.append(request["cs"]["sender"])
        return sent

    def until_served(count):
        goal = ann.next_id("A") + count
        until(lambda: ann.next_id("A") >= goal)

    with ThreadPoolExecutor(4) as pool:
        loads = [pool.submit(load, client) for client in range(4)]
        try:
            until_served(200)
            lab.docker("kill", container, node=instance["Node"][-1])
            until_served(200)
        finally:
            is_over.set()
    until(lambda: afd.ok("GET", f"/{topic}/keys") == [])
    stored = ann.change_sets("A")
    for client, sent in enumerate(each.result() for each in loads):
        own = [cs["sender"] for cs in stored if cs["commands"][0]["objectRef"].startswith(f"/{client}/")]
        assert own == sent
    assert ann.next_id("A") == len(stored)
    replies = afd.ok("GET", "/SBNotificationsOnPPA/values")
    assert [each["value"]["status"] for each in replies] == ["OK"] * min(len(stored), 10_000)
