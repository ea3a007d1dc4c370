"""afd as an operator meets it: its settings file, its log, and its end."""

import contextlib
import json
import re
import signal
import socket
import time

import pytest
import yaml

from harness import BUILD, ROOT, run, service, until
from wire import Wire

SETTINGS = ROOT / "deploy/afd.yaml"


def flags():
    found = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", run(BUILD / "bin/afd", "--help"), re.M))
    return found - {"--help", "--version", "--config"}


def test_the_settings_file_names_every_key_and_no_other(tmp_path):
    lines = re.findall(r"^(?:# )?([a-z]\w*: \S.*)", SETTINGS.read_text(), re.M)
    keys = yaml.safe_load("\n".join(lines))
    as_flags = {"--" + re.sub("[A-Z]", lambda letter: "-" + letter[0].lower(), key) for key in keys}
    # The key of a flag that is repeated is a plural.
    assert {flag.removesuffix("s") for flag in as_flags} == {flag.removesuffix("s") for flag in flags()}
    # afd reports the first fault, so it has taken all before the last line.
    (tmp_path / "afd.yaml").write_text("\n".join([*lines, "listn: x"]))
    error = run(BUILD / "bin/afd", "--config", tmp_path / "afd.yaml", "--data-dir", tmp_path / "data", code=2)
    assert f"afd.yaml:{len(lines) + 1}:" in error and 'Did you mean "listen"?' in error


def test_the_manual_names_every_flag():
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("operations.md", "cluster.md"))
    assert flags() <= set(re.findall(r"--[\w-]+", manual))


@pytest.mark.parametrize("style", ["text", "json"])
def test_the_log_has_one_event_a_line_and_no_secret(make_afd, lab, style):
    afd = make_afd("--docker-host", lab.host, "--log-format", style, "--log-level", "debug").start()
    holder = afd.holder("ci", "--read", "Trips")
    code = holder.ok("POST", "/_/sign-in")["Code"]
    afd.ok("POST", f"/_/sign-in/{code}")
    afd.request("POST", f"/_/sign-in/{code}")
    afd.ok("PUT", "/_/secrets/key", "secret-value")
    for password in ("first-password", "second-password"):
        afd.apply(service("web", replicas=0, container={"Env": {"PASSWORD": password}, "Secrets": ["key"]}))
    assert holder.request("GET", "/Line%0Abreak%22/keys").status == 403
    assert afd.using("wrong-token").request("GET", "/Trips/keys").status == 401
    until(lambda: afd.log.count("Refused") >= 2)
    afd.stop()

    lines = afd.log.splitlines()
    if style == "json":
        assert all({"time", "level", "message"} <= set(json.loads(line)) for line in lines)
    else:
        assert all(re.match(r"\d{4}-\S+Z (debug|info|warning|error) ", line) for line in lines)
    assert "ContainerSpec.Env.PASSWORD" in afd.log
    key = (afd.folder / "secret.key").read_text().strip()
    for secret in (
        afd.token,
        holder.token,
        code,
        key,
        "secret-value",
        "-password",
        "wrong-token",
        "PRIVATE KEY",
    ):
        assert secret not in afd.log


def test_the_log_level_leaves_out_lesser_lines(make_afd):
    afd = make_afd("--log-level", "warning").spawn()
    until(lambda: "Docker" in afd.log)
    afd.stop()
    assert " info " not in afd.log


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_afd_at_once_whatever_is_open_and_services_run_on(afd, lab, ending):
    afd.apply(service("web"), wait="running")
    running = lab.running("web")
    events, wire, waiting = afd.events("AFDesiredStates"), Wire(afd), afd.connect()
    waiting.request("GET", "/AFCurrentStates/values/web?wait=gone", headers=afd.auth)
    assert wire.call(watch={"topics": ["AF*"]}).update.snapshot

    start = time.monotonic()
    afd.process.send_signal(ending)
    assert afd.process.wait(30) == 0 and time.monotonic() - start < 5
    with pytest.raises(ConnectionError):
        events.states_until(lambda _: False)
    afd.start().wait("web")
    assert lab.running("web") == running


def test_bounded_with_few_descriptors_silent_connections_still_make_way(make_afd):
    afd = make_afd("--no-reconcile").start(["prlimit", "--nofile=200"])
    with contextlib.ExitStack() as silent:
        for _ in range(300):
            silent.enter_context(socket.create_connection(("127.0.0.1", afd.port)))
        assert afd.ok("GET", "/AFDesiredStates/keys") == []
