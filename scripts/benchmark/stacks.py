"""Applying a stack file, beside `docker stack deploy`."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from afd import Afd, running_afd
from lab import Lab, running_lab
from processes import check, run, scratch
from report import Row, ratio_row
from rounds import Effort, alternate, milliseconds, pause
from services import MANY, specs, stack_file

Deploy = Callable[[Lab, Path], None]
STACK = "s"
PEER = "`docker stack deploy`"


def require_waiting_cli() -> None:
    check(
        "--detach" in run("docker", "stack", "deploy", "--help"),
        "`stable` needs `docker stack deploy --detach`, which came with Docker CLI 26, and the docker on "
        "PATH lacks it. conda-forge's docker-cli has it, and so has Docker's own package, docker-ce-cli.",
    )


def apply(afd: Afd, file: Path) -> None:
    afd.ctl("apply", "-f", file, "--stack", STACK)


def deploy(lab: Lab, file: Path, *options: str) -> None:
    lab.docker("stack", "deploy", "--resolve-image", "never", *options, "-c", file, STACK)


def create_directly(lab: Lab, _: Path) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(partial(lab.post, "/services/create"), specs(MANY, replicas=0)))


def compare_new(count: int, replicas: int, rounds: int, *peers: Deploy) -> list[list[float]]:
    with running_lab() as lab, scratch() as folder:
        file = stack_file(folder, count, replicas)

        def measure(work: Callable[[], None]) -> float:
            taken = milliseconds(work)
            lab.check_holds(services=count, containers=count * replicas)
            return taken

        def our_turn() -> float:
            lab.empty()
            with running_afd(lab) as afd:
                taken = measure(lambda: apply(afd, file))
                afd.check_states("Running" if replicas else "Stopped", count)
                return taken

        def peer_turn(peer: Deploy) -> float:
            lab.empty()
            return measure(lambda: peer(lab, file))

        return alternate(rounds, our_turn, *(partial(peer_turn, peer) for peer in peers))


def stable(effort: Effort) -> list[Row]:
    require_waiting_cli()
    ours, peer = compare_new(10, 1, effort.rounds(1), lambda lab, file: deploy(lab, file, "--detach=false"))
    return [ratio_row("10 services, until stable for 5 s", ours, f"{PEER}, waiting", peer, " ms", must=8)]


def create(effort: Effort) -> list[Row]:
    ours, cli, bare = compare_new(MANY, 0, effort.rounds(3), deploy, create_directly)
    work = f"{MANY:,} new services"
    return [
        ratio_row(work, ours, PEER, cli, " ms", must=1),
        ratio_row(work, ours, "Engine API, 8 at a time", bare, " ms", aim=1),
    ]


def unchanged(effort: Effort) -> list[Row]:
    with running_lab() as lab, scratch() as folder:
        file, converted = stack_file(folder, MANY, 0), folder / "specs.json"

        def our_turn() -> dict[str, float]:
            lab.empty()
            with running_afd(lab) as afd:
                body = afd.ctl("convert", "-f", file, "--stack", STACK)
                converted.write_text(body)
                apply(afd, file)
                lab.check_holds(services=MANY, containers=0)
                path = f"/_/apply?stack={STACK}&wait=stable"
                writes, versions = afd.metric("af_engine_writes_total"), lab.versions()
                taken = {
                    "`afctl`, stack file": milliseconds(lambda: apply(afd, file)),
                    "`afctl`, JSON": milliseconds(lambda: apply(afd, converted)),
                    "REST": milliseconds(lambda: afd.text("POST", path, body)),
                }
                # A needless write could come after the answer.
                pause()
                check(afd.metric("af_engine_writes_total") == writes, "afd wrote to the engine needlessly")
                check(lab.versions() == versions, "services were updated, though afd counted no write")
                afd.check_states("Stopped", MANY)
                return taken

        def peer_turn() -> dict[str, float]:
            lab.empty()
            deploy(lab, file)
            lab.check_holds(services=MANY, containers=0)
            return {PEER: milliseconds(lambda: deploy(lab, file))}

        ours, peer = alternate(effort.rounds(3), our_turn, peer_turn)
    return [
        ratio_row(
            f"{MANY:,} services unchanged: {way}",
            [turn[way] for turn in ours],
            PEER,
            [turn[PEER] for turn in peer],
            " ms",
            must=10,
        )
        for way in ours[0]
    ]
