"""Managed services on the IL: the example of a vendor's, and the life of a service's token."""

import fcntl
import json
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, on_node, run, service, until

EXAMPLE = ROOT / "docs/examples/vendor-service"


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The folder in which the example is built, against the installed package. Parallel workers share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "example"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            run("cmake", "--install", BUILD, "--prefix", folder / "prefix")
            run(
                "cmake",
                "-S",
                EXAMPLE,
                "-B",
                folder,
                "-G",
                "Ninja",
                f"-DCMAKE_PREFIX_PATH={folder / 'prefix'}",
            )
        run("cmake", "--build", folder)
    return folder


def test_the_example_passes_its_tests_in_process_and_against_afd(example, make_afd):
    afd = make_afd("--no-reconcile").start()
    assert "0 tests failed out of 2" in run(
        "ctest", "--test-dir", example, "-V", AF_URL=afd.url, AF_TOKEN=afd.token
    )
    assert afd.ok("GET", "/internalTypes/keys") == ["trip.proto"]


def holder_of(afd, lab, name):
    return afd.using(lab.inside(afd.state(name), "cat $AF_TOKEN_FILE"))


def test_the_example_on_a_worker_has_its_topics_and_no_other(example, reachable_afd, lab):
    afd = reachable_afd
    spec = {**json.loads((EXAMPLE / "service.json").read_text()), "Placement": on_node(2)}
    lab.run("in", 2, ROOT / "scripts/image-of", spec["ContainerSpec"]["Image"], example / "delay-monitor")
    afd.ctl("type", "put", EXAMPLE / "trip.proto")
    afd.ctl("topic", "create", "Trips", "--type", "rail.Trip", "--key-field", "id")
    afd.ctl("topic", "create", "Wages")
    afd.ctl("apply", "-f", "-", "--until", "running", stdin=spec)
    state = afd.state("delay-monitor")
    assert (state["Instances"][0]["Node"], state["Warnings"]) == ("node2", [])

    until(lambda: "watching Trips" in afd.ctl("logs", "delay-monitor").stdout)
    alerts = afd.events("DelayAlerts")
    assert alerts.next()[0] == "synced"
    afd.ok("POST", "/Trips/values", {"id": "ICE-42", "delayMinutes": 12})
    alert = alerts.next()[1]
    assert (alert["value"], alert["writer"]) == ({"minutes": 12}, "service:delay-monitor")
    assert afd.ok("PUT", "/DelayQueries/values/q", '"ICE-42"')["reply"] == 12

    # The image has no shell.
    pid = lab.api("GET", f"/tasks/{state['Instances'][0]['Id']}")["Status"]["ContainerStatus"]["PID"]
    own = afd.using(Path(f"/proc/{pid}/root/run/secrets/af-token").read_text().strip())
    assert own.ok("GET", "/Trips/keys") == ["ICE-42"]
    for request in (("GET", "/Wages/keys"), ("PUT", "/Trips/values/x", {}), ("GET", "/AFDesiredStates/keys")):
        assert own.request(*request).status == 403
    assert own.token not in json.dumps([lab.inspect("delay-monitor"), afd.contents()]) + afd.log

    afd.post({**spec, "Name": "blind", "Topics": {"Read": ["Delay*"], "Write": []}})
    afd.post({**spec, "Topics": {"Read": ["Delay*"], "Write": ["Delay*"]}})
    for name, line in {
        "delay-monitor": 'service:delay-monitor may not read the topic "Trips". Add it to Topics.Read',
        "blind": 'service:blind may not write the topic "DelayAlerts". Add it to Topics.Write',
    }.items():
        until(lambda: afd.state(name)["Failures"])
        assert line in afd.ctl("logs", name).stdout


def client(name="web", **topics):
    return service(name, Topics=topics or {"Read": ["Trips"]}, Placement=on_node(2))


def test_a_service_that_cannot_reach_afd_is_warned(afd):
    (warning,) = afd.apply(client(), wait="running")["web"]["Warnings"]
    assert "--advertise" in warning


