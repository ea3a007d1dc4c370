"""Typed topics at the edge: JSON through REST, SSE and afctl, and Protobuf on the wire."""

import json

import pytest

from wire import Wire, outcome, varint

UNITS = 'syntax = "proto3";\npackage rail;\nmessage Speed { uint32 kmh = 1; }\n'
TRIP = """syntax = "proto3";
package rail;
import "rail/units.proto";
import "google/protobuf/timestamp.proto";
message Trip {
  enum Kind { LOCAL = 0; EXPRESS = 1; }
  string id = 1;
  int32 delay = 2;
  repeated Speed limits = 3;
  Kind kind = 4;
  google.protobuf.Timestamp start = 5;
}
"""
VALUE = {
    "id": "Köln",
    "delay": 3,
    "limits": [{"kmh": 80}],
    "kind": "EXPRESS",
    "start": "2030-01-31T12:00:00Z",
}


@pytest.fixture
def files(tmp_path):
    """The arguments that register both files, which are as a Windows editor saves them."""
    for name, text in (("trip.proto", TRIP), ("units.proto", UNITS)):
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    return tmp_path / "trip.proto", f"rail/units.proto={tmp_path / 'units.proto'}"


@pytest.fixture
def typed(il, files):
    il.ctl("type", "put", *files)
    il.ctl("topic", "create", "Runs", "--type", "rail.Trip", "--key-field", "id")
    return il


def test_a_type_file_is_read_alike_with_any_line_ends_but_not_when_empty(il, tmp_path):
    file = tmp_path / "note.proto"
    file.write_bytes(b'syntax = "proto3"; // A comment\rmessage Note {}\r')
    il.ctl("type", "put", file)
    il.ctl("topic", "create", "Notes", "--type", "Note")
    file.write_bytes(b"")
    assert ".proto file" in il.ctl("type", "put", f"other.proto={file}", code=2).stderr


def test_a_value_is_json_at_the_edge_and_outlasts_a_restart(typed):
    events = typed.events("Runs")
    typed.ctl("topic", "put", "Runs", "-f", "-", stdin=VALUE)
    assert events.states_until(lambda value: True) == [VALUE]
    typed.kill()
    assert typed.start().ok("GET", "/Runs/values/K%C3%B6ln") == VALUE
    assert typed.ok("GET", "/Runs/values")[0]["value"] == typed.events("Runs").next()[1]["value"] == VALUE
    assert json.loads(typed.ctl("topic", "get", "Runs", "Köln").stdout) == VALUE
    assert {"trip.proto", "rail/units.proto"} <= set(typed.ctl("type", "list").stdout.split())


def test_a_value_is_protobuf_on_the_wire(typed):
    wire = Wire(typed)
    typed.ok("POST", "/Runs/values", {"id": "a", "delay": 3})
    entry = wire.call(get={"topic": "Runs", "key": "a"}).entry
    assert (entry.protobuf, entry.value) == (True, b"\x0a\x01a\x10\x03")
    wire.call(commit={"operations": [{"topic": "Runs", "type": "rail.Trip", "value": b"\x0a\x01b\x10\x04"}]})
    assert {"id": "b", "delay": 4}.items() <= typed.ok("GET", "/Runs/values/b").items()


def test_a_value_that_does_not_fit_is_refused_with_the_field(typed):
    misfits = [
        ("/dealy", {"dealy": 1}),
        ("/delay", {"delay": 2**31}),
        ("/delay", {"delay": 1.5}),
        ("/delay", {"delay": [1, 2]}),
        ("/limits", {"limits": {"kmh": 1}}),
        ("/limits/0", {"limits": [[{"kmh": 1}]]}),
        ("/limits/1/kmh", {"limits": [{"kmh": 1}, {"kmh": -1}]}),
        ("/kind", {"kind": "SLOW"}),
        ("/start", {"start": "noon"}),
    ]
    answers = [typed.request("PUT", "/Runs/values/a", {"id": "a", **fields}) for _, fields in misfits]
    assert [(each.status, each.json.get("pointer")) for each in answers] == [
        (400, each[0]) for each in misfits
    ]
    refusal = typed.ctl("topic", "put", "Runs", "a", '{"id": "a", "dealy": 1}', code=2).stderr
    assert "dealy" in refusal and "delay" in refusal
    assert typed.ok("GET", "/Runs/keys") == []


