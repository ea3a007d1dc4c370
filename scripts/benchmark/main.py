"""Runs the same work on afd and on its peers in alternation, and prints a Markdown table.

A wrong result ends the run with exit code 1; a missed target does not.
Data goes under TMPDIR (default /var/tmp), which must be on a real disk for `writes` to mean anything.
"""

import argparse
import sys

import footprint
import library
import reaction
import report
import stacks
import startup
import throughput
import workloads
from processes import Failure, exit_on_signals
from rounds import Effort

BENCHMARKS = {
    "writes": throughput.writes,
    "reads": throughput.reads,
    "library-writes": library.writes,
    "library-reads": library.reads,
    "lag": workloads.lag,
    "restore": workloads.restore,
    "sandboxes": workloads.sandboxes,
    "start": startup.start,
    "stable": stacks.stable,
    "unchanged": stacks.unchanged,
    "create": stacks.create,
    "drift": reaction.drift,
    "change": reaction.change,
    "rest": footprint.rest,
}


def read_arguments() -> tuple[list[str], Effort]:
    parser = argparse.ArgumentParser(
        "scripts/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="few and short rounds, for rough figures")
    parser.add_argument("--rounds", type=int, metavar="N", help="rounds of each benchmark, 1 to 1000")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)} (default: all)")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds is not None and not 1 <= arguments.rounds <= 1000:
        parser.error("--rounds must be from 1 to 1000")
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark '{name}'; choose from {', '.join(BENCHMARKS)}")
    return arguments.names or list(BENCHMARKS), Effort(arguments.quick, arguments.rounds)


def main() -> None:
    names, effort = read_arguments()
    exit_on_signals()
    if "stable" in names:
        stacks.require_waiting_cli()
    heading = report.heading()
    rows: list[report.Row] = []
    try:
        for name in names:
            print(f"bench: running {name}", file=sys.stderr)
            rows += BENCHMARKS[name](effort)
    finally:
        # A late failure should not cost the minutes of figures before it.
        if rows:
            print(heading, report.table(rows), sep="\n\n")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"bench: FAILED: {failure}")
