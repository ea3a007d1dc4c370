"""Truthful, Quiet, Careful and Convergent, on a real swarm."""

import random
import shutil

import pytest

from harness import IMAGE, job, on_node, service, until


def foreign(lab, name, **labels):
    lab.api(
        "POST",
        "/services/create",
        {"Name": name, "Labels": labels, "TaskTemplate": {"ContainerSpec": {"Image": IMAGE}}},
    )
    return until(lambda: lab.running(name))


def a_bit_of_everything():
    return [
        {"Kind": "Network", "Name": "back"},
        {"Kind": "Config", "Name": "conf", "Text": "a"},
        {"Kind": "Secret", "Name": "key", "Text": "b"},
        service(
            "web",
            replicas=2,
            Networks=[{"Target": "back", "Aliases": ["w", "a"]}],
            Labels={"x": "y"},
            EndpointSpec={
                "Mode": "dnsrr",
                "Ports": [{"TargetPort": 53, "Protocol": "UDP", "PublishMode": "host"}],
            },
            Resources={"Limits": {"MemoryBytes": "64M", "Pids": 100}, "Reservations": {}},
            RollbackConfig={"Order": "start-first"},
            LogDriver={"Name": "json-file", "Options": {"max-size": "1m"}},
            Placement={
                "Preferences": [{"Spread": {"SpreadDescriptor": "node.labels.zone"}}],
                "MaxReplicas": 2,
            },
            container={
                "Env": ["B=1", "A=2", "B=3", "C={{.Node.Hostname}}"],
                "Init": False,
                "DNSConfig": {},
                "Privileges": {},
                "Secrets": ["key"],
                "Configs": [{"ConfigName": "conf", "File": {"Name": "/c", "Mode": 0}}],
                "CapabilityAdd": ["net_admin", "CHOWN"],
                "Ulimits": [{"Name": "nofile", "Soft": 100, "Hard": 200}],
                "Hosts": ["10.77.0.9 b a"],
                "Sysctls": {"net.core.somaxconn": 99},
                "StopGracePeriod": 0,
                "TTY": True,
                "Healthcheck": {"Test": ["NONE"]},
                "Hostname": "h",
                "User": "0",
                "Groups": ["5"],
                "Dir": "/tmp",
                "Mounts": [
                    {"Type": "TMPFS", "Target": "/z", "TmpfsOptions": {"SizeBytes": "1M", "Mode": 448}},
                    {
                        "Source": "/etc",
                        "Target": "/b",
                        "ReadOnly": True,
                        "BindOptions": {"NonRecursive": True},
                    },
                    {"Target": "/a", "VolumeOptions": {"NoCopy": True, "DriverConfig": {}}},
                ],
            },
        ),
        service(
            "db",
            container={"Mounts": [{"Source": "db", "Target": "/data"}]},
            Networks=["host"],
            UpdateConfig={"Parallelism": 0, "Monitor": "1s"},
        ),
        service(
            "idle",
            replicas=0,
            EndpointSpec={"Ports": [{"TargetPort": 80}]},
            RestartPolicy={"Delay": 0, "Window": "1m", "MaxAttempts": 2},
        ),
        service(
            "agent",
            Mode={"Global": {}},
            UpdateConfig={"Monitor": "1s", "MaxFailureRatio": 0.123456789, "FailureAction": "continue"},
        ),
        job("setup", "true"),
    ]


def test_truthful_an_acknowledged_write_never_shows_the_last_success(afd, lab):
    afd.apply(service("web"))
    events = afd.events("AFCurrentStates")
    old = lab.running("web")
    revision = afd.post(service("web", container={"Env": ["V=2"]}))
    assert afd.state("web")["Revision"] == revision
    states = events.states_until(lambda state: state["Revision"] == revision and state["Stable"])
    states = [state for state in states if state["Revision"] == revision]
    assert states[0]["State"] == "Accepted" and "Updating" in [state["State"] for state in states]
    for state in states:
        assert state["State"] != "Running" or not old & {each["Id"] for each in state["Instances"]}
    deleted = afd.ok("DELETE", "/AFDesiredStates/keys/web")["revision"]
    assert events.states_until(lambda state: state["Revision"] == deleted)[-1]["State"] == "Removing"


def test_truthful_a_stored_success_is_not_served_after_a_restart_without_the_engine(afd):
    afd.apply(service("web"))
    afd.stop()
    afd.arguments = ("--docker-host", "unix:///nonexistent")
    state = afd.start().state("web")
    assert (state["State"], state["Reason"], state["Stable"]) == ("Unknown", "EngineUnreachable", False)


