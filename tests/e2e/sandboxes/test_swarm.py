"""The sandbox manager, deployed on a swarm."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, ROOT, run, until
from sandboxes.user import SPEC, change, operator, put


@pytest.fixture(scope="session")
def image(shared_lab):
    for node in (1, 2, 3):
        arguments = (SPEC["ContainerSpec"]["Image"], BUILD / "bin/af-sandbox")
        shared_lab.run("in", node, "env", "HEALTH=1", ROOT / "scripts/image-of", *arguments)


def test_the_flow_of_appendix_a_passes_from_chakram_100_times(image, reachable_afd):
    afd = reachable_afd
    afd.ctl("apply", "-f", ROOT / "specs/sandbox_manager.json", "--until", "running")
    modules, token = BUILD / "chakram/node_modules", operator(afd, "ci").afd.token
    assert "100 passing" in run(
        *(modules / ".bin/mocha", "--reporter", "dot", ROOT / "tests/e2e/chakram/sandbox_spec.js"),
        NODE_PATH=str(modules),
        NO_PROXY="*",
        APP_URL=f"http://ci:{token}@127.0.0.1:{afd.port}",
        RUNS="100",
    )


@pytest.mark.parametrize("replicas", [1, 2])
def test_killing_a_container_under_load_loses_and_repeats_nothing(image, reachable_afd, lab, replicas):
    afd, topic, is_over = reachable_afd, "SBRequestsOnPPA", threading.Event()
    spec = {**SPEC, "Mode": {"Replicated": {"Replicas": replicas}}, "RestartPolicy": {"Delay": "100ms"}}
    instance = afd.apply(spec, wait="running")[SPEC["Name"]]["Instances"][0]
    container = lab.api("GET", f"/tasks/{instance['Id']}")["Status"]["ContainerStatus"]["ContainerID"]
    ann = operator(afd, "ann")
    ann.manage("create", "A")

    def load(client):
        """Gives what it has sent, in order. A repeat would show, since no change set replaces another."""
        sent = []
        while not is_over.is_set():
            request = change(put(f"/{client}/{len(sent)}#x"))
            answer = ann.afd.request("PUT", f"/{topic}/values/{client}-{len(sent)}", request)
            assert answer.status in (200, 202), answer
            sent.append(request["cs"]["sender"])
        return sent

    def until_served(count):
        goal = ann.next_id("A") + count
        until(lambda: ann.next_id("A") >= goal)

    with ThreadPoolExecutor(4) as pool:
        loads = [pool.submit(load, client) for client in range(4)]
        try:
            until_served(200)
            lab.docker("kill", container, node=instance["Node"][-1])
            until_served(200)
        finally:
            is_over.set()
    until(lambda: afd.ok("GET", f"/{topic}/keys") == [])
    stored = ann.change_sets("A")
    for client, sent in enumerate(each.result() for each in loads):
        own = [cs["sender"] for cs in stored if cs["commands"][0]["objectRef"].startswith(f"/{client}/")]
        assert own == sent
    assert ann.next_id("A") == len(stored)
    replies = afd.ok("GET", "/SBNotificationsOnPPA/values")
    assert [each["value"]["status"] for each in replies] == ["OK"] * min(len(stored), 10_000)
