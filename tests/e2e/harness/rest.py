"""Requests and event streams, for afd, etcd and the engine."""

import http.client
import json
import socket
import time


class Answer:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.text = response.read().decode()

    @property
    def json(self):
        return json.loads(self.text)

    def __repr__(self):
        return f"<{self.status} {self.text[:2000]}>"


def exchange(connection, method, path, body=None, headers=None):
    if body is not None and not isinstance(body, (str, bytes)):
        body = json.dumps(body)
    if isinstance(body, str):
        body = body.encode()
    connection.request(method, path, body, {"Content-Type": "application/json", **(headers or {})})
    return Answer(connection.getresponse())


class Events:
    """A stream of server-sent events, as (type, data, id)."""

    def __init__(self, connection, path, headers, may_be_unavailable=False):
        self.connection = connection
        connection.request("GET", path, headers=headers)
        self.response = connection.getresponse()
        if may_be_unavailable and self.response.status == 503:
            raise ConnectionError("afd is unavailable")
        assert self.response.status == 200
        self.deadline = time.monotonic() + 100

    def next(self):
        fields = {}
        while (line := self.response.readline().decode()) != "\n" or not fields:
            assert time.monotonic() < self.deadline, "the event that was waited for did not come"
            if not line.endswith("\n"):
                raise ConnectionError("the stream has ended")
            name, _, value = line.rstrip("\n").partition(": ")
            if name not in ("", ":"):
                fields[name] = value
        return fields["event"], json.loads(fields["data"]), fields.get("id")

    def states_until(self, is_last):
        """The values that are put, up to the first for which `is_last` holds."""
        values = []
        while not values or not is_last(values[-1]):
            kind, data, _ = self.next()
            if kind == "put":
                values.append(data["value"])
        return values


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("docker", timeout=60)
        self.socket_path = path

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(self.socket_path)
