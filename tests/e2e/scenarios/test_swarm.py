"""afctl test: deploying and killing services."""

import json
import re

from harness import IMAGE, on_node, service
from scenarios.running import FAIL, NOGO, users_data


def deploying(*documents, **options):
    return json.dumps({"deploy": documents, **options})


def test_services_are_deployed_watched_killed_and_removed(desk, afd, lab):
    kept = service("kept")
    afd.apply(kept)
    before, running = users_data(afd), lab.running("kept")
    web = service(
        "web", "echo serving; trap exit TERM; sleep 600 & wait", Placement=on_node(1), Networks=["back"]
    )
    (desk.folder / "web.json").write_text(json.dumps([web, {"Kind": "Network", "Name": "back"}]))
    report = desk.steps(
        deploying(kept),
        "{deploy: web.json, until: stable}",
        "{expect: {log: web}, value: serving, within: 1m}",
        "always: {service: kept}",
        "kill: web",
        "{expect: {service: web}, value: {State: Running, Failures: [ExitCode: 137]}}",
        "{put: AFControls/web, value: {Action: scale, Replicas: 2}}",
        "{name: Planted, never: {log: web}, value: serving}",
        afd=afd,
        verdict=FAIL,
    )
    assert "Planted: " in report and re.search(r"last lines of web:\n +serving", report)
    assert "Teardown" not in report and users_data(afd) == before
    assert lab.names() == {"kept"} and lab.running("kept") == running
    assert "was there before" in desk.steps(deploying(service("kept", replicas=2)), afd=afd, verdict=NOGO)


def test_a_service_that_does_not_start_is_nogo_in_set_up_with_its_log(desk, afd, lab):
    step = deploying(service("bad", "echo no database; exit 1"), until="stable")
    report = desk.run(f"setup: [{step}]\nrun: [set: {{a: 1}}]", afd=afd, verdict=NOGO)
    assert "CrashLoop" in report and "no database" in report and not lab.names()


def test_a_service_of_others_is_not_adopted(desk, afd, lab):
    lab.docker("service", "create", "--detach", "--no-resolve-image", "--name", "theirs", IMAGE)
    before, spec = lab.inspect("theirs")["Spec"], service("theirs", Adopt=True)
    for step in (deploying(spec), json.dumps({"put": "AFDesiredStates", "value": spec})):
        desk.steps(step, "expect: {service: theirs}", afd=afd, verdict=NOGO)
    assert "NameTaken" in desk.steps(deploying(service("theirs")), afd=afd, verdict=FAIL)
    afd.settle()
    assert lab.inspect("theirs")["Spec"] == before


def test_the_kill_route_takes_one_instance_for_whoever_may_restart_it(desk, afd, lab):
    def kill(caller, name):
        return caller.request("POST", f"/_/services/{name}/kill")

    afd.apply(
        service("web", replicas=2, Stack="shop", Placement=on_node(1)),
        service("root", container={"CapabilityAdd": ["NET_ADMIN"]}, Stack="shop", Placement=on_node(1)),
        service("far", Placement=on_node(2)),
        service("idle", replicas=0),
    )
    before, ci = lab.fingerprint(), afd.holder("ci", "--stack", "shop")
    assert kill(afd.using(""), "web").status == 401
    assert kill(afd.holder("reader", "--read", "AF*"), "web").status == 403
    assert kill(afd.holder("other", "--stack", "other"), "web").status in (403, 404)
    assert kill(ci, "root").status == 403
    assert [kill(afd, name).status for name in ("nobody", "idle", "far")] == [404, 409, 409]
    assert "far runs on node2" in desk.steps("kill: far", afd=afd, verdict=NOGO)
    assert lab.fingerprint() == before

    running, answer = lab.running("web"), kill(ci, "web")
    assert answer.status == 200 and answer.json["Name"] == "web"
    state = afd.until_state("web", Restarts=1, State="Running")
    assert [(each["Id"], each["ExitCode"]) for each in state["Failures"]] == [(answer.json["Instance"], 137)]
    assert running - lab.running("web") == {answer.json["Instance"]}
