"""A token that may deploy gets no further than that: not to a node, to others' data or to more rights."""

import json

import pytest

from harness import IMAGE, service, until
from wire import Wire, outcome

OF_TASK = ("ContainerSpec", "Resources", "RestartPolicy", "Placement", "Networks", "LogDriver", "ForceUpdate")
BIND = {"Mounts": [{"Type": "bind", "Source": "/srv", "Target": "/srv"}]}


def inside(**fields):
    return {"container": fields}


def volume(source="shop_data", **fields):
    return inside(Mounts=[{"Type": "volume", "Source": source, "Target": "/data", **fields}])


def port(number):
    return {"EndpointSpec": {"Ports": [{"TargetPort": 80, "PublishedPort": number}]}}


# What the refusal names, and the fields of the spec.
FORBIDDEN = [
    ("Mounts.Type", inside(**BIND)),
    ("Mounts.Type", inside(Mounts=[{"Source": "/srv", "Target": "/srv", "ReadOnly": True}])),
    ("Mounts.Type", inside(Mounts=[{"Type": "BIND", "Source": "/srv", "Target": "/srv"}])),
    ("Mounts.Type", volume(Type="npipe")),
    ("Mounts.Type", volume(Type="cluster")),
    ("DriverConfig", volume(VolumeOptions={"DriverConfig": {"Options": {"o": "bind", "device": "/srv"}}})),
    ("DriverConfig", volume(VolumeOptions={"DriverConfig": {"Name": "other"}})),
    ("Subpath", volume(VolumeOptions={"Subpath": "inner"})),
    ("Mounts.Source", volume("shop_{{.Service.Name}}")),
    ("Mounts.Target", volume(Target="/{{.Node.ID}}")),
    ("VolumeOptions.Labels", volume(VolumeOptions={"Labels": {"a": "{{.Node.ID}}"}})),
    (
        "TmpfsOptions",
        inside(Mounts=[{"Type": "tmpfs", "Target": "/t", "TmpfsOptions": {"Options": [["exec"]]}}]),
    ),
    ("CapabilityAdd", inside(CapabilityAdd=["NET_ADMIN"])),
    ("CapabilityAdd", inside(CapabilityAdd=["ALL"], CapabilityDrop=["ALL"])),
    ("Seccomp", inside(Privileges={"Seccomp": {"Mode": "unconfined"}})),
    ("AppArmor", inside(Privileges={"AppArmor": {"Mode": "disabled"}})),
    ("SELinuxContext", inside(Privileges={"SELinuxContext": {"Disable": True}})),
    ("CredentialSpec", inside(Privileges={"CredentialSpec": {"File": "spec.json"}})),
    ("Sysctls", inside(Sysctls={"net.core.somaxconn": "99"})),
    ("OomScoreAdj", inside(OomScoreAdj=-1000)),
    ("Ulimits", inside(Ulimits=[{"Name": "rtprio", "Soft": 99, "Hard": 99}])),
    ("LogDriver.Name", {"LogDriver": {"Name": "syslog"}}),
    ("LogDriver.Options", {"LogDriver": {"Name": "json-file", "Options": {"tag": "x"}}}),
    ('"host"', {"Networks": [{"Target": "host"}]}),
    ('"HOST"', {"Networks": ["HOST"]}),
    ('"bridge"', {"Networks": ["bridge"]}),
    ("DriverOpts", {"Networks": [{"Target": "shop_net", "DriverOpts": {"a": "b"}}]}),
    ("PublishedPort", port(22)),
    ("PublishedPort", port(2377)),
    ("Adopt", {"Adopt": True}),
    ("namespace", {"Labels": {"com.docker.stack.namespace": "bank"}}),
    ("bank_data", volume("bank_data")),
    ("unclaimed", volume("unclaimed")),
    ("bank_net", {"Networks": ["bank_net"]}),
    ("BANK_NET", {"Networks": ["BANK_NET"]}),
    ("shop_undeclared", {"Networks": ["shop_undeclared"]}),
    ("bank_page", inside(Configs=["bank_page"])),
    ("bank_key", inside(Secrets=["bank_key"])),
    ("shop_undeclared", inside(Secrets=["shop_undeclared"])),
    ("Topics.Read", {"Topics": {"Read": ["*"]}}),
    ("Topics.Read", {"Topics": {"Read": ["Trips*"]}}),
    ("Topics.Read", {"Topics": {"Read": ["AFCurrentStates"]}}),
    ("Topics.Write", {"Topics": {"Write": ["Trips"]}}),
    ("Topics.Write", {"Topics": {"Write": ["AFDesiredStates"]}}),
    ("Topics.Write", {"Topics": {"Write": ["afdesiredservices"]}}),
    ("Topics.Write", {"Topics": {"Write": ["internalTokens"]}}),
    ("Topics.Manage", {"Topics": {"Write": ["Shop*"], "Manage": ["Shop*"]}}),
]