@pytest.fixture
def web(reachable_afd, lab):
    """Holds the token of the running service web, which may read Trips."""
    for topic in ("Trips", "Wages"):
        reachable_afd.ok("PUT", f"/internalTopics/values/{topic}", {})
    reachable_afd.apply(client())
    return holder_of(reachable_afd, lab, "web")


def test_other_patterns_hold_at_once_and_restart_nothing(reachable_afd, lab, web):
    tasks, events = lab.running("web"), web.events("Trips")
    assert events.next()[0] == "synced"
    reachable_afd.post(client(Read=["Wages"]))
    assert (web.request("GET", "/Trips/keys").status, web.ok("GET", "/Wages/keys")) == (403, [])
    with pytest.raises(ConnectionError):
        events.next()
    reachable_afd.wait("web")
    reachable_afd.apply(service("web", Placement=on_node(2)))
    assert web.request("GET", "/Wages/keys").status == 403
    reachable_afd.apply(client())
    assert web.ok("GET", "/Trips/keys") == [] and lab.running("web") == tasks


def test_a_restart_of_afd_changes_nothing(reachable_afd, lab, web):
    before = lab.fingerprint(), lab.names("secrets"), reachable_afd.ok("GET", "/AFCurrentStates/values")
    reachable_afd.kill()
    reachable_afd.start().settle()
    after = lab.fingerprint(), lab.names("secrets"), reachable_afd.ok("GET", "/AFCurrentStates/values")
    assert after == before and web.ok("GET", "/Trips/keys") == []


def test_another_address_waits_for_the_next_rollout(reachable_afd, lab, web):
    afd, tasks = reachable_afd, lab.running("web")
    assert lab.inside(afd.state("web"), "echo $AF_URL") == f"https://10.77.0.1:{afd.port}"
    assert lab.inside(afd.state("web"), "cat $AF_CA_FILE") == afd.ctl("ca").stdout.strip()
    afd.stop()
    afd.arguments = ("--advertise", "il.example:7481")
    afd.start().settle()
    (warning,) = afd.state("web")["Warnings"]
    assert "next rollout" in warning and lab.running("web") == tasks
    afd.ctl("scale", "web=2")
    assert tasks < lab.running("web")
    afd.ctl("restart", "web")
    state = afd.state("web")
    assert (lab.inside(state, "echo $AF_URL"), state["Warnings"]) == ("https://il.example:7481", [])


def test_a_services_token_is_replaced_when_revoked_and_goes_with_the_service(reachable_afd, lab, web):
    afd, first_secrets = reachable_afd, lab.names("secrets")
    afd.ctl("token", "revoke", "service:web")
    assert web.request("GET", "/Trips/keys").status == 401
    afd.wait("web")
    second = holder_of(afd, lab, "web")
    assert second.ok("GET", "/Trips/keys") == []
    until(lambda: len(first_secrets - lab.names("secrets")) == 1)

    afd.ctl("delete", "web")
    assert second.request("GET", "/Trips/keys").status == 401 and afd.ok("GET", "/_/tokens") == []
    until(lambda: not lab.names("secrets"))
    afd.apply(client(), wait="running")
    assert {each.request("GET", "/Trips/keys").status for each in (web, second)} == {401}


def test_adoption_after_a_lost_data_folder_restarts_nothing(reachable_afd, lab, web):
    afd, tasks = reachable_afd, lab.running("web")
    afd.stop()
    shutil.rmtree(afd.folder)
    afd.start().ok("PUT", "/internalTopics/values/Trips", {})
    afd.ctl("adopt", "web")
    assert "restart it" in afd.apply(client())["web"]["Warnings"][0]
    assert lab.running("web") == tasks and web.request("GET", "/Trips/keys").status == 401
    afd.ctl("restart", "web")
    assert holder_of(afd, lab, "web").ok("GET", "/Trips/keys") == [] == afd.state("web")["Warnings"]
