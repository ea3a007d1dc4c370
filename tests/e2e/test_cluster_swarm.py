"""One reconciler among several nodes, on a real swarm."""

import json
import time

import pytest

from backups import create, data_in
from cluster import leader_of, migrate, urls_of, without
from harness import Afd, job, service, until
from wire import Wire


def version(name, number):
    return service(name, container={"Env": [f"VERSION={number}"]})


def workload():
    return [
        {"Kind": "Secret", "Name": "key", "Text": "b"},
        service("web", replicas=2, container={"Secrets": ["key"]}),
        service("client", Topics={"Read": ["Trips"]}),
        job("setup", "true"),
    ]


@pytest.fixture
def make_manager(make_node, lab):
    """Nodes are outside the lab, so containers are given an address that nothing there answers."""

    def make(name, etcd_url, engine=lab.host, advertised="127.0.0.1"):
        return make_node(name, etcd_url, "--advertise", advertised, engine=engine)

    return make


@pytest.fixture
def managers(make_manager, etcd):
    return [make_manager(name, etcd.url).start() for name in "abc"]


def test_quiet_another_node_takes_over_soon_and_restarts_nothing(managers, lab):
    managers[0].apply(*workload())
    before = lab.fingerprint()
    assert sum(node.metric("af_engine_writes_total") > 0 for node in managers) == 1
    for end in ("kill", "stop", "pause"):
        old = leader_of(managers)
        other, _ = without(managers, old)
        began = time.monotonic()
        getattr(old, end)()
        other.post(service("new", replicas=0))
        until(lambda: "new" in lab.names())
        print(f"after {end}, a new reconciler acted in {time.monotonic() - began:.2f} s")
        assert time.monotonic() - began < 20
        other.ok("POST", "/_/delete?wait=gone", {"services": ["new"]})
        old.resume() if end == "pause" else old.start()
        until(old.is_ready)
    managers[0].settle()
    assert lab.fingerprint() == before
    assert [managers[1].wait(name)["State"] for name in ("web", "setup")] == ["Running", "Completed"]


def test_a_follower_does_all_that_afctl_asks(managers, lab):
    follower, _ = without(managers, leader := leader_of(managers))
    shown = json.loads(follower.ctl("cluster", "-o", "json").stdout)
    assert [shown["Leader"]] == [each["Name"] for each in shown["Members"] if each["Leader"]] == [leader.name]
    speaker = service(
        "web", "echo hello; trap 'exit 0' TERM; sleep 86400 & wait", container={"Secrets": ["key"]}
    )
    follower.ctl("secret", "put", "key", stdin="one")
    follower.ctl("apply", "-f", "-", stdin=speaker)
    follower.ctl("diff", "-f", "-", stdin=speaker)
    assert "hello" in follower.ctl("logs", "web").stdout and "node3" in follower.ctl("nodes").stdout
    follower.ctl("secret", "put", "key", stdin="two")
    assert lab.inside(follower.wait("web"), "cat /run/secrets/key") == "two"
    lab.docker("service", "create", "--detach", "--no-resolve-image", "--name", "theirs", "lab/busybox:1")
    follower.ctl("adopt", "theirs")
    follower.ctl("delete", "web", "theirs")
    assert lab.names() == set()


def test_afctl_apply_outlasts_the_leader_that_it_was_given(managers, lab):
    leader = leader_of(managers)
    other, _ = without(managers, leader)
    until(lambda: len(leader.members()) == 3)
    applying = leader.start_ctl("apply", "-f", "-", AF_URL=urls_of([leader, other]))
    applying.stdin.write(json.dumps(service("web", Placement={"Constraints": ["node.labels.ready==yes"]})))
    applying.stdin.close()
    until(lambda: "web" in lab.names())
    leader.kill()
    lab.docker("node", "update", "--label-add", "ready=yes", "node2")
    assert applying.wait(60) == 0, applying.stderr.read()
    assert other.state("web")["Stable"]


def test_a_node_without_a_reconciler_or_an_engine_leaves_the_lead_to_one_that_has_both(
    make_node, make_manager, etcd, lab
):
    gateway = make_node("gateway", etcd.url).start()
    make_manager("blind", etcd.url, "unix:///nonexistent").start()
    make_manager("able", etcd.url).start()
    gateway.post(service("web"))
    until(lambda: "web" in lab.names(), 30)
    assert gateway.wait("web")["State"] == "Running" and gateway.cluster()["Leader"] == "able"
    assert gateway.members()["gateway"]["Reconciles"] is False


def test_a_leader_that_loses_its_engine_gives_way(make_manager, make_relay, etcd, lab):
    to_engine = make_relay(lab.host.removeprefix("unix://"))
    old = make_manager("old", etcd.url, f"tcp://{to_engine.address}").start()
    old.apply(service("web"))
    new, before = make_manager("new", etcd.url).start(), lab.running("web")
    to_engine.close()
    until(lambda: new.cluster()["Leader"] == "new", 30)
    old.post(service("web", replicas=2))
    assert old.wait("web")["State"] == "Running" and lab.running("web") > before


