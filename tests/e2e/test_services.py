"""The main job: a desired state is posted, and a real swarm follows."""

import json
import subprocess

import pytest

from harness import BUILD, IMAGE, ROOT, clean_environment, job, on_node, service, until


def test_a_service_is_created_scaled_updated_and_removed(afd, lab):
    revision = afd.post(service("web", replicas=2))
    state = afd.wait("web")
    assert (state["Revision"], state["RunningRevision"], state["State"]) == (revision, revision, "Running")
    first = lab.running("web")
    assert {each["Id"] for each in state["Instances"]} == first and len(first) == 2

    afd.apply(service("web", replicas=3))
    assert lab.running("web") > first
    state = afd.apply(service("web", replicas=3, container={"Env": ["V=2"]}))["web"]
    assert not lab.running("web") & first and lab.inside(state, "echo $V") == "2"
    assert afd.apply(service("web", replicas=0))["web"]["State"] == "Stopped"
    assert all(task["Status"]["State"] != "running" for task in lab.tasks("web"))

    afd.ok("DELETE", "/AFDesiredStates/keys/web")
    afd.wait("web", "gone")
    assert lab.names() == set()


def test_the_engines_form_with_environment_volumes_ports_and_placement(afd, lab):
    state = afd.apply(
        {
            "Name": "site",
            "TaskTemplate": {
                "ContainerSpec": {
                    "Image": IMAGE,
                    "Env": {"WHO": "world"},
                    "StopGracePeriod": "100ms",
                    "Args": ["sh", "-c", "echo hello $WHO > /www/index.html; httpd -f -h /www"],
                    "Mounts": [{"Source": "site-data", "Target": "/www", "Consistency": "delegated"}],
                },
                "Placement": on_node(2),
            },
            "EndpointSpec": {
                "Mode": "dnsrr",
                "Ports": [{"TargetPort": 80, "PublishedPort": 8080, "PublishMode": "host"}],
            },
        },
        wait="running",
    )["site"]
    instance = state["Instances"][0]
    assert (instance["Node"], instance["Ports"][0]["PublishedPort"]) == ("node2", 8080)
    assert (
        lab.run(
            "in", 1, "curl", "-sS", "--noproxy", "*", "--retry", 5, "--retry-all-errors", "10.77.0.2:8080"
        )
        == "hello world"
    )
    assert lab.inside(state, "env | grep ^AF_ | sort").split() == [
        "AF_INSTANCE=1",
        "AF_SERVICE=site",
        "AF_VOLUME_SITE_DATA=/www",
        "AF_VOLUME_SITE_DATA_CONSISTENCY=delegated",
    ]


def test_a_global_service_follows_the_nodes(afd, lab):
    state = afd.apply(service("agent", Mode={"Global": {}}))["agent"]
    assert sorted(each["Node"] for each in state["Instances"]) == ["node1", "node2", "node3"]
    lab.docker("node", "update", "--availability", "drain", "node3")
    afd.until_state(
        "agent", State="Running", Replicas={"Desired": 2, "Running": 2, "Updated": 2, "Completed": 0}
    )


def test_a_global_service_that_fits_no_node_is_no_success(afd):
    afd.post(service("agent", Mode={"Global": {}}, Placement=on_node(9)))
    assert (
        "node.hostname==node9"
        in afd.until_state("agent", State="Pending", Reason="NoSuitableNode")["Message"]
    )


@pytest.mark.parametrize(
    "mode, count", [({"ReplicatedJob": {"TotalCompletions": 2}}, 2), ({"GlobalJob": {}}, 3)]
)
def test_a_job_completes_and_runs_again_only_for_a_new_template(afd, lab, mode, count):
    state = afd.apply(job("migrate", "true", Mode=mode))["migrate"]
    assert (state["State"], state["Replicas"]["Completed"]) == ("Completed", count)
    before = lab.fingerprint()
    afd.apply(job("migrate", "true", Mode=mode, Labels={"team": "a"}, Stack="shop", ProgressDeadline="1m"))
    assert lab.fingerprint() == before
    again = afd.apply(job("migrate", "echo 2", Mode=mode))["migrate"]
    assert again["State"] == "Completed"
    assert not {each["Id"] for each in again["Instances"]} & {each["Id"] for each in state["Instances"]}
    assert "migrate: gone" in afd.ctl("delete", "migrate").stdout


@pytest.mark.parametrize("policy", [{"Condition": "none"}, {"Condition": "on-failure", "Delay": "100ms"}])
def test_a_failing_job_fails(afd, policy):
    answer = afd.try_apply(job("migrate", "echo no such table; exit 3", RestartPolicy=policy))
    state = answer.json["states"][0]
    assert (answer.status, state["State"], state["Logs"]) == (409, "Failed", ["no such table"])


