"""Tokens: what each opens on every route and frame, how it ends, and what is written down about it."""

import base64
import contextlib
import hashlib
import hmac
import json
import time

import pytest
import websocket

from harness import IMAGE, exchange, service, until
from wire import Wire, frame, framed, outcome, proto, varint

OPEN, ANY_TOKEN, RIGHTS = "open", "any token", "rights"
TXN = {"operations": [{"op": "put", "topic": topic, "key": "k", "value": 2} for topic in ("Own", "Trips")]}

# For each route: what it needs, the path of a request to it, and perhaps a body.
ROUTES = {
    "GET /healthz": (OPEN, "/healthz"),
    "GET /readyz": (OPEN, "/readyz"),
    "GET /": (OPEN, "/"),
    "GET /_/ui": (OPEN, "/_/ui/"),
    "GET /_/ui/*": (OPEN, "/_/ui/index.html"),
    "POST /_/sign-in/*": (OPEN, "/_/sign-in/no-such-code"),
    "POST /_/sign-in": (ANY_TOKEN, "/_/sign-in"),
    "GET /_/whoami": (ANY_TOKEN, "/_/whoami"),
    "GET /_/cluster": (ANY_TOKEN, "/_/cluster"),
    "GET /_/openapi.json": (ANY_TOKEN, "/_/openapi.json"),
    "GET /_/ca": (ANY_TOKEN, "/_/ca"),
    "GET /_/routes": (ANY_TOKEN, "/_/routes"),
    "GET /_/ws": (ANY_TOKEN, "/_/ws"),
    "GET /metrics": (RIGHTS, "/metrics"),
    "GET /*/values/**": (RIGHTS, "/Trips/values/k"),
    "GET /*/values": (RIGHTS, "/Trips/values"),
    "GET /*/keys": (RIGHTS, "/Trips/keys"),
    "GET /*/events": (RIGHTS, "/Trips/events"),
    "GET /_/events": (RIGHTS, "/_/events?topic=Own&topic=Trips"),
    "POST /*/values/**": (RIGHTS, "/Trips/values/k", 2),
    "PUT /*/values/**": (RIGHTS, "/Trips/values/k", 2),
    "POST /*/values": (RIGHTS, "/AFDesiredStates/values", service("new")),
    "DELETE /*/values/**": (RIGHTS, "/Trips/values/k"),
    "DELETE /*/keys/**": (RIGHTS, "/internalTopics/keys/Trips"),
    "POST /_/txn": (RIGHTS, "/_/txn", TXN),
    "GET /AFCurrentStates/values/*": (RIGHTS, "/AFCurrentStates/values/web?wait=running&timeout=1ms"),
    "GET /afactualservices/values/*": (RIGHTS, "/afactualservices/values/web?wait=gone&timeout=1ms"),
    "POST /_/plan": (RIGHTS, "/_/plan", [service("web", replicas=2)]),
    "POST /_/apply": (RIGHTS, "/_/apply", [service("new")]),
    "PUT /_/secrets/*": (RIGHTS, "/_/secrets/key", "hunter2"),
    "POST /_/secrets/*": (RIGHTS, "/_/secrets/key", "hunter2"),
    **{
        f"POST /_/services/*/{action.partition('?')[0]}": (RIGHTS, f"/_/services/web/{action}")
        for action in ("pause", "resume", "restart", "retry", "rollback", "scale?replicas=2", "kill")
    },
    "GET /_/services/*/history": (RIGHTS, "/_/services/web/history"),
    "POST /_/actions": (RIGHTS, "/_/actions", {"web": {"Action": "restart"}}),
    "POST /_/delete": (RIGHTS, "/_/delete", {"services": ["web"]}),
    "POST /_/adopt": (RIGHTS, "/_/adopt?all=true"),
    "POST /_/prune": (RIGHTS, "/_/prune?all=true"),
    "GET /_/nodes": (RIGHTS, "/_/nodes"),
    "GET /_/logs": (RIGHTS, "/_/logs?service=web"),
    "POST /_/tokens": (RIGHTS, "/_/tokens", {"Name": "new", "Role": "admin"}),
    "GET /_/tokens": (RIGHTS, "/_/tokens"),
    "DELETE /_/tokens/*": (RIGHTS, "/_/tokens/narrow"),
}
# These answer everyone alike, but not with 200.
ALIKE = {"GET /": 302, "POST /_/sign-in/*": 401}

