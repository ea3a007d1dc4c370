"""afctl as people and CI jobs use it."""

import json
import os
import pty
import re
import signal
import subprocess
import time

import pytest

from harness import BUILD, IDLE, ROOT, clean_environment, free_port, job, service, until


def test_apply_takes_files_folders_and_standard_input_in_one_transaction(il, tmp_path):
    (tmp_path / "specs").mkdir()
    (tmp_path / "specs/a.json").write_bytes(
        b"\xef\xbb\xbf" + json.dumps(service("a"), indent=1).replace("\n", "\r\n").encode()
    )
    (tmp_path / "specs/b.yaml").write_text("name: b\ncontainerspec: {image: x, env: {V: 1.10, OK: no}}\n")
    (tmp_path / "bad.yaml").write_text("Name: d\nContainerSpec:\n  Imgae: x\n")
    files = ["apply", "--no-wait", "-f", str(tmp_path / "specs"), "-f", "-"]
    refused = il.ctl(*files, "-f", str(tmp_path / "bad.yaml"), stdin=service("c"), code=2)
    assert "bad.yaml:3:3" in refused.stderr and il.ok("GET", "/AFDesiredStates/keys") == []
    assert (
        il.ctl(*files, stdin=service("c")).stdout
        == "service a created\nservice b created\nservice c created\n"
    )
    assert len({entry["revision"] for entry in il.ok("GET", "/AFDesiredStates/values")}) == 1
    assert il.ok("GET", "/AFDesiredStates/values/b")["containerspec"]["env"] == {"V": "1.10", "OK": "no"}


def test_apply_fails_as_soon_as_one_service_has(afd):
    done = afd.ctl(
        "apply",
        "-f",
        "-",
        "-o",
        "json",
        stdin=[service("bad", "exit 1"), service("never", DependsOn=["x"])],
        code=1,
    )
    answer = json.loads(done.stdout)
    assert (answer["result"], [state["State"] for state in answer["states"]]) == (
        "failed",
        ["Failed", "Waiting"],
    )


def test_get_describe_scale_wait_and_delete(afd):
    lines = afd.ctl("apply", "-f", "-", stdin=service("get", Stack="s")).stdout.splitlines()
    assert lines[0] == "service get created" and lines[-1] == "get: Running 1/1, stable"
    afd.ctl("scale", "get", "2", "--no-wait")
    afd.ctl("wait", "--stack", "s")
    assert re.fullmatch(
        r"NAME +STACK +STATE +READY +STABLE +RESTARTS +REVISION +REASON\nget +s +Running +2/2 +yes +0 +\d+\n",
        afd.ctl("get").stdout,
    )
    assert json.loads(afd.ctl("-o", "json", "get", "get").stdout) == afd.state("get")
    described = afd.ctl("describe", "get").stdout
    assert (
        all(instance["Id"] in described for instance in afd.state("get")["Instances"])
        and '"Replicas": 2' in described
    )
    afd.ctl("delete", "get")
    afd.ctl("wait", "get", "--until", "gone")
    for command in ("get", "describe", "wait"):
        assert "no " in afd.ctl(command, "get", code=1).stderr


def test_progress_is_redrawn_on_a_terminal(afd, tmp_path):
    (tmp_path / "web.json").write_text(json.dumps(service("web")))
    environment = clean_environment(AF_URL=afd.url, AF_TOKEN=afd.token, TERM="xterm", CI="")
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [BUILD / "bin/afctl", "apply", "-f", tmp_path / "web.json"], stdout=theirs, env=environment
    )
    shown = b""
    while not shown.endswith(b"\x1b[Jweb: Running 1/1, stable\r\n"):
        shown += os.read(ours, 4096)
    assert process.wait() == 0 and b"Waiting for 1 of 1" in shown


def test_a_wait_rides_out_a_restart_of_afd(afd):
    afd.post(service("web", DependsOn=["db"]))
    waiting = afd.start_ctl("wait", "web")
    assert waiting.stdout.readline().startswith("web: ")
    afd.kill()
    afd.start().post(service("db"))
    assert waiting.wait(60) == 0


