"""An HTTP client for afd, etcd and the engine, so that all three pay the same for it."""

import http.client
import json
import socket
import ssl
from contextlib import closing, suppress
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
        self.tls: ssl.SSLContext | None = None

    @property
    def url(self) -> str:
        if isinstance(self.address, str):
            return f"unix://{self.address}"
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.address}"

    def connect(self) -> socket.socket:
        if isinstance(self.address, str):
            link = socket.socket(socket.AF_UNIX)
            link.settimeout(PATIENCE)
            link.connect(self.address)
            return link
        link = socket.create_connection(("127.0.0.1", self.address), PATIENCE)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.tls.wrap_socket(link, server_hostname="127.0.0.1") if self.tls else link

    def exchange(self, method: str, path: str, body: str = "") -> tuple[int, str]:
        with closing(http.client.HTTPConnection("127.0.0.1")) as connection:
            connection.sock = self.connect()
            # A server may refuse a request before it has all of it.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body.encode(), self.headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def text(self, method: str, path: str, body: str = "") -> str:
        status, answer = self.exchange(method, path, body)
        check(status // 100 == 2, f"{method} {path} gave {status}: {answer[:2000]}")
        return answer

    def get(self, path: str) -> Any:
        return json.loads(self.text("GET", path))

    def post(self, path: str, body: object) -> Any:
        return json.loads(self.text("POST", path, json.dumps(body)))

    def open_stream(self, path: str, more: dict[str, str] = {}, method: str = "GET") -> socket.socket:
        """Sends a request's head, with more headers, and leaves the rest to the caller."""
        link = self.connect()
        headers = "".join(f"{name}: {value}\r\n" for name, value in (self.headers | more).items())
        link.sendall(f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}\r\n".encode())
        return link


def read_past(link: socket.socket, text: bytes) -> bytes:
    received = bytearray()
    while True:
        more = link.recv(1 << 16)
        check(more, f"a stream ended before {text!r}: {received[-500:]!r}")
        received += more
        if received.find(text, -len(more) - len(text)) >= 0:
            return bytes(received)