def test_quiet_nothing_is_written_for_an_equal_spec_or_after_a_restart(afd, lab):
    states = afd.apply(*a_bit_of_everything())
    before = lab.fingerprint()
    writes = afd.metric("af_engine_writes_total")
    answer = afd.try_apply(*a_bit_of_everything()).json
    assert {change["action"] for change in answer["changes"]} == {"unchanged"}
    assert {state["Name"]: state for state in answer["states"]} == states
    assert afd.metric("af_engine_writes_total") == writes

    afd.kill()
    afd.start()
    assert {name: afd.state(name) for name in states} == states
    afd.settle()
    assert afd.metric("af_engine_writes_total") == 2, "the marker's create and delete"
    assert lab.fingerprint() == before


def test_careful_an_empty_data_folder_restarts_and_removes_nothing(afd, lab):
    afd.apply(*a_bit_of_everything())
    before = lab.fingerprint(), lab.names("secrets"), lab.names("configs"), lab.names("networks")
    afd.kill()
    shutil.rmtree(afd.folder)
    afd.start().settle()
    assert afd.try_apply(service("web")).json["states"][0]["Reason"] == "NameTaken"
    afd.ok("POST", "/_/delete?wait=gone", {"services": ["web"]})
    assert (lab.fingerprint(), lab.names("secrets"), lab.names("configs"), lab.names("networks")) == before

    tasks = lab.fingerprint()[1]
    afd.ctl("adopt", "--all")
    assert afd.state("setup")["State"] == "Completed" and lab.fingerprint()[1] == tasks


def test_careful_a_restored_data_folder_removes_and_downgrades_nothing(afd, lab, tmp_path):
    afd.apply(service("web"))
    afd.stop()
    shutil.copytree(afd.folder, tmp_path / "backup")
    afd.start().apply(service("web", container={"Env": ["V=2"]}), service("later"), service("keep"))
    afd.stop()
    before = lab.fingerprint()
    shutil.rmtree(afd.folder)
    shutil.copytree(tmp_path / "backup", afd.folder)
    afd.start().settle()
    assert [(afd.state(name)["State"], afd.state(name)["Reason"]) for name in ("web", "later")] == [
        ("Paused", "SwarmIsNewer"),
        ("Orphaned", "NotDesired"),
    ]
    assert lab.fingerprint() == before

    kept = lab.running("keep")
    afd.ctl("adopt", "keep")
    afd.ctl("prune")
    afd.ctl("resume", "web")
    assert lab.names() == {"web", "keep"} and lab.running("keep") == kept
    assert lab.inside(afd.state("web"), "echo x$V") == "x"


def test_careful_services_of_others_and_volumes_are_never_touched(afd, lab):
    tasks = foreign(lab, "theirs", **{"af.owner": "another-il"})
    before = lab.inspect("theirs")
    # The engine would take this name for the beginning of their ID.
    prefix = before["ID"][:4]
    afd.apply(
        service(prefix, container={"Mounts": [{"Source": "precious", "Target": "/d"}]}, Placement=on_node(1))
    )
    assert afd.try_apply(service("theirs", replicas=3)).status == 409
    afd.ctl("delete", prefix, "theirs")
    afd.post(service(prefix, Placement=on_node(9), DependsOn=["nothing"]))
    afd.ctl("delete", prefix)
    assert (lab.inspect("theirs"), lab.running("theirs")) == (before, tasks)
    assert "precious" in lab.docker("volume", "ls")


def test_careful_a_delete_while_the_engine_is_away_is_carried_out_later(afd, lab):
    afd.apply(service("web"), service("other"))
    afd.stop()
    afd.arguments = ("--no-reconcile",)
    afd.start().ok("DELETE", "/AFDesiredStates/keys/web")
    afd.kill()
    afd.arguments = ("--docker-host", lab.host)
    afd.start().wait("web", "gone")
    assert lab.names() == {"other"}


def test_convergent_wherever_afd_is_killed(afd, lab):
    chance = random.Random(3)
    wanted = {}
    for step in range(30):
        events = afd.events("AFCurrentStates")
        while events.next()[0] != "synced":
            pass
        name = chance.choice("abcd")
        if name in wanted and chance.random() < 0.3:
            afd.ok("DELETE", f"/AFDesiredStates/keys/{name}")
            del wanted[name]
        else:
            wanted[name] = (chance.randrange(3), f"STEP={step}")
            afd.post(service(name, replicas=wanted[name][0], container={"Env": [wanted[name][1]]}))
        # A delete of what was never made has one more event, and anything else at least that.
        for _ in range(chance.randrange(3)):
            events.next()
        afd.kill()
        afd.start()
    for name in "abcd":
        afd.wait(name, "stable" if name in wanted else "gone")
    assert lab.names() == set(wanted)
    for name, (replicas, variable) in wanted.items():
        running = [task for task in lab.tasks(name) if task["Status"]["State"] == "running"]
        assert [variable in task["Spec"]["ContainerSpec"]["Env"] for task in running] == [True] * replicas


