"""A wait ends with what was seen, on whichever node it is asked."""

import pytest

from harness import service, until


def network(**fields):
    return {"Kind": "Network", "Name": "back", **fields}


@pytest.mark.parametrize("sees_swarm", [True, False])
def test_a_follower_knows_what_became_of_a_network(make_node, etcd, lab, sees_swarm):
    leader = make_node("a", etcd.url, engine=lab.host).start()
    follower = make_node("b", etcd.url, engine=lab.host if sees_swarm else None).start()
    path = "/_/apply?wait=objects&timeout=20s"
    answer = follower.request("POST", path, network(IPAM={"Config": [{"Subnet": "nonsense"}]}))
    assert answer.status == 409 and "cannot be created. The engine says" in answer.json["detail"]
    assert "network/back Error" in leader.log

    erase = {"op": "delete", "topic": "AFNetworks", "key": "back"}
    mend = {"op": "put", "topic": "AFNetworks", "key": "back", "value": network()}
    follower.ok("POST", "/_/txn", {"operations": [erase, mend]})
    follower.ok("POST", path, network())
    assert "back" in lab.names("networks")
    follower.ctl("delete", "Network/back")
    until(lambda: not leader.ok("GET", "/AFObjectStates/keys"))


@pytest.mark.parametrize("document", [network(), {"Kind": "Config", "Name": "page", "Text": "a"}])
def test_labels_that_do_not_reach_the_swarm_are_noted(afd, document):
    def notes(path, document):
        return [change.get("note") for change in afd.ok("POST", path, document)["changes"]]

    assert notes("/_/apply?wait=objects", document) == [None]
    labelled = {**document, "Labels": {"team": "a"}}
    assert "keeps the labels" in afd.ctl("diff", "-f", "-", stdin=labelled, code=1).stdout
    assert "keeps the labels" in notes("/_/apply?wait=objects", labelled)[0]
    assert notes("/_/apply?wait=objects", labelled) == [None]
    assert (
        "keeps the labels" in afd.ctl("apply", "-f", "-", stdin={**document, "Labels": {"team": "b"}}).stdout
    )


def test_the_dependent_of_a_failed_service_is_no_success(afd, lab):
    app = service("app", DependsOn=["db"])
    assert afd.try_apply(service("db", container={"Image": "lab/missing:1"}), app).status == 409
    answer = afd.request("POST", "/_/apply?wait=running&timeout=1s", app)
    assert answer.status == 408 and "DependencyFailed" in answer.json["detail"]
    assert "app" not in lab.names()
