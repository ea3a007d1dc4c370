"""afd and etcd behind one key-value interface over HTTP."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from afd import Afd
from api import Api
from data import TOPIC, Values, batches, put_all
from processes import check


class Request(NamedTuple):
    method: str
    path: str
    body: str = ""


class Store(Protocol):
    @property
    def api(self) -> Api:
        ...

    def write(self, key: str, value: str) -> Request:
        ...

    def read(self, key: str) -> Request:
        ...

    def value_in(self, answer: str) -> str:
        ...

    def fill(self, values: Values) -> None:
        ...

    def revision(self) -> int:
        ...


@dataclass
class AfdStore:
    api: Afd

    def write(self, key: str, value: str) -> Request:
        return Request("PUT", f"/{TOPIC}/values/{key}", value)

    def read(self, key: str) -> Request:
        return Request("GET", f"/{TOPIC}/values/{key}")

    def value_in(self, answer: str) -> str:
        return answer

    def fill(self, values: Values) -> None:
        self.api.create_topic(TOPIC)
        put_all(self.api, TOPIC, values)

    def revision(self) -> int:
        return int(self.api.get("/_/cluster")["Revision"])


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

    def fill(self, values: Values) -> None:
        puts = [{"requestPut": json.loads(self.write(key, value).body)} for key, value in values.items()]
        # etcd takes at most 128 operations in a transaction.
        for batch in batches(puts, 128):
            self.api.post("/v3/kv/txn", {"success": batch})

    def revision(self) -> int:
        return int(self.api.post("/v3/kv/range", {"key": encode("any")})["header"]["revision"])


def check_stored(store: Store, before: int, answers: float) -> None:
    """In both stores, each write takes one revision."""
    stored = store.revision() - before
    check(stored >= answers, f"{answers} writes were acknowledged, but only {stored} stored")
