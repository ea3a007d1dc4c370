"""Plans, stacks, adoption, and networks, configs and secrets."""

import base64
import hashlib
import json
import subprocess

import pytest

from harness import IMAGE, service, until

COMPOSE = f"""
version: "3.8"
x-quick: &quick
  image: {IMAGE}
  stop_grace_period: 1s
services:
  db:
    <<: *quick
    volumes: [data:/data]
    environment: {{B: "no", A: "${{WORD}}"}}
    deploy: {{endpoint_mode: dnsrr, update_config: {{monitor: 1s}}}}
  web:
    <<: *quick
    depends_on: [db]
    configs: [{{source: page, target: /index.html}}]
    deploy: {{replicas: 2, endpoint_mode: dnsrr, update_config: {{monitor: 1s}}}}
volumes:
  data:
configs:
  page: {{file: ./index.html}}
"""


@pytest.fixture
def compose(tmp_path):
    (tmp_path / "index.html").write_text("hello")
    (tmp_path / ".env").write_text("WORD=bird\n")
    (tmp_path / "compose.yml").write_text(COMPOSE)
    return str(tmp_path / "compose.yml")


def test_a_stack_file_runs_and_is_removed_whole(afd, lab, compose):
    afd.ctl("apply", "-f", compose, "--stack", "shop")
    assert lab.docker("stack", "ls", "--format", "{{.Name}} {{.Services}}") == "shop 2"
    assert lab.inside(afd.state("shop_db"), "echo $A $B") == "bird no"
    assert lab.inside(afd.state("shop_web"), "cat /index.html && ping -c1 -W5 db >/dev/null") == "hello"
    afd.ctl("delete", "--stack", "shop")
    until(lambda: "shop_default" not in lab.names("networks") and not lab.names("configs"))
    until(lambda: not afd.ok("GET", "/AFRetired/keys"))


def test_a_stack_of_dockers_is_adopted_and_then_applied_without_a_restart(afd, lab, compose):
    lab.run("in", 1, "env", "WORD=bird", "docker", "stack", "deploy", "-c", compose, "shop")
    until(lambda: len(lab.running("shop_web")) == 2 and lab.running("shop_db"))
    tasks = lab.running("shop_web") | lab.running("shop_db")
    assert "will fail" in afd.ctl("diff", "-f", compose, "--stack", "shop", code=1).stdout
    afd.ctl("adopt", "--all")
    assert "restarts" not in afd.ctl("diff", "-f", compose, "--stack", "shop", code=1).stdout
    afd.ctl("apply", "-f", compose, "--stack", "shop", "--prune")
    afd.ctl("diff", "-f", compose, "--stack", "shop", "--prune")
    assert lab.running("shop_web") | lab.running("shop_db") == tasks

    afd.ctl("restart", "shop_db")
    assert lab.inside(afd.state("shop_db"), "echo $AF_SERVICE") == "shop_db"


def test_the_output_of_inspect_is_a_spec(afd, lab):
    lab.docker(
        "service",
        "create",
        "--detach",
        "--no-resolve-image",
        "--name",
        "old",
        "--network",
        "host",
        "-e",
        "B=1",
        "-e",
        "A=2",
        IMAGE,
    )
    tasks = until(lambda: lab.running("old"))
    inspected = json.loads(lab.docker("service", "inspect", "old"))
    inspected[0]["Spec"]["Adopt"] = True
    afd.ctl("apply", "-f", "-", "--until", "running", stdin=inspected)
    assert lab.running("old") == tasks


