"""Order, rolling updates, rollbacks, history, and services that stay with their volumes."""

import json

import pytest

from harness import IDLE, IMAGE, job, on_node, service, until

CRASH = "echo cannot open config; exit 3"
GPU = {"DiscreteResourceSpec": {"Kind": "gpu", "Value": 1}}
ODD_VOLUME = {"Source": "v", "Target": "/v", "VolumeOptions": {"DriverConfig": {"Name": "nosuch"}}}


def started(lab, name):
    return max(task["CreatedAt"] for task in lab.tasks(name))


def test_a_service_starts_after_its_dependency_is_healthy_and_stops_before_it(afd, lab):
    check = {"Test": ["CMD", "test", "-e", "/tmp/ready"], "Interval": "100ms", "StartPeriod": "10m"}
    afd.post(
        service("app", "trap '' TERM; sleep 86400", container={"StopGracePeriod": "1s"}, DependsOn=["db"])
    )
    assert "db" in afd.until_state("app", State="Waiting", Reason="DependencyMissing")["Message"]
    afd.post(service("db", container={"Healthcheck": check}, Placement=on_node(1)))
    container = until(lambda: lab.docker("ps", "-q"))
    afd.settle()
    assert afd.state("app")["Reason"] == "DependencyNotReady" and lab.names() == {"db"}
    lab.docker("exec", container, "touch", "/tmp/ready")
    app = afd.wait("app")["Instances"][0]["Id"]

    afd.ok("POST", "/_/delete", {"services": ["db", "app"]})
    until(lambda: not lab.inspect("db"))
    assert all(task["ID"] != app or task["Status"]["State"] != "running" for task in lab.api("GET", "/tasks"))


def test_version_2_waits_for_version_2_of_its_migration(afd, lab):
    def version(number, script="sleep 1"):
        env = {"Env": [f"V={number}"]}
        return job("migrate", script, container=env), service("app", container=env, DependsOn=["migrate"])

    afd.apply(*version(1))
    afd.apply(*version(2))
    assert started(lab, "app") > max(task["Status"]["Timestamp"] for task in lab.tasks("migrate"))

    running = lab.running("app")
    assert afd.try_apply(*version(3, "exit 1")).status == 409
    afd.until_state("app", State="Waiting", Reason="DependencyFailed")
    assert lab.running("app") == running


def test_a_dependency_that_fails_later_stops_nothing(afd, lab):
    afd.apply(service("db"), service("app", DependsOn=["db"]))
    running = lab.running("app")
    assert afd.try_apply(service("db", CRASH, UpdateConfig={"FailureAction": "continue"})).status == 409
    afd.ctl("scale", "app", "2")
    assert lab.running("app") > running


def test_a_cycle_is_refused_when_written(il):
    il.post(service("a", DependsOn=["b"]))
    answer = il.request("POST", "/_/apply", [service("b", DependsOn=["c"]), service("c", DependsOn=["a"])])
    assert answer.status == 400 and "b -> c -> a -> b" in answer.json["detail"]
    assert il.ok("GET", "/AFDesiredStates/keys") == ["a"]


def test_a_rolling_update_shows_its_progress(afd):
    afd.apply(service("web", replicas=3))
    events = afd.events("AFCurrentStates")
    revision = afd.post(service("web", replicas=3, container={"Env": ["V=2"]}))
    states = events.states_until(lambda state: state["Revision"] == revision and state["State"] == "Running")
    updating = [state["Replicas"] for state in states if state["State"] == "Updating"]
    assert {0, 1, 2} <= {each["Updated"] for each in updating} and min(
        each["Running"] for each in updating
    ) >= 2


def test_a_failed_update_goes_back_and_stays_back(afd, lab):
    good = afd.apply(service("web", replicas=3))["web"]["Revision"]
    before = lab.running("web")
    done = afd.ctl("apply", "-f", "-", stdin=service("web", CRASH, replicas=3), code=1)
    assert "RolledBack" in done.stderr and "code 3" in done.stderr and "| cannot open config" in done.stderr
    state = afd.state("web")
    assert (state["RunningRevision"], state["Replicas"]["Running"], state["Stable"]) == (good, 3, False)
    assert len(lab.running("web") & before) >= 1, "what the update had not reached keeps running"

    settled = lab.fingerprint()
    afd.kill()
    assert afd.start().try_apply(service("web", CRASH, replicas=3)).json["states"] == [state]
    afd.settle()
    assert lab.fingerprint() == settled

    running = lab.running("web")
    afd.ctl("scale", "web", "4", code=1)
    assert lab.running("web") > running and afd.state("web")["State"] == "RolledBack"

    restarts = afd.state("web")["Restarts"]
    afd.ctl("retry", "web", code=1)
    assert afd.state("web")["Restarts"] > restarts
    assert afd.apply(service("web", IDLE, replicas=4))["web"]["Logs"] == []