# For each call: a request about a topic, and its answer for one who has the right.
FRAMES = {
    "get": (lambda topic: {"topic": topic, "key": "k"}, "entry"),
    "list": (lambda topic: {"topic": topic}, "listing"),
    "commit": (lambda topic: {"operations": [{"topic": topic, "key": "k", "value": b"1"}]}, "commit"),
    "watch": (lambda topic: {"topics": [topic]}, "update"),
}


@pytest.fixture
def narrow(il):
    """Holds a token for the topic Own, in an IL that has more."""
    il.ok("PUT", "/internalTopics/values/Own", {})
    for topic in ("Own", "Trips"):
        il.ok("PUT", f"/{topic}/values/k", 1)
    il.post(service("web"))
    return il.holder("narrow", "--read", "Own*", "--write", "Own*")


@pytest.fixture(params=["none", "wrong", "revoked", "hash"])
def stranger(request, il, narrow):
    former = il.holder("former", "--role", "admin")
    former.ok("GET", "/Trips/keys")
    stored = il.ok("GET", "/internalTokens/values/narrow")["Hash"]
    il.ctl("token", "revoke", "former")
    tokens = {"none": "", "wrong": il.token[:-1], "revoked": former.token, "hash": stored}
    return il.using(tokens[request.param])


def statuses(holder):
    found = {}
    for route, (_, path, *body) in ROUTES.items():
        with contextlib.closing(holder.connect()) as connection:
            connection.request(route.split()[0], path, json.dumps(*body) if body else None, holder.auth)
            found[route] = connection.getresponse().status
    return found


def test_the_tables_have_every_route_and_frame(il):
    assert set(il.ok("GET", "/_/routes")) == set(ROUTES)
    assert {field.name for field in proto.Request.DESCRIPTOR.oneofs[0].fields} == {*FRAMES, "cancel"}


def test_without_a_valid_token_only_the_open_routes_answer(il, stranger):
    before = il.contents()
    wanted = {route: 200 if row[0] == OPEN else 401 for route, row in ROUTES.items()}
    assert statuses(stranger) == {**wanted, **ALIKE}
    with pytest.raises(websocket.WebSocketBadStatusException) as refusal:
        Wire(stranger)
    assert refusal.value.status_code == 401
    assert stranger.request("GET", "/NoSuchTopic/keys").status == 401
    assert il.contents() == before


@pytest.mark.parametrize("pattern", ["Own*", "*n"])
def test_a_narrow_token_is_refused_on_every_route_that_needs_a_right(il, narrow, pattern):
    holder = il.holder("other", "--read", pattern, "--write", pattern)
    before = il.contents()
    wanted = {route: 403 if row[0] == RIGHTS else 200 for route, row in ROUTES.items()}
    assert statuses(holder) == {**wanted, **ALIKE, "GET /_/ws": 400}
    assert il.contents() == before


def test_the_same_requests_are_let_in_for_an_admin(il, narrow):
    found = statuses(il.holder("second", "--role", "admin"))
    assert not {401, 403, 405} & {found[route] for route in found.keys() - ALIKE}


def test_a_narrow_token_is_refused_in_every_frame(il, narrow):
    before = il.contents()
    wire = Wire(narrow)
    assert (wire.hello.protocol, wire.hello.principal) == (1, "narrow")
    for topic in ("Trips", "tRIPS", "NoSuchTopic", "afdesiredservices", "internalTokens", "AFAudit"):
        for call, (about, _) in FRAMES.items():
            assert outcome(wire.call(**{call: about(topic)})) == "FORBIDDEN", (call, topic)
    assert il.contents() == before
    for call, (about, content) in FRAMES.items():
        assert outcome(wire.call(**{call: about("Own")})) == content


def test_a_condition_or_a_dry_run_tells_nothing_of_another_topic(narrow):
    wire = Wire(narrow)
    for commit in (
        {"conditions": [{"topic": "Trips", "key": "k", "revision": 0}]},
        {"conditions": [{"topic": "Trips", "key": "missing", "revision": 0}]},
        {"operations": [{"kind": "ERASE", "topic": "Trips", "key": "k"}], "dry_run": True},
    ):
        assert outcome(wire.call(commit=commit)) == "FORBIDDEN", commit


