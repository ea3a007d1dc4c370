"""What the end-to-end tests drive: real afd processes, and real swarms from scripts/swarm-lab."""

import copy
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.parse
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("AF_BUILD_DIR", ROOT / "build"))
IMAGE = "lab/busybox:1"
IDLE = "trap 'exit 0' TERM; sleep 86400 & wait"


def until(condition, timeout=60):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition did not hold within {timeout} s"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def clean_environment(**more):
    """Nothing in it can lead a test to the user's own Docker or afd."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("DOCKER_", "AF_"))}
    return {**kept, "DOCKER_HOST": "unix:///nonexistent", "DOCKER_CONFIG": "/nonexistent", **more}


def run(*command, code=0, stdin="", **environment):
    """What a program prints, on both streams."""
    done = subprocess.run(
        command,
        input=stdin,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=clean_environment(**environment),
        timeout=600,
    )
    assert done.returncode == code, done.stdout
    return done.stdout


def make_certificates(folder, address):
    """ca.pem, and cert.pem with key.pem for both a server at the address and a client."""
    folder.mkdir()
    new = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split()
    authority, key = folder / "ca.pem", folder / "ca.key"
    run(*new, "-subj", "/CN=authority", "-keyout", key, "-out", authority)
    run(
        *(*new, "-subj", "/CN=peer", "-keyout", folder / "key.pem", "-out", folder / "cert.pem"),
        *("-CA", authority, "-CAkey", key),
        *("-addext", f"subjectAltName=IP:{address}", "-addext", "basicConstraints=CA:FALSE"),
    )
    return folder


def service(name, script=None, replicas=1, container=None, **fields):
    """A spec in the flat form that starts, proves itself and stops quickly."""
    spec = {
        "Name": name,
        "ContainerSpec": {"Image": IMAGE, **(container or {})},
        "Mode": {"Replicated": {"Replicas": replicas}},
        "RestartPolicy": {"Delay": "100ms"},
        "UpdateConfig": {"Monitor": "1s"},
        **fields,
    }
    if script:
        spec["ContainerSpec"]["Args"] = ["sh", "-c", script]
    return spec


def job(name, script, **fields):
    spec = service(name, script, **{"Mode": {"ReplicatedJob": {}}, **fields})
    del spec["UpdateConfig"]
    return spec


def on_node(number):
    return {"Constraints": [f"node.hostname==node{number}"]}


class Answer:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.text = response.read().decode()

    @property
    def json(self):
        return json.loads(self.text)

    def __repr__(self):
        return f"<{self.status} {self.text[:2000]}>"


def exchange(connection, method, path, body=None, headers=None):
    if body is not None and not isinstance(body, (str, bytes)):
        body = json.dumps(body)
    if isinstance(body, str):
        body = body.encode()
    connection.request(method, path, body, {"Content-Type": "application/json", **(headers or {})})
    return Answer(connection.getresponse())


class Events:
    """A stream of server-sent events, as (type, data, id)."""

    def __init__(self, connection, path, headers, may_be_unavailable=False):
        self.connection = connection
        connection.request("GET", path, headers=headers)
        self.response = connection.getresponse()
        if may_be_unavailable and self.response.status == 503:
            raise ConnectionError("afd is unavailable")
        assert self.response.status == 200
        self.deadline = time.monotonic() + 100

    def next(self):
        fields = {}
        while (line := self.response.readline().decode()) != "\n" or not fields:
            assert time.monotonic() < self.deadline, "the event that was waited for did not come"
            if not line.endswith("\n"):
                raise ConnectionError("the stream has ended")
            name, _, value = line.rstrip("\n").partition(": ")
            if name not in ("", ":"):
                fields[name] = value
        return fields["event"], json.loads(fields["data"]), fields.get("id")

    def states_until(self, is_last):
        """The values that are put, up to the first for which `is_last` holds."""
        values = []
        while not values or not is_last(values[-1]):
            kind, data, _ = self.next()
            if kind == "put":
                values.append(data["value"])
        return values


class Process:
    """A server that has a `process` and a `log_file`."""

    def kill(self):
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        until(lambda: "(stopped)" in Path(f"/proc/{self.process.pid}/status").read_text())

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    @property
    def log(self):
        return self.log_file.read_text()


class InFolder:
    """The embedded store. `etcd.FolderInEtcd` is the other."""

    def flags(self):
        return ()

    def stopped(self):
        pass


class Afd(Process):
    def __init__(self, folder, *arguments, **environment):
        self.folder = Path(folder)
        self.arguments = arguments
        self.environment = environment
        self.log_file = self.folder.with_suffix(".log")
        self.host = "127.0.0.1"
        self.port = 0
        self.wrapper = ()
        self.store = InFolder()
        self.process = None

    def command(self):
        return [
            BUILD / "bin/afd",
            "--data-dir",
            self.folder,
            "--listen",
            f"{self.host}:{self.port}",
            *self.store.flags(),
            *self.arguments,
        ]

    def start(self, wrapper=()):
        return self.spawn(wrapper).until_listening()

    def spawn(self, wrapper=()):
        self.log_offset = len(self.log) if self.log_file.exists() else 0
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, *wrapper, *self.command()],
                stderr=log,
                env=clean_environment(**self.environment),
            )
        return self

    def until_listening(self):
        def listening():
            assert self.process.poll() is None, self.log
            return re.compile(r"listening on (\S+:(\d+))").search(self.log, self.log_offset)

        found = until(listening)
        self.url, self.port = found[1], int(found[2])
        self.token = (self.folder / "admin.token").read_text(encoding="utf-8-sig").strip()
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log
        self.store.stopped()

    @property
    def auth(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def using(self, token):
        """The same afd, as the holder of another token meets it."""
        other = copy.copy(self)
        other.token = token
        return other

    def holder(self, name, *rights):
        """Creates a token, with the flags of afctl, and uses it."""
        return self.using(self.ctl("token", "create", name, *rights).stdout.strip())

    def contents(self):
        """All that the IL holds, but for its audit log."""
        topics = set(self.ok("GET", "/internalTopics/keys")) - {"AFAudit"}
        return {topic: self.ok("GET", f"/{topic}/values") for topic in topics}

    def audit(self, **wanted):
        """The lines of the audit log that have these fields."""
        lines = json.loads(self.ctl("audit", "-o", "json").stdout)
        return [line for line in lines if wanted.items() <= line.items()]

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=150)

    def request(self, method, path, body=None, headers=None):
        return exchange(self.connect(), method, path, body, {**self.auth, **(headers or {})})

    def ok(self, method, path, body=None, headers=None):
        answer = self.request(method, path, body, headers)
        assert answer.status == 200, answer
        return answer.json

    def events(self, topic, query="", headers=None):
        return Events(self.connect(), f"/{topic}/events?{query}", {**self.auth, **(headers or {})})

    def metric(self, name):
        return float(re.search(rf"^{name} (\S+)$", self.request("GET", "/metrics").text, re.M)[1])

    def peak_memory(self):
        return 1024 * int(
            re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]
        )

    def post(self, spec):
        """Returns the revision, without waiting."""
        return self.ok("POST", "/AFDesiredStates/values", spec)["revision"]

    def try_apply(self, *documents, wait="stable", query=""):
        return self.request("POST", f"/_/apply?wait={wait}&timeout=120s&{query}", list(documents))

    def apply(self, *documents, **options):
        answer = self.try_apply(*documents, **options)
        assert answer.status == 200, answer
        return {state["Name"]: state for state in answer.json["states"]}

    def state(self, name):
        return self.ok("GET", f"/AFCurrentStates/values/{name}")

    def wait(self, name, what="stable"):
        return self.ok("GET", f"/AFCurrentStates/values/{name}?wait={what}&timeout=120s")

    def until_state(self, name, **wanted):
        """The first state of the service that has these fields."""
        events = self.events("AFCurrentStates", f"key={name}")
        return events.states_until(lambda state: wanted.items() <= state.items())[-1]

    def settle(self):
        """Returns once the reconciler has been through everything that was written before."""
        self.apply(service("zz-marker", replicas=0))
        self.ok("POST", "/_/delete?wait=gone", {"services": ["zz-marker"]})

    def start_ctl(self, *arguments, **environment):
        return subprocess.Popen(
            [BUILD / "bin/afctl", *arguments],
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=clean_environment(**{"AF_URL": self.url, "AF_TOKEN": self.token, **environment}),
        )

    def ctl(self, *arguments, stdin="", code=0, **environment):
        process = self.start_ctl(*arguments, **environment)
        out, err = process.communicate(stdin if isinstance(stdin, str) else json.dumps(stdin), 150)
        assert process.returncode == code, f"exit {process.returncode}\n{out}{err}"
        return subprocess.CompletedProcess(arguments, code, out, err)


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


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("docker", timeout=60)
        self.socket_path = path

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(self.socket_path)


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