ALLOWED = [
    inside(Env=["A=1"], User="0", Dir="/", Init=True, ReadOnly=True, Hostname="{{.Service.Name}}"),
    inside(
        CapabilityDrop=["ALL"], Privileges={"NoNewPrivileges": True}, Healthcheck={"Test": ["CMD", "true"]}
    ),
    inside(CapabilityAdd=[], Sysctls={}, Privileges={"CredentialSpec": None}, Isolation="default"),
    inside(Mounts=[{"Type": "tmpfs", "Target": "/t", "TmpfsOptions": {"SizeBytes": 4096}}]),
    inside(Ulimits=[{"Name": "nofile", "Soft": 99, "Hard": 99}], Configs=["shop_page"]),
    volume(ReadOnly=True, VolumeOptions={"NoCopy": True}),
    port(8080),
    {"Networks": [{"Target": "shop_net", "Aliases": ["www"]}]},
    {"LogDriver": {"Name": "json-file", "Options": {"max-size": "1m"}}},
    {"Resources": {"Limits": {"MemoryBytes": 2**26}}, "Placement": {"Constraints": ["node.role==worker"]}},
    {"Topics": {"Read": ["trips", "ShopOrders*"], "Write": ["Shop*"]}, "Movable": True, "Adopt": False},
]


def with_template(spec):
    template = {name: spec[name] for name in OF_TASK if name in spec}
    return {**{name: spec[name] for name in spec if name not in template}, "TaskTemplate": template}


def in_lower_case(value):
    if isinstance(value, dict):
        return {name.lower(): in_lower_case(each) for name, each in value.items()}
    return [in_lower_case(each) for each in value] if isinstance(value, list) else value


FORMS = {
    "flat": dict,
    "TaskTemplate": with_template,
    "lower case": lambda spec: in_lower_case(with_template(spec)),
}


def shop(name="shop_web", **fields):
    return service(name, **{"Stack": "shop", **fields})


def config(name, stack, text="a", **fields):
    return {"Kind": "Config", "Name": name, "Stack": stack, "Text": text, **fields}


def network(name, stack, **fields):
    return {"Kind": "Network", "Name": name, "Stack": stack, **fields}


def pointer(name, stack, id):
    return json.dumps({"Id": id, "Name": name, "Stack": stack}, separators=(",", ":"))


def applying(*documents):
    return "POST", "/_/apply", list(documents)


def ways_to_write(name, spec):
    operation = {"op": "put", "topic": "AFDesiredStates", "key": name, "value": spec}
    return [
        applying(spec),
        ("POST", "/_/plan", [spec]),
        ("PUT", f"/afdesiredservices/values/{name}", spec),
        ("POST", "/_/txn", {"operations": [operation]}),
    ]


def ways_to_change(name, harmless):
    actions = ("scale?replicas=3", "restart", "retry", "rollback", "pause")
    return [
        *ways_to_write(name, harmless),
        *(("POST", f"/_/services/{name}/{action}") for action in actions),
        ("POST", "/_/actions", {name: {"Action": "restart"}}),
        (
            "PUT",
            f"/AFControls/values/{name}",
            {"Action": "pin", "Image": IMAGE, "Digest": "sha256:" + "0" * 64},
        ),
        ("POST", "/_/delete", {"services": [name]}),
        ("DELETE", f"/AFDesiredStates/keys/{name}"),
    ]


def assert_refused(il, holder, requests, naming=""):
    before = il.contents()
    answers = [(request, holder.request(*request)) for request in requests]
    assert [each for each in answers if each[1].status != 403 or naming not in each[1].json["detail"]] == []
    assert il.contents() == before


@pytest.fixture
def ci(il):
    """Holds a token for the stack shop, beside the stack bank."""
    il.ok("PUT", "/AFSecrets/values/bank_key", pointer("bank_key", "bank", "abc"))
    il.ok(*applying(network("bank_net", "bank"), config("bank_page", "bank")))
    for replicas in (1, 2):
        il.post(service("bank_db", replicas=replicas, Stack="bank", **volume("bank_data")))
    ci = il.holder("ci", "--stack", "shop", "--read", "Trips", "--read", "Shop*", "--write", "Shop*")
    ci.ok(*applying(network("shop_net", "shop"), config("shop_page", "shop")))
    return ci


