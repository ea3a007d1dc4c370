"""A spec's Test: a job that has to pass after each rollout."""

import json

import pytest

from harness import IDLE, IMAGE, job, on_node, service, until

# The test waits until `release` is called.
HELD = "until [ -e /tmp/go ]; do sleep 0.05; done"


def checked(test, version=1, name="web", **fields):
    """A service with $VERSION, and a script or a whole Test."""
    test = {"Args": ["sh", "-c", test]} if isinstance(test, str) else test
    return service(name, container={"Env": {"VERSION": version}}, Placement=on_node(1), Test=test, **fields)


def result_of(afd, name="web"):
    return afd.ok("GET", f"/AFTestResults/values/installation%2F{name}")


def runs(afd):
    """How many test jobs have been made."""
    afd.settle()
    events = [each["value"] for each in afd.ok("GET", "/AFEvents/values")]
    return sum(each["Event"] == "Created" and "installation test" in each["Message"] for each in events)


def jobs(lab):
    return {name for name in lab.names() if "-test-" in name}


def until_nothing_is_left(lab):
    """The containers count too: had the test been a Swarm job, they would outlive their service."""
    until(lambda: not jobs(lab) and not lab.docker("ps", "-aq", "--filter", "name=-test-"))


def running_test(lab):
    """Waits for the container of a test."""
    return until(lambda: lab.docker("ps", "-q", "--filter", "name=-test-", "--filter", "status=running"))


def release(lab):
    container = running_test(lab)
    lab.docker("exec", "--detach", container, "touch", "/tmp/go")


def failure(afd, spec):
    answer = afd.try_apply(spec)
    assert answer.status == 409, answer
    (state,) = answer.json["states"]
    assert (state["Reason"], state["Stable"], state["Test"]) == ("TestFailed", False, {"Verdict": "FAIL"})
    return state


def test_a_service_is_stable_only_once_its_test_has_passed(afd, lab):
    events = afd.events("AFCurrentStates", "key=web")
    revision = afd.post(checked(f"{HELD}; echo all is well"))
    running_test(lab)
    assert afd.request("GET", "/AFCurrentStates/values/web?wait=stable&timeout=1500ms").status == 408
    assert (afd.wait("web", "running")["Test"], afd.ok("GET", "/AFCurrentStates/keys")) == (
        {"Verdict": "RUNNING"},
        ["web"],
    )
    release(lab)
    assert events.states_until(lambda state: state["Stable"])[-1]["Test"] == {"Verdict": "PASS"}
    wanted = {"Name": "web", "Kind": "installation", "Verdict": "PASS", "Revision": revision}
    assert {**wanted, "Message": "all is well"}.items() <= result_of(afd).items()
    until_nothing_is_left(lab)
    assert runs(afd) == 1


def test_it_runs_again_on_restart_but_not_on_scaling_or_a_start_of_afd(afd, lab):
    spec = checked("true")
    afd.apply(spec)
    result = result_of(afd)
    afd.apply(spec)
    for replicas in ("2", "0", "1"):
        afd.ctl("scale", "web", replicas)
    afd.kill()
    assert (
        runs(afd.start()) == 1 and result_of(afd) == result and afd.wait("web")["Test"] == {"Verdict": "PASS"}
    )
    afd.ctl("restart", "web")
    assert runs(afd) == 2 and result_of(afd)["Revision"] == afd.state("web")["Revision"]


def test_a_failure_rolls_back_and_only_retry_brings_the_bad_revision_again(afd, lab):
    script = "echo version $VERSION; [ $VERSION = 1 ]"
    good = afd.apply(checked(script))["web"]["Revision"]
    state = failure(afd, checked(script, 2))
    assert (state["State"], state["RunningRevision"], state["Logs"]) == ("RolledBack", good, ["version 2"])
    assert "exited with code 1" in state["Message"] and lab.inside(state, "echo $VERSION") == "1"
    assert result_of(afd)["Verdict"] == "FAIL" and "version 2" in result_of(afd)["Message"]

    afd.ctl("scale", "web", "2", code=1)
    afd.ctl("restart", "web", code=1)
    assert runs(afd) == 2
    assert "version 2" in afd.ctl("retry", "web", code=1).stderr
    assert runs(afd) == 3

    state = afd.apply(checked("[ $VERSION = 2 ]", 2))["web"]
    assert lab.inside(state, "echo $VERSION") == "2" and result_of(afd)["Verdict"] == "PASS"
    until_nothing_is_left(lab)