@pytest.mark.parametrize(
    "arguments, hint",
    [
        (["aply"], 'Did you mean "apply"'),
        (["apply"], "--file"),
        (["apply", "-f", "/no/such.json"], "No such file"),
        (["scale", "web", "many"], "NAME=REPLICAS"),
        (["delete", "web", "--stack", "shop"], "not both"),
        (["topic", "lst"], 'Did you mean "list"'),
        (["topic", "put", "Trips", "k"], "needs a value"),
        (["wait"], "--stack"),
        (["wait", "web", "--timeout", "soon"], "duration"),
        (["delete"], "what to delete"),
        (["delete", "--stack", ""], "empty"),
        (["topic", "delete", "Trips", ""], "empty"),
        (["topic", "put", "Trips", "k", "{oops"], "Malformed JSON"),
    ],
)
def test_bad_input_is_exit_2(il, arguments, hint):
    assert hint in il.ctl(*arguments, code=2).stderr
    assert il.ok("GET", "/Trips/keys") == []


def test_an_action_on_several_services_is_one_transaction(il):
    il.post(service("web"))
    assert 'no service "xyz"' in il.ctl("scale", "web=3", "xyz=2", code=1).stderr
    assert il.ok("GET", "/AFDesiredStates/values/web") == service("web")


def test_a_delete_that_timed_out_can_be_repeated(il):
    il.post(service("web", Stack="shop"))
    for what in (["web"], ["web"], ["--stack", "shop"]):
        assert "web: Removing" in il.ctl("delete", *what, "--timeout", "0s", code=3).stderr


@pytest.mark.parametrize("timeout", ["3s", "100ms"])
def test_the_time_out_counts_from_before_the_write(il, timeout):
    il.post(service("web"))
    il.pause()
    try:
        scaling = il.start_ctl("scale", "web=2", "--timeout", timeout)
        time.sleep(3.5)
    finally:
        il.resume()
    assert scaling.stdout.readline() == "service web changed\n"
    assert scaling.wait(2) == 3 and "timed out after" in scaling.stderr.read()


def test_a_wait_ends_though_afd_hangs(il):
    il.process.send_signal(signal.SIGSTOP)
    try:
        assert "does not answer" in il.ctl("wait", "web", "--timeout", "100ms", code=4).stderr
    finally:
        il.process.send_signal(signal.SIGCONT)


def test_finding_afd(il):
    il.ctl("get", AF_TOKEN="")
    il.ctl("get", AF_TOKEN="", AF_TOKEN_FILE=str(il.folder / "admin.token"))
    il.ctl("get", AF_TOKEN="", AF_URL=f"http://ci:{il.token}@localhost:{il.port}/")
    assert "token is wrong" in il.ctl("get", AF_TOKEN="wrong", code=2).stderr
    unreachable = il.ctl("get", AF_URL=f"http://ci:{il.token}@127.0.0.1:{free_port()}", code=4).stderr
    assert "Is it running" in unreachable and il.token not in unreachable


def test_topics(il):
    il.ctl("topic", "create", "Trains", "--volatile", "--key-field", "id")
    il.ctl("topic", "create", "Trains", "--volatile", "--key-field", "id")
    assert "other settings" in il.ctl("topic", "create", "Trains", "--volatile", code=1).stderr
    assert re.search(r"Trains +VOLATILE +no +id", il.ctl("topic", "list").stdout)
    il.ctl("topic", "put", "Trains", '{"id": "ICE 1", "km": 1.10}')
    watching = il.start_ctl("topic", "watch", "trains")
    assert watching.stdout.readline() == 'put ICE 1 {"id": "ICE 1", "km": 1.10}\n'
    il.ctl("topic", "put", "Trains", "list", "[1,2]")
    il.ctl("topic", "put", "Trains", "list", "-", "--if-revision", "0", stdin="3", code=1)
    assert il.ctl("topic", "get", "Trains", "list").stdout == "[1,2]\n"
    assert [entry["key"] for entry in json.loads(il.ctl("topic", "get", "Trains", "-o", "json").stdout)] == [
        "ICE 1",
        "list",
    ]
    il.ctl("topic", "delete", "Trains", "list")
    assert [watching.stdout.readline() for _ in range(2)] == ["put list [1,2]\n", "delete list\n"]
    watching.terminate()
    il.ctl("topic", "delete", "Trains")
    il.ctl("topic", "get", "Trains", code=1)


