"""The persistence service on a swarm: the test cases of D8.8 9.1, and the runbook for a total loss."""

import json
import shutil
from contextlib import contextmanager
from random import Random

from backups import (
    NAME,
    SPEC,
    TYPED,
    application_topics,
    build_images,
    copy_of,
    create,
    create_typed_topics,
    data_in,
    deploy,
    fill_typed_topics,
    label,
    prepare_node,
    remove,
    report_in,
    restore_afd,
    undeploy,
    volume_on,
    with_settings,
)
from harness import forwarded_from_node_1, ROOT, free_port, on_node, service, until

SPEC_OF_D8_8 = json.loads((ROOT / "tests/e2e/chakram/persistence_service_spec.json").read_text())


def kill_instance(afd, lab):
    """Returns the ID of the task."""
    (instance,) = afd.state(NAME)["Instances"]
    container = lab.api("GET", f"/tasks/{instance['Id']}")["Status"]["ContainerStatus"]["ContainerID"]
    lab.docker("kill", container, node=instance["Node"][-1])
    return instance["Id"]


def until_replaced(afd, lab, task):
    until(lambda: lab.running(NAME) - {task})
    afd.until_state(NAME, State="Running")


def until_saved(afd):
    revision = afd.ok("PUT", "/internalTopics/values/Marker", {})["revision"]
    until(lambda: report_in(afd)["Revision"] >= revision)


def test_table_9_2_with_the_spec_of_8_1(reachable_afd, lab, tmp_path):
    afd = reachable_afd
    prepare_node(lab, 2)
    label(lab, 2)
    lab.docker("tag", SPEC["ContainerSpec"]["Image"], SPEC_OF_D8_8["ContainerSpec"]["Image"], node=2)

    deploy(afd, SPEC_OF_D8_8)
    assert report_in(afd)["State"] == "Following"
    assert "(healthy)" in lab.docker("ps", "--filter", f"name={NAME}", node=2)
    shown = afd.ctl("backup").stdout
    assert "Running on node2" in shown and "Warning" not in shown
    create_typed_topics(afd, tmp_path)
    assert application_topics(afd) == list(TYPED)
    data = fill_typed_topics(afd, Random(92))
    configs = [afd.ok("GET", f"/internalTopics/values/{topic}") for topic in TYPED]
    undeploy(afd, lab)
    assert "no persistence service" in afd.ctl("backup", code=1).stderr
    remove(afd, *TYPED)
    assert application_topics(afd) == []
    deploy(afd, with_settings(SPEC_OF_D8_8, "restore=true"))
    assert data_in(afd) == data
    assert [afd.ok("GET", f"/internalTopics/values/{topic}") for topic in TYPED] == configs


def test_an_incomplete_restore_fails_its_deployment(reachable_afd, lab):
    afd = reachable_afd
    prepare_node(lab, 2)
    label(lab, 2)
    spec = {**SPEC, "RestartPolicy": {"Delay": "100ms"}, "UpdateConfig": {"Monitor": "1s"}}
    afd.ok("PUT", "/internalTopics/values/Trips", {})
    afd.apply(spec)
    volume = volume_on(lab, 2)
    (snapshot,) = until(lambda: list(volume.glob("snapshots/*")))
    (file,) = copy_of(snapshot, volume / "damaged").glob("topics/trips-*")
    file.unlink()
    failed = afd.ctl(
        "apply", "-f", "-", stdin=with_settings(spec, "restore=true", "restoreFrom=damaged"), code=1
    )
    assert "RolledBack" in failed.stderr and "is incomplete" in failed.stderr
    until(lambda: report_in(afd)["State"] == "Following")
    assert file.name in report_in(afd)["Restore"]["Problems"][0]


