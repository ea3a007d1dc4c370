"""An afd process, as REST and afctl meet it."""

import copy
import http.client
import json
import re
import subprocess
from pathlib import Path

from harness.processes import BUILD, Process, clean_environment, until
from harness.rest import Events, exchange
from harness.specs import service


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
