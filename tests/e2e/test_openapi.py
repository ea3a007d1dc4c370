"""specs/openapi.json against the routes, parameters and answers of a real afd."""

import contextlib
import functools
import json
import re

import jsonschema

from harness import BUILD, IDLE, IMAGE, ROOT, exchange, on_node, run, service, until

TEXT = (ROOT / "specs/openapi.json").read_text()


def resolved(node):
    """Without references, and with closed objects, so that a field that is not described fails."""
    if isinstance(node, list):
        return [resolved(each) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return resolved(functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], WRITTEN))
    closing = {"additionalProperties": False} if "properties" in node else {}
    return closing | {key: resolved(value) for key, value in node.items()}


WRITTEN = json.loads(TEXT)
DOCUMENT = resolved(WRITTEN)
OPERATIONS = {
    f"{method.upper()} {path}": {
        **each,
        "parameters": item.get("parameters", []) + each.get("parameters", []),
    }
    for path, item in DOCUMENT["paths"].items()
    for method, each in item.items()
    if method != "parameters"
}


def check(value, schema):
    jsonschema.validate(value, schema, jsonschema.Draft202012Validator)


def parameters_of(operation, place):
    return {each["name"] for each in operation["parameters"] if each["in"] == place}


def test_afd_serves_the_document_of_its_version(il):
    assert il.ok("GET", "/_/openapi.json") == WRITTEN
    assert WRITTEN["info"]["version"] == run(BUILD / "bin/afd", "--version").strip()


