"""Three afd nodes and three etcd members, each on a host of its own, and what can befall them."""

import signal
from contextlib import contextmanager

from cluster import Node, without
from etcd import Etcd
from harness import until


class RemoteNode(Node):
    def __init__(self, folder, site, members):
        urls = ",".join(member.url for member in members)
        super().__init__(folder, urls, "--no-reconcile", "--advertise", site.address)
        self.site, self.wrapper, self.host = site, site.wrapper, "0.0.0.0"

    def until_listening(self):
        super().until_listening()
        self.url = f"https://{self.site.address}:{self.port}"
        return self

    def connect(self, timeout=60):
        return self.site.connect(self.port, timeout)


class Sites:
    def __init__(self, network, folder):
        self.members, self.nodes = [], []
        for number in range(3):
            site = network.add()
            # As in deploy/cluster/: a member that returns forces no election.
            member = Etcd(folder / f"etcd{number}", "--pre-vote", host=site.address)
            member.site, member.wrapper, member.members = site, site.wrapper, self.members
            self.members.append(member)
        for number in range(3):
            members = self.members[number:] + self.members[:number]
            self.nodes.append(RemoteNode(folder / f"afd{number}", network.add(), members))
        self.all = self.members + self.nodes

    def start(self):
        for each in self.all:
            each.spawn()
        self.until_whole()

    def until_whole(self):
        for member in self.members:
            until(member.is_healthy)
        for node in self.nodes:
            until(node.until_listening().is_ready)
        until(lambda: all(len(node.members()) == len(self.nodes) for node in self.nodes))

    def etcd_leader(self):
        return until(lambda: next((member for member in self.members if member.leads()), None))

    def etcd_term(self):
        return max(member.status()["raftTerm"] for member in self.members)

    def end(self):
        for each in self.all:
            if each.process:
                each.kill()


@contextmanager
def killed(*victims):
    for victim in victims:
        victim.kill()
        assert victim.process.returncode == -signal.SIGKILL, f"it had ended by itself:\n{victim.log[-3000:]}"
    yield
    for victim in victims:
        victim.spawn()


@contextmanager
def paused(victim):
    victim.pause()
    yield
    victim.resume()


@contextmanager
def deaf(victims, others):
    for victim in victims:
        victim.site.ignore(*(other.site for other in others))
    yield
    until(lambda: sum(victim.site.dropped() for victim in victims) > 0)
    for victim in victims:
        victim.site.mend()


@contextmanager
def parted(victims, others):
    with deaf(victims, others), deaf(others, victims):
        yield


class Faults:
    """Each fault lasts until the nodes that it spares have served on, and those it does not have noticed."""

    def __init__(self, sites, workload, counter, random):
        self.sites, self.workload, self.counter, self.random = sites, workload, counter, random
        self.nodes, self.members = sites.nodes, sites.members
        self.kinds = [
            self.kill_a_node,
            self.pause_a_node,
            self.drop_the_answers_to_a_node,
            self.kill_the_leading_member,
            self.pause_the_leading_member,
            self.part_a_node_and_the_leading_member_from_the_rest,
            self.kill_the_majority,
        ]
        self.further_kinds = [
            self.kill_all,
            self.kill_a_node_whose_writes_are_held_up,
            self.cut_off_a_member_but_not_from_its_clients,
            self.pause_a_node_briefly,
        ]

    def serve_on(self, *victims):
        self.workload.until_commits(without(self.nodes, *victims), self.random.randrange(5, 40))

    def inflict(self, kind):
        term = self.sites.etcd_term()
        kind()
        self.sites.until_whole()
        self.serve_on()
        # Nodes wait out one election, but a split vote can take longer.
        if kind in (self.kill_the_majority, self.kill_all) or self.sites.etcd_term() > term + 1:
            self.counter.excuse_outage()
        self.counter.until_more(1)

    def kill_a_node(self):
        with killed(victim := self.random.choice(self.nodes)):
            self.serve_on(victim)

    def pause_a_node(self):
        with paused(victim := self.random.choice(self.nodes)):
            until(lambda: not without(self.nodes, victim)[0].members()[victim.name]["Up"])
            self.serve_on(victim)

    def pause_a_node_briefly(self):
        with paused(victim := self.random.choice(self.nodes)):
            self.serve_on(victim)

    def drop_the_answers_to_a_node(self):
        with deaf([victim := self.random.choice(self.nodes)], self.members):
            self.serve_on(victim)

    def kill_a_node_whose_writes_are_held_up(self):
        """Its kernel sends them again once the network is mended, which may be after its next start."""
        victim = self.random.choice(self.nodes)
        with deaf(self.members, [victim]):
            self.serve_on(victim)
            with killed(victim):
                pass

    def kill_the_leading_member(self):
        with killed(self.sites.etcd_leader()):
            self.serve_on()

    def pause_the_leading_member(self):
        with paused(self.sites.etcd_leader()):
            self.serve_on()

    def cut_off_a_member_but_not_from_its_clients(self):
        victim = self.random.choice(self.members)
        with parted([victim], without(self.members, victim)):
            self.serve_on()

    def part_a_node_and_the_leading_member_from_the_rest(self):
        victims = [node := self.random.choice(self.nodes), self.sites.etcd_leader()]
        with parted(victims, without(self.sites.all, *victims)):
            until(lambda: not node.is_ready())
            self.serve_on(node)

    def kill_the_majority(self):
        with killed(*self.random.sample(self.members, 2)):
            until(lambda: not any(node.is_ready() for node in self.nodes))

    def kill_all(self):
        with killed(*self.sites.all):
            pass
