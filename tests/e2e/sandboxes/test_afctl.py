"""afctl sandbox."""

import json

from sandboxes.user import delete, put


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
