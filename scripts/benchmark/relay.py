"""A socket in front of an engine, which notes when updates of services come."""

import select
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from api import Api
from processes import scratch


class Relay(Api):
    def __init__(self, path: str, engine: Api) -> None:
        super().__init__(path)
        self.engine = engine
        # By time.perf_counter.
        self.updates: list[float] = []

    def carry(self, client: socket.socket) -> None:
        with client, suppress(OSError), self.engine.connect() as engine:
            while True:
                source = select.select([client, engine], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                if data.startswith(b"POST ") and b"/update?" in data.partition(b"\r\n")[0]:
                    self.updates.append(time.perf_counter())
                (engine if source is client else client).sendall(data)

    def serve(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self.carry, args=[listener.accept()[0]], daemon=True).start()


@contextmanager
def running_relay(engine: Api) -> Iterator[Relay]:
    with scratch() as folder, socket.socket(socket.AF_UNIX) as listener:
        relay = Relay(str(folder / "docker.sock"), engine)
        listener.bind(str(relay.address))
        listener.listen()
        threading.Thread(target=relay.serve, args=[listener], daemon=True).start()
        yield relay