def test_a_cancel_ends_a_watch_of_its_own_connection_only(il, narrow):
    own, others = Wire(narrow), Wire(il)
    for wire in (own, others):
        assert wire.call(7, watch={"topics": ["Own"]}).update.snapshot
    own.send(frame(id=7, cancel=True) + frame(id=8, cancel=True))
    own.call(9, get={"topic": "Own", "key": "k"})
    il.ok("PUT", "/Own/values/k", 2)
    assert others.next().update.events[0].entry.value == b"2"
    assert own.call(10, get={"topic": "Own", "key": "k"}).entry.value == b"2"


def test_a_star_does_not_reach_the_frameworks_topics(il, narrow):
    before = il.contents()
    wide = il.holder("wide", "--read", "*", "--write", "*")
    assert wide.ok("GET", "/internalTopics/keys") == ["Own", "Trips"]
    assert narrow.ok("GET", "/internalTopics/keys") == ["Own"]
    for topic in {*before, "AFAudit"} - {"Own", "Trips", "internalTopics", "internalTypes"}:
        for method in ("GET", "PUT", "DELETE"):
            assert wide.request(method, f"/{topic}/values/web", {}).status == 403, (method, topic)
    snapshot = Wire(narrow).call(watch={"topics": ["*"]}).update
    seen = {(event.topic, event.entry.key) for event in snapshot.events}
    assert seen - {("internalTopics", "Own")} == {("Own", "k")}


def test_tokens_are_created_listed_and_revoked_and_outlast_a_restart(il):
    reader = il.holder("reader", "--read", "Trip*", "--expires", "90d")
    gone = il.holder("gone", "--write", "Trips")
    assert "already" in il.ctl("token", "create", "reader", "--read", "*", code=2).stderr
    il.ctl("token", "revoke", "gone")
    il.kill()
    il.start()
    (listed,) = json.loads(il.ctl("token", "list", "-o", "json").stdout)
    assert (listed["Name"], listed["Read"], listed["Write"], listed["By"]) == (
        "reader",
        ["Trip*"],
        [],
        "admin",
    )
    assert listed["Expires"] in il.ctl("token", "list").stdout and not {"Hash", "Token"} & set(listed)
    basic = "Basic " + base64.b64encode(f"anyone:{reader.token}".encode()).decode()
    assert reader.ok("GET", "/Trips/keys", headers={"Authorization": basic}) == []
    assert "reader may not write" in reader.ctl("topic", "put", "Trips", "k", "1", code=2).stderr
    assert gone.request("PUT", "/Trips/values/k", 1).status == 401
    assert il.holder("gone", "--write", "Trips").token != gone.token
    assert gone.request("PUT", "/Trips/values/k", 1).status == 401


def test_a_token_that_makes_no_sense_is_not_created(il):
    for arguments in (
        ["x"],
        ["x", "--role", "root"],
        ["x", "--role", "backup", "--read", "Trips"],
        ["x", "--read", ""],
        ["x", "--read", "Trips", "--expires", "soon"],
        ["x", "--read", "Trips", "--expires", "0s"],
        ["x", "--read", "Trips", "--expires", "2001-01-01T00:00:00Z"],
        ["Admin", "--read", "Trips"],
        ["two words", "--read", "Trips"],
    ):
        il.ctl("token", "create", *arguments, code=2)
    assert il.request("POST", "/_/tokens", {"Name": "service:web", "Read": ["Trips"]}).status == 403
    assert il.ok("GET", "/_/tokens") == []
    assert "admin.token" in il.ctl("token", "revoke", "admin", code=2).stderr
    assert il.request("DELETE", "/_/tokens/nobody").status == 404


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_the_end_of_a_token_ends_all_that_it_has_open(il, ending):
    holder = il.holder("brief", "--read", "Trips", "--expires", "2s" if ending == "expired" else "1h")
    wire, events, kept, bystander = Wire(holder), holder.events("Trips"), holder.connect(), il.events("Trips")
    assert wire.call(watch={"topics": ["Trips"]}).update.snapshot
    assert events.next()[0] == bystander.next()[0] == "synced"
    assert exchange(kept, "GET", "/Trips/keys", None, holder.auth).status == 200
    if ending == "revoked":
        il.ctl("token", "revoke", "brief")
    else:
        until(lambda: holder.request("GET", "/Trips/keys").status == 401)
    il.ok("PUT", "/Trips/values/later", 1)
    assert wire.next() is None
    with pytest.raises(ConnectionError):
        events.next()
    with contextlib.suppress(ConnectionError):
        assert exchange(kept, "GET", "/Trips/keys", None, holder.auth).status == 401
    assert ending in holder.request("GET", "/Trips/keys").json["detail"]
    assert bystander.next()[1]["key"] == "later"


