"""The commands of the README."""

import subprocess

from harness import BUILD, IMAGE, ROOT, clean_environment, free_port, until


def run_script(**environment):
    done = subprocess.run(
        [ROOT / "scripts/run"],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=200,
        env=clean_environment(AF_BIN=str(BUILD / "bin"), PORT=str(free_port()), **environment),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for line in ("af-hello: Running 1/1, stable", "af-hello: Running 3/3", "af-hello: gone"):
        assert line in done.stdout
    return done.stdout


def test_run_uses_a_swarm_manager_and_leaves_it_as_it_was(lab):
    lab.docker("service", "create", "--detach", "--no-resolve-image", "--name", "theirs", IMAGE)
    assert "Using your swarm" in run_script(DOCKER_HOST=lab.host)
    assert lab.names() == {"theirs"}


def test_run_starts_a_private_swarm_beside_an_engine_that_is_none(own_lab):
    lab = own_lab(1)
    lab.docker("swarm", "leave", "--force")
    assert "private swarm" in run_script(DOCKER_HOST=lab.host)
    assert lab.api("GET", "/info")["Swarm"]["LocalNodeState"] == "inactive"
    assert "af-run" not in subprocess.run(["ip", "netns"], capture_output=True, text=True).stdout


def test_the_image_of_afd_runs_from_scratch(lab):
    lab.run("in", 1, "env", f"AF_BIN={BUILD}/bin", ROOT / "scripts/build-images")
    socket = lab.host.removeprefix("unix://")
    container = lab.docker(
        "run",
        "--detach",
        "--rm",
        "--network",
        "none",
        "--volume",
        f"{socket}:/var/run/docker.sock",
        "af/afd:dev",
    )
    try:
        until(lambda: "connected" in lab.run("in", 1, "sh", "-c", f"docker logs {container} 2>&1"))
        assert "node3" in lab.docker("exec", container, "afctl", "nodes")
    finally:
        lab.docker("stop", container)


def test_the_example_stack_runs(afd, lab):
    for node in (1, 2, 3):
        lab.docker("tag", IMAGE, "localhost/af-hello:dev", node=node)
    afd.ctl("apply", "-f", str(ROOT / "specs/shop.yaml"), "--stack", "shop", "--prune", "--until", "running")
    assert lab.inside(afd.state("shop_web"), "wget -qO- http://shop_web") == "Welcome"
