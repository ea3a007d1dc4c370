"""The REST table, on JSON topics."""

import base64
import concurrent.futures
import json
import socket

import pytest

from harness import exchange, service, until


def test_values_are_returned_as_written(il):
    text = '{"b": 1.10, "a": 12345678901234567890123,\r\n "ü": "\\u00fc"}'
    revision = il.ok("PUT", "/Trips/values/x", text)["revision"]
    answer = il.request("GET", "/trips/values/x/")
    assert (answer.text, answer.headers["ETag"]) == (text, f'"{revision}"')
    assert il.request("GET", "/TRIPS/values").text == f'[{{"key":"x","value":{text},"revision":{revision}}}]'


def test_a_byte_order_mark_is_dropped(il):
    il.ok("PUT", "/Trips/values/x", "\ufeff[1]")
    assert il.ok("GET", "/Trips/values")[0]["value"] == [1]


def test_lists_are_in_key_order_and_can_be_paged(il):
    for key in ("b2", "a", "b1", "b3", "c"):
        il.ok("POST", f"/Trips/values/{key}", 0)
    assert il.ok("GET", "/Trips/keys") == ["a", "b1", "b2", "b3", "c"]
    assert il.ok("GET", "/Trips/keys?prefix=b") == ["b1", "b2", "b3"]
    assert il.ok("GET", "/Trips/keys?prefix=b&after=b1&limit=1") == ["b2"]
    assert il.ok("GET", "/Trips/keys?after=c") == []


def test_any_text_can_be_a_key(il):
    il.ok("PUT", "/Trips/values/a%2Fb%20%3F%22%C3%BC", 1)
    assert il.ok("GET", "/Trips/keys") == ['a/b ?"ü']
    assert il.ok("GET", "/Trips/values/a/b%20%3F%22%C3%BC") == 1
    for bad in ("a%0Ab", "%FF", "%zz"):
        assert il.request("PUT", f"/Trips/values/{bad}", 1).status == 400


def test_conditional_writes(il):
    first = il.ok("PUT", "/Trips/values/x", 1, {"If-None-Match": "*"})["revision"]
    assert il.request("PUT", "/Trips/values/x", 2, {"If-None-Match": "*"}).status == 412
    il.ok("PUT", "/Trips/values/x", 3, {"If-Match": f'"{first}"'})
    assert il.request("PUT", "/Trips/values/x", 4, {"If-Match": f'"{first}"'}).status == 412
    assert il.request("DELETE", "/Trips/keys/x", None, {"If-Match": f'"{first}"'}).status == 412
    assert il.request("PUT", "/Trips/values/y", 5, {"If-Match": "*"}).status == 412
    assert il.request("PUT", "/Trips/values/x", 6, {"If-Match": "soon"}).status == 400
    assert il.ok("GET", "/Trips/values/x") == 3


def test_delete(il):
    for path in ("/Trips/keys/x", "/Trips/values/x"):
        il.ok("PUT", "/Trips/values/x", 1)
        assert il.ok("DELETE", path)["key"] == "x"
        assert il.request("DELETE", path).status == 404
        assert il.request("GET", "/Trips/values/x").status == 404


def test_atomic_an_array_is_one_transaction(il):
    il.ok("POST", "/internalTopics/values", {"name": "Trains", "keyField": "id"})
    refused = il.request("POST", "/Trains/values", [{"id": "a"}, {"name": "b"}])
    assert (refused.status, refused.json["pointer"]) == (400, "/1/id")
    assert il.ok("GET", "/Trains/keys") == []
    results = il.ok("POST", "/Trains/values", [{"id": "a"}, {"id": 7}])
    assert [each["key"] for each in results] == ["a", "7"]
    assert results[0]["revision"] == results[1]["revision"]


def test_atomic_a_transaction_spans_topics_and_can_create_one(il):
    operations = [
        {"op": "put", "topic": "internalTopics", "key": "New", "value": {}},
        {"op": "put", "topic": "New", "key": "k", "value": 1},
        {"op": "put", "topic": "Trips", "key": "k", "value": 2},
    ]
    failing = {"conditions": [{"topic": "Trips", "key": "k", "exists": True}], "operations": operations}
    assert il.request("POST", "/_/txn", failing).status == 412
    assert (
        il.request(
            "POST", "/_/txn", {"operations": operations + [{"op": "delete", "topic": "No", "key": "k"}]}
        ).status
        == 404
    )
    assert (il.request("GET", "/New/keys").status, il.ok("GET", "/Trips/keys")) == (404, [])
    revision = il.ok("POST", "/_/txn", {"operations": operations})["revision"]
    assert il.ok("GET", "/New/values") == [{"key": "k", "value": 1, "revision": revision}]


def test_a_misspelt_condition_or_parameter_is_refused(il):
    answer = il.request("POST", "/_/txn", {"condition": [], "operations": []})
    assert answer.status == 400 and '"conditions"' in answer.json["detail"]
    answer = il.request("GET", "/AFCurrentStates/values/web?wiat=stable")
    assert answer.status == 400 and "wiat" in answer.json["detail"]