@pytest.mark.embedded
def test_no_token_is_stored_or_logged(il, narrow):
    made = il.ok("POST", "/_/tokens", {"Name": "once", "Read": ["*"]}, {"Idempotency-Key": "a"})["Token"]
    assert narrow.request("GET", f"/Trips/keys?token={narrow.token}").status == 400
    assert il.using("").request("GET", f"/Trips/keys?token={narrow.token}").status == 401
    assert il.using(narrow.token + "x").request("GET", "/Trips/keys").status == 401
    until(lambda: len(il.audit(Event="Refused")) == 2)
    il.kill()
    stored = b"".join(file.read_bytes() for file in (*il.folder.glob("il.db*"), il.log_file))
    assert hashlib.sha256(narrow.token.encode()).hexdigest().encode() in stored
    for token in (il.token, narrow.token, made):
        assert token[-32:].encode() not in stored


def test_refusals_and_changes_of_rights_are_audited(il, narrow):
    narrow.request("PUT", "/Trips/values/k", 2)
    Wire(narrow).call(list={"topic": "Trips"})
    narrow.ok("GET", "/Own/keys")
    il.using("").request("GET", "/Trips/keys")
    il.post(service("web", Topics={"Read": ["Trips"]}))
    il.ok("DELETE", "/AFRoles/keys/persistence_service")
    il.ctl("token", "revoke", "narrow")
    lines = il.audit()
    assert sorted((line["Event"], line["Who"], line["What"], line.get("From")) for line in lines) == [
        ("Granted", "admin", "internalTokens/narrow", None),
        ("Granted", "admin", "internalTokens/service:web", None),
        ("Refused", "", "GET /Trips/keys", "127.0.0.1"),
        ("Refused", "narrow", "PUT /Trips/values/k", "127.0.0.1"),
        ("Refused", "narrow", "list Trips", "127.0.0.1"),
        ("Revoked", "admin", "AFRoles/persistence_service", None),
        ("Revoked", "admin", "internalTokens/narrow", None),
    ]
    assert [line["Time"] for line in lines] == sorted(line["Time"] for line in lines)
    assert "Own*" in lines[0]["Detail"] and il.log.count(" audit: ") == len(lines)
    il.kill()
    assert il.start().audit() == lines
    assert il.request("DELETE", f"/AFAudit/keys/{il.ok('GET', '/AFAudit/keys')[0]}").status == 403


def test_a_flood_of_refusals_is_counted_and_hides_no_other(il, narrow):
    wire, other = Wire(narrow), il.holder("other", "--read", "Own")
    began = time.monotonic()
    wire.send(frame(id=1, list={"topic": "Trips"}) * 2000)
    assert {outcome(wire.next()) for _ in range(2000)} == {"FORBIDDEN"}
    seconds = int(time.monotonic() - began) + 1
    other.request("GET", "/Trips/keys")

    def counts():
        lines = il.audit(Who="narrow")
        return [int(line["What"].split()[0]) if "more requests" in line["What"] else 1 for line in lines]

    until(lambda: sum(counts()) == 2000)
    assert len(counts()) <= 21 * seconds and len(il.audit(Who="other")) == 1


def as_service(il, name):
    """Holds the token that the service's containers would get."""
    key = (il.folder / "secret.key").read_bytes().strip()
    generation = il.ok("GET", f"/internalTokens/values/service:{name}")["Generation"]
    digest = hmac.new(key, f"token\nservice:{name}\n{generation}".encode(), "sha256")
    return il.using("afs_" + digest.hexdigest())


