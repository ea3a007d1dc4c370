"""Durable, Atomic, Gapless and Bounded, against a real process and a real disk."""

import concurrent.futures
import hashlib
import http.client
import itertools
import json
import os
import random
import re
import signal
import sqlite3
import subprocess

import pytest

from harness import BUILD, ROOT, InFolder, clean_environment, exchange, until

BROKEN = (OSError, http.client.HTTPException)


def write_pairs(il, writer, acknowledged, padding):
    """Writes one counter to two topics at once, until afd dies."""
    connection = il.connect()
    for count in itertools.count(acknowledged.get(writer, (0, 0))[0] + 1):
        value = {"count": count, "padding": "x" * padding}
        operations = [
            {"op": "put", "topic": topic, "key": writer, "value": value} for topic in ("Trips", "Copies")
        ]
        try:
            answer = exchange(connection, "POST", "/_/txn", {"operations": operations}, il.auth)
        except BROKEN:
            return
        assert answer.status == 200
        acknowledged[writer] = (count, answer.json["revision"])


def test_durable_and_atomic_under_kill_9_at_random_points(il):
    il.ok("PUT", "/internalTopics/values/Copies", {})
    chance = random.Random(1)
    acknowledged = {}
    for _ in range(25):
        # The large values bring a checkpoint every few rounds, so that some kills fall into one.
        goal = sum(count for count, _ in acknowledged.values()) + chance.randrange(1, 400)
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            writers = [
                pool.submit(write_pairs, il, f"w{n}", acknowledged, 100_000 * (n < 2)) for n in range(8)
            ]
            until(lambda: sum(count for count, _ in list(acknowledged.values())) >= goal)
            il.kill()
        for writer in writers:
            writer.result()
        il.start()
        trips = il.ok("GET", "/Trips/values")
        assert trips == il.ok("GET", "/Copies/values")
        stored = {entry["key"]: (entry["value"]["count"], entry["revision"]) for entry in trips}
        assert all(stored[writer] >= last for writer, last in acknowledged.items())
    if isinstance(il.store, InFolder):
        with sqlite3.connect(il.folder / "il.db") as database:
            assert database.execute("SELECT head FROM il").fetchone()[0] > 0, "no checkpoint was ever made"


@pytest.mark.embedded
def test_durable_no_answer_leaves_before_its_sync(make_afd, tmp_path):
    trace = tmp_path / "trace"
    il = make_afd("--no-reconcile").start(
        ["strace", "-f", "-qq", "-o", trace, "-e", "trace=fsync,fdatasync,sendmsg,sendto,recvmsg,recvfrom"]
    )
    for number in range(20):
        il.ok("PUT", f"/internalTopics/values/T{number}", {})
    os.kill(int(trace.read_text().split()[0]), signal.SIGTERM)
    il.process.wait()
    marks = {'"PUT /': "R", "sync": "S", "HTTP/1.1 200": "A"}
    finished = [line for line in trace.read_text().splitlines() if "sync" not in line or "= 0" in line]
    order = "".join(mark for line in finished for text, mark in marks.items() if text in line)
    assert re.fullmatch("S*(RS+A){20}S*", order), order


@pytest.mark.embedded
def test_durable_on_a_full_disk(make_afd, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk], check=True)
    try:
        il = make_afd("--no-reconcile", folder=disk / "data")
        il.log_file = tmp_path / "log"
        il.start().ok("PUT", "/internalTopics/values/Trips", {})
        written = []
        while (
            answer := il.request("PUT", f"/Trips/values/k{len(written):03}", ["x" * 20_000])
        ).status == 200:
            written.append(answer.json["key"])
        assert (answer.status, answer.json["code"]) == (507, "storage_full") and len(written) > 10
        assert il.ok("GET", "/Trips/keys") == written
        il.kill()
        assert il.start().ok("GET", "/Trips/keys") == written
        subprocess.run(["mount", "-o", "remount,size=20m", disk], check=True)
        il.ok("PUT", "/Trips/values/later", 1)
        il.kill()
        assert il.start().ok("GET", "/Trips/keys") == written + ["later"]
        il.stop()
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.embedded
def test_volatile_topics_lose_their_values_but_no_revision_is_used_twice(il):
    il.ok("PUT", "/internalTopics/values/Positions", {"durability": "VOLATILE"})
    last = il.ok("PUT", "/Positions/values/x", 1)["revision"]
    cursor = il.request("GET", "/Positions/keys").headers["AF-Cursor"]
    il.kill()
    assert il.start().ok("GET", "/Positions/values") == []
    assert il.ok("PUT", "/Positions/values/x", 1)["revision"] > last
    assert il.events("Positions", headers={"Last-Event-ID": cursor}).next()[0] == "list-again"