def test_an_unknown_topic_is_never_created(il):
    for method, path in (
        ("GET", "/Trip/values"),
        ("PUT", "/Trip/values/x"),
        ("GET", "/Trip/events"),
        ("POST", "/Trip/values"),
    ):
        answer = il.request(method, path, "[]" if method != "GET" else None)
        assert (answer.status, answer.headers["Content-Type"]) == (404, "application/problem+json")
        assert '"Trips"' in answer.json["detail"]


def test_topics_come_and_go_through_their_list(il):
    assert il.ok("GET", "/internalTopics/values/trips") == {
        "name": "Trips",
        "durability": "PERSISTENT",
        "dataType": "json",
        "requests": False,
    }
    il.ok("PUT", "/Trips/values/x", 1)
    assert il.request("PUT", "/internalTopics/values/Trips", {"durability": "VOLATILE"}).status == 409
    assert il.request("DELETE", "/internalTopics/keys/afdesiredservices").status == 403
    il.ok("DELETE", "/internalTopics/keys/TRIPS")
    assert il.request("GET", "/Trips/values").status == 404
    il.ok("PUT", "/internalTopics/values/Trips", {})
    assert il.ok("GET", "/Trips/values") == []


def test_only_the_reconciler_writes_current_states(il):
    assert il.request("PUT", "/afactualservices/values/web", {"State": "Running"}).status == 403


def test_an_idempotency_key_applies_a_write_once_even_across_a_restart(il):
    once = {"Idempotency-Key": "k1"}
    first = il.ok("PUT", "/Trips/values/x", 1, once)
    il.ok("PUT", "/Trips/values/x", 2)
    il.kill()
    il.start()
    assert il.ok("PUT", "/Trips/values/x", 1, once) == first
    assert il.ok("GET", "/Trips/values/x") == 2
    assert il.request("PUT", "/Trips/values/x", 3, once).status == 409


@pytest.mark.parametrize(
    "path, body",
    [
        ("/_/apply?stack=s&prune=true", [service("new", Stack="s")]),
        ("/_/delete", {"services": ["web"]}),
        ("/_/services/web/scale?replicas=7", ""),
    ],
)
def test_a_repeated_deployment_does_not_undo_a_later_one(il, path, body):
    il.post(service("web", Stack="s"))
    first = il.ok("POST", path, body, {"Idempotency-Key": "job-1"})
    il.ok("POST", "/_/apply", [service("new", replicas=2), service("web", replicas=3, Stack="s")])
    later = il.ok("GET", "/AFDesiredStates/values")
    assert il.ok("POST", path, body, {"Idempotency-Key": "job-1"}) == first
    assert il.ok("GET", "/AFDesiredStates/values") == later


@pytest.mark.parametrize("verb, status", [("delete", 200), ("refuse", 409)])
def test_a_request_is_answered_with_its_reply_after_its_effects(il, verb, status):
    il.ok("PUT", "/internalTopics/values/Orders", {"requests": True})
    with concurrent.futures.ThreadPoolExecutor() as pool:
        asked = pool.submit(il.request, "POST", "/Orders/values/r1", {"seats": 2})
        until(lambda: il.ok("GET", "/Orders/keys"))
        assert il.request("POST", "/Orders/values/r1", {}).status == 409
        il.ok(
            "POST",
            "/_/txn",
            {
                "operations": [
                    {"op": "put", "topic": "Trips", "key": "t", "value": 2},
                    {"op": verb, "topic": "Orders", "key": "r1", "reply": {"n": 5}},
                ]
            },
        )
        answer = asked.result()
    assert (answer.status, answer.json["reply"]) == (status, {"n": 5})


def test_a_request_that_nobody_consumes_is_accepted(il):
    il.ok("PUT", "/internalTopics/values/Orders", {"requests": True})
    assert il.request("POST", "/Orders/values/r1", {}).status == 202
    assert il.ok("GET", "/Orders/keys") == ["r1"]


def test_everything_but_health_needs_the_token(il):
    def status(path, authorization=None):
        return exchange(
            il.connect(), "GET", path, None, authorization and {"Authorization": authorization}
        ).status

    assert status("/healthz") == status("/readyz") == 200
    for path in ("/Trips/values", "/metrics", "/_/nodes", "/no/such/path", "/Trips/events"):
        assert status(path) == status(path, "Bearer wrong") == status(path, "Basic Og==") == 401
    assert status("/Trips/values", "Basic " + base64.b64encode(f"anyone:{il.token}".encode()).decode()) == 200
    assert il.token not in il.log