def test_a_stack_file_gives_a_service_its_topics(il, tmp_path):
    topics = {"Read": ["Trips"], "Write": ["Delay*"], "Manage": ["Delay*"]}
    file = tmp_path / "compose.yml"
    file.write_text(f"services:\n  web:\n    image: {IMAGE}\n    x-af: {{Topics: {json.dumps(topics)}}}\n")
    il.ctl("apply", "-f", file, "--stack", "shop", "--no-wait")
    (token,) = il.ok("GET", "/_/tokens")
    assert {"Name": "service:shop_web", **topics}.items() <= token.items()


def test_manage_lifts_ownership_of_the_topics_that_it_names_and_may_write(il):
    for topic in ("Own", "OwnToo"):
        il.ok("PUT", f"/internalTopics/values/{topic}", {})
    il.post(service("keeper", Topics={"Write": ["Own*"], "Manage": ["own", "Trips"]}))
    keeper = as_service(il, "keeper")
    for topic, status in (("OwnToo", 403), ("Trips", 403), ("Own", 200)):
        assert keeper.request("PUT", f"/internalTopics/values/{topic}", {"keyField": "id"}).status == status
        assert keeper.request("DELETE", f"/internalTopics/keys/{topic}").status == status


def test_a_pattern_watch_lists_again_when_rights_have_changed(il):
    il.ok("PUT", "/internalTopics/values/TripsAbroad", {})
    il.ok("PUT", "/TripsAbroad/values/k", 1)
    il.post(service("display", Topics={"Read": ["Trips"]}))
    display = as_service(il, "display")
    first = Wire(display)
    cursor = first.call(watch={"topics": ["Trip*"]}).update.cursor
    il.post(service("display", Topics={"Read": ["Trip*"]}))
    assert first.next() is None
    wire = Wire(display)
    assert outcome(wire.call(watch={"topics": ["Trip*"], "after": cursor})) == "LIST_AGAIN"
    assert [event.topic for event in wire.call(2, watch={"topics": ["Trip*"]}).update.events] == [
        "TripsAbroad"
    ]
    il.ok("PUT", "/Trips/values/k", 2)
    assert (
        Wire(display).call(watch={"topics": ["Trips"], "after": cursor}).update.events[0].entry.value == b"2"
    )


def test_receipts_count_against_the_size_of_the_il(make_afd):
    most = 4 * 2**20
    il = make_afd("--no-reconcile", "--max-data-size", "4M").start()
    il.ok("PUT", "/internalTopics/values/Own", {})
    wire = Wire(il.holder("vendor", "--write", "Own"))
    assert outcome(wire.call(commit={"idempotency_key": "a", "memo": "x" * 1024})) == "commit"
    assert outcome(wire.call(commit={"idempotency_key": "b", "memo": "x" * 1025})) == "TOO_LARGE"
    erases = [{"kind": "ERASE", "topic": "Own", "key": f"{number:01000}"} for number in range(200)]
    outcomes = [
        outcome(wire.call(commit={"idempotency_key": f"c{n}", "operations": erases})) for n in range(40)
    ]
    assert (outcomes[0], outcomes[-1]) == ("commit", "STORAGE_FULL")
    assert il.metric("af_il_bytes") <= most + most / 8


MALFORMED = {
    "no message": (framed(b"\xff\xff\xff"), "INVALID"),
    "empty": (framed(b""), "INVALID"),
    "no id": (frame(list={"topic": "Trips"}), "INVALID"),
    "no UTF-8": (frame(id=1, list={"topic": "Trips"}).replace(b"Trips", b"Tr\xffps"), "INVALID"),
    "endless length": (b"\xff" * 11, "INVALID TOO_LARGE"),
    "too long": (varint(32 * 2**20 + 1), "TOO_LARGE"),
    "far too long": (varint(2**63), "INVALID TOO_LARGE"),
    "too many parts": (frame(id=1, commit={"operations": [{}] * 300_000}), "TOO_LARGE"),
}


