"""An HTTP client for afd, etcd and the engine, so that all three pay the same for it."""

import http.client
import json
import socket
from contextlib import closing
from typing import Any

from processes import PATIENCE, check


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Api:
    def __init__(self, address: int | str) -> None:
        """The address is a port on loopback, or the path of a Unix socket."""
        self.address = address
        self.headers = {"Content-Type": "application/json"}

    @property
    def url(self) -> str:
        return ("unix://" if isinstance(self.address, str) else "http://127.0.0.1:") + str(self.address)

    def text(self, method: str, path: str, body: str = "") -> str:
        port = self.address if isinstance(self.address, int) else None
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
            if isinstance(self.address, str):
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(PATIENCE)
                connection.sock.connect(self.address)
            connection.request(method, path, body.encode(), self.headers)
            response = connection.getresponse()
            answer = response.read().decode()
        check(response.status // 100 == 2, f"{method} {path} gave {response.status}: {answer[:2000]}")
        return answer

    def get(self, path: str) -> Any:
        return json.loads(self.text("GET", path))

    def post(self, path: str, body: object) -> Any:
        return json.loads(self.text("POST", path, json.dumps(body)))
