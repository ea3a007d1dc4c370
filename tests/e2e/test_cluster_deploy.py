"""deploy/cluster/ on a swarm of three managers. In place of systemd, the units' commands are run by hand."""

import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import BUILD, ROOT, Process, run, service, until

CONFIGURE = ROOT / "deploy/cluster/configure"
NODES = (1, 2, 3)
ETCD_UNIT, AFD_UNIT = Path("/lib/systemd/system/etcd.service"), ROOT / "deploy/afd.service"


@pytest.fixture
def roots(tmp_path):
    """For each node, the folder that stands for its /."""
    run(CONFIGURE, tmp_path / "made", *(f"10.77.0.{node}" for node in NODES))
    for node in NODES:
        (tmp_path / str(node)).mkdir()
        run("tar", "-C", tmp_path / str(node), "-xf", tmp_path / f"made/10.77.0.{node}.tar")
    return {node: tmp_path / str(node) for node in NODES}


def below(root, text):
    return re.sub(r"(?<=[ =])(?=/etc/|/var/lib/)", str(root), text)


def command_of(unit):
    return re.search(r"^ExecStart=(.*)$", unit.read_text(), re.M)[1]


class Unit(Process):
    def __init__(self, lab, node, log_file, script):
        self.log_file = log_file
        script = f"hostname node{node}\n{script}"
        with log_file.open("a") as log:
            command = lab.command("in", node, "unshare", "--uts", "sh", "-ec", script)
            self.process = subprocess.Popen(command, env=lab.environment, stderr=log)


@pytest.fixture
def swarm(own_lab, own, roots):
    """Three managers, each with its etcd member."""
    lab = own_lab(3)
    lab.docker("node", "promote", "node2", "node3")
    for node, root in roots.items():
        settings = below(root, (root / "etc/default/etcd").read_text())
        own(Unit(lab, node, root / "etcd.log", f"set -a\n{settings}\nexec {command_of(ETCD_UNIT)}"))
    for node in NODES:
        until(lambda: lab.docker("info", "--format", "{{.Swarm.ControlAvailable}}", node=node) == "true")
    return lab


def assert_it_outlasts_its_leader(lab, afctl, end):
    """`afctl(node, ...)` gives a command line for that node."""

    def ctl(node, *arguments, stdin=None):
        return lab.run("in", node, *afctl(node), *arguments, stdin=stdin)

    def cluster(node):
        return json.loads(ctl(node, "cluster", "-o", "json"))

    members = [(f"node{node}", f"https://10.77.0.{node}:7480") for node in NODES]
    until(lambda: [(each["Name"], each["Url"]) for each in cluster(1)["Members"] if each["Up"]] == members)
    ctl(2, "apply", "-f", "-", stdin=json.dumps(service("web", Topics={"Read": ["Trips"]})))
    tasks, leader = lab.running("web"), int(until(lambda: cluster(3)["Leader"])[-1])
    end(leader)
    ctl(leader % 3 + 1, "scale", "web", "2")
    assert lab.running("web") > tasks and cluster(leader % 3 + 1)["Leader"] != f"node{leader}"


def test_the_units_and_then_the_stack_file_make_a_cluster(swarm, roots, own, tmp_path):
    lab, units = swarm, {}
    for node, root in roots.items():
        settings = root / "afd.yaml"
        settings.write_text(below(root, (root / "etc/af/afd.yaml").read_text()))
        command = command_of(AFD_UNIT).replace("/usr/bin", str(BUILD / "bin"))
        units[node] = own(Unit(lab, node, root / "afd.log", "exec " + command.replace("/etc/af", str(root))))
    until(lambda: all("listening" in unit.log for unit in units.values()))
    access = ("AF_URL=http://127.0.0.1:7480", f"AF_TOKEN_FILE={roots[1]}/var/lib/af/admin.token")
    afctl = ("env", *access, BUILD / "bin/afctl")
    assert_it_outlasts_its_leader(lab, lambda node: afctl, lambda node: units[node].kill())
    for unit in units.values():
        unit.kill()

    # The lab's nodes share one file system, so each is given its own socket by a link of its name.
    for node in NODES:
        lab.run("in", node, "env", f"AF_BIN={BUILD / 'bin'}", ROOT / "scripts/build-images")
    stack = (ROOT / "deploy/cluster/stack.yml").read_text().replace("file: /etc", f"file: {roots[1]}/etc")
    sockets = Path(lab.host.removeprefix("unix://")).parents[1]
    links = tmp_path / "sockets"
    links.mkdir()
    for node in NODES:
        (links / f"node{node}").symlink_to(sockets / f"{node}/docker.sock")
    stack = stack.replace("- /var/run/docker.sock:", "- %s/{{.Node.Hostname}}:" % links)
    lab.docker("stack", "deploy", "--resolve-image", "never", "-c", "-", "af", stdin=stack)
    until(lambda: len(lab.running("af_afd")) == 3)
    containers = {node: lab.docker("ps", "-q", "--filter", "name=af_afd", node=node) for node in NODES}
    for node, container in containers.items():
        until(lambda: "listening" in lab.run("in", node, "sh", "-c", f"docker logs {container} 2>&1"))
    assert_it_outlasts_its_leader(
        lab,
        lambda node: ("docker", "exec", "-i", containers[node], "afctl"),
        lambda node: lab.docker("kill", containers[node], node=node),
    )


def test_systemd_takes_the_drop_in(roots):
    units = roots[1] / "etc/systemd/system"
    shutil.copy(ETCD_UNIT, units)
    assert "af.conf" not in run("systemd-analyze", "verify", units / "etcd.service")
    with (units / "etcd.service.d/af.conf").open("a") as file:
        file.write("Nonsense=1\n")
    assert "af.conf" in run("systemd-analyze", "verify", units / "etcd.service")


def test_keys_are_private_to_their_users_and_no_authority_is_overwritten(roots, tmp_path):
    with tarfile.open(tmp_path / "made/10.77.0.1.tar") as archive:
        keys = {each.name: (each.uname, each.mode) for each in archive if "key" in each.name}
    assert keys == {"etc/etcd/key.pem": ("etcd", 0o600), "etc/af/etcd/key.pem": ("af", 0o600)}
    assert "exists" in run(CONFIGURE, tmp_path / "made", "10.77.0.1", "10.77.0.2", "10.77.0.3", code=1)
    assert "three" in run(CONFIGURE, tmp_path / "two", "10.77.0.1", "10.77.0.2", code=2)