def test_a_malformed_frame_ends_its_connection_with_the_reason(il):
    bystander, before = Wire(il), il.contents()
    later = frame(id=2, commit=FRAMES["commit"][0]("Trips"))
    for name, (data, codes) in MALFORMED.items():
        wire = Wire(il)
        wire.send(data + later)
        answer = wire.next()
        assert answer and answer.id == 0 and outcome(answer) in codes.split() and answer.error.message, name
        assert wire.next() is None, name
    assert outcome(bystander.call(list={"topic": "Trips"})) == "listing" and il.contents() == before


def test_a_bad_request_is_refused_and_its_connection_goes_on(il):
    def put(**fields):
        return {"commit": {"operations": [{"topic": "Trips", "key": "k", "value": b"1", **fields}]}}

    wire, before = Wire(il), il.contents()
    for number, (call, code) in enumerate(
        [
            ({}, "INVALID"),
            (put(value=b"{"), "INVALID"),
            (put(value=b'"\xff"'), "INVALID"),
            (put(value=b"[" * 10_000 + b"]" * 10_000), "INVALID TOO_LARGE"),
            (put(value=b'"%s"' % (b"x" * 2**20)), "TOO_LARGE"),
            (put(key="k" * 1025), "INVALID TOO_LARGE"),
            (put(key=""), "INVALID"),
            (put(kind=9), "INVALID"),
            (put(type="no.Such"), "INVALID"),
            (put(topic="Nothing"), "NO_TOPIC"),
            ({"commit": {"slot": 1}}, "INVALID"),
            ({"get": {"topic": "Trips", "key": "k"}}, "NOT_FOUND"),
            ({"watch": {"topics": ["Trips"] * 101}}, "INVALID TOO_LARGE"),
            ({"watch": {"topics": ["Trips"], "after": {"epoch": 1, "revision": 1}}}, "LIST_AGAIN"),
        ],
        1,
    ):
        assert outcome(wire.call(number, **call)) in code.split(), number
    assert il.contents() == before


def test_watchers_that_stop_reading_delay_nobody_and_are_told_to_list_again(il):
    reader = il.holder("reader", "--read", "Trips")
    stalled, lively, events, writer = Wire(reader), Wire(reader), reader.events("Trips"), il.connect()
    for wire in (stalled, lively):
        wire.call(watch={"topics": ["Trips"]})
    assert events.next()[0] == "synced"
    value, revisions = json.dumps("x" * 500_000), []
    for _ in range(300):
        revisions.append(exchange(writer, "PUT", "/Trips/values/k", value, il.auth).json["revision"])
        assert lively.next().update.cursor.revision == revisions[-1]
    assert il.peak_memory() < 120 * 2**20, "150 MB were written"

    seen = []
    while outcome(answer := stalled.next()) == "update":
        seen += [event.entry.revision for event in answer.update.events]
    assert (seen, outcome(answer)) == (revisions[: len(seen)], "LIST_AGAIN")
    assert stalled.call(2, watch={"topics": ["Trips"]}).update.events[0].entry.revision == revisions[-1]
    began = time.monotonic()
    while (kind := events.next()[0]) == "put":
        pass
    assert kind == "list-again"
    assert time.monotonic() - began < 8, "the stream stood still until its next heartbeat"


def mounting(volume, name="shop_web", stack="shop"):
    return service(name, Stack=stack, container={"Mounts": [{"Source": volume, "Target": "/data"}]})


def test_the_volumes_of_services_that_nobody_has_adopted_are_out_of_reach(afd, lab):
    def refusal(holder, spec):
        answer = holder.request("POST", "/_/plan", [spec])
        assert answer.status in (200, 403), answer
        return answer.json.get("detail", "")

    for stack, volume in (("shop_eu", "shop_eu_data"), ("shop", "shop_old"), ("shop", "shop_us_data")):
        label, mount = f"com.docker.stack.namespace={stack}", f"source={volume},target=/data"
        flags = ("--detach", "--no-resolve-image", "--replicas", "0", "--label", label, "--mount", mount)
        lab.docker("service", "create", *flags, "--name", f"{volume}_user", IMAGE)
    shop, europe, america = (afd.holder(each, "--stack", each) for each in ("shop", "shop_eu", "shop_us"))
    until(lambda: refusal(america, mounting("shop_us_data", "shop_us_web", "shop_us")))
    for volume in ("shop_eu_data", "shop_old"):
        assert "does not manage" in refusal(shop, mounting(volume))
    assert "the stack shop_eu" in refusal(shop, mounting("shop_eu_unmounted"))
    assert not refusal(shop, mounting("shop_db_data"))

    afd.ctl("adopt", "--stack", "shop_eu")
    assert "belongs to the stack shop_eu" in refusal(shop, mounting("shop_eu_data"))
    for volume in ("shop_eu_data", "shop_eu_unmounted"):
        assert not refusal(europe, mounting(volume, "shop_eu_web", "shop_eu"))

    lab.docker("service", "rm", "shop_old_user")
    afd.kill()
    shop = afd.start().using(shop.token)
    assert "does not manage" in refusal(shop, mounting("shop_old"))
    afd.post(mounting("shop_old"))
    shop.post(mounting("shop_old", "shop_second"))


