"""Runs the same work on afd and on its peers in alternation, and prints Markdown tables.

A wrong result gives exit code 1; a missed target does not. AF_BUILD_DIR names a tree that is built already.
Data goes under TMPDIR (default /var/tmp), which must be on a real disk for writes to mean anything.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterable

import backups
import cluster
import footprint
import library
import reaction
import report
import sandboxes
import stacks
import startup
import throughput
import watches
from wide import connections, limits, restores, sandbox, scenarios, swarm, topics
from processes import Failure, allow_most_descriptors, exit_on_signals
from rounds import Effort

Group = Callable[[Effort], Iterable[report.AnyRow]]
SETS: dict[str, dict[str, Group]] = {
    "table": {
        "library-writes": library.writes,
        "library-reads": library.reads,
        "rest-writes": throughput.writes,
        "rest-reads": throughput.reads,
        "latency": watches.latency,
        "fan-out": watches.fan_out,
        "start": startup.start,
        "create": stacks.create,
        "change": reaction.change,
        "idle": footprint.idle,
        "million": footprint.million,
    },
    "cluster": {"cluster-rates": cluster.rates, "cluster-cpu": cluster.cpu, "failover": cluster.failover},
    "more": {
        "stable": stacks.stable,
        "unchanged": stacks.unchanged,
        "drift": reaction.drift,
        "lag": backups.lag,
        "restore": backups.restore,
        "change-sets": sandboxes.change_sets,
    },
    "wide": {
        "keys": topics.keys,
        "types": topics.types,
        "values": topics.values,
        "topics": topics.topics,
        "connections": connections.connections,
        "services": swarm.services,
        "history": swarm.history,
        "logs": swarm.logs,
        "sandbox": sandbox.sandbox,
        "restores": restores.restores,
        "scenarios": scenarios.scenarios,
        "limits": limits.limits,
    },
}
GROUPS = {name: group for groups in SETS.values() for name, group in groups.items()}


def read_arguments() -> tuple[list[str], Effort]:
    names = "\n".join(f"  {name}: {' '.join(groups)}" for name, groups in SETS.items())
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description=__doc__,
        epilog=f"sets, and their groups:\n{names}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--quick", action="store_true", help="few and short rounds, for rough figures")
    parser.add_argument("--rounds", type=int, metavar="N", help="rounds of each measurement, 1 to 1000")
    parser.add_argument("names", nargs="*", metavar="NAME", help="sets or groups (default: table cluster)")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds is not None and not 1 <= arguments.rounds <= 1000:
        parser.error("--rounds must be from 1 to 1000")
    chosen = [group for name in arguments.names or ["table", "cluster"] for group in SETS.get(name, [name])]
    for name in chosen:
        if name not in GROUPS:
            parser.error(f"there is no set or group '{name}'; --help lists them")
    return chosen, Effort(arguments.quick, arguments.rounds)


def main() -> None:
    names, effort = read_arguments()
    exit_on_signals()
    allow_most_descriptors()
    print(report.heading())
    printer = report.Printer()
    times, failed = [], []
    for name in names:
        began = time.monotonic()
        try:
            for row in GROUPS[name](effort):
                printer.add(row)
        except (Failure, OSError) as failure:
            print(f"bench: {name}: {failure}", file=sys.stderr)
            failed.append(name)
        times.append(f"{name} {time.monotonic() - began:.0f} s")
    print(f"\nbench: {', '.join(times)}", file=sys.stderr)
    if failed:
        sys.exit(f"bench: FAILED: {', '.join(failed)}")


if __name__ == "__main__":
    main()