@pytest.mark.parametrize("form", FORMS)
def test_forbidden_fields_are_refused_by_name_on_every_way_in(il, ci, form):
    for naming, fields in FORBIDDEN:
        assert_refused(il, ci, ways_to_write("shop_web", FORMS[form](shop(**fields))), naming)


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_fields_are_allowed(ci, form):
    for fields in ALLOWED:
        ci.ok(*applying(FORMS[form](shop(**fields))))
        ci.ok("POST", "/_/services/shop_web/restart")
    ci.ok("POST", "/_/delete", {"stack": "shop"})


def test_a_field_cannot_hide_behind_a_second_spelling(il, ci):
    harmless, harmful = json.dumps({"Image": IMAGE}), json.dumps({"Image": IMAGE, **BIND})
    for members in (
        f'"ContainerSpec": {harmless}, "TaskTemplate": {{"ContainerSpec": {harmful}}}',
        f'"ContainerSpec": {harmful}, "TaskTemplate": {{"ContainerSpec": {harmless}}}',
        f'"ContainerSpec": {harmless}, "containerspec": {harmful}',
        f'"ContainerSpec": {harmless}, "ContainerSpec": {harmful}',
        f'"ContainerSpec": {harmless}, "Test": {harmful}',
        f'"ContainerSpec": {harmless}, "Test": {{"ContainerSpec": {harmful}}}',
    ):
        answer = ci.request(
            "POST", "/AFDesiredStates/values", f'{{"Name": "shop_web", "Stack": "shop", {members}}}'
        )
        assert answer.status in (400, 403), members


def test_networks_and_configs_have_their_own_allow_lists_and_prefix(il, ci):
    documents = [
        network("shop_lan", "shop", Driver="macvlan"),
        network("shop_lan", "shop", Options={"parent": "eth0"}),
        network("shop_lan", "shop", IPAM={"Config": [{"Subnet": "10.77.0.0/24"}]}),
        network("lan", "shop"),
        config("shop_filled", "shop", Templating={"Name": "golang"}),
        config("bank_next", "shop"),
    ]
    assert_refused(il, ci, map(applying, documents))


def test_another_stack_cannot_be_changed(il, ci):
    requests = [
        *ways_to_change("bank_db", service("bank_db", Stack="bank")),
        *ways_to_write("bank_db", shop("bank_db")),
        *ways_to_write("new", service("new", Stack="bank")),
        *ways_to_write("new", service("new")),
        applying(shop("BANK_DB")),
        applying(shop(), config("bank_page", "bank", "b")),
        applying(config("bank_page", "shop")),
        applying(network("bank_net", "shop")),
        ("POST", "/_/delete", {"stack": "bank"}),
        ("POST", "/_/apply?stack=bank&prune=true", [service("new")]),
        ("DELETE", "/AFNetworks/keys/bank_net"),
        ("DELETE", "/AFConfigs/keys/bank_page"),
        ("DELETE", "/AFSecrets/keys/bank_key"),
        ("PUT", "/AFSecrets/values/bank_key", pointer("bank_key", "shop", "abc")),
        ("PUT", "/AFClaims/values/Volume/bank_data", {"Stack": "shop"}),
    ]
    assert_refused(il, ci, requests)


def test_the_data_of_a_deleted_stack_stays_its_own(il, ci):
    il.post(service("old", Stack="shop_two", **volume("shop_two_data")))
    il.ok("POST", "/_/delete", {"stack": "shop_two"})
    assert_refused(il, ci, [applying(shop(**volume("shop_two_data")))], "shop_two")


def test_another_stack_cannot_be_seen(il, ci):
    events = ci.events("AFDesiredStates")
    il.ok("POST", "/_/services/bank_db/restart")
    ci.post(shop())
    assert events.states_until(lambda spec: True) == [shop()]
    paths = (
        "/AFDesiredStates/values/bank_db",
        "/afactualservices/values/bank_db",
        "/AFCurrentStates/values/bank_db?wait=running&timeout=1ms",
        "/AFCurrentStates/events?key=bank_db",
        "/AFConfigs/values/bank_page",
        "/AFSecrets/values/bank_key",
        "/_/services/bank_db/history",
        "/_/logs?service=bank_db",
    )
    assert_refused(il, ci, [("GET", path) for path in paths])
    for topic in il.contents():
        assert "bank" not in ci.request("GET", f"/{topic}/values").text, topic
    assert "bank" not in ci.request("GET", "/metrics").text
    assert len(ci.ok("GET", "/_/services/shop_web/history")) == 1