def assert_may_not_publish(afd, *ports):
    ci = afd.holder("ci", "--stack", "shop")

    def publishing(port, mode="ingress"):
        ports = [{"TargetPort": 80, "PublishedPort": port, "PublishMode": mode}]
        return service("shop_web", Stack="shop", EndpointSpec={"Ports": ports})

    for port in ports:
        for mode in ("ingress", "host"):
            answer = ci.request("POST", "/_/apply", publishing(port, mode))
            assert answer.status == 403 and f"PublishedPort {port}" in answer.json["detail"]
    afd.post(publishing(ports[0]))
    afd.post(publishing(8080))
    assert ci.request("POST", "/_/services/shop_web/rollback").status == 403
    ci.post(publishing(8081))


def test_only_an_admin_publishes_the_ports_that_afd_was_given(make_afd):
    afd = make_afd("--no-reconcile", "--advertise", "il.example:7481").start()
    assert_may_not_publish(afd, afd.port, 7481, 7480)


def test_only_an_admin_publishes_the_port_of_another_node(nodes):
    until(lambda: len(nodes[0].ok("GET", "/_/cluster")["Members"]) == len(nodes))
    assert_may_not_publish(nodes[0], *(node.port for node in nodes))


def test_a_failed_update_gives_back_no_right_that_it_took(afd):
    for topic in ("Trips", "Wages"):
        afd.ok("PUT", f"/internalTopics/values/{topic}", {})
    afd.apply(service("web", Topics={"Read": ["Trips", "Wages"]}))
    web = as_service(afd, "web")
    (state,) = afd.try_apply(service("web", "exit 1", Topics={"Read": ["Trips"]})).json["states"]
    assert state["State"] == "RolledBack" and "Topics of the desired one" in " ".join(state["Warnings"])
    assert (web.request("GET", "/Wages/keys").status, web.ok("GET", "/Trips/keys")) == (403, [])
    afd.ctl("rollback", "web")
    assert web.ok("GET", "/Wages/keys") == []


def test_a_spec_that_comes_and_goes_in_one_transaction_gains_nothing(il):
    def put(value, topic="AFDesiredStates"):
        return {"op": "put", "topic": topic, "key": value["Name"], "value": value}

    ci = il.holder("ci", "--stack", "shop", "--read", "Trips")
    harmless = service("shop_web", Stack="shop", Topics={"Read": ["Trips"]})
    ci.post(harmless)
    delete = {"op": "delete", "topic": "AFDesiredStates", "key": "shop_web"}
    rollback = {"op": "put", "topic": "AFControls", "key": "shop_web", "value": {"Action": "rollback"}}
    transactions = [
        [put(harmful), ending]
        for harmful in (
            mounting("unclaimed"),
            {**harmless, "Stack": "bank"},
            {**harmless, "Topics": {"Write": ["AF*"]}},
        )
        for ending in (delete, put(harmless), rollback)
    ]
    page = {"Name": "bank_page", "Stack": "shop", "Text": "a"}
    transactions.append([put(page, "AFConfigs"), {"op": "delete", "topic": "AFConfigs", "key": "bank_page"}])
    before = il.contents()
    statuses = [ci.request("POST", "/_/txn", {"operations": each}).status for each in transactions]
    assert statuses == [403] * len(transactions) and il.contents() == before
    ci.ok("POST", "/_/txn", {"operations": [delete, put(harmless)]})
