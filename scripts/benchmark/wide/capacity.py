"""The limits that no single request is past: on data, on a token's memory, on backlogs and on connections."""

import math
import multiprocessing
import resource
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from socket import MSG_PEEK, MSG_WAITALL, socket

from afd import Afd, running_afd
from api import Api, read_past
from data import TOPIC, make_values, transaction
from processes import PATIENCE, check
from report import RefusalRow
from wide.growth import REST, once
from wide.refusal import MIB, Attempt, refusal_row, text_of

# As in docs/operations.md.
TOKEN_BYTES = 256 * MIB
CONNECTIONS, CONNECTION_BYTES = 20_000, 64 * 1024

DATA_BYTES = 256 * MIB
CROWD = CONNECTIONS + 500
WEBSOCKET = "WebSocket"
EVENTS = f"/{TOPIC}/events"
LARGE = text_of(MIB - 2)
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def vendor(afd: Afd) -> Api:
    """A client with a token that is not an admin's."""
    client = Api(afd.address)
    token = afd.post("/_/tokens", {"Name": "vendor", "Read": [TOPIC], "Write": [TOPIC]})["Token"]
    client.headers["Authorization"] = f"Bearer {token}"
    return client


def status_on(link: socket) -> int:
    return int(read_past(link, b"\r\n").split()[1])


def slowest_refusal(ask: Callable[[int], int], refusal: int, most: int) -> float:
    """Asks until it is refused, and then as often again, so that refusals which cost memory would show."""
    taken = next(number for number in count() if number > most or ask(number) == refusal)
    check(0 < taken <= most, f"{taken} were taken before the first {refusal}")
    return max(once(partial(ask, taken + number), refusal.__eq__) for number in range(taken))


