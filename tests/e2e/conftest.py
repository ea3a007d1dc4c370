import os
from contextlib import ExitStack, closing

import pytest

pytest.register_assert_rewrite("cluster", "etcd", "faults", "harness", "wire", "workload")

from cluster import Node, Probe  # noqa: E402
from etcd import Etcd, FolderInEtcd  # noqa: E402
from harness import Afd, Lab, forwarded_from_node_1, free_port  # noqa: E402
from relay import Relay  # noqa: E402

STORE = os.environ.get("AF_TEST_STORE", "embedded")


def pytest_configure(config):
    if STORE not in ("embedded", "etcd"):
        raise pytest.UsageError("AF_TEST_STORE must be embedded or etcd")
    config.addinivalue_line("markers", "embedded: is about the embedded store, so not for AF_TEST_STORE=etcd")


def pytest_collection_modifyitems(config, items):
    if STORE == "etcd":
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("embedded")])
        items[:] = [item for item in items if not item.get_closest_marker("embedded")]


@pytest.fixture(scope="session")
def shared_etcd(tmp_path_factory):
    """The store of `make_afd`'s daemons; None if that is the embedded one."""
    if STORE == "embedded":
        yield None
        return
    etcd = Etcd(tmp_path_factory.mktemp("store") / "etcd").start()
    yield etcd
    etcd.kill()


@pytest.fixture
def make_afd(tmp_path, shared_etcd):
    """Makes daemons that are not started yet. Their logs are shown if the test fails."""
    made = []

    def make(*arguments, folder=None, **environment):
        made.append(Afd(folder or tmp_path / f"afd{len(made)}", *arguments, **environment))
        if shared_etcd:
            made[-1].store = FolderInEtcd(shared_etcd, made[-1].folder)
        return made[-1]

    yield make
    for afd in made:
        if afd.process and afd.process.returncode is None:
            print(afd.log[-6000:])
            afd.stop()
    if shared_etcd:
        shared_etcd.erase("/test/")


@pytest.fixture
def il(make_afd):
    """An afd without a reconciler, with the topic Trips."""
    afd = make_afd("--no-reconcile").start()
    afd.ok("PUT", "/internalTopics/values/Trips", {})
    return afd


@pytest.fixture(scope="session")
def shared_lab(shared_etcd):
    lab = Lab(f"test{os.getpid()}", shared_etcd)
    try:
        lab.up(3)
        yield lab
    finally:
        lab.down()


@pytest.fixture
def lab(shared_lab):
    """A swarm of three nodes, with nothing in it."""
    shared_lab.until_ready()
    shared_lab.clear()
    return shared_lab


@pytest.fixture
def own_lab(shared_etcd):
    """Makes a swarm for a test that does it harm."""
    lab = Lab(f"own{os.getpid()}", shared_etcd)

    def up(nodes):
        lab.up(nodes)
        return lab

    yield up
    lab.down()


@pytest.fixture
def afd(make_afd, lab):
    return make_afd("--docker-host", lab.host).start()


@pytest.fixture
def reachable_afd(make_afd, lab):
    """An afd on node 1, where containers reach it. It keeps its port when it is started again."""
    afd = make_afd()
    afd.port = free_port()
    with forwarded_from_node_1(afd, lab):
        yield afd.start()


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def own(cleanup):
    """Takes a `Process`, and kills it after the test. Its log is shown if the test fails."""

    def end(server):
        if server.process:
            server.kill()
            print(f"--- {server.log_file.name}\n{server.log[-3000:]}")

    def take(server):
        cleanup.callback(end, server)
        return server

    return take


@pytest.fixture
def etcd(own, tmp_path):
    return own(Etcd(tmp_path / "etcd")).start()


@pytest.fixture
def make_node(own, tmp_path):
    """Makes nodes of a cluster that are not started yet. Without an engine, they have no reconciler."""

    def make(name, etcd_urls, *arguments, engine=None):
        duty = ("--docker-host", engine) if engine else ("--no-reconcile",)
        return own(Node(tmp_path / name, etcd_urls, *duty, *arguments))

    return make


@pytest.fixture
def nodes(make_node, etcd):
    """The nodes a, b and c, with the topic Trips."""
    made = [make_node(name, etcd.url).start() for name in "abc"]
    made[0].ok("PUT", "/internalTopics/values/Trips", {})
    return made


@pytest.fixture
def make_probe(own, tmp_path):
    return lambda name, nodes, *arguments: own(Probe(tmp_path / f"{name}.out", nodes, *arguments))


@pytest.fixture
def make_relay(cleanup):
    return lambda target: cleanup.enter_context(closing(Relay(target)))