def test_table_9_4_and_a_request_to_restore_is_carried_out_once(reachable_afd, lab, tmp_path):
    afd, random = reachable_afd, Random(94)
    prepare_node(lab, 2)
    label(lab, 2)
    spec = {**SPEC, "RestartPolicy": {"Delay": "100ms"}, "UpdateConfig": {"Monitor": "1s"}}
    restoring = with_settings(spec, "restore=true")

    deploy(afd, spec)
    create_typed_topics(afd, tmp_path)
    first = fill_typed_topics(afd, random)
    task = kill_instance(afd, lab)
    until(lambda: task not in lab.running(NAME))
    data = fill_typed_topics(afd, random)
    until_replaced(afd, lab, task)
    assert first != data == data_in(afd)
    undeploy(afd, lab)
    remove(afd, *TYPED)
    assert application_topics(afd) == []
    deploy(afd, restoring)
    assert data_in(afd) == data

    # From a set that stays as it is, so that another restore would bring the deleted key back.
    undeploy(afd, lab)
    volume = volume_on(lab, 2)
    copy_of(volume / "current", volume / "by-hand")
    restoring = with_settings(restoring, "restoreFrom=by-hand")
    deploy(afd, restoring)
    path = f"/{TYPED[0]}/values/{min(data[TYPED[0]])}"
    afd.ok("DELETE", path)
    until_replaced(afd, lab, kill_instance(afd, lab))
    assert afd.request("GET", path).status == 404
    afd.ctl("restart", NAME)
    assert afd.request("GET", path).status == 404
    undeploy(afd, lab)
    deploy(afd, restoring)
    assert data_in(afd) == data


def reader(name, **fields):
    return service(name, Topics={"Read": ["TestTopic*"]}, **fields)


def version(name, number):
    return service(name, container={"Env": [f"VERSION={number}"]})


def token_of(afd, lab, name):
    return lab.inside(afd.state(name), "cat $AF_TOKEN_FILE")


def desired_in(afd):
    return {each["key"]: each["value"] for each in afd.ok("GET", "/AFDesiredStates/values")}


def back_up(afd, lab, node, place):
    """Copies the volume while the service stands still, as a snapshot of the file system would."""
    until_saved(afd)
    container = lab.docker("ps", "-q", "--filter", f"name={NAME}", node=node)
    lab.docker("kill", "--signal", "STOP", container, node=node)
    try:
        return copy_of(volume_on(lab, node), place)
    finally:
        lab.docker("kill", "--signal", "CONT", container, node=node)


def test_the_runbook_after_the_loss_of_the_data_folder(reachable_afd, lab, tmp_path):
    afd = reachable_afd
    prepare_node(lab, 2)
    label(lab, 2)
    afd.post(SPEC)
    create_typed_topics(afd, tmp_path)
    data = fill_typed_topics(afd, Random(1))
    display = afd.holder("display", "--read", TYPED[0])
    originals = [version(name, 1) for name in ("same", "changed", "adopted", "deleted", "unwanted")]
    afd.apply(*originals, reader("client", Placement=on_node(3)))
    afd.wait(NAME, "running")
    desired, old_token = desired_in(afd), token_of(afd, lab, "client")
    backup = back_up(afd, lab, 2, tmp_path / "copy")
    afd.apply(version("changed", 2), version("adopted", 2), version("later", 1))
    afd.ctl("delete", "deleted", "unwanted")
    tasks = {name: lab.running(name) for name in lab.names()}
    clients_tasks = {task["ID"] for task in lab.tasks("client")}

    afd.kill()
    shutil.rmtree(afd.folder)
    assert "with 7 services" in restore_afd(afd, backup)
    afd.start()

    assert (data_in(afd), desired_in(afd)) == (data, desired)
    assert display.ok("GET", f"/{TYPED[0]}/keys") == sorted(data[TYPED[0]])
    assert display.request("GET", f"/{TYPED[1]}/keys").status == 403
    afd.until_state("same", State="Running")
    afd.until_state("later", State="Orphaned")
    plans = {name: afd.until_state(name, State="Paused")["Message"] for name in ("changed", "deleted")}
    for name in ("client", NAME):
        until(lambda: lab.running(name) - tasks[name])
        afd.wait(name, "running")
    token = token_of(afd, lab, "client")
    assert afd.using(token).ok("GET", f"/{TYPED[1]}/keys") == sorted(data[TYPED[1]])
    assert afd.using(old_token).request("GET", f"/{TYPED[1]}/keys").status == 401
    until(lambda: report_in(afd)["State"] == "Following")
    afd.ctl("backup")
    assert (report_in(afd)["RestoresFrom"], report_in(afd)["Message"]) == ("current", "")

    afd.kill()
    afd.start().settle()
    assert len({task["ID"] for task in lab.tasks("client")} - clients_tasks) == 1
    afd.ctl("adopt", "adopted", "later")
    afd.ctl("delete", "unwanted")
    assert [afd.wait(name)["State"] for name in ("adopted", "later")] == ["Running", "Running"]
    assert all(lab.running(name) == tasks[name] for name in ("same", "changed", "adopted", "later"))
    assert lab.names() == set(tasks)
    assert [afd.state(name)["State"] for name in plans] == ["Paused", "Paused"]
    listing = afd.ctl("get").stdout
    afd.ctl("resume", *plans)
    assert [lab.inside(afd.state(name), "echo $VERSION") for name in plans] == ["1", "1"]
    assert "Resuming creates it" in plans["deleted"]
    assert "Env" in plans["changed"]
    assert all(plan in listing for plan in plans.values())
    assert "client Paused" not in afd.log