def test_a_file_that_does_not_compile_is_refused_with_the_place(il, files):
    assert "rail/units.proto" in il.ctl("type", "put", files[0], code=2).stderr
    files[0].write_text(TRIP.replace("int32 delay = 2;", "int32 delay = ;"))
    assert "line 8, column 17" in il.ctl("type", "put", *files, code=2).stderr
    assert il.ok("GET", "/internalTypes/keys") == []
    assert "rail.Trip" in il.ctl("topic", "create", "Runs", "--type", "rail.Trip", code=2).stderr


def test_a_type_may_grow_but_not_lose_its_values(typed, files):
    typed.ok("POST", "/Runs/values", VALUE)
    files[0].write_text(TRIP.replace("int32 delay", "string delay"))
    assert "delay" in typed.ctl("type", "put", files[0], code=2).stderr
    assert typed.request("DELETE", "/internalTypes/keys/rail/units.proto").status == 409
    events = typed.events("Runs")
    files[0].write_text(TRIP.replace("Kind kind", "string note = 9; Kind kind"))
    typed.ctl("type", "put", files[0])
    typed.ok("POST", "/Runs/values", {**VALUE, "id": "next", "note": "new"})
    first, second = events.states_until(lambda value: value["id"] == "next")
    assert VALUE.items() <= first.items() and second["note"] == "new"


def nested(number, data):
    """A field of a message that holds bytes, text or another message."""
    return varint(number << 3 | 2) + varint(len(data)) + data


def boxes(il, text):
    """Creates a topic of the message Box, and gives a function that writes bytes to it."""
    il.ok("PUT", "/internalTypes/values/box.proto", {"proto": f'syntax = "proto3"; {text}'})
    il.ctl("topic", "create", "Boxes", "--type", "Box")
    wire = Wire(il)
    return lambda value: wire.call(
        commit={"operations": [{"topic": "Boxes", "key": "k", "type": "Box", "value": value}]}
    )


def test_what_an_any_holds_counts_towards_the_depth(il):
    put = boxes(il, 'import "google/protobuf/any.proto"; message Box { google.protobuf.Any inner = 1; }')

    def packed(depth, name=b"Box"):
        value = b""
        for _ in range(depth):
            value = nested(1, nested(1, b"type.googleapis.com/" + name) + nested(2, value))
        return value

    assert outcome(put(packed(3))) == "commit"
    assert il.ok("GET", "/Boxes/values/k")["inner"]["inner"]["@type"] == "type.googleapis.com/Box"
    for depth in (17, 3000):
        assert "32 deep" in put(packed(depth)).error.message
    assert "Unknown" in put(packed(1, b"Unknown")).error.message


def test_a_small_value_cannot_be_huge_as_json(il):
    put = boxes(il, f"message Row {{ int32 {'a' * 10_000} = 1; }} message Box {{ repeated Row rows = 1; }}")
    assert outcome(put(nested(1, b"") * 10)) == "commit"
    assert "As JSON" in put(nested(1, b"") * 10_000).error.message
    assert il.request("PUT", "/Boxes/values/k", {"rows": [{}] * 10_000}).status in (400, 413)
    assert len(il.ok("GET", "/Boxes/values/k")["rows"]) == 10


def test_one_token_cannot_take_every_type_file(il):
    def registering(names):
        file = {"proto": 'syntax = "proto3";'}
        operations = [{"op": "put", "topic": "internalTypes", "key": name, "value": file} for name in names]
        return "POST", "/_/txn", {"operations": operations}

    first, second = (il.holder(name, "--write", f"{name}*") for name in ("first", "second"))
    first.ok(*registering(f"first/{number}.proto" for number in range(200)))
    assert first.request(*registering(["first/more.proto"])).status == 413
    second.ok(*registering(["second/0.proto"]))
    assert il.holder("reader", "--read", "Trips").request(*registering(["reader/0.proto"])).status == 403
