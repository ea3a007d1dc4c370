"""What nodes make of etcd: its absence, limits, quota, snapshots, history and locks."""

import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from backups import Persistence, commit, create, data_in, exported, put
from cluster import BROKEN, migrate
from etcd import Etcd, encoded
from harness import BUILD, Afd, exchange, make_certificates, run, service, until
from wire import Wire

LARGE = "x" * 1_000_000


def is_compacted(etcd, revision):
    asking = " ".join(etcd.ctl_command("get", "any", f"--rev={revision}"))
    return "has been compacted" in run("sh", "-c", f"{asking} || true")


def write_past_a_checkpoint(node):
    for number in range(80):
        node.ok("PUT", f"/Trips/values/large{number % 3}", [number, LARGE])


def test_without_a_quorum_calls_fail_quickly_and_clearly(own, make_node, tmp_path):
    members = [own(Etcd(tmp_path / f"etcd{number}")) for number in range(3)]
    for member in members:
        member.members = members
        member.spawn()
    node = make_node("a", ",".join(member.url for member in members)).start()
    create(node, "Trips")
    members[0].kill()
    until(lambda: node.status_of("PUT", "/Trips/values/x", 1) == 200)
    wire, events = Wire(node), node.events("Trips")

    members[1].kill()
    began = time.monotonic()
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(node.request, "GET", "/Trips/values/x")
        first = node.request("PUT", "/Trips/values/first", 1)
    print(f"calls under way failed after {time.monotonic() - began:.1f} s")
    assert (first.status, first.json["code"]) in [(504, "in_doubt"), (503, "unavailable")]
    assert reading.result().status == 503 and time.monotonic() - began < 20
    until(lambda: not node.is_ready())
    for method in ("PUT", "GET"):
        answer = node.request(method, "/Trips/values/x", 2)
        assert (answer.status, answer.json["code"]) == (503, "unavailable") and "etcd" in answer.json[
            "detail"
        ]
    assert node.request("GET", "/healthz").status == 200 and node.cluster()["Quorum"] is False
    until(lambda: wire.next() is None)
    with pytest.raises(BROKEN):
        until(lambda: not events.next())

    members[0].spawn()
    until(node.is_ready)
    assert node.ok("GET", "/Trips/values/x") == 1 and node.cluster()["Quorum"] is True
    assert first.status == 504 or node.ok("GET", "/Trips/keys") == ["x"]


def test_a_node_waits_for_etcd_and_can_be_stopped_meanwhile(own, make_node, tmp_path):
    etcd = own(Etcd(tmp_path / "etcd"))
    patient, other = (make_node(name, etcd.url).spawn() for name in ("patient", "other"))
    until(lambda: "etcd" in patient.log and "etcd" in other.log)
    other.stop()
    assert "listening" not in patient.log
    etcd.start()
    assert patient.until_listening().is_ready()


@contextmanager
def writing_hard(nodes):
    is_over = threading.Event()

    def write(node, key):
        connection = node.connect()
        for number in itertools.takewhile(lambda _: not is_over.is_set(), itertools.count()):
            answer = exchange(connection, "PUT", f"/Trips/values/{key}", number, node.auth)
            assert answer.status == 200, answer
        assert node.ok("GET", f"/Trips/values/{key}") == number

    with ThreadPoolExecutor(16) as pool:
        writers = [pool.submit(write, node, f"{node.name}{lane}") for node in nodes for lane in range(4)]
        try:
            until(lambda: len(nodes[0].ok("GET", "/Trips/keys")) == len(writers))
            yield
        finally:
            is_over.set()
    for writer in writers:
        writer.result()


def test_the_largest_transactions_pass_a_default_etcd_while_other_nodes_write_hard(nodes):
    a, b, c = nodes
    create(a, "Large", "Many")
    with writing_hard([b, c]):
        before = a.metric("af_il_appends_total")
        a.ok("POST", "/_/apply", [service(f"s{number}") for number in range(1000)])
        commit(a, [put("Large", f"k{number}", LARGE) for number in range(21)])
        commit(a, [put("Many", f"k{number}", number) for number in range(100_000)])
        assert a.metric("af_il_appends_total") - before < 30, "it was overtaken again and again"
        for number in range(20):
            a.ok("PUT", "/Many/values/k0", number)
    c.kill()
    for node in (b, c.start()):
        sizes = [len(node.ok("GET", f"/{topic}/keys")) for topic in ("AFDesiredStates", "Large", "Many")]
        assert sizes == [1000, 21, 100_000] and node.ok("GET", "/Large/values/k20") == LARGE