@pytest.mark.parametrize(
    "by_hand",
    [
        lambda lab: lab.docker("service", "scale", "--detach", "web=5"),
        lambda lab: lab.docker("service", "update", "--detach", "--env-add", "V=hand", "web"),
        lambda lab: lab.edit("web", lambda spec: spec.update(Labels={})),
        lambda lab: lab.docker("service", "rm", "web"),
    ],
    ids=["scaled", "edited", "unlabelled", "deleted"],
)
def test_drift_is_repaired(afd, lab, by_hand):
    revision = afd.apply(service("web", replicas=2, container={"Env": ["V=1"]}))["web"]["Revision"]
    wanted = lab.inspect("web")["Spec"]
    by_hand(lab)

    def repaired():
        found = lab.inspect("web")
        return (
            found
            and all(found["Spec"][field] == wanted[field] for field in ("Mode", "Labels"))
            and found["Spec"]["TaskTemplate"]["ContainerSpec"]["Env"]
            == wanted["TaskTemplate"]["ContainerSpec"]["Env"]
        )

    # Far less than the time between two whole readings, so it was the event that told.
    until(repaired, 10)
    state = until(
        lambda: (now := afd.wait("web"))
        and {each["Id"] for each in now["Instances"]} == lab.running("web")
        and now
    )
    assert state["Revision"] == revision and lab.inside(state, "echo $V") == "1"
    assert "repairing drift" in afd.ctl("events", "web").stdout


def test_a_restart_by_hand_is_no_drift(afd, lab):
    afd.apply(service("web"))
    before = lab.running("web")
    lab.docker("service", "update", "--detach", "--force", "web")
    forced = until(lambda: lab.running("web") - before)
    afd.apply(service("web", replicas=2))
    assert lab.running("web") > forced


def test_an_unplugged_node(own_lab, make_afd):
    lab = own_lab(3)
    lab.docker("swarm", "update", "--dispatcher-heartbeat", "2s")
    afd = make_afd("--docker-host", lab.host).start()
    workers = {"Constraints": ["node.role==worker"]}
    lab.docker("node", "update", "--availability", "pause", "node2")
    afd.apply(
        service("db", container={"Mounts": [{"Source": "db", "Target": "/data"}]}, Placement=workers),
        service("doomed", Placement=workers),
    )
    lab.docker("node", "update", "--availability", "active", "node2")
    lab.docker("node", "update", "--availability", "pause", "node1")
    web = service(
        "web",
        "echo up on $NODE; trap 'exit 0' TERM; sleep 86400 & wait",
        replicas=4,
        container={"Env": ["NODE={{.Node.Hostname}}"]},
        RestartPolicy={"Delay": "2s"},
    )
    assert "node3" in [each["Node"] for each in afd.apply(web)["web"]["Instances"]]
    events = afd.events("AFCurrentStates", "key=web")

    lab.run("cut", 3)
    logs = afd.ctl("logs", "web")
    assert "up on node2" in logs.stdout and "No log of web from node3" in logs.stderr
    states = events.states_until(lambda state: state["State"] == "Degraded")
    assert states[-1]["Reason"] == "NodeDown" and not states[-1]["Stable"]
    states += events.states_until(lambda state: state["Stable"])
    assert {each["Node"] for each in states[-1]["Instances"]} == {"node2"}
    assert "NodeDown" in [each["Reason"] for each in states[-1]["Failures"]]
    afd.until_state("db", State="Pending", Reason="VolumeNodeUnavailable")
    afd.ok("DELETE", "/AFDesiredStates/keys/doomed")
    afd.until_state("doomed", State="Removing", Reason="NodeDown")

    lab.run("mend", 3)
    assert afd.wait("db")["Instances"][0]["Node"] == "node3"
    afd.wait("doomed", "gone")
    afd.post({**web, "Labels": {"last": "yes"}})
    states += events.states_until(lambda state: state["Revision"] > states[0]["Revision"] and state["Stable"])
    for state in states:
        assert (
            max(state["Replicas"]["Running"], sum(each["State"] == "running" for each in state["Instances"]))
            <= 4
        )