def test_the_document_is_consistent():
    assert len({operation["operationId"] for operation in OPERATIONS.values()}) == len(OPERATIONS)
    for route, operation in OPERATIONS.items():
        assert parameters_of(operation, "path") == set(re.findall(r"{(\w+)}", route))
    for schema in DOCUMENT["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_the_document_has_every_route_and_no_other(il):
    served = {route.replace("**", "*").rstrip("/") for route in il.ok("GET", "/_/routes")}
    assert {re.sub(r"{\w+}", "*", route).rstrip("/") for route in OPERATIONS} == served


def test_each_route_takes_its_parameters_and_asks_for_a_token_as_described(il):
    known = set().union(*(parameters_of(operation, "query") for operation in OPERATIONS.values()))
    for route, operation in OPERATIONS.items():
        method, path = re.sub(r"{\w+}", "x", route).split()
        described = parameters_of(operation, "query")
        # afd names the first parameter that it does not know, so with `zz` no request is carried out.
        first = "wait&" if "wait" in described else ""
        details = {name: il.request(method, f"{path}?{first}{name}&zz").json["detail"] for name in known}
        assert {name for name in known if 'parameter "zz"' in details[name]} == described, route
        is_open = il.using("").request(method, f"{path}?zz").status != 401
        assert is_open == (operation.get("security") == []), route


class Tour:
    """Makes requests by their route, and holds both sides of each against the document."""

    def __init__(self, afd):
        self.afd = afd
        self.succeeded = set()

    def __call__(self, route, query="", body=None, status=200, **arguments):
        operation, (method, path) = OPERATIONS[route], route.split()
        if body is not None and not isinstance(body, bytes):
            check(body, operation["requestBody"]["content"]["application/json"]["schema"])
        with contextlib.closing(self.afd.connect()) as connection:
            answer = exchange(connection, method, f"{path.format(**arguments)}?{query}", body, self.afd.auth)
        assert answer.status == status, answer
        media = answer.headers.get_content_type()
        responses = operation["responses"]
        response = responses.get(str(status), responses["default"])
        assert all(header in answer.headers for header in response.get("headers", ()))
        value = answer.json if media.endswith(("/json", "+json")) else answer.text
        if value != "":
            check(value, (response["content"].get("*/*") or response["content"][media])["schema"])
        if status < 300:
            self.succeeded.add(route)
        return value

    def assert_has_covered(self, tag, but=()):
        assert self.succeeded == {route for route, each in OPERATIONS.items() if tag in each["tags"]} - {*but}


def test_answers_about_topics_fit_their_schemas(il):
    ask = Tour(il)
    for name, settings in {"Keyed": {"keyField": "id"}, "Asks": {"requests": True}}.items():
        ask("PUT /{topic}/values/{key}", body=settings, topic="internalTopics", key=name)
    streams = [il.events("Trips"), il.events("_", "topic=Tr*")]
    assert [stream.next()[0] for stream in streams] == ["synced", "synced"]
    ask("POST /{topic}/values/{key}", body=1, topic="Trips", key="a")
    ask("POST /_/txn", body={"operations": [{"op": "put", "topic": "Trips", "key": "b", "value": None}]})
    ask("POST /_/txn", body={"conditions": [{"topic": "Trips", "key": "a", "exists": False}]}, status=412)
    for body in ({"id": "a"}, [{"id": "b"}]):
        ask("POST /{topic}/values", body=body, topic="Keyed")
    ask("POST /{topic}/values", body={}, topic="Keyed", status=400)
    ask("PUT /{topic}/values/{key}", body=1, topic="Asks", key="a", status=202)
    assert ask("GET /{topic}/values", topic="Trips") and ask("GET /{topic}/keys", topic="Trips")
    ask("GET /{topic}/values", topic="Missing", status=404)
    ask("GET /{topic}/values/{key}", topic="Trips", key="a")
    ask("DELETE /{topic}/values/{key}", topic="Trips", key="a")
    ask("DELETE /{topic}/keys/{key}", topic="Trips", key="b")
    for stream in streams:
        for kind in ("put", "put", "delete", "delete"):
            event = stream.next()
            assert event[0] == kind
            check(event[1], DOCUMENT["components"]["schemas"]["Event"])
    ask.assert_has_covered("Topics", but=("GET /{topic}/events", "GET /_/events", "GET /_/ws"))


def test_answers_about_services_fit_their_schemas(afd):
    ask = Tour(afd)
    web = service("web", f"echo hello; {IDLE}", Placement=on_node(1), Test={"Image": IMAGE, "Args": ["true"]})
    ask("POST /_/apply", "wait=stable", [web, {"Kind": "Config", "Name": "page", "Text": "a"}])
    assert ask("POST /_/plan", body=service("web", replicas=2))["changes"][0]["fields"]
    assert ask("GET /afactualservices/values/{name}", "wait=running", name="web")["Test"]
    ask("GET /AFCurrentStates/values/{name}", "wait=gone&timeout=1ms", name="web", status=408)
    line = until(lambda: ask("GET /_/logs", "service=web").strip())
    check(json.loads(line), DOCUMENT["components"]["schemas"]["LogLine"])
    assert ask("POST /_/apply", "wait=stable", service("bad", "exit 3"), status=409)["states"][0]["Failures"]
    ask("POST /_/services/{name}/kill", name="web")
    ask("POST /_/services/{name}/retry", name="bad")
    first = ask("GET /_/services/{name}/history", name="web")[0]["Revision"]
    for action, query in {
        "scale": "replicas=0",
        "restart": "",
        "rollback": f"to={first}",
        "pause": "",
    }.items():
        ask(f"POST /_/services/{{name}}/{action}", query, name="web")
    ask("POST /_/services/{name}/resume", name="web")
    ask("POST /_/actions", body={"web": {"Action": "scale", "Replicas": 0}})
    for method in ("PUT", "POST"):
        ask(f"{method} /_/secrets/{{name}}", body=method.encode(), name="key")
    ask("POST /_/adopt", "name=web")
    ask("POST /_/prune", "all")
    assert ask("GET /_/nodes")
    ask("POST /_/delete", "wait=gone", {"services": ["web", "bad"]})
    assert ask("GET /AFCurrentStates/values/{name}", "wait=gone", name="web")["Gone"]
    assert ask("GET /_/services/{name}/history", name="web")[-1]["Cause"] == "delete"
    ask.assert_has_covered("Services")


def test_answers_about_access_fit_their_schemas(il):
    ask = Tour(il)
    ask("POST /_/tokens", body={"Name": "backup", "Role": "backup"})
    token = ask("POST /_/tokens", body={"Name": "ci", "Stacks": ["shop"], "Expires": "1d"})["Token"]
    assert len(ask("GET /_/tokens")) == 2
    assert [each("GET /_/whoami")["Name"] for each in (ask, Tour(il.using(token)))] == ["admin", "ci"]
    ask("POST /_/sign-in/{code}", code=ask("POST /_/sign-in")["Code"])
    ask("DELETE /_/tokens/{name}", name="ci")
    Tour(il.using(token))("GET /_/whoami", status=401)
    ask("GET /_/ca")
    ask.assert_has_covered("Access")


def test_answers_about_the_daemon_fit_their_schemas(il):
    ask = Tour(il)
    for path in ("/healthz", "/readyz", "/metrics", "/_/cluster", "/_/routes", "/_/openapi.json", "/_/ui/"):
        assert ask(f"GET {path}")
    ask("GET /_/ui/{name}", name="index.html")
    ask("GET /", status=302)
    ask.assert_has_covered("Daemon", but=("GET /",))