def test_atomic_a_node_that_dies_within_a_large_transaction_leaves_nothing(nodes, etcd):
    a, b, _ = nodes
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(commit, a, [put("Trips", f"k{number}", LARGE) for number in range(30)])
        until(lambda: etcd.status()["dbSize"] > 2 * len(LARGE))
        a.kill()
    b.ok("PUT", "/Trips/values/later", 1)
    keys = b.ok("GET", "/Trips/keys")
    assert (
        len(keys) in ([1, 31] if writing.exception() else [31]) and a.start().ok("GET", "/Trips/keys") == keys
    )


def test_etcd_is_compacted_and_a_node_that_fell_behind_catches_up(nodes, etcd, make_probe):
    a, b, c = nodes
    create(a, "Quiet")
    a.ok("PUT", "/Trips/values/deleted", 1)
    assert b.ok("GET", "/Trips/keys") == ["deleted"]
    watcher = make_probe("watcher", [c], "watch", "Quiet")
    watcher.until_lines(1)
    b.pause()
    a.ok("DELETE", "/Trips/values/deleted")
    for _ in range(2):
        write_past_a_checkpoint(a)
        behind = etcd.revision() - 40
    until(lambda: is_compacted(etcd, behind - 80))
    until(lambda: sum(map(len, etcd.contents().values())) < 100 * 2**20)
    b.resume()
    until(lambda: b.status_of("PUT", "/Quiet/values/x", 1) == 200)
    assert b.contents() == a.contents() and "deleted" not in b.ok("GET", "/Trips/keys")
    assert watcher.until_lines(2)[1].endswith(" x 1")


def test_gapless_a_compaction_by_somebody_else_costs_no_watcher_anything(make_node, etcd, make_relay):
    relay = make_relay(etcd.port)
    a, b = make_node("a", etcd.url).start(), make_node("b", f"http://{relay.address}").start()
    create(a, "Trips")
    cursor = b.request("GET", "/Trips/keys").headers["AF-Cursor"]
    relay.hold()
    etcd.kill()
    etcd.start()
    until(a.is_ready)
    written = [a.ok("PUT", "/Trips/values/x", number)["revision"] for number in range(10)]
    etcd.ctl("compact", str(etcd.revision()))
    relay.release()
    until(lambda: b.status_of("GET", "/Trips/keys") == 200)
    events = b.events("Trips", f"since={cursor}")
    assert [events.next()[1].get("revision") for _ in written] == written


def test_a_quota_that_is_full_of_history_is_freed(own, make_node, tmp_path):
    etcd = own(Etcd(tmp_path / "etcd", "--quota-backend-bytes", str(16 * 2**20))).start()
    a, b = (make_node(name, etcd.url).start() for name in "ab")
    create(a, "Trips")
    a.ok("PUT", "/Trips/values/x", [-1])

    def is_taken(number):
        answer = a.request("PUT", "/Trips/values/x", [number])
        assert answer.status in (200, 507), answer
        assert b.ok("GET", "/Trips/values/x") == [number - (answer.status == 507)]
        return answer.status == 200

    for number in range(2):
        until(lambda: etcd.ask("put", key=encoded(b"/other"), value=encoded(LARGE.encode())).status != 200)
        until(lambda: is_taken(number))
        until(lambda: etcd.ctl("alarm", "list") == "" and etcd.status()["dbSize"] < 8 * 2**20)
    assert "NOSPACE" in etcd.log


def test_a_quota_that_is_full_of_data_refuses_writes_until_there_is_room(own, make_node, tmp_path):
    etcd = own(Etcd(tmp_path / "etcd", "--quota-backend-bytes", str(16 * 2**20))).start()
    a, b = (make_node(name, etcd.url).start() for name in "ab")
    create(a, "Trips")
    written = []
    while (answer := a.request("PUT", f"/Trips/values/k{len(written):02}", [LARGE])).status == 200:
        written.append(answer.json["key"])
    assert (answer.status, answer.json["code"]) == (507, "storage_full") and len(written) > 4
    assert a.ok("GET", "/Trips/keys") == b.ok("GET", "/Trips/keys") == written
    b.kill()
    assert b.start().ok("GET", "/Trips/keys") == written

    etcd.kill()
    etcd.arguments = ()
    etcd.start()
    until(lambda: b.status_of("PUT", "/Trips/values/later", [LARGE]) == 200)
    assert a.ok("GET", "/Trips/keys") == [*written, "later"] and etcd.ctl("alarm", "list") == ""