@pytest.mark.parametrize(
    "spec, code, state, reason",
    [
        (service("bad", container={"Image": "lab/missing:1"}), 1, "Failed", "ImageUnavailable"),
        (service("bad", "sleep 1; echo oops; exit 7", UpdateConfig={}), 1, "Failed", "CrashLoop"),
        (service("bad", Placement={"Constraints": ["node.labels.gpu==yes"]}), 3, "Pending", "NoSuitableNode"),
        (service("bad", Placement=on_node(9), ProgressDeadline="1s"), 1, "Failed", "NoSuitableNode"),
        (service("bad", Resources={"Reservations": {"MemoryBytes": "1P"}}), 3, "Pending", "NoSuitableNode"),
        (service("bad", container={"Command": ["/no/such/program"]}), 1, "Failed", "StartFailed"),
        (
            service("bad", container={"Mounts": [{"Source": "/no/such/path", "Target": "/x"}]}),
            1,
            "Failed",
            "StartFailed",
        ),
        (service("bad", "exit 1", RestartPolicy={"Condition": "none"}), 1, "Failed", "CrashLoop"),
        (
            service("bad", container={"Healthcheck": {"Test": ["CMD", "false"], "Interval": "100ms"}}),
            1,
            "Failed",
            "Unhealthy",
        ),
        (
            service(
                "bad",
                container={"Healthcheck": {"Test": ["CMD", "false"], "Interval": "100ms"}},
                RestartPolicy={"Condition": "on-failure"},
            ),
            1,
            "Failed",
            "Unhealthy",
        ),
        (service("bad", container={"OomScoreAdj": 5}), 1, "Failed", "Unsupported"),
        (service("bad", Networks=["ingress_of_mine"]), 3, "Waiting", "NetworkMissing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_run_gives_its_reason_and_never_exit_0(afd, spec, code, state, reason):
    done = afd.ctl("apply", "-f", "-", "--timeout", "3s" if code == 3 else "2m", stdin=spec, code=code)
    assert f"bad: {state}" in done.stderr and f"({reason})" in done.stderr


def test_a_crash_is_counted_beyond_swarms_own_history(afd):
    afd.post(service("bad", "echo oops; exit 7"))
    state = afd.events("AFCurrentStates").states_until(lambda state: state["Restarts"] > 10)[-1]
    assert state["Logs"] == ["oops"] and len(state["Failures"]) == 10
    assert {(each["Reason"], each["ExitCode"]) for each in state["Failures"]} == {("Crashed", 7)}


def test_an_instance_with_a_health_check_runs_only_once_it_is_healthy(afd, lab):
    check = {"Test": ["CMD", "test", "-e", "/tmp/ready"], "Interval": "100ms", "StartPeriod": "10m"}
    afd.post(service("db", container={"Healthcheck": check}))
    state = until(
        lambda: (now := afd.state("db"))["Instances"] and now["Instances"][0]["State"] == "starting" and now
    )
    assert state["State"] == "Starting"
    until(lambda: lab.tasks("db")[0]["Status"].get("ContainerStatus", {}).get("ContainerID"))
    until(lambda: lab.docker("ps", "-q", node=state["Instances"][0]["Node"][-1]))
    lab.inside(state, "touch /tmp/ready")
    assert afd.wait("db")["State"] == "Running"


def test_a_service_that_swarm_has_given_up_on_fails_and_can_be_retried(afd, lab):
    spec = service(
        "once", "trap 'exit 1' TERM; sleep 86400 & wait", RestartPolicy={"MaxAttempts": 1, "Delay": "100ms"}
    )
    afd.post(spec)
    for restarts in range(2):
        lab.inside(
            afd.until_state("once", Stable=True, Restarts=restarts), "(sleep 0.2; kill 1) >/dev/null 2>&1 &"
        )
    afd.until_state("once", State="Failed", Restarts=2)
    afd.ctl("retry", "once")
    assert len(lab.running("once")) == 1


def test_one_bad_service_delays_no_other(afd, lab):
    port = {"Ports": [{"TargetPort": 80, "PublishedPort": 8080}]}
    lab.api(
        "POST",
        "/services/create",
        {
            "Name": "holder",
            "TaskTemplate": {"ContainerSpec": {"Image": IMAGE}},
            "Mode": {"Replicated": {"Replicas": 0}},
            "EndpointSpec": port,
        },
    )
    afd.ok("POST", "/AFDesiredStates/values", [service(f"bad{n}", EndpointSpec=port) for n in range(20)])
    assert "already in use" in afd.until_state("bad7", State="Failed", Reason="EngineRefused")["Message"]
    assert afd.apply(service("good"))["good"]["State"] == "Running"


def test_a_name_that_differs_only_in_case_is_taken(afd):
    afd.apply(service("web", replicas=0))
    assert afd.try_apply(service("Web", replicas=0)).json["states"][0]["Reason"] == "NameTaken"


def test_a_change_of_mode_is_refused_when_written(afd):
    afd.post(service("web", replicas=0))
    answer = afd.request("POST", "/AFDesiredStates/values", service("web", Mode={"Global": {}}))
    assert (answer.status, answer.json["pointer"]) == (409, "/Mode")


def test_a_new_service_waits_for_the_containers_of_a_deleted_one(afd, lab):
    slow = service("web", "trap '' TERM; sleep 86400", container={"StopGracePeriod": "2s"})
    old = afd.apply(slow, wait="running")["web"]["Instances"][0]["Id"]
    events = afd.events("AFCurrentStates")
    afd.ok("DELETE", "/AFDesiredStates/keys/web")
    revision = afd.post(slow)
    states = events.states_until(
        lambda state: state["Revision"] == revision
        and state["Instances"]
        and state["Instances"][0]["Id"] != old
    )
    assert "Replacing" in [state["Reason"] for state in states]
    assert all(task["ID"] != old or task["Status"]["State"] != "running" for task in lab.api("GET", "/tasks"))


def test_the_key_goes_only_when_the_last_container_has(afd, lab):
    afd.apply(
        service(
            "web", "trap '' TERM; sleep 86400", container={"StopGracePeriod": "2s"}, Placement=on_node(1)
        ),
        wait="running",
    )
    afd.ctl("delete", "web")
    assert lab.docker("ps", "-q") == ""


def test_an_update_config_without_parallelism_is_not_all_at_once(afd, lab):
    afd.apply(service("web", replicas=0))
    assert lab.inspect("web")["Spec"]["UpdateConfig"]["Parallelism"] == 1


def test_a_change_of_ports_alone_is_awaited(afd, lab):
    def with_port(port):
        return service(
            "web", EndpointSpec={"Ports": [{"TargetPort": 80, "PublishedPort": port, "PublishMode": "host"}]}
        )

    afd.apply(with_port(8081))
    assert (
        afd.apply(with_port(8082), wait="running")["web"]["Instances"][0]["Ports"][0]["PublishedPort"] == 8082
    )


def test_a_change_of_placement_alone_is_awaited_and_restarts_only_what_must_move(afd, lab):
    afd.apply(service("web", Placement=on_node(2)))
    tasks = lab.running("web")
    afd.apply(service("web", Placement={"Constraints": ["node.role==worker"]}))
    assert lab.running("web") == tasks
    assert (
        afd.apply(service("web", Placement=on_node(3)), wait="running")["web"]["Instances"][0]["Node"]
        == "node3"
    )


def test_dropping_the_last_constraint_does_not_crash_the_manager(afd, lab):
    afd.apply(service("web", Placement=on_node(2)))
    tasks = lab.running("web")
    afd.apply(service("web"))
    assert lab.inspect("web")["Spec"]["TaskTemplate"]["Placement"] == {} and lab.running("web") == tasks


def test_force_update_restarts_once(afd, lab):
    afd.apply(service("web"))
    before = lab.running("web")
    afd.apply(service("web", ForceUpdate=1))
    forced = lab.running("web")
    afd.apply(service("web", ForceUpdate=1, Labels={"a": "b"}))
    assert before != forced == lab.running("web")


PERSISTENCE = json.loads((ROOT / "tests/e2e/chakram/persistence_service_spec.json").read_text())


def test_the_spec_of_d8_8_is_pending_until_a_node_has_the_label(reachable_afd, lab):
    afd = reachable_afd
    lab.docker("tag", IMAGE, PERSISTENCE["ContainerSpec"]["Image"], node=3)
    afd.post(PERSISTENCE)
    state = afd.until_state("persistence_service", State="Pending", Reason="NoSuitableNode")
    assert "node.labels.persistence_role==true" in state["Message"] and len(state["Warnings"]) == 2
    lab.docker("node", "update", "--label-add", "persistence_role=true", "node3")
    state = afd.wait("persistence_service")
    assert state["Instances"][0]["Node"] == "node3"
    assert (
        lab.inside(state, "echo $topicsListTopic $AF_VOLUME_DATA $AF_VOLUME_DATA_CONSISTENCY")
        == "internalTopics /var/data consistent"
    )


def test_the_flow_of_d8_8_passes_from_chakram(afd, lab):
    lab.docker("tag", IMAGE, PERSISTENCE["ContainerSpec"]["Image"], node=2)
    lab.docker("node", "update", "--label-add", "persistence_role=true", "node2")
    modules = BUILD / "chakram/node_modules"
    done = subprocess.run(
        [modules / ".bin/mocha", ROOT / "tests/e2e/chakram/integration_spec.js"],
        capture_output=True,
        text=True,
        env=clean_environment(
            NODE_PATH=str(modules), NO_PROXY="*", APP_URL=f"http://ci:{afd.token}@127.0.0.1:{afd.port}"
        ),
    )
    assert done.returncode == 0 and "1 passing" in done.stdout, done.stdout + done.stderr
    assert "persistence_service Running" in afd.log


def test_the_fake_engine_and_the_real_one_pass_the_same_contract(lab):
    done = subprocess.run(
        [BUILD / "tests/swarm_test", "[engine]"],
        capture_output=True,
        text=True,
        env=clean_environment(AF_TEST_ENGINE=lab.host),
    )
    assert done.returncode == 0 and "All tests passed" in done.stdout, done.stdout
