import os

import pytest

pytest.register_assert_rewrite("harness", "wire")

from harness import Afd, Lab, forwarded_from_node_1, free_port  # noqa: E402


@pytest.fixture
def make_afd(tmp_path):
    """Makes daemons that are not started yet. Their logs are shown if the test fails."""
    made = []

    def make(*arguments, folder=None, **environment):
        made.append(Afd(folder or tmp_path / f"afd{len(made)}", *arguments, **environment))
        return made[-1]

    yield make
    for afd in made:
        if afd.process and afd.process.returncode is None:
            print(afd.log[-6000:])
            afd.stop()


@pytest.fixture
def il(make_afd):
    """An afd without a reconciler, with the topic Trips."""
    afd = make_afd("--no-reconcile").start()
    afd.ok("PUT", "/internalTopics/values/Trips", {})
    return afd


@pytest.fixture(scope="session")
def shared_lab():
    lab = Lab(f"test{os.getpid()}")
    try:
        lab.up(3)
        yield lab
    finally:
        lab.run("down")


@pytest.fixture
def lab(shared_lab):
    """A swarm of three nodes, with nothing in it."""
    shared_lab.until_ready()
    shared_lab.clear()
    return shared_lab


@pytest.fixture
def own_lab():
    """Makes a swarm for a test that does it harm."""
    lab = Lab(f"own{os.getpid()}")

    def up(nodes):
        lab.up(nodes)
        return lab

    yield up
    lab.run("down")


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
