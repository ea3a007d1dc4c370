"""Faults that users have reported of other Swarm tools, each reduced to a small input.

Others stand with their features: a config that is edited or rotated (test_stacks), a digest in the
recorded image (test_registry), Docker 29's API (test_engine), and the logs of a lost node
(test_swarm_guarantees).
"""

import json

from harness import service, until


def test_swapping_two_variables_restarts_nothing(afd, lab):
    afd.apply(service("web", container={"Env": ["A=1", "B=2"]}))
    before = lab.fingerprint()
    afd.apply(service("web", container={"Env": ["B=2", "A=1"]}))
    assert lab.fingerprint() == before


def test_variables_that_were_reordered_by_hand_are_left_so(afd, lab):
    afd.apply(service("web", container={"Env": ["A=1", "B=2"]}))
    old = lab.running("web")
    lab.edit("web", lambda spec: spec["TaskTemplate"]["ContainerSpec"]["Env"].reverse())
    reordered = until(lambda: lab.running("web") - old)
    afd.apply(service("web", replicas=2, container={"Env": ["A=1", "B=2"]}))
    assert lab.running("web") > reordered


def test_a_new_revision_puts_nothing_into_the_containers(afd, lab):
    afd.apply(service("web", Labels={"commit": "aaa"}))
    tasks = lab.running("web")
    afd.apply(service("web", Labels={"commit": "bbb"}))
    spec = lab.inspect("web")["Spec"]
    assert (lab.running("web"), spec["Labels"]["commit"]) == (tasks, "bbb") and "Labels" not in spec[
        "TaskTemplate"
    ]["ContainerSpec"]


def test_a_rolled_back_update_is_no_exit_0(afd):
    config = {"FailureAction": "rollback", "Monitor": "1s"}
    afd.apply(service("web", UpdateConfig=config))
    assert (
        "RolledBack"
        in afd.ctl("apply", "-f", "-", stdin=service("web", "exit 1", UpdateConfig=config), code=1).stderr
    )


def test_the_wait_ends_when_a_service_finishes_normally(afd):
    done = afd.ctl(
        "apply",
        "-f",
        "-",
        stdin=service("once", "true", RestartPolicy={"Condition": "on-failure"}, UpdateConfig={}),
    )
    assert "once: Completed 1/1" in done.stdout


def test_an_overlay_and_the_host_network_are_not_written_again(afd, lab):
    documents = [
        {"Kind": "Network", "Name": "back"},
        service("a", Networks=["back"]),
        service("b", Networks=["host"]),
    ]
    afd.apply(*documents)
    before = lab.fingerprint()
    afd.ctl("diff", "-f", "-", stdin=documents)
    afd.apply(documents[0], *({**each, "ProgressDeadline": "1h"} for each in documents[1:]))
    assert lab.fingerprint() == before


def test_changing_one_setting_keeps_the_others(afd, lab):
    afd.apply(service("web", replicas=2, container={"Env": ["A=1"]}, Labels={"x": "y"}))
    before = lab.inspect("web")["Spec"]
    afd.ctl("restart", "web")
    assert lab.inspect("web")["Spec"]["Mode"] == before["Mode"]
    before = lab.inspect("web")["Spec"]
    afd.ctl("scale", "web", "1")
    after = lab.inspect("web")["Spec"]
    assert (after["TaskTemplate"], after["UpdateConfig"], after["Labels"]["x"]) == (
        before["TaskTemplate"],
        before["UpdateConfig"],
        "y",
    )


def test_a_second_edit_is_not_out_of_sequence(afd, lab):
    afd.apply(service("web"))
    for version in range(5):
        afd.post(service("web", container={"Env": [f"V={version}"]}))
        until(lambda: f"V={version}" in json.dumps(lab.inspect("web")["Spec"]))
    until(lambda: lab.inspect("web").get("UpdateStatus", {}).get("State") == "completed")
    assert lab.inside(afd.apply(service("web", container={"Env": ["V=last"]}))["web"], "echo $V") == "last"


def test_a_password_with_braces_works_and_is_never_shown(afd, lab):
    env = {"A": "{{", "B": "x{{y}}z{{{", "NODE": "on-{{.Node.Hostname}}"}
    state = afd.apply(service("web", container={"Env": env}))["web"]
    assert lab.inside(state, 'echo "$A $B $NODE"') == "{{ x{{y}}z{{{ on-" + state["Instances"][0]["Node"]
    answer = afd.try_apply(service("bad", container={"Env": {"PASSWORD": "hunter2{{.Task.Nonsense}}"}}))
    assert answer.status == 409 and "PASSWORD" in answer.text and "hunter2" not in answer.text + afd.log


def test_a_secret_file_with_only_a_name_can_be_read(afd, lab):
    lab.docker("secret", "create", "token", "-", stdin="abc")
    state = afd.apply(
        service(
            "web", container={"User": "1000", "Secrets": [{"SecretName": "token", "File": {"Name": "t"}}]}
        )
    )["web"]
    assert lab.inside(state, "cat /run/secrets/t") == "abc"