def test_with_nothing_to_go_back_to_it_fails_and_a_mended_test_restarts_nothing(afd, lab):
    state = failure(afd, checked("echo no luck; exit 3"))
    assert (state["State"], state["Logs"]) == ("Failed", ["no luck"]) and "code 3" in state["Message"]
    running = lab.running("web")
    until_nothing_is_left(lab)
    afd.ctl("retry", "web", code=1)
    assert runs(afd) == 2
    assert afd.apply(checked("true"))["web"]["Test"] == {"Verdict": "PASS"}
    assert failure(afd, checked("false"))["State"] == "Failed"
    untested = checked("true")
    del untested["Test"]
    assert "Test" not in afd.apply(untested)["web"]
    assert lab.running("web") == running and len(running) == 1


def test_failure_action_pause_keeps_the_failed_revision(afd, lab):
    update = {"Monitor": "1s", "FailureAction": "pause"}
    afd.apply(checked("[ $VERSION = 1 ]", UpdateConfig=update))
    state = failure(afd, checked("[ $VERSION = 1 ]", 2, UpdateConfig=update))
    assert state["State"] == "Failed" and lab.inside(state, "echo $VERSION") == "2"


def test_a_test_that_hangs_or_cannot_start_fails_and_is_removed(afd, lab):
    assert (
        "did not end within 1s"
        in failure(afd, checked({"Args": ["sh", "-c", IDLE], "Timeout": "1s"}))["Message"]
    )
    assert "lab/none" in failure(afd, checked({"Image": "lab/none:1"}))["Message"]
    until_nothing_is_left(lab)


def test_it_runs_once_when_afd_is_killed_meanwhile(afd, lab):
    afd.post(checked(f"{HELD}; echo survived"))
    container, made = running_test(lab), jobs(lab)
    afd.kill()
    afd.start().settle()
    assert (running_test(lab), jobs(lab), afd.state("web")["Stable"]) == (container, made, False)
    afd.kill()
    release(lab)
    until(lambda: not lab.docker("ps", "-q", "--filter", f"id={container}"))
    assert afd.start().wait("web")["Test"] == {"Verdict": "PASS"} and result_of(afd)["Message"] == "survived"
    until_nothing_is_left(lab)
    assert runs(afd) == 1


def test_its_job_goes_when_the_service_is_changed_or_deleted_meanwhile(afd, lab):
    waiting = {"Args": ["sh", "-c", IDLE]}
    afd.post(checked(waiting))
    first = until(lambda: jobs(lab))
    afd.post(checked(waiting, 2))
    until(lambda: (now := jobs(lab)) and not now & first)
    afd.ok("POST", "/_/adopt?all")
    assert afd.ok("GET", "/AFDesiredStates/keys") == ["web"]
    afd.ctl("delete", "web")
    until_nothing_is_left(lab)
    assert afd.ok("GET", "/AFTestResults/keys") == afd.ok("GET", "/AFCurrentStates/keys") == []


def test_a_job_is_tested_once_it_has_completed(afd, lab):
    state = failure(afd, job("migrate", "true", Test={"Args": ["false"]}))
    assert state["State"] == "Failed" and state["Replicas"]["Completed"] == 1
    tasks = lab.tasks("migrate")
    assert afd.apply(job("migrate", "true", Test={"Args": ["true"]}))["migrate"]["State"] == "Completed"
    assert lab.tasks("migrate") == tasks


def test_a_dependent_waits_for_the_test(afd, lab):
    afd.post(checked(HELD))
    afd.post(service("app", DependsOn=["web"]))
    running_test(lab)
    afd.settle()
    assert afd.state("app")["Reason"] == "DependencyNotReady" and "app" not in lab.names()
    release(lab)
    assert afd.wait("app", "running")["State"] == "Running"