@pytest.mark.parametrize(
    "body, pointer, hint",
    [
        ('{"Name": "web",\n "ContainerSpec": {"Image": "x"}', None, "line 2, column 33"),
        ({"Name": "web", "ContainerSpec": {"Imag": "x"}}, "/ContainerSpec/Imag", '"Image"'),
        (
            {"Name": "web", "ContainerSpec": {"Image": "x"}, "Replicas": 2},
            "/Replicas",
            "Mode.Replicated.Replicas",
        ),
        (service("web", replicas="3"), "/Mode/Replicated/Replicas", "whole number"),
        (
            [service("ok"), service("web", Placement={"Constraints": ["a=b"]})],
            "/1/Placement/Constraints/0",
            "KEY==VALUE",
        ),
    ],
)
def test_a_wrong_spec_is_refused_with_its_place(il, body, pointer, hint):
    for path in ("/AFDesiredStates/values", "/_/apply"):
        answer = il.request("POST", path, body)
        assert (answer.status, answer.json.get("pointer")) == (400, pointer)
        assert hint in answer.json["detail"]
    assert il.ok("GET", "/AFDesiredStates/keys") == il.ok("GET", "/AFCurrentStates/keys") == []


def test_waits_end_with_the_right_status(il):
    def wait(query):
        return il.request("GET", f"/afactualservices/values/web?{query}")

    assert (wait("wait=running").status, wait("wait=gone").status, wait("wait=soon").status) == (
        404,
        200,
        400,
    )
    first = il.post(service("web"))
    timed_out = wait("wait=stable&timeout=50ms")
    assert (timed_out.status, timed_out.json["State"]) == (408, "Accepted")
    second = il.post(service("web", replicas=2))
    superseded = wait(f"wait=running&revision={first}")
    assert (superseded.status, superseded.json["Revision"]) == (409, second)


def test_bounded_input_past_a_limit_is_refused(il):
    assert il.request("PUT", "/Trips/values/x", json.dumps("x" * 2**20)).status == 413
    assert il.request("PUT", "/Trips/values/" + "k" * 1025, 1).status == 413
    assert "nested" in il.request("PUT", "/Trips/values/x", "[" * 100_000).json["detail"]
    assert il.request("PUT", "/Trips/values/x", b'{"a": 1}\0junk').status == 400
    assert il.request("POST", "/Trips/values", "[" + "0," * 4_000_000 + "0]").status == 413
    assert il.peak_memory() < 300 * 2**20
    assert il.request("GET", "/healthz", "a body").status == 400
    assert il.request("GET", "/Trips/values", None, {"X-Long": "x" * 40_000}).status == 413
    with socket.create_connection(("127.0.0.1", il.port)) as raw:
        raw.sendall(
            f"POST /_/txn HTTP/1.1\r\nAuthorization: Bearer {il.token}\r\n"
            f"Content-Length: {2**40}\r\n\r\n".encode()
        )
        assert raw.recv(100).startswith(b"HTTP/1.1 413")
    il.ok("PUT", "/Trips/values/x", json.dumps("x" * (2**20 - 2)))


def test_http_as_clients_really_speak_it(il):
    def talk(text):
        with socket.create_connection(("127.0.0.1", il.port)) as raw:
            raw.sendall(
                text.replace("AUTH", f"Authorization: Bearer {il.token}").replace("\n", "\r\n").encode()
            )
            raw.shutdown(socket.SHUT_WR)
            return raw.makefile("rb").read().decode()

    pipelined = talk(
        "PUT /Trips/values/x HTTP/1.1\nAUTH\nTransfer-Encoding: chunked\n\n2\n[4\n2\n2]\n0\n\n"
        "HEAD /Trips/values/x HTTP/1.1\nAUTH\n\nGET /Trips/values/x HTTP/1.1\nAUTH\n\n"
    )
    assert pipelined.count("HTTP/1.1 200") == 3 and pipelined.count("[42]") == 1
    assert talk("GET /Trips/keys HTTP/1.0\nAUTH\n\n").endswith('\r\n\r\n["x"]')
    for number in range(8):
        il.ok("PUT", f"/Trips/values/large{number}", ["x" * 1_000_000])
    assert talk("GET /Trips/values HTTP/1.0\nAUTH\n\n").count("x" * 1_000_000) == 8
    assert talk("no request at all\n\n").startswith("HTTP/1.1 400")
    with socket.create_connection(("127.0.0.1", il.port)) as raw:
        raw.sendall(
            f"PUT /Trips/values/y HTTP/1.1\r\nAuthorization: Bearer {il.token}\r\n"
            "Expect: 100-continue\r\nContent-Length: 1\r\n\r\n".encode()
        )
        assert raw.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        raw.sendall(b"1")
        assert raw.recv(100).startswith(b"HTTP/1.1 200")


def test_a_client_that_leaves_frees_its_watch(il):
    before = il.metric("af_il_watches")
    events = il.events("Trips")
    assert events.next()[0] == "synced" and il.metric("af_il_watches") == before + 1
    events.response.close()
    events.connection.close()
    until(lambda: il.metric("af_il_watches") == before)