def test_what_an_admin_made_privileged_only_an_admin_changes(il, ci):
    ci.post(shop())
    il.post(shop(container={**BIND, "Configs": ["shop_page"]}))
    requests = [
        *ways_to_change("shop_web", shop()),
        applying(config("shop_page", "shop", "b")),
        ("PUT", "/AFConfigs/values/shop_page", config("shop_page", "shop", "b")),
        ("POST", "/_/delete", {"stack": "shop"}),
        ("POST", "/_/apply?stack=shop&prune=true", [shop("shop_other")]),
    ]
    assert_refused(il, ci, requests, "only an admin")


@pytest.mark.parametrize("fields", [inside(**BIND), {"Topics": {"Write": ["Trips"]}}, volume("bank_data")])
def test_a_rollback_does_not_bring_privileges_back(il, ci, fields):
    privileged = il.post(shop(**fields))
    assert_refused(il, ci, [applying(shop()), ("POST", "/_/services/shop_web/restart")])
    il.post(shop())
    path = "/_/services/shop_web/rollback"
    assert_refused(il, ci, [("POST", path), ("POST", f"{path}?to={privileged}")])
    ci.ok("POST", "/_/services/shop_web/scale?replicas=2")


def test_only_an_admin_adopts_and_the_stack_may_then_go_on(il, ci):
    requests = [("POST", "/_/adopt?stack=shop"), ("POST", "/_/prune?all=true"), applying(shop(Adopt=True))]
    assert_refused(il, ci, requests, "n admin")
    il.post(shop(Adopt=True))
    ci.ok("POST", "/_/services/shop_web/scale?replicas=2")
    ci.post(shop())


def test_only_an_admin_gives_roles_and_writes_their_holders(il):
    deployer = il.holder("deployer", "--read", "AF*", "--write", "AF*", "--write", "internal*")
    deployer.post(service("archive"))
    assert_refused(il, deployer, ways_to_write("persistence_service", service("persistence_service")), "role")
    il.post(service("persistence_service"))
    il.ok("PUT", "/AFRoles/values/archive", {"Role": "backup"})
    roles = {token["Name"]: token.get("Role") for token in il.ok("GET", "/_/tokens")}
    assert roles == {"deployer": None, "service:archive": "backup", "service:persistence_service": "backup"}
    for name in ("persistence_service", "archive"):
        il.post(service(name, **inside(Env=["A=1"])))
        assert_refused(il, deployer, ways_to_change(name, service(name)), "role")
    deployer.post(service("web"))
    requests = [
        ("PUT", "/AFRoles/values/web", {"Role": "backup"}),
        ("DELETE", "/AFRoles/keys/archive"),
        ("PUT", "/AFControls/values/web", {"Action": "rekey"}),
        ("PUT", "/internalTokens/values/mine", {"Name": "mine", "Role": "admin", "Hash": "0"}),
        ("POST", "/_/tokens", {"Name": "mine", "Read": ["AFEvents"]}),
        applying(service("web", **inside(**BIND))),
    ]
    assert_refused(il, deployer, requests)


def test_the_backup_role_reads_all_but_deploys_nothing(il):
    backup = il.holder("backup", "--role", "backup")
    assert backup.contents() == il.contents()
    backup.ok("PUT", "/Trips/values/k", 1)
    backup.ok("PUT", "/internalTopics/values/New", {})
    requests = [
        *ways_to_write("web", service("web")),
        ("PUT", "/AFRoles/values/web", {"Role": "backup"}),
        ("PUT", "/internalTokens/values/mine", {"Name": "mine", "Role": "admin", "Hash": "0"}),
    ]
    assert_refused(il, backup, requests)


