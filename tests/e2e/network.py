"""Hosts in network namespaces, on one bridge, between which packets can be dropped."""

import ctypes
import http.client
import os
import socket
from concurrent.futures import ThreadPoolExecutor

from harness import run

CLONE_NEWNET = 0x40000000


class Host:
    def __init__(self, space, address):
        self.space, self.address = space, address
        self.wrapper = ("nsenter", f"--net=/run/netns/{space}")

    def run(self, *command):
        return run(*self.wrapper, *command)

    def ignore(self, *others):
        """Drops their packets without a word, as a broken network does."""
        self.run("iptables", "-A", "INPUT", "-s", ",".join(each.address for each in others), "-j", "DROP")

    def dropped(self):
        rules = self.run("iptables", "-L", "INPUT", "-nvx").splitlines()
        return sum(int(rule.split()[0]) for rule in rules if " DROP " in rule)

    def mend(self):
        self.run("iptables", "-F", "INPUT")

    def connect(self, port, timeout):
        """To the host's own loopback, which no partition cuts."""

        def socket_inside():
            with open(f"/run/netns/{self.space}") as space:
                assert ctypes.CDLL(None).setns(space.fileno(), CLONE_NEWNET) == 0
            return socket.socket()

        # A socket stays in the namespace of the thread that made it.
        with ThreadPoolExecutor(1) as thread:
            inside = thread.submit(socket_inside).result()
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.sock, connection.auto_open = inside, False
        inside.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        inside.settimeout(timeout)
        inside.connect(("127.0.0.1", port))
        return connection


class Network:
    def __init__(self):
        self.switch, self.hosts = f"af-faults{os.getpid()}", []
        run("ip", "netns", "add", self.switch)
        run("ip", "-n", self.switch, "link", "add", "bridge0", "up", "type", "bridge")

    def add(self):
        number = len(self.hosts) + 1
        host, port = Host(f"{self.switch}.{number}", f"10.78.0.{number}"), f"port{number}"
        run("ip", "netns", "add", host.space)
        self.hosts.append(host)
        for space, command in (
            (self.switch, f"link add {port} type veth peer name eth0 netns {host.space}"),
            (self.switch, f"link set {port} master bridge0 up"),
            (host.space, f"address add {host.address}/24 dev eth0"),
            (host.space, "link set eth0 up"),
            (host.space, "link set lo up"),
        ):
            run("ip", "-n", space, *command.split())
        return host

    def down(self):
        for space in (self.switch, *(host.space for host in self.hosts)):
            run("ip", "netns", "delete", space)
