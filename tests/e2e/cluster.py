"""Several afd nodes on one etcd, and the library's clients for them."""

import http.client
import subprocess
from contextlib import suppress

from harness import BUILD, Afd, Process, clean_environment, free_port, run, until

BROKEN = (OSError, http.client.HTTPException)


class Node(Afd):
    """It keeps its port when it is started again."""

    def __init__(self, folder, etcd_urls, *arguments):
        super().__init__(folder, *arguments)
        self.name, self.etcd_urls, self.port = folder.name, etcd_urls, free_port()

    def command(self):
        return [*super().command(), "--node-name", self.name, "--etcd", self.etcd_urls]

    def refusal(self):
        """What it says when it will not start."""
        return run("timeout", "60", *self.command(), code=1)

    def cluster(self):
        return self.ok("GET", "/_/cluster")

    def members(self):
        return {member["Name"]: member for member in self.cluster()["Members"]}

    def status_of(self, method, path, body=None):
        """None if it does not answer, as while it reads the IL anew."""
        with suppress(*BROKEN):
            return self.request(method, path, body).status

    def is_ready(self):
        return self.status_of("GET", "/readyz") == 200


def leader_of(nodes):
    """Waits until they agree on one of themselves."""

    def agreed():
        named = {node.cluster()["Leader"] for node in nodes}
        return next((node for node in nodes if named == {node.name}), None)

    return until(agreed)


def without(nodes, *gone):
    return [node for node in nodes if node not in gone]


def urls_of(nodes):
    return ",".join(node.url for node in nodes)


class Probe(Process):
    """cluster_probe, a client of libaf-il."""

    def __init__(self, log_file, nodes, *arguments, wrapper=()):
        self.log_file, self.outages, self.excused = log_file, 0, 0
        access = {"AF_TOKEN": nodes[0].token, "AF_CA_FILE": str(nodes[0].folder / "ca.pem")}
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*wrapper, BUILD / "tests/cluster_probe", *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=log,
                env=clean_environment(AF_URL=urls_of(nodes), **access),
            )

    def lines(self):
        """The whole ones so far, without the errors that were excused. There may be no others."""
        lines = self.log.split("\n")[:-1]
        assert [line for line in lines if line.startswith("error")][slice(self.excused, None)] == []
        return [line for line in lines if not line.startswith("error")]

    def excuse_outage(self):
        """After a time in which no node could serve, so that calls may have failed."""
        successes = self.log.count("ok ")
        until(lambda: self.log.count("ok ") > successes + 1)
        self.outages, self.excused = self.outages + 1, self.log.count("error: ")

    def until_lines(self, count):
        return until(lambda: len(lines := self.lines()) >= count and lines)

    def until_more(self, count=20):
        self.until_lines(len(self.lines()) + count)

    def finish_counting(self, node, path):
        """Ends `count`, checks that each increment was applied once, and gives their number."""
        self.process.stdin.close()
        assert self.process.wait(90) == 0
        counted = sorted(int(line.removeprefix("ok ")) for line in self.lines())
        applied = set(range(1, node.ok("GET", path) + 1))
        assert len(set(counted)) == len(counted) and applied >= set(counted)
        # An outage may leave a lane's last one in doubt.
        assert len(applied - set(counted)) <= self.outages
        return len(counted)


def migrate(afd, etcd, to, code=0):
    return run(
        BUILD / "bin/afd", "migrate", "--data-dir", afd.folder, "--etcd", etcd.url, "--to", to, code=code
    )