def test_a_token_held_to_service_names(il, ci):
    il.post(service("mail", **volume("mail_data")))
    holder = il.holder("web-ci", "--service", "web*")
    page = {"Kind": "Config", "Name": "web_page", "Text": "a"}
    holder.ok(
        *applying(
            page, service("web", container={**volume("web_data")["container"], "Configs": ["web_page"]})
        )
    )
    holder.post(service("web2"))
    assert holder.ok("GET", "/AFCurrentStates/keys") == ["web", "web2"]
    requests = [
        *ways_to_change("mail", service("mail")),
        applying(service("new")),
        applying(service("web", **volume("mail_data"))),
        applying(service("web2", **volume("web_data"))),
        applying(service("web", Stack="bank", **inside(Secrets=["bank_key"]))),
        applying(service("web3", Stack="bank")),
        applying(service("web", Topics={"Read": ["Trips"]})),
        applying({**page, "Name": "mail_page"}),
    ]
    assert_refused(il, holder, requests)
    holder.ok("POST", "/_/delete", {"services": ["web", "web2"], "configs": ["web_page"]})


def test_the_volume_of_a_privileged_service_stays_the_admins(il, ci):
    driver = {"DriverConfig": {"Options": {"type": "none", "o": "bind", "device": "/srv"}}}
    il.post(shop("shop_agent", **volume("shop_host", VolumeOptions=driver)))
    requests = ways_to_write("shop_web", shop(**volume("shop_host")))
    assert_refused(il, ci, requests, "only an admin")
    il.post(shop("shop_agent", **volume("shop_host")))
    assert_refused(il, ci, requests, "only an admin")
    il.ok("POST", "/_/delete", {"services": ["shop_agent"]})
    il.kill()
    ci = il.start().using(ci.token)
    assert_refused(il, ci, requests, "only an admin")
    ci.post(shop(**volume("shop_data")))


@pytest.mark.parametrize("role_first", [True, False])
def test_what_a_role_holder_uses_is_the_admins_but_for_its_networks(il, ci, role_first):
    il.ok("PUT", "/AFSecrets/values/shop_key", pointer("shop_key", "shop", "def"))
    things = [volume("shop_backups"), inside(Secrets=["shop_key"]), inside(Configs=["shop_page"])]
    container = {name: value for each in things for name, value in each["container"].items()}
    steps = [
        ("PUT", "/AFRoles/values/shop_archive", {"Role": "backup"}),
        applying(shop("shop_archive", container=container, Networks=["shop_net"])),
    ]
    for step in steps if role_first else reversed(steps):
        il.ok(*step)
    requests = [*(applying(shop(**each)) for each in things), applying(config("shop_page", "shop", "b"))]
    assert_refused(il, ci, requests, "only an admin")
    ci.post(shop(Networks=["shop_net"]))


def test_a_name_claimed_ahead_is_not_given_to_a_later_stack(il, ci):
    ci.post(shop(**volume("shop_eu_data")))
    answer = il.request(*applying(service("shop_eu_db", Stack="shop_eu", **volume("shop_eu_data"))))
    assert answer.status == 409 and "belongs to the stack shop," in answer.json["detail"]
    il.post(service("shop_eu_db", Stack="shop_eu", **volume("shop_eu_other")))
    il.post(service("reports", Stack="bank", **volume("shop_eu_data")))


def test_secrets_have_an_allow_list_too(il, ci):
    secret = {"Kind": "Secret", "Name": "shop_key", "Stack": "shop", "Text": "a"}
    assert_refused(il, ci, [applying({**secret, "Templating": {"Name": "golang"}})], "Templating")
    assert_refused(il, ci, [applying({**secret, "Labels": {"com.docker.stack.namespace": "bank"}})])
    assert ci.request(*applying(secret)).status == 503, "it lacks only an engine"


def generation_of(il, name):
    """A service's token changes with it."""
    return il.ok("GET", f"/internalTokens/values/service:{name}")["Generation"]


@pytest.mark.parametrize(
    "widening",
    [
        applying(shop(Topics={"Read": ["Trips", "Bank*"]})),
        applying(shop(Topics={"Read": ["Trips"], "Write": ["Trips"]})),
        ("PUT", "/AFRoles/values/shop_web", {"Role": "backup"}),
    ],
    ids=["read", "write", "role"],
)
def test_a_token_that_a_deployer_may_know_gains_nothing_from_an_admin(il, ci, widening):
    ci.post(shop(Topics={"Read": ["Trips"]}))
    known = generation_of(il, "shop_web")
    il.post(shop(replicas=2, Topics={"Read": ["Trips"]}))
    assert generation_of(il, "shop_web") == known
    il.ok(*widening)
    assert generation_of(il, "shop_web") != known


