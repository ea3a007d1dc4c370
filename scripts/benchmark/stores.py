"""afd and etcd behind one key-value interface."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from afd import running_afd
from api import Api, free_port
from processes import Failure, scratch, server


class Request(NamedTuple):
    method: str
    path: str
    body: str = ""


class Entry(NamedTuple):
    value: str
    revision: int


class Store(Protocol):
    api: Api

    def write(self, key: str, value: str) -> Request: ...
    def read(self, key: str) -> Request: ...
    def value_in(self, answer: str) -> str: ...
    def fill(self, values: dict[str, str]) -> None: ...
    def entries(self) -> dict[str, Entry]: ...


@dataclass
class AfdStore:
    api: Api

    def write(self, key: str, value: str) -> Request:
        return Request("PUT", f"/Bench/values/{key}", value)

    def read(self, key: str) -> Request:
        return Request("GET", f"/Bench/values/{key}")

    def value_in(self, answer: str) -> str:
        return answer

    def fill(self, values: dict[str, str]) -> None:
        self.api.post("/_/txn", {"operations": [
            {"op": "put", "topic": "Bench", "key": key, "value": json.loads(values[key])} for key in values]})

    def entries(self) -> dict[str, Entry]:
        found = self.api.get("/Bench/values")
        return {each["key"]: Entry(json.dumps(each["value"]), each["revision"]) for each in found}


def encode(text: str) -> str:
    return b64encode(text.encode()).decode()


def decode(text: str) -> str:
    return b64decode(text).decode()


@dataclass
class EtcdStore:
    api: Api

    def write(self, key: str, value: str) -> Request:
        return Request("POST", "/v3/kv/put", json.dumps({"key": encode(key), "value": encode(value)}))

    def read(self, key: str) -> Request:
        return Request("POST", "/v3/kv/range", json.dumps({"key": encode(key)}))

    def value_in(self, answer: str) -> str:
        return decode(json.loads(answer)["kvs"][0]["value"])

    def fill(self, values: dict[str, str]) -> None:
        puts = [{"requestPut": json.loads(self.write(key, value).body)} for key, value in values.items()]
        self.api.post("/v3/kv/txn", {"success": puts})

    def entries(self) -> dict[str, Entry]:
        kvs = self.api.post("/v3/kv/range", {"key": encode("\0"), "range_end": encode("\0")})["kvs"]
        return {decode(kv["key"]): Entry(decode(kv["value"]), int(kv["mod_revision"])) for kv in kvs}


@contextmanager
def afd_store() -> Iterator[Store]:
    with running_afd(None) as afd:
        afd.post("/internalTopics/values/Bench", {"durability": "PERSISTENT"})
        yield AfdStore(afd)


@contextmanager
def etcd_store() -> Iterator[Store]:
    api, peers = Api(free_port()), Api(free_port()).url

    def is_ready() -> bool:
        with suppress(Failure):
            return bool(api.get("/health")["health"] == "true")
        return False

    with scratch() as folder, server(
            ["etcd", "--data-dir", folder / "data", "--listen-client-urls", api.url,
             "--advertise-client-urls", api.url, "--listen-peer-urls", peers,
             "--initial-advertise-peer-urls", peers, "--initial-cluster", f"default={peers}"],
            folder / "etcd.log", is_ready):
        yield EtcdStore(api)