@pytest.mark.parametrize("when", ["running", "stopped", "paused until the others have passed them"])
def test_a_restored_snapshot_begins_a_new_epoch(nodes, etcd, tmp_path, when):
    a, b, c = nodes
    a.ok("PUT", "/Trips/values/saved", 1)
    etcd.ctl("snapshot", "save", tmp_path / "snapshot")
    epochs = {Wire(a).hello.cursor.epoch}
    # The second time, the snapshot is of an earlier epoch.
    for _ in range(2):
        for number in range(5):
            a.ok("PUT", "/Trips/values/lost", number)
        cursors = [node.request("GET", "/Trips/keys").headers["AF-Cursor"] for node in nodes]
        before = Wire(a).hello
        for node in nodes if when == "stopped" else ():
            node.stop()
        if "paused" in when:
            c.pause()

        etcd.restore(tmp_path / "snapshot")
        for node in nodes if when == "stopped" else ():
            node.start()
        for number in range(50):
            until(lambda: b.status_of("PUT", "/Trips/values/new", number) == 200)
        c.resume()
        for node, cursor in zip(nodes, cursors):
            until(lambda: node.status_of("GET", "/Trips/keys") == 200)
            assert node.ok("GET", "/Trips/keys") == ["new", "saved"]
            assert node.events("Trips", f"since={cursor}").next()[0] == "list-again"
        ((il_id, epoch),) = {
            (hello.il_id, hello.cursor.epoch) for hello in (Wire(node).hello for node in nodes)
        }
        assert il_id == before.il_id and epoch not in epochs
        epochs.add(epoch)


def test_a_restored_snapshot_does_not_replace_a_newer_backup(nodes, etcd, cleanup, tmp_path):
    a, b, _ = nodes
    backup = Persistence(b, tmp_path / "volume", tmp_path / "persistence.log").start()
    cleanup.callback(backup.process.kill)
    etcd.ctl("snapshot", "save", tmp_path / "snapshot")
    a.ok("PUT", "/Trips/values/later", 1)
    backup.until_saved()
    etcd.restore(tmp_path / "snapshot")
    (kept,) = until(lambda: backup.sets("kept"))
    assert exported(backup.stop().volume / kept) == {"Trips": {"later": 1}}


def test_an_emptied_etcd_is_not_taken_for_an_empty_il(nodes, etcd):
    running, stopped, other = nodes
    stopped.stop()
    other.stop()
    etcd.erase("/af/")
    until(lambda: running.process.poll() is not None or not running.is_ready())
    assert "restore" in stopped.refusal()


def test_a_node_does_not_join_another_il_and_keeps_its_keys(make_node, etcd):
    old = make_node("old", etcd.url).start()
    old.stop()
    key = (old.folder / "secret.key").read_text()
    etcd.erase("/af/")
    new = make_node("new", etcd.url).start()
    assert "another IL" in old.refusal() and (old.folder / "secret.key").read_text() == key
    (old.folder / "node.json").unlink()
    assert old.start().token == new.token


def test_tls_with_a_client_certificate(own, make_node, tmp_path):
    ours, other = (make_certificates(tmp_path / name, "127.0.0.1") for name in ("ours", "other"))
    authority, certificate, key = ours / "ca.pem", ours / "cert.pem", ours / "key.pem"
    guard = ("--cert-file", certificate, "--key-file", key, "--trusted-ca-file", authority)
    etcd = own(Etcd(tmp_path / "etcd", *guard, "--client-cert-auth", scheme="https"))
    etcd.credentials = ("--cacert", authority, "--cert", certificate, "--key", key)
    etcd.start()
    identity = ("--etcd-cert", certificate, "--etcd-key", key)
    refused = [
        make_node("anonymous", etcd.url, "--etcd-ca", authority).spawn(),
        make_node("mistrustful", etcd.url, "--etcd-ca", other / "ca.pem", *identity).spawn(),
    ]
    node = make_node("a", etcd.url, "--etcd-ca", authority, *identity).start()
    create(node, "Trips")
    for each in refused:
        until(lambda: "certificate" in each.log, 20)
        assert "listening" not in each.log
    assert list(node.members()) == ["a"]