def test_a_token_stays_when_its_only_deployer_widens_it(il, ci):
    for name, writer in (("shop_web", ci), ("shop_own", il)):
        writer.post(shop(name, Topics={"Read": ["Trips"]}))
        first = generation_of(il, name)
        writer.post(shop(name, Topics={"Read": ["Trips"], "Write": ["Shop*"]}))
        il.post(shop(name, Topics={"Read": ["Trips"]}))
        assert generation_of(il, name) == first


def test_a_dry_run_shows_no_spec_to_a_token_that_may_only_write(il):
    il.post(service("web", **inside(Env=["PASSWORD=hunter2"])))
    restart = {"topic": "AFControls", "key": "web", "value": b'{"Action": "restart"}'}
    blind = il.holder("blind", "--write", "AFDesiredStates")
    for holder, sees in ((il, True), (blind, False)):
        answer = Wire(holder).call(commit={"operations": [restart], "dry_run": True})
        assert outcome(answer) == "commit" and (b"hunter2" in answer.SerializeToString()) == sees


STACK_FILE = f"""
services:
  web:
    image: {IMAGE}
    command: [sh, -c, "cat /run/secrets/key /page; trap 'exit 0' TERM; sleep 86400 & wait"]
    volumes: [data:/data]
    secrets: [key]
    configs: [page]
    deploy: {{endpoint_mode: dnsrr, update_config: {{monitor: 1s}}}}
volumes:
  data:
secrets:
  key: {{file: ./key}}
configs:
  page: {{file: ./page}}
"""


def test_a_stack_token_deploys_a_stack_file_and_no_more(afd, lab, tmp_path):
    for name, text in {"key": "hunter2\n", "page": "hello\n", "compose.yml": STACK_FILE}.items():
        (tmp_path / name).write_text(text)
    ci, file = afd.holder("ci", "--stack", "shop"), tmp_path / "compose.yml"
    ci.ctl("apply", "-f", file, "--stack", "shop", "--prune")
    ci.ctl("diff", "-f", file, "--stack", "shop", "--prune")
    assert "hunter2" in ci.ctl("logs", "shop_web").stdout
    for command in (["get"], ["describe", "shop_web"], ["events"]):
        assert "shop_web" in ci.ctl(*command).stdout

    secrets = lab.names("secrets")
    assert "held to the stacks shop" in ci.ctl("apply", "-f", file, "--stack", "bank", code=2).stderr
    assert lab.names("secrets") == secrets and lab.names() == {"shop_web"}
    ci.ctl("delete", "--stack", "shop")
    until(lambda: not lab.names("secrets"))


def test_what_the_swarm_has_besides_is_out_of_reach(afd, lab):
    afd.ok("PUT", "/_/secrets/bank_key?stack=bank", "hunter2")
    lab.docker("secret", "create", "shop_foreign", "-", stdin="hunter3")
    lab.docker("config", "create", "shop_page", "-", stdin="private")
    lan = lab.docker("network", "create", "--driver", "overlay", "shop_lan")
    lab.docker("service", "create", "--detach", "--no-resolve-image", "--name", "shop_old", IMAGE)
    secrets = {secret["ID"] for secret in lab.api("GET", "/secrets")}
    foreign = lab.inspect("shop_old")["Spec"]
    ci = afd.holder("ci", "--stack", "shop")

    for number, id in enumerate(secrets):
        name = f"shop_forged{number}"
        if ci.request("PUT", f"/AFSecrets/values/{name}", pointer(name, "shop", id)).status == 200:
            ci.post(shop(name, **inside(Secrets=[name])))
    ci.ok(*applying(network("shop_lan", "shop"), shop("shop_guest", Networks=["shop_lan"]), shop("shop_old")))
    assert ci.until_state("shop_old", Reason="NameTaken")["Instances"] == []
    afd.settle()
    assert lab.inspect("shop_old")["Spec"] == foreign
    made = json.dumps([each["Spec"] for each in lab.api("GET", "/services")])
    assert [id for id in (*secrets, lan) if id in made] == [], made
    assert ci.request("GET", "/_/logs?service=shop_old").status == 403

    ci.ok(*applying(config("shop_page", "shop")))
    ci.ctl("delete", "--stack", "shop")
    afd.settle()
    assert {secret["ID"] for secret in lab.api("GET", "/secrets")} == secrets
    assert lab.inspect("shop_old")["Spec"] == foreign
    assert "shop_lan" in lab.names("networks") and "shop_page" in lab.names("configs")