def test_a_plan_shows_fields_and_restarts_and_writes_nothing(afd, lab):
    afd.apply(
        *(
            service(name, Stack="s", container={"Env": ["A=1", "B=2"]})
            for name in ("same", "scaled", "edited", "old")
        )
    )
    before = lab.fingerprint(), afd.ok("GET", "/AFDesiredStates/values"), afd.ok("GET", "/AFHistory/keys")
    documents = [
        service("same", container={"Env": {"B": 2, "A": 1}}),
        service("scaled", replicas=3, container={"Env": ["A=1", "B=2"]}),
        service("edited", container={"Env": ["A=9", "C=3"]}),
        service("new"),
        {"Kind": "Secret", "Name": "key", "Text": "hunter2"},
    ]
    plan = {row["name"]: row for row in afd.ok("POST", "/_/plan?stack=s&prune=true", documents)["changes"]}
    assert {name: (row["action"], row["restarts"]) for name, row in plan.items()} == {
        "same": ("unchanged", False),
        "scaled": ("changed", False),
        "edited": ("changed", True),
        "new": ("created", False),
        "old": ("removed", False),
        "key": ("created", False),
    }
    assert plan["scaled"]["fields"] == [{"field": "Mode.Replicated.Replicas", "from": 1, "to": 3}]
    shown = afd.ctl("diff", "-f", "-", "--stack", "s", "--prune", stdin=documents, code=1).stdout
    assert (
        '~ service edited: change, restarts its tasks\n    ~ ContainerSpec.Env.A: "1" -> "9"\n'
        '    - ContainerSpec.Env.B: "2"\n    + ContainerSpec.Env.C: "3"\n'
    ) in shown
    assert shown.endswith("2 to create, 2 to change, 1 to remove, 1 unchanged.\n") and "hunter2" not in shown
    assert (
        lab.fingerprint(),
        afd.ok("GET", "/AFDesiredStates/values"),
        afd.ok("GET", "/AFHistory/keys"),
    ) == before
    assert lab.names("secrets") == set()


def test_pruning_makes_one_stack_exact(afd, lab):
    afd.apply(service("a", replicas=0), service("b", replicas=0), query="stack=one")
    afd.apply(service("c", replicas=0, Stack="two"), service("d", replicas=0))
    for documents, query, status in (
        ([], "stack=one&prune=true", 400),
        ([service("a")], "prune=true", 400),
        ([{"Kind": "Network", "Name": "n"}], "stack=one&prune=true", 400),
        ([service("c")], "stack=one", 409),
        ([service("e", Stack="two")], "stack=one", 400),
    ):
        assert afd.try_apply(*documents, query=query).status == status
    assert (
        "service b removed"
        in afd.ctl("apply", "-f", "-", "--stack", "one", "--prune", stdin=service("a", replicas=0)).stdout
    )
    assert lab.names() == {"a", "c", "d"}


def test_a_network_is_made_before_its_users_and_removed_after_them(afd, lab):
    afd.post(service("web", Networks=["back"]))
    assert "back" in afd.until_state("web", State="Waiting", Reason="NetworkMissing")["Message"]
    afd.apply({"Kind": "Network", "Name": "back", "IPAM": {"Config": [{"Subnet": "10.78.5.0/24"}]}})
    assert "10.78.5." in lab.inside(afd.wait("web"), "ip address")
    assert afd.try_apply({"Kind": "Network", "Name": "back", "Internal": True}).status == 409
    afd.ctl("delete", "network/back")
    assert afd.try_apply({"Kind": "Network", "Name": "back", "Internal": True}).status == 409
    afd.settle()
    assert "back" in lab.names("networks")
    afd.ctl("delete", "web")
    until(lambda: "back" not in lab.names("networks"))


def test_a_network_of_others_is_used_and_left(afd, lab):
    lab.docker("network", "create", "--driver", "overlay", "theirs")
    afd.apply({"Kind": "Network", "Name": "theirs"}, service("web", replicas=0, Networks=["theirs"]))
    afd.ctl("delete", "web", "network/theirs")
    until(lambda: not afd.ok("GET", "/AFRetired/keys"))
    assert "theirs" in lab.names("networks")


def test_a_network_that_cannot_be_made_is_no_success(afd):
    network = {"Kind": "Network", "Name": "odd", "IPAM": {"Config": [{"Subnet": "nonsense"}]}}
    assert "network odd cannot be created" in afd.ctl("apply", "-f", "-", stdin=network, code=1).stderr
    assert "network/odd Error" in afd.log


def test_many_configs_are_all_made(afd, lab):
    afd.apply(*({"Kind": "Config", "Name": f"c{n}", "Text": "x"} for n in range(100)))
    assert len(lab.names("configs")) == afd.metric("af_engine_writes_total") == 100


def test_a_secret_that_an_apply_left_behind_is_used_by_the_next(afd, lab):
    secrets = [{"Kind": "Secret", "Name": f"k{n}", "Text": "x"} for n in range(100)]
    applying = afd.start_ctl("apply", "-f", "-", "--stack", "s")
    applying.stdin.write(json.dumps(secrets))
    applying.stdin.close()
    until(lambda: lab.names("secrets"))
    afd.kill()
    applying.wait()
    afd.start().apply(*secrets, query="stack=s")
    afd.ctl("delete", "--stack", "s")
    until(lambda: not lab.names("secrets"))


