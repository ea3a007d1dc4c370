"""Debian's etcd, as a process that a test starts."""

import base64
import http.client
import json
import shutil
import subprocess
import uuid

from harness import Process, clean_environment, exchange, free_port, run, until


def encoded(data):
    return base64.b64encode(data).decode()


def span(prefix):
    return {"key": encoded(prefix.encode()), "range_end": encoded(prefix.encode() + b"\xff")}


class Etcd(Process):
    """One member. It has etcd's default settings, but for `arguments`."""

    def __init__(self, folder, *arguments, host="127.0.0.1", scheme="http"):
        self.folder, self.arguments, self.port = folder, arguments, free_port()
        self.log_file = folder.with_suffix(".log")
        self.url, self.peer_url = f"{scheme}://{host}:{self.port}", f"http://{host}:{free_port()}"
        self.members, self.wrapper, self.credentials, self.process = [self], (), (), None
        folder.mkdir()

    def identity(self):
        cluster = ",".join(f"{each.folder.name}={each.peer_url}" for each in self.members)
        return [
            *("--name", self.folder.name, "--data-dir", self.folder / "data"),
            *("--initial-cluster", cluster, "--initial-advertise-peer-urls", self.peer_url),
        ]

    def spawn(self):
        addresses = ("--listen-peer-urls", self.peer_url, "--advertise-client-urls", self.url)
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, "etcd", *self.identity(), *addresses]
                + ["--listen-client-urls", self.url, *self.arguments],
                stderr=log,
                cwd=self.folder,
                env=clean_environment(),
            )
        return self

    def start(self):
        until(self.spawn().is_healthy)
        return self

    def ctl_command(self, *arguments):
        return [*self.wrapper, "etcdctl", "--endpoints", self.url, *self.credentials, *arguments]

    def ctl(self, *arguments):
        return run(*self.ctl_command(*arguments))

    def is_healthy(self):
        assert self.process.poll() is None, self.log[-3000:]
        asking = self.ctl_command("--command-timeout=1s", "get", "health")
        return subprocess.run(asking, capture_output=True, env=clean_environment()).returncode == 0

    def status(self):
        return json.loads(self.ctl("endpoint", "status", "-w", "json"))[0]["Status"]

    def leads(self):
        status = self.status()
        return status.get("leader") == status["header"]["member_id"]

    def ask(self, method, **request):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        return exchange(connection, "POST", f"/v3/kv/{method}", request)

    def call(self, method, **request):
        answer = self.ask(method, **request)
        assert answer.status == 200, answer
        return answer.json

    def revision(self):
        return int(self.call("range", key=encoded(b"any"))["header"]["revision"])

    def contents(self, prefix="/af/", revision=0):
        found = self.call("range", **span(prefix), revision=revision).get("kvs", [])
        return {base64.b64decode(each["key"]): base64.b64decode(each.get("value", "")) for each in found}

    def put(self, key, value):
        self.call("put", key=encoded(key), value=encoded(value))

    def erase(self, prefix):
        self.call("deleterange", **span(prefix))

    def restore(self, snapshot):
        """Starts again from a snapshot, as the same cluster, and with no hint to its clients."""
        self.kill()
        shutil.rmtree(self.folder / "data")
        self.ctl("snapshot", "restore", snapshot, *self.identity())
        self.start()


class FolderInEtcd:
    """Keeps the IL of a data folder under a prefix that shares the folder's fate.

    So a test that deletes the folder gets an empty IL, and one that puts a copy back gets the IL of then.
    """

    def __init__(self, etcd, folder):
        self.etcd, self.folder, self.file = etcd, folder, folder / "harness.json"
        self.noted = None

    def flags(self):
        if not self.file.exists():
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self.file.touch(0o600)
            self.note(f"/test/{uuid.uuid4()}/", 0)
        prefix, revision = json.loads(self.file.read_text())
        if (prefix, revision) != self.noted:
            old = self.etcd.contents(prefix, revision)
            self.etcd.erase(prefix)
            for key, value in old.items():
                self.etcd.put(key, value)
            self.note(prefix, self.etcd.revision())
        return "--etcd", self.etcd.url, "--etcd-prefix", prefix

    def note(self, prefix, revision):
        self.noted = (prefix, revision)
        self.file.write_text(json.dumps(self.noted))

    def stopped(self):
        if self.file.exists():
            self.note(self.noted[0], self.etcd.revision())
