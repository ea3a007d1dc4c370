"""The framework's own services, as plain processes beside an afd."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from afd import Afd, built
from processes import scratch, server

ROOT = "OnPP"


@contextmanager
def running(afd: Afd, name: str, ready: str, **settings: str) -> Iterator[int]:
    with scratch() as folder:
        log = folder / f"{name}.log"
        with server(
            [built(f"bin/{name}")], log, lambda: ready in log.read_text(), afd.variables | settings
        ) as pid:
            yield pid


def running_sandbox_manager(afd: Afd) -> AbstractContextManager[int]:
    return running(afd, "af-sandbox", "serving", roots=ROOT)


def running_persistence(afd: Afd, volume: Path, restores: bool = False) -> AbstractContextManager[int]:
    ready = "restored revision" if restores else "caught up"
    return running(afd, "af-persistence", ready, AF_VOLUME_DATA=str(volume), restore=str(restores).lower())
