"""Child processes, folders and waits, none of which can outlast the run."""

import os
import resource
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

T = TypeVar("T")
Variables = Mapping[str, str]
PATIENCE = 180
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Failure(Exception):
    """The work was not done properly, so its figures are void."""


def check(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def until(what: str, probe: Callable[[], T | None], every: float = 0.02, patience: float = PATIENCE) -> T:
    """Polls until the probe gives something true, and returns that."""
    deadline = time.monotonic() + patience
    while not (result := probe()):
        check(time.monotonic() < deadline, f"waited {patience} s in vain for {what}")
        time.sleep(every)
    return result


def exit_on_signals() -> None:
    def leave(number: int, _: object) -> None:
        # A second Ctrl-C must not cut the cleaning short.
        for each in SIGNALS:
            signal.signal(each, lambda *_: None)
        raise SystemExit(128 + number)

    for each in SIGNALS:
        signal.signal(each, leave)


def allow_most_descriptors() -> None:
    """Children inherit it."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds signals back, with handlers rather than a mask, which children would inherit."""
    held: list[int] = []
    handlers = {each: signal.signal(each, lambda number, _: held.append(number)) for each in SIGNALS}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="af-bench-") as folder:
        yield Path(folder)


@contextmanager
def spawned(
    command: list[str | Path], output: IO[str], variables: Variables
) -> Iterator[subprocess.Popen[bytes]]:
    """Nothing in the child's environment can lead it to the user's own Docker, afd or etcd."""
    kept = {key: text for key, text in os.environ.items() if not key.startswith(("DOCKER_", "AF_", "ETCD"))}
    environment = {**kept, "DOCKER_HOST": "unix:///nonexistent", "DOCKER_CONFIG": "/nonexistent", **variables}
    try:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    except OSError as error:
        raise Failure(f"cannot start {command[0]}: {error.strerror}") from error
    try:
        yield process
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run(*command: str | Path, exits: int = 0, variables: Variables = {}) -> str:
    """Returns what a command printed, if it ends in time and as expected."""
    with tempfile.TemporaryFile("w+") as output:
        with spawned(list(command), output, variables) as process:
            # Popen.wait polls when given a time-out, which would add up to 50 ms to what is being timed.
            with open(os.pidfd_open(process.pid), "rb") as ended, selectors.PollSelector() as selector:
                selector.register(ended, selectors.EVENT_READ)
                in_time = selector.select(PATIENCE)
        output.seek(0)
        text = output.read()
    outcome = f"exited with {process.returncode}" if in_time else f"took over {PATIENCE} s"
    check(process.returncode == exits, f"{' '.join(map(str, command))} {outcome}:\n{text[-2000:]}")
    return text.strip()


@contextmanager
def server(
    command: list[str | Path], log: Path, is_ready: Callable[[], object], variables: Variables = {}
) -> Iterator[int]:
    """Gives the process ID of a server that is ready, and adds the end of its log to any failure."""
    with log.open("w") as output, spawned(command, output, variables) as process:

        def probe() -> object:
            check(process.poll() is None, f"{command[0]} exited with {process.returncode}")
            with suppress(OSError, Failure):
                return is_ready()
            return False

        try:
            until(f"{command[0]} to be ready", probe, patience=60)
            yield process.pid
        except Failure as failure:
            raise Failure(f"{failure}\nThe end of {log.name}:\n{log.read_text()[-2000:]}") from failure