@pytest.mark.parametrize("mode", ["ReplicatedJob", "GlobalJob"])
def test_a_job_that_is_deleted_while_it_runs_ends(afd, lab, mode):
    afd.apply(job("endless", IDLE, Placement=on_node(1), Mode={mode: {}}), wait="running")
    afd.ctl("delete", "endless", "--timeout", "1m")
    assert not lab.docker("ps", "-q", "--filter", "name=endless")


def test_it_meets_the_service_as_a_client_with_its_rights_and_confinement(reachable_afd, lab):
    afd = reachable_afd
    afd.ctl("topic", "create", "Trips")
    afd.ctl("topic", "create", "Wages")
    script = (
        "until wget -qO- http://$AF_SERVICE/page; do sleep 0.1; done; echo $A $B; cat $AF_TOKEN_FILE; echo;"
        " ls /data; grep CapBnd /proc/self/status"
    )
    container = {
        "Env": {"A": "service", "B": "service"},
        "Mounts": [{"Source": "tested", "Target": "/data"}],
        "CapabilityDrop": ["ALL"],
    }
    web = service(
        "web",
        f"echo hello > /tmp/page; httpd -h /tmp; {IDLE}",
        container=container,
        Networks=["back"],
        EndpointSpec={"Mode": "dnsrr"},
        Placement=on_node(1),
        Topics={"Read": ["Trips"]},
        Test={"Args": ["sh", "-c", f"({script}) 2>/dev/null"], "Env": {"B": "own"}, "Timeout": "1m"},
    )
    afd.apply(web, {"Kind": "Network", "Name": "back"})
    page, variables, token, capabilities = filter(None, result_of(afd)["Message"].splitlines())
    assert (page, variables, int(capabilities.split()[-1], 16)) == ("hello", "service own", 0)
    holder = afd.using(token)
    assert holder.ok("GET", "/_/whoami")["Name"] == "service:web"
    assert [holder.request("GET", f"/{topic}/keys").status for topic in ("Trips", "Wages")] == [200, 403]


def test_a_ci_token_tests_its_own_services_and_gains_nothing(afd, lab):
    ci, other = afd.holder("ci", "--stack", "shop"), afd.holder("other", "--stack", "other")
    spec = checked({"Image": IMAGE, "Args": ["sh", "-c", "echo not well; false"]}, Stack="shop")
    assert "not well" in ci.ctl("apply", "-f", "-", stdin=spec, code=1).stderr
    assert result_of(ci)["Verdict"] == "FAIL" and other.ok("GET", "/AFTestResults/keys") == []
    for caller in (ci, other, afd.holder("writer", "--write", "AFTestResults")):
        assert (
            caller.request("PUT", "/AFTestResults/values/installation%2Fweb", {"Verdict": "PASS"}).status
            == 403
        )

    for field in (
        {"Mounts": [{"Source": "/", "Target": "/host"}]},
        {"CapabilityAdd": ["ALL"]},
        {"Secrets": ["x"]},
    ):
        assert ci.try_apply({**spec, "Test": {"Args": ["true"], **field}}).status == 400
    guarded = service("guarded", replicas=0, container={"CapabilityAdd": ["NET_ADMIN"]}, Stack="shop")
    afd.apply(guarded)
    assert ci.try_apply({**guarded, "Test": {"Args": ["true"]}}).status == 403
    assert other.try_apply({**spec, "Test": {"Args": ["true"]}}).status == 403


def test_a_ci_token_runs_scenarios_in_its_stack(afd, lab, tmp_path):
    file = tmp_path / "smoke.json"
    file.write_text(json.dumps({"run": [{"deploy": checked("true"), "stack": "shop", "until": "stable"}]}))
    assert "AFTestResults" not in afd.holder("ci", "--stack", "shop").ctl("test", file).stdout
    assert afd.ok("GET", "/AFTestResults/values/scenario%2Fsmoke")["Verdict"] == "PASS"
    until(lambda: not lab.names())
