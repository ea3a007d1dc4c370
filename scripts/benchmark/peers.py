"""etcd, Redis and a bare HTTP server, each fresh and on loopback."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from afd import built
from api import Api, free_port
from data import Values
from processes import Failure, check, scratch, server, until


class Etcd(Api):
    folder: Path

    def leads(self) -> bool:
        status = self.post("/v3/maintenance/status", {})
        return bool(status.get("leader") == status["header"]["member_id"])

    def is_healthy(self) -> bool:
        try:
            return bool(self.get("/health")["health"] == "true")
        except (OSError, Failure):
            return False


@contextmanager
def running_etcd(size: int = 1) -> Iterator[list[Etcd]]:
    """Gives the members, the leader first."""
    members = {Api(free_port()).url: Etcd(free_port()) for _ in range(size)}
    cluster = ",".join(f"{member.address}={peer}" for peer, member in members.items())
    with scratch() as folder, ExitStack() as stack:
        for peer, member in members.items():
            member.folder = folder / str(member.address)
            flags = (
                f"--name={member.address}",
                f"--data-dir={member.folder}",
                f"--initial-cluster={cluster}",
                f"--listen-client-urls={member.url}",
                f"--advertise-client-urls={member.url}",
                f"--listen-peer-urls={peer}",
                f"--initial-advertise-peer-urls={peer}",
            )
            # None is ready before most have started.
            stack.enter_context(server(["etcd", *flags], member.folder.with_suffix(".log"), lambda: True))
        until("etcd to be ready", lambda: all(each.is_healthy() for each in members.values()), patience=30)
        yield sorted(members.values(), key=Etcd.leads, reverse=True)


def etcd_flags(members: list[Etcd]) -> tuple[str, str]:
    return "--etcd", ",".join(member.url for member in members)


class Redis(Api):
    def commands(self, lines: list[str]) -> list[bytes]:
        with self.connect() as link, link.makefile("rb") as answers:
            link.sendall("".join(f"{line}\r\n" for line in lines).encode())
            return [answers.readline().strip() for _ in lines]

    def fill(self, values: Values) -> None:
        answers = self.commands([f"SET {key} '{value}'" for key, value in values.items()])
        check(set(answers) == {b"+OK"}, f"Redis answered {set(answers)}")


@contextmanager
def running_redis() -> Iterator[Redis]:
    """Like afd, it answers a write only after a sync, and compacts its log now and then."""
    redis = Redis(free_port())
    with scratch() as folder:
        flags = (
            "--bind",
            "127.0.0.1",
            "--port",
            str(redis.address),
            "--dir",
            folder,
            "--save",
            "",
            "--appendonly",
            "yes",
            "--appendfsync",
            "always",
        )
        with server(
            ["redis-server", *flags], folder / "redis.log", lambda: redis.commands(["PING"]) == [b"+PONG"]
        ):
            yield redis


@contextmanager
def running_bare_http() -> Iterator[Api]:
    bare = Api(free_port())
    with scratch() as folder:
        with server(
            [built("tests/bare_http"), str(bare.address)],
            folder / "bare_http.log",
            lambda: bare.text("PUT", "/"),
        ):
            yield bare