def test_a_value_cannot_steer_the_terminal(il):
    il.ok("PUT", "/Trips/values/k", '["\x9b2J \x7f \u00b5"]')
    assert il.ctl("topic", "get", "Trips", "k").stdout == '["\\u009b2J \\u007f \u00b5"]\n'


def test_logs_are_merged_across_nodes_and_crashes_and_stay_text(afd):
    afd.apply(
        service(
            "agent",
            r"printf 'hello \033[2J%s\n' $NODE; " + IDLE,
            Mode={"Global": {}},
            container={"Env": ["NODE={{.Node.Hostname}}"]},
        ),
        job("steps", "echo one; echo two >&2; sleep 0.1; echo three", container={"TTY": True}),
    )
    afd.try_apply(
        service("bad", "echo last words >&2; exit 1", RestartPolicy={"Delay": "100ms", "MaxAttempts": 2})
    )
    lines = [
        json.loads(line)
        for line in afd.ctl("logs", "agent", "bad", "steps", "-o", "json").stdout.splitlines()
    ]
    assert [line["Time"] for line in lines] == sorted(line["Time"] for line in lines)
    assert [line["Text"] for line in lines if line["Service"] == "steps"] == ["one", "two", "three"]
    assert [(line["Text"], line["Stream"]) for line in lines if line["Service"] == "bad"] == [
        ("last words", "stderr")
    ] * 3
    assert sorted(afd.ctl("logs", "agent").stdout.splitlines()) == [
        f"agent@node{n} | hello \\x1b[2Jnode{n}" for n in (1, 2, 3)
    ]
    assert afd.ctl("logs", "steps", "--tail", "1").stdout.endswith("| three\n")
    three = next(line["Time"] for line in lines if line["Text"] == "three")
    assert afd.ctl("logs", "steps", "--since", three).stdout.count("\n") == 1
    assert afd.ctl("logs", "steps", "--since", "1h").stdout.count("\n") == 3


def test_following_logs_takes_in_new_instances_without_a_repeat(afd):
    def version(number):
        return service(
            "web", f"echo start {number}; trap 'echo stop {number}; exit 0' TERM; sleep 86400 & wait"
        )

    afd.apply(version(1))
    following = afd.start_ctl("logs", "-f", "web")
    assert following.stdout.readline().endswith("| start 1\n")
    afd.apply(version(2))
    afd.apply(version(3))
    assert sorted(following.stdout.readline().split("| ")[1] for _ in range(4)) == [
        "start 2\n",
        "start 3\n",
        "stop 1\n",
        "stop 2\n",
    ]
    following.terminate()


def test_events_and_nodes(afd, lab):
    lab.docker("node", "update", "--label-add", "zone=east", "node2")
    until(
        lambda: re.search(
            r"node2 +worker +ready +active +10.77.0.2 +linux/\w+ +zone=east", afd.ctl("nodes").stdout
        )
    )
    afd.apply(service("web", replicas=0))
    revision = afd.apply(service("web", replicas=0, container={"Env": ["PASSWORD=hunter2"]}))["web"][
        "Revision"
    ]
    said = until(lambda: (text := afd.ctl("events").stdout).count("Stopped") == 2 and text)
    assert f"web Updated: revision {revision}: ContainerSpec.Env.PASSWORD" in said and "hunter2" not in said


def test_validate_and_convert_need_no_daemon(il, tmp_path):
    (tmp_path / "compose.yml").write_text(
        "services:\n  web: {image: x, secrets: [s]}\nsecrets:\n  s: {file: ./absent}\n"
    )
    nowhere = {"AF_URL": f"http://127.0.0.1:{free_port()}"}
    [spec] = json.loads(
        il.ctl("convert", "-f", str(tmp_path / "compose.yml"), "--stack", "shop", **nowhere).stdout
    )
    assert (spec["Name"], spec["ContainerSpec"]["Secrets"][0]["SecretName"]) == ("shop_web", "shop_s")
    assert (
        "service af-hello is valid"
        in il.ctl("validate", "-f", str(ROOT / "specs/hello.json"), **nowhere).stdout
    )