def test_a_user_with_a_password_and_rights_on_the_prefix_alone(make_node, etcd, tmp_path):
    for command in (
        "user add root:of-root",
        "user add af:of-afd",
        "role add af",
        "role grant-permission af --prefix readwrite /af/",
        "user grant-role af af",
        "auth enable",
    ):
        etcd.ctl(*command.split())
    etcd.credentials = ("--user", "root:of-root")
    password = tmp_path / "password"
    login = ("--etcd-user", "af", "--etcd-password-file", password)
    password.write_text("wrong\n")
    assert "password" in make_node("mistaken", etcd.url, *login).refusal()
    password.write_text("of-afd\n")
    assert "permission" in make_node("astray", etcd.url, *login, "--etcd-prefix", "/other/").refusal()
    a, b = (make_node(name, etcd.url, *login).start() for name in "ab")
    create(a, "Trips")
    commit(a, [put("Trips", f"k{number}", LARGE) for number in range(3)])

    # That ends the tokens which etcd has given out, and so does a change of its users.
    etcd.kill()
    etcd.start().ctl("user", "add", "another:one")
    until(lambda: a.status_of("PUT", "/Trips/values/x", 1) == 200)
    until(lambda: b.request("GET", "/Trips/values/x").text == "1")
    assert "of-afd" not in a.log


def test_prefixes_keep_ils_apart(make_node, etcd):
    a, b = (make_node(name, etcd.url, "--etcd-prefix", f"/{name}").start() for name in ("one", "one2"))
    create(a, "Trips")
    assert b.request("GET", "/Trips/keys").status == 404 and a.token != b.token
    a.kill()
    assert list(a.start().members()) == ["one"] and a.ok("GET", "/Trips/keys") == []


def test_a_newer_format_is_refused_untouched(make_node, etcd):
    node = make_node("a", etcd.url).start()
    node.stop()
    identity = json.loads(etcd.contents()[b"/af/identity"])
    etcd.put(b"/af/identity", json.dumps({**identity, "Format": 99}).encode())
    before = etcd.revision()
    assert "format 99" in node.refusal() and "format 99" in make_node("new", etcd.url).refusal()
    assert "format 99" in migrate(node, etcd, "embedded", code=1)
    assert etcd.revision() == before and not (node.folder / "il.db").exists()


def test_migrate_overwrites_no_il_and_moves_none_that_is_served(own, make_node, etcd, tmp_path):
    alone = own(Afd(tmp_path / "alone", "--no-reconcile")).start()
    create(alone, "Trips")
    assert "another afd is using" in migrate(alone, etcd, "etcd", code=1)
    alone.stop()
    running, stopped = (make_node(name, etcd.url).start() for name in ("running", "stopped"))
    stopped.stop()
    assert "running" in migrate(stopped, etcd, "embedded", code=1)
    running.stop()
    before = etcd.contents()
    assert "already" in migrate(alone, etcd, "etcd", code=1)
    assert "already" in migrate(alone, etcd, "embedded", code=1)
    assert etcd.contents() == before and alone.start().ok("GET", "/Trips/keys") == []


def test_migrate_gives_the_il_to_one_folder_only(make_node, etcd):
    first, second = (make_node(name, etcd.url).start() for name in ("first", "second"))
    first.stop()
    second.stop()
    migrate(first, etcd, "embedded")
    assert "another data folder" in migrate(second, etcd, "embedded", code=1)
    assert not (second.folder / "il.db").exists()


def test_afd_restore_builds_the_il_anew_in_an_empty_etcd(nodes, etcd, cleanup, tmp_path):
    a, b, _ = nodes
    a.ok("PUT", "/Trips/values/x", 1)
    backup = Persistence(b, tmp_path / "volume", tmp_path / "persistence.log").start()
    cleanup.callback(backup.process.kill)
    backup.until_saved().stop()
    before, keys = Wire(a).hello, (a.token, a.ctl("ca").stdout)
    for node in nodes:
        node.stop()
    restore = (
        BUILD / "bin/afd",
        "restore",
        "--from",
        backup.volume,
        "--data-dir",
        a.folder,
        "--etcd",
        etcd.url,
    )
    assert "already" in run(*restore, code=1)

    etcd.erase("/af/")
    etcd.put(b"/af/identity", b'{"Format": 99}')
    assert "format 99" in run(*restore, code=1) and list(etcd.contents()) == [b"/af/identity"]

    etcd.erase("/af/")
    run(*restore)
    for node in nodes:
        after = Wire(node.start()).hello
        assert after.il_id == before.il_id and after.cursor.epoch != before.cursor.epoch
        assert data_in(node) == {"Trips": {"x": 1}} and (node.token, node.ctl("ca").stdout) == keys

    # That restore does not count for a set that a later snapshot leaves behind.
    backup.start()
    until(lambda: backup.sets("kept"))
    etcd.ctl("snapshot", "save", tmp_path / "snapshot")
    a.ok("PUT", "/Trips/values/later", 1)
    backup.until_saved()
    etcd.restore(tmp_path / "snapshot")
    until(lambda: len(backup.sets("kept")) == 2)
    marked = [(backup.volume / each / "restored").exists() for each in sorted(backup.sets("kept"))]
    assert marked == [True, False]
