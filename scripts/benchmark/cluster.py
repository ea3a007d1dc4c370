"""Three afd nodes on three etcd members."""

import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import library
import loads
from afd import Afd, running_afd
from data import IN_FLIGHT, TOPIC, make_values
from lab import Lab, moment, running_lab
from peers import Etcd, etcd_flags, running_etcd
from processes import check, until
from report import Row, limit_row, ratio_row
from rounds import Effort, alternate, pause
from services import spec
from stores import AfdStore, EtcdStore
from usage import cpu_percents

SIZE = 3
CLIENTS = 20
WRITES_PER_SECOND = 200


@contextmanager
def running_cluster(lab: Lab | None = None, size: int = SIZE) -> Iterator[tuple[list[Afd], list[Etcd]]]:
    with running_etcd(SIZE) as members, ExitStack() as stack:
        yield [
            stack.enter_context(running_afd(lab, *etcd_flags(members), f"--node-name=node{number}"))
            for number in range(size)
        ], members


def rates(effort: Effort) -> list[Row]:
    rows = []
    with running_cluster() as (nodes, members):
        ours, direct = AfdStore(nodes[0]), EtcdStore(members[0])
        ours.fill(make_values())
        direct.fill(make_values())
        # Reads go first, before writes have left etcd anything to tidy up.
        for work, verb, must, aim in ("linearizable reads", "get", 3, None), (
            "durable writes",
            "put",
            1.3,
            2,
        ):
            for where, count in ("one node", 1), ("three nodes", SIZE):
                through, beside = alternate(
                    effort.rounds(3),
                    partial(
                        library.rate,
                        ours,
                        [loads.library(node) for node in nodes[:count]],
                        verb,
                        effort.seconds(2 if verb == "put" else 1),
                    ),
                    partial(
                        library.rate,
                        direct,
                        [loads.peer("etcd", each) for each in members[:count]],
                        verb,
                        effort.seconds(2 if verb == "put" else 1),
                    ),
                )
                rows.append(
                    ratio_row(
                        f"Cluster: {work}, clients on {where}",
                        through,
                        "its etcd, directly",
                        beside,
                        "/s",
                        must,
                        aim,
                    )
                )
    return rows


@contextmanager
def watching(nodes: list[Afd], clients: int, seconds: float) -> Iterator[None]:
    """Meanwhile one client writes, and none may see an error or miss a change."""

    def watches() -> float:
        return sum(node.metric("af_il_watches") for node in nodes)

    pause()
    others = watches()
    with ThreadPoolExecutor() as pool:
        load = pool.submit(
            loads.watched, loads.library(*nodes), seconds + 1, clients, clients, IN_FLIGHT, WRITES_PER_SECOND
        )
        until("the clients to watch", lambda: load.done() or watches() >= others + clients)
        pause()
        yield
        is_early = load.done()
        load.result()
        check(not is_early, "the clients ended before the measurement")


def cpu(effort: Effort) -> list[Row]:
    seconds = effort.seconds(3)
    with running_cluster() as (nodes, _):
        nodes[0].create_topic(TOPIC)
        pids = [node.pid for node in nodes]
        with watching(nodes, 2 * CLIENTS, seconds):
            doubled = cpu_percents(pids, seconds)
        with watching(nodes, CLIENTS, 2 * seconds):
            usual = cpu_percents(pids, seconds)
            os.kill(pids.pop(), signal.SIGKILL)
            bereft = cpu_percents(pids, seconds)

    def row(event: str, shares: list[float]) -> Row:
        after, before = max(zip(shares, usual), key=lambda pair: pair[0] / pair[1])
        work = f"Cluster: growth of a node's CPU use when {event}"
        return limit_row(work, [after / before], "x", must=2)._replace(
            comparison=f"{before:.1f}% to {after:.1f}% of a core"
        )

    return [row(f"{CLIENTS} clients double", doubled), row("a node is lost", bereft)]


def failover(effort: Effort) -> list[Row]:
    rounds = effort.rounds(3)
    seconds = []
    with running_lab() as lab, running_cluster(lab, max(SIZE, rounds + 1)) as (nodes, _):
        nodes[0].apply(spec("steady", replicas=1), wait="running")
        [task] = lab.running_tasks()
        for number in range(rounds):
            [leader] = until("a leader", lambda: [node for node in nodes if node.metric("af_cluster_leader")])
            nodes.remove(leader)
            pause()
            killed = time.time()
            os.kill(leader.pid, signal.SIGKILL)
            nodes[0].apply(spec(f"after{number}", replicas=0))
            seconds.append(moment(lab.get(f"/services/after{number}")["CreatedAt"]) - killed)
        check([each["ID"] for each in lab.running_tasks()] == [task["ID"]], "a new leader restarted a task")
    return [limit_row("Cluster: leader killed, until the next creates a service", seconds, " s", must=5)]
