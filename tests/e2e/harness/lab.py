"""A swarm from scripts/swarm-lab, and its Engine API."""

import json
import socket
import subprocess
import urllib.parse
from contextlib import contextmanager
from pathlib import Path

from harness.processes import ROOT, clean_environment, until
from harness.rest import UnixConnection, exchange


class Lab:
    def __init__(self, name, etcd=None):
        self.environment = clean_environment(LAB=name)
        self.etcd, self.relays = etcd, []

    def command(self, *arguments):
        return [ROOT / "scripts/swarm-lab", *map(str, arguments)]

    def run(self, *arguments, stdin=None):
        done = subprocess.run(
            self.command(*arguments), env=self.environment, text=True, capture_output=True, input=stdin
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def spawn(self, *arguments):
        return subprocess.Popen(
            self.command(*arguments),
            env=self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def up(self, nodes):
        self.run("up", nodes)
        self.host = self.run("host")
        self.until_ready()
        if self.etcd:
            self.lead_in(self.etcd.port)

    def lead_in(self, port):
        """Leads the first node's 127.0.0.1:PORT to ours, by way of a Unix socket."""
        self.end_relays()
        path = Path(self.host.removeprefix("unix://")).with_name("inward.sock")
        outer = ["socat", f"UNIX-LISTEN:{path},fork", f"TCP:127.0.0.1:{port},nodelay"]
        inner = ["socat", f"TCP-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr,nodelay", f"UNIX-CONNECT:{path}"]
        self.relays = [subprocess.Popen(outer, stderr=subprocess.DEVNULL), self.spawn("in", 1, *inner)]
        until(lambda: path.exists() and f":{port} " in self.run("in", 1, "ss", "-ltn"))

    def end_relays(self):
        while self.relays:
            relay = self.relays.pop()
            relay.kill()
            relay.wait()

    def down(self):
        self.end_relays()
        self.run("down")

    def docker(self, *arguments, node=1, stdin=None):
        return self.run("in", node, "docker", *arguments, stdin=stdin)

    def request(self, method, path, body=None):
        return exchange(UnixConnection(self.host.removeprefix("unix://")), method, path, body)

    def api(self, method, path, body=None):
        answer = self.request(method, path, body)
        assert answer.status < 300, answer
        return answer.json if answer.text else None

    def until_ready(self):
        def ready():
            answer = self.request("GET", "/nodes")
            return answer.status == 200 and all(node["Status"]["State"] == "ready" for node in answer.json)

        until(ready)

    def names(self, collection="services"):
        return {each.get("Spec", each)["Name"] for each in self.api("GET", f"/{collection}")}

    def inspect(self, name):
        return next((each for each in self.api("GET", "/services") if each["Spec"]["Name"] == name), None)

    def edit(self, name, change):
        """Changes a service by hand."""

        def attempt():
            found = self.inspect(name)
            change(found["Spec"])
            path = f"/services/{found['ID']}/update?version={found['Version']['Index']}"
            return self.request("POST", path, found["Spec"]).status == 200

        until(attempt)

    def tasks(self, name):
        return self.api(
            "GET", "/tasks?filters=" + urllib.parse.quote(json.dumps({"service": [self.inspect(name)["ID"]]}))
        )

    def running(self, name):
        """The IDs of the tasks that run and are meant to."""
        return {
            task["ID"]
            for task in self.tasks(name)
            if task["Status"]["State"] == task["DesiredState"] == "running"
        }

    def fingerprint(self):
        """Changes with a write to a service, which also sets its previous spec, and with every new task."""
        return (
            {each["ID"]: (each["Spec"], each.get("PreviousSpec")) for each in self.api("GET", "/services")},
            {task["ID"] for task in self.api("GET", "/tasks") if task["DesiredState"] != "remove"},
        )

    def inside(self, state, script):
        """Runs a script in the first instance of a current state."""
        instance = state["Instances"][0]
        container = self.api("GET", f"/tasks/{instance['Id']}")["Status"]["ContainerStatus"]["ContainerID"]
        return self.docker("exec", container, "sh", "-c", script, node=instance["Node"][-1])

    def clear(self):
        for each in self.api("GET", "/services"):
            self.request("DELETE", f"/services/{each['ID']}")
        until(lambda: not any(task["Status"]["State"] == "running" for task in self.api("GET", "/tasks")))
        for collection in ("configs", "secrets"):
            for each in self.api("GET", f"/{collection}"):
                self.api("DELETE", f"/{collection}/{each['ID']}")
        for each in self.api("GET", "/networks"):
            if each["Scope"] == "swarm" and not each["Ingress"]:
                until(lambda: self.request("DELETE", f"/networks/{each['Id']}").status in (200, 204, 404))
        for node in self.api("GET", "/nodes"):
            plain = {"Role": node["Spec"]["Role"], "Availability": "active", "Labels": {}}
            if node["Spec"] != plain:
                self.api("POST", f"/nodes/{node['ID']}/update?version={node['Version']['Index']}", plain)


@contextmanager
def forwarded_from_node_1(afd, lab):
    """Makes `afd` start on the lab's first node, where containers reach it, and forwards its port."""
    afd.wrapper, afd.environment = lab.command("in", 1), {"LAB": lab.environment["LAB"]}
    forward = lab.spawn("forward", 1, afd.port, afd.port)

    def is_forwarded():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", afd.port)) == 0

    try:
        until(is_forwarded)
        yield afd
    finally:
        forward.terminate()
        forward.wait()
