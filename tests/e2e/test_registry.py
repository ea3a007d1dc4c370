"""A private registry with a password, inside the lab."""

import base64
import json
import os
import subprocess

import pytest

from harness import IMAGE, service, until

REGISTRY = "10.77.0.1:5000"
APP = f"{REGISTRY}/team/app:1"
# Its base64 has characters that the URL-safe alphabet spells otherwise.
PASSWORD = "??>>~~pass:word???"


def docker_config(folder, content):
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(content))
    return str(folder)


@pytest.fixture
def login(tmp_path):
    return docker_config(
        tmp_path / "login",
        {"auths": {REGISTRY: {"auth": base64.b64encode(f"ci:{PASSWORD}".encode()).decode()}}},
    )


@pytest.fixture
def registry(lab, tmp_path):
    subprocess.run(["htpasswd", "-Bbc", tmp_path / "users", "ci", PASSWORD], check=True, capture_output=True)
    (tmp_path / "registry.yml").write_text(
        json.dumps(
            {
                "version": "0.1",
                "http": {"addr": REGISTRY},
                "storage": {"filesystem": {"rootdirectory": str(tmp_path / "blobs")}},
                "auth": {"htpasswd": {"realm": "lab", "path": str(tmp_path / "users")}},
            }
        )
    )
    server = lab.spawn("in", 1, "docker-registry", "serve", tmp_path / "registry.yml")
    until(lambda: lab.run("in", 1, "ss", "-Hltn", "sport = :5000"))
    yield server
    server.terminate()
    server.wait()


def push(lab, login, version):
    """Moves the tag, and leaves the image on no node."""
    container = lab.docker("create", IMAGE)
    lab.docker("commit", "--change", f"ENV BUILD={version} NONCE={os.urandom(4).hex()}", container, APP)
    lab.docker("rm", container)
    lab.docker("--config", login, "push", APP)
    lab.docker("rmi", APP)


def test_a_tag_is_pinned_and_a_moved_one_rolls_out(make_afd, lab, registry, login):
    push(lab, login, 1)
    afd = make_afd("--docker-host", lab.host, DOCKER_CONFIG=login).start()
    spec = service("app", replicas=3, container={"Image": APP})
    first = afd.apply(spec)["app"]
    assert lab.inspect("app")["Spec"]["TaskTemplate"]["ContainerSpec"]["Image"].startswith(APP + "@sha256:")
    assert afd.ok("GET", "/AFDesiredStates/values/app") == spec and afd.post(spec) == first["Revision"]

    push(lab, login, 2)
    afd.ctl("scale", "app", "4")
    assert len({task["Spec"]["ContainerSpec"]["Image"] for task in lab.tasks("app")}) == 1
    spec = service("app", replicas=4, container={"Image": APP})
    assert "ImageDigest" in afd.ctl("diff", "-f", "-", stdin=spec, code=1).stdout
    assert lab.inside(afd.apply(spec)["app"], "echo $BUILD") == "2"
    afd.ctl("rollback", "app")
    assert lab.inside(afd.state("app"), "echo $BUILD") == "1"

    running = lab.running("app")
    revision = afd.state("app")["Revision"]
    state = afd.try_apply(service("app", replicas=4, container={"Image": f"{REGISTRY}/team/app:typo"})).json[
        "states"
    ][0]
    assert (state["State"], state["Reason"], state["RunningRevision"]) == (
        "RolledBack",
        "ImageUnavailable",
        revision,
    )
    assert lab.running("app") == running and PASSWORD not in afd.log


def test_a_registry_that_is_down_changes_nothing(make_afd, lab, registry, login):
    push(lab, login, 1)
    afd = make_afd("--docker-host", lab.host, DOCKER_CONFIG=login).start()
    spec = service("app", container={"Image": APP})
    revision = afd.apply(spec)["app"]["Revision"]
    registry.terminate()
    registry.wait()
    assert afd.post(spec) == revision


def test_credentials_come_from_a_helper(make_afd, lab, registry, login, tmp_path):
    push(lab, login, 1)
    spec = service("app", container={"Image": APP})
    without = make_afd("--docker-host", lab.host).start()
    assert without.try_apply(spec).json["states"][0]["Reason"] == "ImageUnavailable"
    without.ctl("delete", "app")

    helper = tmp_path / "docker-credential-lab"
    answer = json.dumps({"Username": "ci", "Secret": PASSWORD})
    helper.write_text(f"#!/bin/sh\n[ \"$1 $(cat)\" = 'get {REGISTRY}' ] && echo '{answer}'\n")
    helper.chmod(0o755)
    config = docker_config(tmp_path / "helped", {"credsStore": "missing", "credHelpers": {REGISTRY: "lab"}})
    afd = make_afd(
        "--docker-host", lab.host, DOCKER_CONFIG=config, PATH=f"{tmp_path}:{os.environ['PATH']}"
    ).start()
    assert afd.apply(spec)["app"]["State"] == "Running"