def test_a_network_that_cannot_be_made_fails_its_users(afd):
    answer = afd.try_apply(
        {"Kind": "Network", "Name": "back", "IPAM": {"Config": [{"Subnet": "nonsense"}]}},
        service("web", Networks=["back"]),
    )
    assert answer.status == 409
    assert "cannot be created" in afd.until_state("web", State="Failed", Reason="NetworkMissing")["Message"]


@pytest.mark.parametrize("kind, path", [("Config", "/item"), ("Secret", "/run/secrets/item")])
def test_a_new_version_rolls_its_users_and_old_ones_go_with_their_revisions(afd, lab, kind, path):
    def version(text):
        return {"Kind": kind, "Name": "item", "Text": text}

    collection = kind.lower() + "s"
    user = service("web", container={kind + "s": ["item"], "User": "1000"})
    afd.post(user)
    assert "item" in afd.until_state("web", State="Waiting", Reason=kind + "Missing")["Message"]
    afd.apply(version("one"), service("bystander"))
    bystander = lab.running("bystander")
    assert lab.inside(afd.wait("web"), f"cat {path}") == "one"
    assert afd.apply(version("one")) == {}
    assert lab.inside(afd.apply(version("two"))["web"], f"cat {path}") == "two"
    afd.ctl("rollback", "web")
    assert lab.inside(afd.state("web"), f"cat {path}") == "one"
    assert lab.inside(afd.apply(user)["web"], f"cat {path}") == "two"
    assert len(lab.names(collection)) == 2 and lab.running("bystander") == bystander

    for number in range(20):
        afd.post({**user, "Labels": {"n": number}})
    until(lambda: len(lab.names(collection)) == 1)
    afd.ctl("delete", "web", f"{kind}/item")
    until(lambda: not lab.names(collection))


def test_a_secrets_value_goes_to_swarm_alone(afd, lab):
    value = "correct horse \x01 battery"
    afd.ctl("secret", "put", "password", stdin=value)
    state = afd.apply(service("web", container={"Secrets": ["password"]}))["web"]
    assert lab.inside(state, "cat /run/secrets/password") == value
    said = [afd.ctl("secret", "list").stdout, json.dumps(lab.api("GET", "/secrets"))]
    for path, body in (
        ("/_/apply", [{"Kind": "Secret", "Name": "other", "Text": value}, {"Name": "wrong"}]),
        ("/_/apply", {"Kind": "Secret", "Name": "other", "Data": value}),
        ("/_/apply", '{"Kind": "Secret", "Text": "correct horse'),
        ("/AFSecrets/values/other", {"Name": "other", "Text": value}),
        ("/AFDesiredStates/values", {"Kind": "Secret", "Name": "other", "Text": value}),
    ):
        answer = afd.request("POST", path, body)
        assert answer.status == 400
        said.append(answer.text)
    assert lab.names("secrets") == {"password"}
    everything = b"".join(
        [path.read_bytes() for path in afd.folder.iterdir()] + [text.encode() for text in (afd.log, *said)]
    )
    for form in (
        b"correct horse",
        base64.b64encode(value.encode())[:12],
        hashlib.sha256(value.encode()).hexdigest()[:16].encode(),
    ):
        assert form not in everything


def test_a_ci_deployment_with_curl_alone(afd, lab, tmp_path):
    def deploy(*documents):
        (tmp_path / "stack.json").write_text(json.dumps(documents))
        return subprocess.run(
            [
                "curl",
                "-fsS",
                "--noproxy",
                "*",
                "-u",
                f":{afd.token}",
                "--data-binary",
                f"@{tmp_path}/stack.json",
                f"{afd.url}/_/apply?stack=shop&prune=true&wait=stable",
            ],
            capture_output=True,
            text=True,
        )

    parts = {"Kind": "Network", "Name": "back"}, {"Kind": "Config", "Name": "conf", "Text": "x"}
    assert (
        deploy(
            *parts, service("web", Networks=["back"], container={"Configs": ["conf"]}), service("old")
        ).returncode
        == 0
    )
    assert len(lab.running("web")) == 1
    failed = deploy(*parts, service("web", "exit 1", Networks=["back"]))
    assert failed.returncode == 22 and "409" in failed.stderr