@pytest.mark.parametrize("fault", ["paused", "cut off"])
def test_careful_a_deposed_leader_does_no_harm_with_what_it_had_under_way(
    make_manager, make_relay, etcd, lab, fault
):
    to_etcd, to_engine = make_relay(etcd.port), make_relay(lab.host.removeprefix("unix://"))
    old = make_manager("old", f"http://{to_etcd.address}", f"tcp://{to_engine.address}").start()
    old.apply(*(version(name, 1) for name in ("recreated", "updated", "untouched")))
    new = make_manager("new", etcd.url).start()
    assert leader_of([old, new]) is old
    to_engine.hold(b"POST /", b"DELETE /")
    old.ok("DELETE", "/AFDesiredStates/keys/recreated")
    old.post(version("updated", 2))
    old.post(version("withdrawn", 1))
    until(lambda: len(to_engine.held) >= 3)

    old.pause() if fault == "paused" else to_etcd.hold()
    new.wait("recreated", "gone")
    new.ok("POST", "/_/delete?wait=gone", {"services": ["withdrawn"]})
    new.apply(version("recreated", 3), version("updated", 3), version("later", 3))
    tasks = {name: lab.running(name) for name in lab.names()}

    to_engine.release()
    until(lambda: len(to_engine.answers) >= 3)
    old.resume() if fault == "paused" else to_etcd.release()
    until(old.is_ready)
    assert leader_of([old, new]) is new
    old.settle()
    # The late create has made a service whose key was deleted.
    until(lambda: lab.names() == set(tasks), 30)
    assert {name: lab.running(name) for name in tasks} == tasks
    assert [lab.inside(old.wait(name), "echo $VERSION") for name in ("recreated", "updated")] == ["3", "3"]


def test_careful_without_etcd_the_services_are_left_alone(managers, etcd, lab):
    a, b, c = managers
    a.apply(*workload())
    before = lab.fingerprint()
    etcd.kill()
    until(lambda: not any(node.is_ready() for node in managers))
    assert a.request("DELETE", "/AFDesiredStates/keys/web").status == 503
    c.kill()
    c.spawn()
    assert lab.fingerprint() == before
    etcd.start()
    until(lambda: a.is_ready() and b.is_ready())
    c.until_listening().settle()
    assert lab.fingerprint() == before and b.wait("web")["State"] == "Running"


def test_careful_a_restored_snapshot_removes_and_downgrades_nothing(managers, etcd, lab, tmp_path):
    a, b, _ = managers
    a.apply(version("same", 1), version("changed", 1))
    etcd.ctl("snapshot", "save", tmp_path / "snapshot")
    a.apply(version("changed", 2), version("later", 1))
    before = lab.fingerprint()
    etcd.restore(tmp_path / "snapshot")
    until(lambda: all(node.status_of("GET", "/AFDesiredStates/values/later") == 404 for node in managers))
    for name, state in (("same", "Running"), ("changed", "Paused"), ("later", "Orphaned")):
        until(lambda: b.request("GET", f"/AFCurrentStates/values/{name}").json.get("State") == state)
    b.settle()
    assert lab.fingerprint() == before


def addresses_given_to(lab, name):
    variables = lab.inspect(name)["Spec"]["TaskTemplate"]["ContainerSpec"]["Env"]
    (urls,) = (each.removeprefix("AF_URL=") for each in variables if each.startswith("AF_URL="))
    return sorted(urls.split(","))


def test_quiet_services_get_all_members_and_a_new_one_restarts_nothing(make_manager, etcd, lab):
    a, b, c = (make_manager(name, etcd.url, advertised="10.77.0.1") for name in "abc")
    nodes = [a.start(), b.start()]
    until(lambda: len(a.members()) == 2)
    a.apply(service("client", Topics={"Read": ["Trips"]}))
    assert addresses_given_to(lab, "client") == sorted(f"https://10.77.0.1:{node.port}" for node in nodes)
    before = lab.fingerprint()
    nodes.append(c.start())
    until(lambda: len(a.members()) == 3)
    c.settle()
    assert lab.fingerprint() == before
    c.ctl("restart", "client")
    assert addresses_given_to(lab, "client") == sorted(f"https://10.77.0.1:{node.port}" for node in nodes)


def test_quiet_migrate_there_and_back_keeps_the_il_and_restarts_nothing(own, make_manager, etcd, lab):
    first, second = (make_manager(name, etcd.url) for name in "ab")
    alone = own(Afd(first.folder, *first.arguments))
    alone.port = first.port
    create(alone.start(), "Trips")
    alone.ok("PUT", "/Trips/values/x", 1)
    token = lab.inside(alone.apply(*workload())["client"], "cat $AF_TOKEN_FILE")

    def identity(afd):
        afd.settle()
        assert {each["action"] for each in afd.try_apply(*workload()).json["changes"]} == {"unchanged"}
        trips = afd.using(token).ok("GET", "/Trips/values")
        return Wire(afd).hello.il_id, afd.token, afd.ctl("ca").stdout, trips[0], lab.fingerprint()

    before = identity(alone)
    alone.stop()
    migrate(alone, etcd, "etcd")
    assert identity(second.start()) == identity(first.start()) == before
    second.ok("PUT", "/Trips/values/y", 2)
    first.stop()
    second.stop()
    migrate(alone, etcd, "embedded")
    assert identity(alone.start()) == before and data_in(alone) == {"Trips": {"x": 1, "y": 2}}
    # Two reconcilers with one id would undo each other's work.
    assert "migrate" in second.refusal()
