"""Linearizable and Gapless, while nodes and etcd members are killed, paused and parted.

Each of the main faults comes once. AF_FAULT_SECONDS adds the others and repeats them all for that long, and
AF_SEED picks their order and victims.
"""

import collections
import os
import time
from contextlib import ExitStack
from random import Random

from backups import create
from cluster import Probe
from faults import Faults, Sites
from history import check_gapless, check_linearizable, summary
from network import Network
from workload import Workload

SEED = int(os.environ.get("AF_SEED", 1))
SECONDS = int(os.environ.get("AF_FAULT_SECONDS", 0))


def inflict_all(faults, random):
    deadline, fired = time.monotonic() + SECONDS, collections.Counter()
    kinds = faults.kinds + (faults.further_kinds if SECONDS else [])
    while not fired or time.monotonic() < deadline:
        for kind in random.sample(kinds, len(kinds)):
            began = time.monotonic()
            print(kind.__name__, end="", flush=True)
            faults.inflict(kind)
            print(f": {time.monotonic() - began:.1f} s")
            fired[kind.__name__] += 1
    return fired


def test_linearizable_and_gapless_under_faults(tmp_path):
    print(f"\nseed {SEED}; the logs are in {tmp_path}")
    random = Random(SEED)
    with ExitStack() as cleanup:
        network = Network()
        cleanup.callback(network.down)
        sites = Sites(network, tmp_path)
        cleanup.callback(sites.end)
        sites.start()
        first = sites.nodes[0]

        create(first, "Counters")
        first.ok("PUT", "/Counters/values/n", 0)
        wrapper = network.add().wrapper
        counter = Probe(tmp_path / "count.log", sites.nodes, "count", "Counters", "n", 1, wrapper=wrapper)
        cleanup.callback(counter.kill)
        workload = Workload(sites.nodes, SEED)
        cleanup.callback(workload.abandon)
        workload.start()

        fired = inflict_all(Faults(sites, workload, counter, random), random)
        counter.until_more()
        increments = counter.finish_counting(first, "/Counters/values/n")
        history = workload.finish()
    counts = summary(history)
    print(f"{fired.total()} faults, {increments} increments through the library, {counts}")
    check_linearizable(history)
    check_gapless(history)
    assert all(counts.get(kind) for kind in ("reads", "writes mismatch", "writes in doubt", "events"))
