"""Several nodes as their clients meet them: one IL, one set of tokens, and fail-over."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from backups import create
from harness import BUILD, Afd, run, until
from wire import Wire

SHARED_FILES = ("admin.token", "secret.key", "ca.key", "ca.pem")


def shared_files(node):
    return {name: (node.folder / name).read_bytes() for name in SHARED_FILES}


def test_linearizable_a_write_is_read_at_once_through_every_node(nodes):
    for number in range(60):
        revision = nodes[number % 3].ok("PUT", "/Trips/values/x", number)["revision"]
        for node in nodes:
            assert node.ok("GET", "/Trips/values") == [{"key": "x", "value": number, "revision": revision}]


def test_a_repeat_through_another_node_is_applied_once(nodes):
    answers = [node.ok("PUT", "/Trips/values/x", 1, {"Idempotency-Key": "once"}) for node in nodes]
    assert answers == [answers[0]] * 3


def test_volatile_values_outlast_every_node(nodes):
    create(nodes[0], "Positions", durability="VOLATILE")
    revision = nodes[1].ok("PUT", "/Positions/values/x", 1)["revision"]
    for node in nodes:
        node.kill()
    assert nodes[2].start().ok("GET", "/Positions/values") == [{"key": "x", "value": 1, "revision": revision}]


def test_nodes_that_start_together_agree_on_one_il_and_one_set_of_keys(make_node, etcd):
    nodes = [make_node(name, etcd.url).spawn() for name in "abc"]
    assert len({Wire(node.until_listening()).hello.il_id for node in nodes}) == 1
    for node in nodes:
        assert shared_files(node) == shared_files(nodes[0])
        assert {path.stat().st_mode & 0o077 for path in node.folder.iterdir()} == {0}
        trust = {"AF_URL": f"https://127.0.0.1:{node.port}", "AF_CA_FILE": str(nodes[0].folder / "ca.pem")}
        node.ctl("topic", "list", **trust)


def test_a_token_holds_and_is_revoked_on_every_node(nodes):
    a, b, c = nodes
    token = a.holder("display", "--read", "Trips").token
    assert b.using(token).ok("GET", "/Trips/keys") == []
    wire = Wire(c.using(token))
    assert c.using(token).request("PUT", "/Trips/values/x", 1).status == 403
    b.ok("DELETE", "/_/tokens/display")
    assert [node.using(token).request("GET", "/Trips/keys").status for node in nodes] == [401] * 3
    until(lambda: wire.next() is None)


def test_a_node_that_wakes_knows_the_tokens_of_meanwhile(nodes):
    a, b, _ = nodes
    old = a.holder("old", "--write", "Trips").token
    b.pause()
    a.ok("DELETE", "/_/tokens/old")
    new = a.holder("new", "--write", "Trips").token
    waiting = [b.connect() for _ in range(3)]
    for connection, token, method in zip(waiting, (old, old, new), ("PUT", "GET", "PUT")):
        connection.request(method, "/Trips/values/x", "1", b.using(token).auth)
    b.resume()
    assert [connection.getresponse().status for connection in waiting] == [401, 401, 200]


def test_the_admins_token_is_changed_for_all_on_one_node(nodes):
    a, b, c = nodes
    old = a.token
    c.stop()
    a.stop()
    (a.folder / "admin.token").write_text("a new token of the admin\n")
    assert a.start().token != old
    until(lambda: b.using(old).status_of("GET", "/Trips/keys") == 401)
    # Its folder still has the old one, which must not come back.
    assert c.start().token == a.token
    for node in nodes:
        assert node.using(a.token).ok("GET", "/Trips/keys") == []
        assert node.using(old).request("GET", "/Trips/keys").status == 401


def test_afctl_cluster_shows_members_and_their_lag(nodes):
    _, asked, frozen = nodes
    until(lambda: [member["Up"] for member in asked.members().values()] == [True] * 3)
    shown = json.loads(asked.ctl("cluster", "-o", "json").stdout)
    assert (shown["Store"], shown["Quorum"], shown["Leader"]) == ("etcd", True, "")
    assert [(each["Name"], each["Url"], each["Self"]) for each in shown["Members"]] == [
        (node.name, f"https://127.0.0.1:{node.port}", node is asked) for node in nodes
    ]
    assert all(f"127.0.0.1:{node.port}" in asked.ctl("cluster").stdout for node in nodes)

    frozen.pause()
    for number in range(5):
        asked.ok("PUT", "/Trips/values/x", number)
    until(lambda: not (member := asked.members()[frozen.name])["Up"] and member["Lag"] >= 5)
    frozen.resume()
    until(lambda: (member := asked.members()[frozen.name])["Up"] and member["Lag"] == 0)


def test_afctl_cluster_on_the_embedded_store(own, tmp_path):
    afd = own(Afd(tmp_path / "alone", "--no-reconcile")).start()
    shown = json.loads(afd.ctl("cluster", "-o", "json").stdout)
    assert (shown["Store"], [member["Self"] for member in shown["Members"]]) == ("embedded", [True])


@pytest.mark.parametrize("fault", ["kill", "stop", "pause"])
def test_table_10_2_twenty_watchers_and_a_writer_outlast_their_node(nodes, make_probe, fault):
    victim, survivor, _ = nodes
    victim.ok("PUT", "/Trips/values/n", 0)
    watchers = [make_probe(f"watcher{n}", nodes, "watch", "Trips") for n in range(20)]
    for watcher in watchers:
        until(lambda: "synced" in watcher.lines())
    writer = make_probe("writer", nodes, "count", "Trips", "n", 4)
    writer.until_more()
    assert victim.metric("af_il_watches") >= 20

    getattr(victim, fault)()
    writer.until_more(100)
    count = writer.finish_counting(survivor, "/Trips/values/n")
    for watcher in watchers:
        lines = until(lambda: (lines := watcher.lines())[-1].endswith(f" n {count}") and lines)
        values = [int(line.split()[2]) for line in lines if line != "synced"]
        assert [value for value in values if value] == [*range(1, count + 1)] and lines.count("synced") == 1


def test_a_client_of_one_address_learns_the_members_also_later_ones(make_node, make_probe, etcd):
    first = make_node("first", etcd.url).start()
    create(first, "Trips")
    watcher = make_probe("watcher", [first], "watch", "Trips")
    watcher.until_lines(1)
    later = make_node("later", etcd.url).start()
    until(lambda: "later" in first.members())
    first.ok("PUT", "/Trips/values/x", 1)
    watcher.until_lines(2)
    first.kill()
    revision = later.ok("PUT", "/Trips/values/x", 2)["revision"]
    assert watcher.until_lines(3)[2:] == [f"{revision} x 2"]


def test_afctl_passes_over_nodes_that_are_dead_or_have_no_etcd(make_node, etcd, make_relay):
    relay = make_relay(etcd.port)
    dead, sound = (make_node(name, etcd.url).start() for name in ("dead", "sound"))
    cut_off = make_node("cut-off", f"http://{relay.address}").start()
    dead.kill()
    relay.hold()
    until(lambda: not cut_off.is_ready())
    urls = f"{dead.url},{cut_off.url},{sound.url}"
    sound.ctl("topic", "create", "Trips", AF_URL=urls)
    assert "Trips" in sound.ctl("topic", "list", AF_URL=urls).stdout
    sound.ctl("topic", "list", code=4, AF_URL=f"{dead.url},{cut_off.url}")


def test_afctl_passes_over_a_frozen_node(nodes):
    a, b, _ = nodes
    a.pause()
    b.ctl("topic", "put", "Trips", "x", "1", AF_URL=f"{a.url},{b.url}")
    assert b.ok("GET", "/Trips/values/x") == 1


def test_a_request_is_answered_by_a_service_on_another_node(nodes):
    a, b, _ = nodes
    create(a, "Orders", requests=True)
    orders = b.events("Orders")
    assert orders.next()[0] == "synced"
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(a.request, "PUT", "/Orders/values/r", 1)
        assert orders.next()[1]["key"] == "r"
        consume = {"op": "delete", "topic": "Orders", "key": "r", "reply": "done"}
        b.ok("POST", "/_/txn", {"operations": [consume]})
    # After 2 s it is told only that the request is stored.
    assert asking.result().status == 202 or asking.result().json["reply"] == "done"
    assert a.ok("GET", "/Orders/keys") == []


def test_a_folder_serves_one_kind_of_store(own, make_node, etcd, tmp_path):
    own(Afd(tmp_path / "alone", "--no-reconcile")).start().stop()
    assert "afd migrate" in make_node("alone", etcd.url).refusal()
    assert etcd.contents() == {}

    node = make_node("node", etcd.url).start()
    node.stop()
    assert "--etcd" in run("timeout", "60", *Afd(node.folder, "--no-reconcile").command(), code=1)
    assert not (node.folder / "il.db").exists()


def test_a_copy_of_a_running_nodes_folder_is_refused(nodes, make_node, etcd):
    twin = make_node("twin", etcd.url)
    shutil.copytree(nodes[0].folder, twin.folder)
    assert "node.json" in twin.refusal() and nodes[0].is_ready()
    (twin.folder / "node.json").unlink()
    twin.start()
    until(lambda: list(nodes[1].members()) == ["a", "b", "c", "twin"])


def test_a_node_with_a_new_folder_takes_its_old_place(nodes):
    a, b, _ = nodes
    until(lambda: len(b.members()) == 3)
    a.kill()
    shutil.rmtree(a.folder)
    assert a.start().token == b.token
    until(lambda: [member["Up"] for member in a.cluster()["Members"]] == [True] * 3)


def test_settings_come_from_a_file(own, etcd, tmp_path):
    file = tmp_path / "afd.yaml"
    file.write_text(f"etcd: [{etcd.url}]\netcdPrefix: /other/\nnodeName: north\nnoReconcile: true\n")
    afd = own(Afd(tmp_path / "afd", "--config", file)).start()
    assert [member["Name"] for member in afd.ok("GET", "/_/cluster")["Members"]] == ["north"]
    assert etcd.contents("/other/") and not etcd.contents("/af/")


@pytest.mark.parametrize(
    "arguments, named",
    [
        (["--etcd-prefix", "/other/"], "--etcd"),
        (["--etcd", "ftp://127.0.0.1:1"], "--etcd"),
        (["--etcd", "http://127.0.0.1:1", "--etcd-prefix", ""], "--etcd-prefix"),
        (["--etcd", "https://127.0.0.1:1", "--etcd-cert", "/dev/null"], "--etcd-key"),
        (["--etcd", "https://127.0.0.1:1", "--etcd-ca", "/missing.pem"], "missing.pem"),
        (["--etcd", "http://127.0.0.1:1", "--etcd-user", "af"], "--etcd-password-file"),
    ],
)
def test_settings_that_do_not_fit_stop_the_start(tmp_path, arguments, named):
    command = [
        BUILD / "bin/afd",
        "--no-reconcile",
        "--data-dir",
        tmp_path / "data",
        "--listen",
        "127.0.0.1:0",
    ]
    said = run("sh", "-c", 'timeout 20 "$@"; echo "exit $?"', "sh", *command, *arguments)
    assert named in said and said.endswith(("exit 1\n", "exit 2\n")), said