def large_values(afd: Afd) -> float:
    def put(number: int) -> int:
        return afd.exchange("PUT", f"/{TOPIC}/values/{number}", LARGE)[0]

    return slowest_refusal(put, 507, DATA_BYTES // MIB)


def small_values(afd: Afd) -> float:
    values = make_values(10_000, size=16)

    def put(number: int) -> int:
        entries = ((f"{number}{key}", value) for key, value in values.items())
        return afd.exchange("POST", "/_/txn", transaction(TOPIC, entries))[0]

    return slowest_refusal(put, 507, DATA_BYTES // (16 * len(values)))


def streams(path: str, headers: dict[str, str], afd: Afd) -> float:
    client = vendor(afd)
    with ExitStack() as stack:

        def open_one(_: int) -> int:
            return status_on(stack.enter_context(client.open_stream(path, headers)))

        taken = slowest_refusal(open_one, 503, TOKEN_BYTES // CONNECTION_BYTES + 1)
    return taken


def unfinished_uploads(afd: Afd) -> float:
    client, body = vendor(afd), bytes(30 * MIB)
    with ExitStack() as stack:

        def upload() -> socket:
            link = client.open_stream("/_/txn", {"Content-Length": str(len(body) + 1)}, "POST")
            stack.enter_context(link).sendall(body)
            return link

        for _ in range(2 * TOKEN_BYTES // len(body)):
            upload()
        taken = once(lambda: status_on(upload()), (503).__eq__)
    return taken


def is_refused(link: socket) -> bool:
    return link.recv(12, MSG_PEEK | MSG_WAITALL).endswith(b"503")


def watch_by_rest(client: Api) -> socket:
    link = client.open_stream(EVENTS)
    if not is_refused(link):
        read_past(link, b"event: synced")
    return link


def watch_by_websocket(client: Api) -> socket:
    link = client.open_stream("/_/ws", UPGRADE)
    if is_refused(link):
        return link
    read_past(link, b"vendor")
    # Request{id: 1, watch: {topics: [TOPIC]}} of specs/il.proto, in a message whose mask is zero.
    request = b"\x08\x01\x2a%c\x0a%c%s" % (len(TOPIC) + 2, len(TOPIC), TOPIC.encode())
    link.sendall(b"\x82%c\0\0\0\0%c%s" % (0x80 | len(request) + 1, len(request), request))
    check(link.recv(1 << 16), "the watch was not answered")
    return link


def backlogs(watch: Callable[[Api], socket], watchers: int, mebibytes: int, afd: Afd) -> float:
    """Each stops reading, and so much is written before the next begins. The first must then list again."""
    client = vendor(afd)
    with ExitStack() as stack:
        links = []
        for _ in range(watchers):
            links.append(stack.enter_context(watch(client)))
            for number in range(mebibytes):
                afd.text("PUT", f"/{TOPIC}/values/a", text_of(MIB - 2 - number % 2))
            afd.text("DELETE", f"/{TOPIC}/values/a")
        taken = once(partial(read_past, links[0], b"List again"))
    return taken


@contextmanager
def crowd(connect: Callable[[], socket]) -> Iterator[None]:
    """More connections than afd takes. Two children hold them, as one process may lack the descriptors."""

    def hold() -> None:
        with ExitStack() as links:
            for _ in range(CROWD // 2):
                links.enter_context(connect())
            is_holding.set()
            signal.pause()

    with ExitStack() as stack:
        for _ in range(2):
            is_holding = multiprocessing.Event()
            child = multiprocessing.get_context("fork").Process(target=hold)
            child.start()
            stack.callback(child.join)
            stack.callback(child.kill)
            check(is_holding.wait(PATIENCE), "the connections could not be opened")
        yield


def one_more(afd: Afd, begins: bytes) -> float:
    """The time until a connection with a token gets an answer that begins so; or, without any, is closed."""

    def ask() -> bytes:
        with suppress(ConnectionError), afd.open_stream(f"/{TOPIC}/keys") as link:
            link.settimeout(5)
            return link.recv(12)
        return b""

    try:
        # The first waits in line behind the crowd.
        ask()
        return once(ask, begins.__eq__)
    except TimeoutError:
        return math.inf


def silent_connections(afd: Afd) -> float:
    with crowd(afd.connect):
        return one_more(afd, b"HTTP/1.1 200")


def watching_connections(afd: Afd) -> float:
    def connect() -> socket:
        with suppress(ConnectionError):
            return afd.open_stream(EVENTS)
        return socket()

    with crowd(connect):
        return one_more(afd, b"")


def cases() -> Iterator[tuple[str, str, Attempt, int]]:
    """Each with the bytes that its limit allows."""
    yield "`--max-data-size 256M`, in values of 1 MiB", REST, large_values, DATA_BYTES
    yield "`--max-data-size 256M`, in values of 16 bytes", REST, small_values, DATA_BYTES
    yield "A token's memory, in watches", REST, partial(streams, EVENTS, {}), TOKEN_BYTES
    yield "A token's memory, in sessions", WEBSOCKET, partial(streams, "/_/ws", UPGRADE), TOKEN_BYTES
    yield "A token's memory, in unfinished uploads", REST, unfinished_uploads, TOKEN_BYTES
    for interface, watch, backlog in (REST, watch_by_rest, 4), (WEBSOCKET, watch_by_websocket, 16):
        yield "A watcher that is 256 MiB behind", interface, partial(backlogs, watch, 1, 256), backlog * MIB
        many = partial(backlogs, watch, 400 // backlog, backlog + 6)
        yield "A token's memory, in backlogs", interface, many, TOKEN_BYTES
    all_bytes = CONNECTIONS * CONNECTION_BYTES
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    # afd needs some for its files too.
    short = f", with only {descriptors:,} descriptors" if descriptors < CROWD else ""
    yield f"{CROWD:,} silent connections, until one makes way{short}", REST, silent_connections, all_bytes
    yield f"{CROWD:,} watching connections{short}", REST, watching_connections, all_bytes


def capacities() -> Iterator[RefusalRow]:
    for name, interface, attempt, allowed_bytes in cases():
        with running_afd(None, "--max-data-size", str(DATA_BYTES)) as afd:
            afd.create_topic(TOPIC)
            yield refusal_row(name, interface, afd, attempt, allowed_bytes)