def test_gapless_the_snapshot_then_each_change_with_the_ends_of_transactions(il):
    il.ok("PUT", "/Trips/values/a", '{\n"n": 1}')
    events = il.events("Trips")
    kind, data, cursor = events.next()
    assert (kind, data["key"], data["value"], data["writer"], cursor) == ("put", "a", {"n": 1}, "admin", None)
    assert events.next()[0] == "synced"
    il.ok(
        "POST",
        "/_/txn",
        {
            "operations": [
                {"op": "put", "topic": "Trips", "key": "b", "value": 2},
                {"op": "delete", "topic": "Trips", "key": "a"},
            ]
        },
    )
    il.ok("DELETE", "/internalTopics/keys/Trips")
    seen = [events.next() for _ in range(3)]
    assert [(kind, data["key"], "end" in data, cursor is not None) for kind, data, cursor in seen] == [
        ("put", "b", False, False),
        ("delete", "a", True, True),
        ("drop", "", True, True),
    ]


def test_gapless_across_kills(il):
    cursor = il.request("GET", "/Trips/keys").headers["AF-Cursor"]
    chance = random.Random(2)
    written, seen = [], []
    for _ in range(6):
        events = il.events("Trips", headers={"Last-Event-ID": cursor})
        for _ in range(50):
            written.append(il.ok("PUT", f"/Trips/values/k{len(written) % 7}", len(written))["revision"])
        for _ in range(chance.randrange(len(written) - len(seen))):
            _, data, cursor = events.next()
            seen.append(data["revision"])
        il.kill()
        il.start()
    events = il.events("Trips", f"since={cursor}")
    seen += [events.next()[1]["revision"] for _ in range(len(written) - len(seen))]
    assert seen == written


@pytest.mark.parametrize("cursor", ["1-1", "nonsense"])
def test_gapless_a_foreign_cursor_is_told_to_list_again(il, cursor):
    il.ok("PUT", "/Trips/values/a", 1)
    events = il.events("Trips", headers={"Last-Event-ID": cursor})
    assert [events.next()[0] for _ in range(3)] == ["list-again", "put", "synced"]


def test_bounded_a_stalled_watcher_costs_little_and_is_told(il):
    events = il.events("Trips")
    assert events.next()[0] == "synced"
    connection = il.connect()
    value = json.dumps("x" * 500_000)
    revisions = [
        exchange(connection, "PUT", "/Trips/values/k", value, il.auth).json["revision"] for _ in range(600)
    ]
    assert il.peak_memory() < 120 * 2**20, "300 MB were written"
    seen = []
    while (event := events.next())[0] == "put":
        seen.append(event[1]["revision"])
    assert (seen, event[0]) == (revisions[: len(seen)], "list-again")
    assert events.next()[1]["revision"] == revisions[-1]


def refused_start(il):
    done = subprocess.run(il.command(), capture_output=True, text=True, timeout=30, env=clean_environment())
    assert done.returncode == 1
    return done.stderr


def test_a_second_afd_on_the_folder_is_refused(il):
    assert "another afd is using" in refused_start(il)
    il.ok("PUT", "/Trips/values/x", 1)


@pytest.mark.embedded
def test_a_newer_format_is_refused_untouched(il):
    il.stop()
    database = sqlite3.connect(il.folder / "il.db")
    database.execute("PRAGMA user_version = 2")
    database.close()
    before = hashlib.sha256((il.folder / "il.db").read_bytes()).digest()
    assert "format 2" in refused_start(il)
    assert hashlib.sha256((il.folder / "il.db").read_bytes()).digest() == before


@pytest.mark.embedded
def test_a_damaged_file_is_refused_rather_than_misread(il):
    il.ok("PUT", "/Trips/values/x", '"platform-7"')
    il.stop()
    file = il.folder / "il.db"
    file.write_bytes(file.read_bytes().replace(b"platform-7", b"platform-8"))
    assert "damaged" in refused_start(il)


def test_the_token_file_is_private_and_an_existing_one_is_used(il):
    assert {path.stat().st_mode & 0o077 for path in (il.folder, *il.folder.iterdir())} == {0}
    il.stop()
    (il.folder / "admin.token").write_bytes(b"\xef\xbb\xbfmy own token\r\n")
    assert il.start().ok("GET", "/Trips/keys", headers={"Authorization": "Bearer my own token"}) == []


def test_settings_come_from_a_file_in_which_an_unknown_key_is_an_error(make_afd, tmp_path):
    file = tmp_path / "afd.yaml"
    file.write_text((ROOT / "deploy/afd.yaml").read_text().replace("noReconcile: false", "noReconcile: yes"))
    assert (
        make_afd("--config", file).start().request("GET", "/_/nodes").json["detail"].count("--no-reconcile")
        == 1
    )
    file.write_text("datadri: x\n")
    done = subprocess.run([BUILD / "bin/afd", "--config", file], capture_output=True, text=True)
    assert done.returncode == 2 and "afd.yaml:1:1" in done.stderr and '"dataDir"' in done.stderr