def test_an_update_that_passes_its_deadline_goes_back(afd):
    afd.apply(service("web"))
    never = {"Healthcheck": {"Test": ["CMD", "false"], "Interval": "1s", "StartPeriod": "10m"}}
    state = afd.try_apply(service("web", container=never, ProgressDeadline="6s")).json["states"][0]
    assert (state["State"], state["Reason"], state["Replicas"]["Running"]) == (
        "RolledBack",
        "DeadlineExceeded",
        1,
    )


@pytest.mark.parametrize("action", ["pause", "continue"])
def test_another_failure_action_leaves_the_failed_update_in_place(afd, lab, action):
    afd.apply(service("web", replicas=2))
    answer = afd.try_apply(service("web", CRASH, replicas=2, UpdateConfig={"FailureAction": action}))
    assert answer.json["states"][0]["State"] == "Failed"
    assert CRASH in lab.inspect("web")["Spec"]["TaskTemplate"]["ContainerSpec"]["Args"]


def test_an_update_that_failed_while_afd_was_down_goes_back_on_its_return(afd, lab):
    afd.apply(service("web", replicas=2))
    afd.post(
        service(
            "web", "sleep 1; exit 3", replicas=2, UpdateConfig={"FailureAction": "rollback", "Delay": "5s"}
        )
    )
    until(lambda: "Args" in lab.inspect("web")["Spec"]["TaskTemplate"]["ContainerSpec"])
    afd.kill()
    until(lambda: lab.inspect("web").get("UpdateStatus", {}).get("State") == "paused")
    untouched = {
        task["ID"] for task in lab.tasks("web") if "Args" not in task["Spec"]["ContainerSpec"]
    } & lab.running("web")
    assert afd.start().until_state("web", State="RolledBack")["Failures"][0]["ExitCode"] == 3
    assert untouched and lab.running("web") > untouched


def test_a_bad_digest_goes_back_to_the_bare_tag(afd, lab):
    afd.apply(service("web"))
    state = afd.try_apply(service("web", container={"Image": f"{IMAGE}@sha256:{'a' * 64}"})).json["states"][0]
    assert (state["State"], len(lab.running("web"))) == ("RolledBack", 1)


def test_a_restart_that_fails_is_written_once(afd):
    volume = {"Mounts": [{"Source": f"once{afd.port}", "Target": "/d"}]}
    script = "[ -e /d/x ] && exit 1; touch /d/x; " + IDLE
    afd.apply(
        service("web", script, container=volume, UpdateConfig={"FailureAction": "rollback", "Monitor": "1s"})
    )
    writes = afd.metric("af_engine_writes_total")
    assert "CrashLoop" in afd.ctl("restart", "web", code=1).stderr
    assert afd.metric("af_engine_writes_total") == writes + 1


def test_an_update_does_not_follow_a_dependency_that_is_then_rolled_back(afd, lab):
    afd.apply(service("db"), service("app", DependsOn=["db"]))
    running = lab.running("app")
    failing = service("db", "sleep 1; exit 1", UpdateConfig={})
    assert afd.try_apply(failing, service("app", container={"Env": ["V=2"]}, DependsOn=["db"])).status == 409
    assert (afd.state("app")["State"], lab.running("app")) == ("Waiting", running)


@pytest.mark.parametrize(
    "change, reason",
    [
        ({"Placement": on_node(9)}, "NoSuitableNode"),
        ({"Resources": {"Reservations": {"NanoCPUs": 10**12}}}, "NoSuitableNode"),
        ({"Resources": {"Reservations": {"GenericResources": [GPU]}}}, "NoSuitableNode"),
        ({"container": {"Mounts": [ODD_VOLUME]}}, "NoSuitableNode"),
        ({"container": {"Image": "lab/missing:1"}}, "ImageUnavailable"),
    ],
)
def test_an_update_that_cannot_start_stops_nothing(afd, lab, change, reason):
    afd.apply(service("web", Placement=on_node(1)))
    running = lab.running("web")
    state = afd.try_apply(
        service("web", **{"Placement": on_node(1), "ProgressDeadline": "1s", **change})
    ).json["states"][0]
    assert (state["State"], state["Reason"], lab.running("web")) == ("RolledBack", reason, running)


