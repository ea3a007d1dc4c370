"""The keys and values that the loads work on."""

from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random
from typing import TypeVar

from api import Api

T = TypeVar("T")
TOPIC = "Bench"
KEYS = 10_000
VALUE_BYTES = 256
IN_FLIGHT = 64

# JSON texts by key.
Values = dict[str, str]


def make_values(count: int = KEYS, seed: int = 0, size: int = VALUE_BYTES) -> Values:
    """Each is a string of that size with its quotes, and begins with its key, as tests/load expects."""
    random = Random(seed)
    keys = (f"key{number:05}" for number in range(count))
    return {key: f'"{(key + random.randbytes(size // 2).hex())[: size - 2]}"' for key in keys}


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def transaction(topic: str, entries: Iterable[tuple[str, str]]) -> str:
    puts = (f'{{"op":"put","topic":"{topic}","key":"{key}","value":{value}}}' for key, value in entries)
    return f'{{"operations":[{",".join(puts)}]}}'


def put_all(afd: Api, topic: str, values: Values) -> None:
    for entries in batches(values.items(), 20_000):
        afd.text("POST", "/_/txn", transaction(topic, entries))