@contextmanager
def afd_on_node_1(afd, lab):
    with forwarded_from_node_1(afd, lab):
        try:
            yield afd.start()
        finally:
            if afd.process:
                afd.kill()


def test_the_runbook_after_the_loss_of_the_swarm_too(own_lab, make_afd, tmp_path):
    afd, lab = make_afd(), own_lab(1)
    afd.port = free_port()
    build_images(lab, 1)
    label(lab, 1)
    with afd_on_node_1(afd, lab):
        afd.post(SPEC)
        create_typed_topics(afd, tmp_path)
        create(afd, "Empty")
        data = fill_typed_topics(afd, Random(2))
        afd.ctl("secret", "put", "password", stdin="old")
        afd.apply(
            {"Kind": "Network", "Name": "inner"},
            {"Kind": "Config", "Name": "motto", "Text": "on time"},
            service("web", container={"Configs": ["motto"]}, Networks=["inner"]),
            service("vault", container={"Secrets": ["password"]}),
            reader("client"),
        )
        afd.wait(NAME, "running")
        assert "the IL's own node" in afd.ctl("backup").stdout
        desired, backup = desired_in(afd), back_up(afd, lab, 1, tmp_path / "copy")

    lab.run("down")
    shutil.rmtree(afd.folder)
    own_lab(1)
    build_images(lab, 1)
    restore_afd(afd, backup)
    with afd_on_node_1(afd, lab):
        assert (data_in(afd), desired_in(afd)) == (data, desired) and "Empty" in application_topics(afd)
        plans = {name: afd.until_state(name, State="Paused")["Message"] for name in desired}
        assert all("Resuming creates it" in plan for plan in plans.values()) and lab.names() == set()
        assert "password" in plans["vault"] and "persistence_role" in plans[NAME]

        afd.ctl("resume", "--all", "--no-wait")
        assert lab.inside(afd.wait("web", "running"), "cat /motto") == "on time"
        afd.wait("client", "running")
        assert afd.using(token_of(afd, lab, "client")).ok("GET", f"/{TYPED[0]}/keys")
        reasons = afd.until_state("vault", State="Waiting"), afd.until_state(NAME, State="Pending")

        afd.ctl("secret", "put", "password", stdin="new")
        label(lab, 1)
        assert lab.inside(afd.wait("vault", "running"), "cat /run/secrets/password") == "new"
        afd.wait(NAME, "running")
        afd.ctl("backup")
        assert "password" in reasons[0]["Message"] and "persistence_role" in reasons[1]["Message"]