def test_an_update_that_waits_for_a_node_goes_ahead_when_one_fits(afd, lab):
    afd.apply(service("web", Placement=on_node(1)))
    afd.post(service("web", Placement={"Constraints": ["node.labels.disk==ssd"]}))
    assert afd.until_state("web", State="Pending")["Replicas"]["Running"] == 1
    lab.docker("node", "update", "--label-add", "disk=SSD", "node2")
    assert afd.wait("web")["Instances"][0]["Node"] == "node2"


def test_a_service_stays_with_its_volume(afd, lab):
    db = service("db", container={"Mounts": [{"Source": f"data{afd.port}", "Target": "/data"}]})
    state = afd.apply(db)["db"]
    home = state["Instances"][0]["Node"]
    assert len(lab.tasks("db")) == 1, "pinning it restarted nothing"
    lab.inside(state, "echo rows > /data/table")

    lab.docker("node", "update", "--availability", "drain", home)
    assert home in afd.until_state("db", State="Pending", Reason="VolumeNodeUnavailable")["Message"]
    afd.ctl("delete", "db")
    afd.kill()
    afd.start().post(db)
    afd.until_state("db", State="Pending", Reason="VolumeNodeUnavailable")
    lab.docker("node", "update", "--availability", "active", home)
    assert lab.inside(afd.wait("db"), "cat /data/table") == "rows"

    afd.apply({**db, "Movable": True})
    lab.docker("node", "update", "--availability", "drain", home)
    until(lambda: afd.wait("db")["Instances"][0]["Node"] != home)


def test_history_and_rollback(afd, lab):
    revisions = [
        afd.apply(service("web", container={"Env": [f"V={n}"]}))["web"]["Revision"] for n in (1, 2, 3)
    ]
    afd.ctl("scale", "web=2")
    afd.kill()
    afd.start().ctl("rollback", "web")
    assert lab.inside(afd.state("web"), "echo $V") == "2"
    afd.ctl("rollback", "web", "--to", str(revisions[0]))
    assert lab.inside(afd.state("web"), "echo $V") == "1"
    assert "no revision 99999" in afd.ctl("rollback", "web", "--to", "99999", code=2).stderr
    afd.ctl("delete", "web")

    history = json.loads(afd.ctl("history", "web", "-o", "json").stdout)
    assert [each["Cause"] for each in history] == [
        "apply",
        "apply",
        "apply",
        "scale to 2",
        f"rollback to {revisions[1]}",
        f"rollback to {revisions[0]}",
        "delete",
    ]
    assert {each["Writer"] for each in history} == {"admin"} and history[0]["Time"] < history[-1]["Time"]
    assert history[1]["Spec"] == service("web", container={"Env": ["V=2"]})


def test_history_is_bounded(il):
    revisions = [il.post(service("web", replicas=n)) for n in range(30)]
    assert [each["Revision"] for each in il.ok("GET", "/_/services/web/history")] == revisions[-20:]


def test_restart_replaces_every_instance_once_and_reruns_a_job(afd, lab):
    afd.apply(service("web", replicas=2), job("task", "true"))
    before = lab.running("web"), afd.state("task")["Instances"]
    afd.ctl("restart", "web", "task")
    after = lab.running("web")
    assert len(after) == 2 and not after & before[0] and afd.state("task")["Instances"] != before[1]
    afd.apply(service("web", replicas=2, Labels={"a": "b"}))
    assert lab.running("web") == after


def test_a_paused_service_is_left_to_work_by_hand(afd, lab):
    afd.apply(service("web"))
    afd.ctl("pause", "web")
    afd.until_state("web", State="Paused")
    lab.docker("service", "scale", "--detach", "web=3")
    afd.post(service("web", replicas=2))
    afd.until_state(
        "web", State="Paused", Replicas={"Desired": 3, "Running": 3, "Updated": 0, "Completed": 0}
    )
    afd.ctl("resume", "web")
    assert len(lab.running("web")) == 2
