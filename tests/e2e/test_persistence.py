"""The persistence service as a plain process, against an afd without a swarm."""

import itertools
import json
import signal
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from random import Random

import pytest

from backups import (
    NAME,
    PROGRAM,
    TYPED,
    Persistence,
    application_topics,
    commit,
    copy_of,
    create,
    create_typed_topics,
    data_in,
    exported,
    files_in,
    fill_typed_topics,
    put,
    remove,
    restore_afd,
)
from harness import run, service, until
from wire import Wire

DATA = {"Trips": {"a": 1, "b": {"to": "Bremen"}}, "Wages": {"c": [3]}}
MODES = ["consistent", "delegated"]


@pytest.fixture
def backup(il, tmp_path):
    """Not started yet. The IL holds DATA."""
    create(il, "Wages")
    commit(il, [put(topic, key, value) for topic in DATA for key, value in DATA[topic].items()])
    made = Persistence(il, tmp_path / "volume", tmp_path / "persistence.log")
    yield made
    if made.process:
        print(made.log[-4000:])
        made.process.kill()
        made.process.wait()


@pytest.fixture
def empty_il(make_afd):
    return make_afd("--no-reconcile").start()


def replace_folder(il, folder):
    il.stop()
    copy_of(folder, il.folder)
    il.start()


def outrun_history(il):
    """Writes more than the 16 MiB of changes from which a watch can resume."""
    for number in range(40):
        commit(il, [put("Other", "x", [number, "x" * 500_000])])


def kill_within(backup, random, seconds):
    with suppress(subprocess.TimeoutExpired):
        backup.process.wait(random.uniform(0, seconds))
    backup.kill()


def transaction(number):
    """Puts one key and deletes another, alike in two topics, and notes its number in a third."""
    random = Random(number)
    value, (kept, gone) = [number, "x" * random.randrange(2000)], random.sample(range(40), 2)
    operations = [put("Count", "count", number)]
    for topic in ("Left", "Right"):
        operations += [put(topic, f"k{kept}", value), {"op": "delete", "topic": topic, "key": f"k{gone}"}]
    return operations


def data_after(count):
    data = {}
    for operation in itertools.chain.from_iterable(map(transaction, range(1, count + 1))):
        values = data.setdefault(operation["topic"], {})
        values.pop(operation["key"], None)
        if operation["op"] == "put":
            values[operation["key"]] = operation["value"]
    return {**DATA, **data}


@contextmanager
def transactions(il):
    create(il, "Count", "Left", "Right")
    commit(il, transaction(1))
    is_over = threading.Event()

    def write():
        for number in itertools.takewhile(lambda _: not is_over.is_set(), itertools.count(2)):
            commit(il, transaction(number))

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            is_over.set()
            writing.result()


@pytest.mark.parametrize("mode", MODES)
def test_a_kill_during_backup_leaves_one_revision(il, backup, empty_il, tmp_path, mode):
    random, saved = Random(mode), []
    settings = {"AF_VOLUME_DATA_CONSISTENCY": mode, "snapshotEvery": "1s"}
    with transactions(il):
        for turn in range(18):
            # In turn: while it starts or copies, while it follows, and around a snapshot.
            (backup.start if turn > 5 and turn % 2 else backup.spawn)(**settings)
            kill_within(backup, random, 1.5 if turn % 6 == 5 else 0.1)
            # A copy, so that the service is the first to meet what the kill has left.
            copy = copy_of(backup.volume, tmp_path / "copy")
            if saved or (copy / "current").exists():
                saved.append(exported(copy))
                run(PROGRAM, "verify", copy)
    counts = [data["Count"]["count"] for data in saved]
    assert counts == sorted(counts) and len(set(counts)) > 2 and backup.sets("kept") == []
    assert all(data == data_after(count) for data, count in zip(saved, counts))
    backup.serve(empty_il).start(restore="true")
    assert data_in(empty_il) == saved[-1]


@pytest.mark.parametrize("mode, restore", zip(MODES, ["true", "overwrite"]))
def test_a_restore_that_is_killed_resumes(il, backup, empty_il, mode, restore):
    random, settings = Random(mode), {"AF_VOLUME_DATA_CONSISTENCY": mode, "restore": restore}
    create(il, "Left", "Right")
    for start in range(0, 25_000, 5000):
        commit(
            il, [put(topic, f"k{n}", n) for n in range(start, start + 5000) for topic in ("Left", "Right")]
        )
    data = data_in(il)
    backup.start().stop().serve(empty_il)
    backup.spawn(**settings).until(lambda: empty_il.request("GET", "/Left/values/k0").status == 200)
    assert "restored revision" not in backup.kill().log
    for _ in range(8):
        kill_within(backup.spawn(**settings), random, 0.5)
    assert exported(backup.volume) == data
    backup.start(**settings)
    assert data_in(empty_il) == data == exported(backup.stop().volume)
    assert backup.report["Restore"]["Problems"] == []


def test_a_restore_outlasts_a_kill_of_afd_and_removes_many_keys(il, backup):
    def fill(topic):
        for start in range(0, 45_000, 15_000):
            commit(il, [put(topic, f"k{n}", n) for n in range(start, start + 15_000)])

    fill("Trips")
    data = data_in(il)
    backup.start().stop()
    remove(il, "Trips")
    fill("Wages")
    backup.spawn(restore="overwrite").until(lambda: il.request("GET", "/Trips/values/k0").status == 200)
    il.kill()
    il.start()
    backup.until(lambda: "caught up" in backup.log)
    assert data_in(il) == data


@pytest.mark.parametrize("mode", MODES)
def test_sigterm_catches_up_first(il, backup, mode):
    backup.start(AF_VOLUME_DATA_CONSISTENCY=mode).process.send_signal(signal.SIGSTOP)
    with transactions(il):
        until(lambda: il.ok("GET", "/Count/values/count") > 100)
    backup.process.terminate()
    backup.process.send_signal(signal.SIGCONT)
    assert backup.process.wait(20) == 0
    assert exported(backup.volume) == data_in(il) and backup.report["State"] == "Stopped"


def test_without_a_request_it_writes_nothing_but_its_report(il, backup):
    backup.start().kill()
    remove(il, "Wages")
    il.ok("DELETE", "/Trips/values/a")
    commit(il, [put("Trips", "b", "newer")])
    before = il.contents()
    backup.start()
    shown = il.ctl("backup").stdout
    assert "Following" in shown and "Lag:" in shown and f"revision {backup.report['Revision']}," in shown
    backup.stop()
    assert {**il.contents(), "AFBackups": None} == {**before, "AFBackups": None}
    assert exported(backup.volume) == {"Trips": {"b": "newer"}}
    il.ctl("backup", code=1)


def assert_kept_and_restorable(backup, data):
    backup.until(lambda: backup.sets("kept") and backup.report["State"] == "Following")
    (kept,) = backup.sets("kept")
    assert kept in backup.report["Message"] and kept in backup.afd.ctl("backup").stdout
    assert exported(backup.stop().start().stop().volume) == data
    backup.start(restore="true")
    assert data.items() <= data_in(backup.afd).items()
    assert (backup.report["Message"], backup.report["RestoresFrom"]) == ("", "current")
    assert backup.sets("kept") == [kept]


@pytest.mark.parametrize("is_used", [False, True])
def test_another_il_does_not_replace_the_backup(backup, empty_il, is_used):
    backup.start().stop().serve(empty_il)
    if is_used:
        create(empty_il, "Other")
        for number in range(50):
            empty_il.ok("PUT", "/Other/values/x", number)
    assert_kept_and_restorable(backup.start(), DATA)


def test_a_second_empty_il_does_not_hide_the_backup(backup, empty_il, make_afd):
    backup.start().stop().serve(empty_il).start().stop().serve(make_afd("--no-reconcile").start())
    assert data_in(backup.start().stop().start(restore="true").afd) == DATA


@pytest.mark.parametrize(
    "when", ["while it runs", "while it is stopped", "and passed it", "and passed it by far"]
)
def test_an_il_that_went_back_in_time_does_not_replace_the_backup(il, backup, tmp_path, when):
    backup.start().stop()
    il.stop()
    older = copy_of(il.folder, tmp_path / "older")
    il.start()
    backup.start()
    for number in range(10):
        il.ok("PUT", f"/Trips/values/later{number}", number)
    data = data_in(il)
    backup.until_saved() if when == "while it runs" else backup.stop()
    replace_folder(il, older)
    if "passed" in when:
        create(il, "Other")
        for number in range(50):
            il.ok("PUT", "/Other/values/x", number)
    if "by far" in when:
        outrun_history(il)
    if when != "while it runs":
        backup.start()
    assert_kept_and_restorable(backup, data)


def test_after_a_long_absence_it_copies_anew_and_keeps_a_topic_removed_meanwhile(il, backup):
    backup.start()
    il.ok("PUT", "/Wages/values/last", 4)
    wages = data_in(il)["Wages"]
    backup.stop()
    remove(il, "Wages")
    create(il, "Other")
    outrun_history(il)
    assert "copying all topics" in backup.start().log and backup.report["Message"] == ""
    backup.stop().start(snapshotEvery="1s")
    backup.until(lambda: len(backup.until_saved().sets("snapshots")) >= 4)
    backup.stop().start().stop()
    assert exported(backup.volume) == data_in(il) and backup.sets("kept") == []
    earlier = backup.sets("snapshots") + backup.sets("removed")
    assert wages in [exported(backup.volume / name).get("Wages") for name in earlier]


@pytest.mark.parametrize("trouble", ["a kill", "a failure", "damage"])
def test_a_topic_removed_meanwhile_gets_a_set_of_its_own_despite(il, backup, trouble):
    backup.start().stop()
    remove(il, "Wages")
    create(il, "Other")
    outrun_history(il)
    if trouble == "damage":
        backup.file_of("Trips").unlink()
        backup.start()
    else:
        # It stops the service at the step that keeps the topic.
        obstacle = backup.volume / "removed"
        obstacle.touch()
        backup.spawn().until(lambda: str(obstacle) in backup.log)
        if trouble == "a kill":
            backup.kill()
        obstacle.unlink()
        backup.start() if trouble == "a kill" else backup.until(lambda: "caught up" in backup.log)
    (removed,) = backup.stop().sets("removed")
    assert exported(backup.volume / removed) == {"Wages": DATA["Wages"]}
    assert exported(backup.volume) == data_in(il)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_it_outlasts_restarts_of_afd(il, backup, end):
    create(il, "Positions", durability="VOLATILE")
    backup.start()
    for number in range(2):
        il.ok("PUT", f"/Trips/values/before{number}", number)
        il.ok("PUT", "/Positions/values/x", number)
        getattr(il, end)()
        il.start().ok("PUT", f"/Trips/values/after{number}", number)
        backup.until_saved()
    assert (backup.health, backup.sets("kept")) == ("ok", [])
    # In etcd, the VOLATILE topic still has its value.
    assert exported(backup.stop().volume) == {topic: data_in(il)[topic] for topic in DATA}


@pytest.mark.parametrize("restore", ["true", "overwrite"])
def test_newer_data_is_overwritten_only_on_request(il, backup, restore):
    backup.start().stop()
    il.ok("DELETE", "/Trips/values/a")
    commit(il, [put("Trips", "b", "newer"), put("Trips", "new", 0)])
    backup.start(restore=restore)
    merged = {**DATA, "Trips": {"a": 1, "b": "newer", "new": 0}}
    assert data_in(il) == (DATA if restore == "overwrite" else merged) == exported(backup.stop().volume)


def test_what_a_restore_overwrites_is_kept(il, backup):
    (snapshot,) = backup.start().sets("snapshots")
    il.ok("PUT", "/Trips/values/a", 2)
    newer = data_in(il)
    (overwritten,) = backup.stop().start(restore="overwrite", restoreFrom=snapshot).stop().sets("removed")
    assert (data_in(il), exported(backup.volume / overwritten)) == (DATA, newer)


def test_afd_restore_does_not_choose_between_two_ils(backup, empty_il, make_afd):
    create(empty_il, "Other")
    (kept,) = backup.start().stop().serve(empty_il).start().stop().sets("kept")
    other = make_afd("--no-reconcile")
    assert kept in restore_afd(other, backup.volume, code=1)
    restore_afd(other, backup.volume / kept)
    assert data_in(other.start()) == DATA


def test_a_request_is_carried_out_once_for_each_deployment(il, backup):
    backup.start().stop().start(restore="true").stop()
    il.ok("DELETE", "/Trips/values/a")
    assert "restoring" not in backup.start(restore="true").until_saved().kill().log
    il.ok("DELETE", "/Trips/values/b")
    backup.start(restore="true", AF_SERVICE_ID="second")
    assert il.ok("GET", "/Trips/keys") == ["b"]


@pytest.mark.parametrize("by", ["the service", "afd"])
def test_definitions_come_back_and_pending_requests_do_not(il, backup, make_afd, tmp_path, by):
    backup.start()
    vendor = il.holder("vendor", "--write", "*")
    create_typed_topics(vendor, tmp_path)
    create(vendor, "Positions", durability="VOLATILE")
    create(vendor, "Orders", requests=True)
    data = fill_typed_topics(il, Random(3))
    il.ok("PUT", "/Positions/values/x", 1)
    Wire(il).call(commit={"operations": [{"topic": "Orders", "key": "r", "value": b"1"}]})
    assert il.ok("GET", "/Orders/keys") == ["r"]
    backup.stop()
    other = make_afd("--no-reconcile")
    if by == "afd":
        restore_afd(other, backup.volume)
        other.start()
    else:
        backup.serve(other.start()).start(restore="true")
    assert data_in(other) == data
    for topic in ("internalTopics", "internalTypes"):
        was, now = ({each["key"]: each["value"] for each in afd.contents()[topic]} for afd in (il, other))
        assert now == was
    assert other.ok("GET", "/internalTopics/values/Orders")["owner"] == "vendor"


def test_a_topic_that_has_another_type_now_is_named(il, backup, tmp_path):
    create_typed_topics(il, tmp_path)
    backup.start().stop()
    remove(il, "Trips", "Wages")
    il.ctl("topic", "create", "Trips", "--type", "rail.Track")
    assert "of Trips" in backup.refusal(restore="true")
    assert data_in(il) == {"Wages": DATA["Wages"]} and "of Trips" in il.ctl("backup", code=1).stdout
    backup.start()
    assert DATA["Trips"] in [exported(backup.volume / name).get("Trips") for name in backup.sets("removed")]


def test_an_incomplete_restore_fails_at_each_start_and_can_be_asked_for_again(backup, empty_il, tmp_path):
    create_typed_topics(empty_il, tmp_path)
    empty_il.ctl("topic", "create", "Trips", "--type", "rail.Track")
    backup.start().stop().serve(empty_il)
    assert "incomplete" in backup.refusal(restore="true") and backup.health != "ok"
    assert backup.report["State"] == "Failing"
    empty_il.ok("DELETE", "/Wages/values/c")
    assert "of Trips" in backup.refusal(restore="true") and data_in(empty_il) == {}
    backup.start().until(lambda: backup.report["State"] == "Following")
    assert ", incomplete, " in empty_il.ctl("backup").stdout
    remove(empty_il, "Trips")
    backup.stop().start(restore="true")
    assert data_in(empty_il) == DATA and ", done, " in empty_il.ctl("backup").stdout


def test_a_rollback_does_not_carry_out_the_earlier_request_again(il, backup):
    (snapshot,) = backup.start().sets("snapshots")
    earlier = {"restore": "overwrite", "restoreFrom": snapshot}
    backup.stop().start(**earlier).stop()
    il.ok("PUT", "/Trips/values/a", 2)
    (wages,) = copy_of(backup.volume / snapshot, backup.volume / "damaged").glob("topics/wages-*")
    wages.unlink()
    for _ in range(2):
        assert "restoring" in backup.refusal(restore="true", restoreFrom="damaged")
        backup.start(**earlier).stop().start(**earlier).stop()
        assert il.ok("GET", "/Trips/values/a") == 2


def test_a_removed_topic_is_kept_for_a_time(il, backup, make_afd):
    backup.start()
    il.ok("PUT", "/Wages/values/last", 4)
    data = data_in(il)
    remove(il, "Wages")
    create(il, "Wages")
    (removed,) = backup.stop().sets("removed")
    assert exported(backup.volume) == {"Trips": DATA["Trips"]}
    assert "no backup of a whole IL" in restore_afd(make_afd(), backup.volume / removed, code=1)
    backup.start(restore="true", restoreFrom=removed)
    assert data_in(il) == data and removed in il.ctl("backup").stdout
    backup.stop().start(keepFor="1s", snapshotEvery="1s")
    backup.until(lambda: not backup.until_saved().sets("removed"))
    assert exported(backup.stop().volume) == data


def test_a_snapshot_undoes_a_mistake_and_expires(il, backup):
    (snapshot,) = backup.start().sets("snapshots")
    commit(il, [put("Trips", "a", "mistake"), put("Wages", "d", "mistake")])
    backup.stop().start(restore="overwrite", restoreFrom=snapshot)
    assert data_in(il) == DATA
    backup.stop().start(keepFor="1s", snapshotEvery="1s")
    backup.until(lambda: snapshot not in backup.until_saved().sets("snapshots"))
    assert len(backup.stop().sets("snapshots")) in (2, 3)
    run(PROGRAM, "verify", backup.volume)


def test_any_topic_name_has_a_file_of_its_own(il, backup, empty_il):
    names = [
        "a.b",
        "a_b",
        "a..",
        "CON",
        "journal.db",
        "AFrica",
        "internals",
        "x" * 199 + "1",
        "x" * 199 + "2",
    ]
    backup.start()
    create(il, *names)
    commit(il, [put(name, "../ü\"'", name) for name in names])
    data = {**DATA, **{name: {"../ü\"'": name} for name in names}}
    assert exported(backup.stop().volume) == data
    backup.serve(empty_il).start(restore="true")
    assert all(empty_il.ok("GET", f"/{name}/values")[0]["value"] == name for name in names)
    remove(empty_il, *names)
    assert len(backup.stop().sets("removed")) == len(names)


def test_it_follows_the_topics_of_another_list(il, backup):
    create(il, "Chosen")
    il.ok("PUT", "/Chosen/values/Trips", {})
    assert set(exported(backup.start(topicsListTopic="Chosen").stop().volume)) == {"Chosen", "Trips"}
    backup.start(topicsListTopic="Chosen")
    il.ok("PUT", "/Chosen/values/Wages", {})
    assert exported(backup.until_saved().stop().volume) == data_in(il)


def test_a_change_of_the_list_setting_takes_effect(il, backup):
    create(il, "Chosen")
    il.ok("PUT", "/Chosen/values/Trips", {})
    backup.start(topicsListTopic="Chosen").stop().start()
    assert exported(backup.stop().volume) == data_in(il)


def test_list_verify_and_export_read_a_copy(il, backup, tmp_path):
    backup.start()
    create_typed_topics(il, tmp_path)
    data = fill_typed_topics(il, Random(4))
    copy = copy_of(backup.until_saved().kill().volume, tmp_path / "copy")
    listing = run(PROGRAM, "list", copy)
    assert {*DATA, *TYPED} <= set(listing.split()) and "snapshots/" in listing
    assert "Trips: 2 entries" in run(PROGRAM, "verify", copy / "current")
    assert exported(copy) == data and exported(copy, "wages") == {"Wages": DATA["Wages"]}
    assert '"Nothing"' in run(PROGRAM, "export", copy, "Nothing", code=2)
    assert "holds no backup" in run(PROGRAM, "list", tmp_path, code=2)


@contextmanager
def tmpfs(folder, size):
    """Gives a function that mounts it again with other options."""
    run("mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder)
    try:
        yield lambda options: run("mount", "-o", f"remount,{options}", folder)
    finally:
        run("umount", "--lazy", folder)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_backup_on_a_read_only_disk_can_be_restored(il, backup, make_afd, end):
    with tmpfs(backup.volume, "20m") as remount:
        backup.start()
        il.ok("PUT", "/Trips/values/last", 1)
        getattr(backup.until_saved(), end)()
        remount("ro")
        assert exported(backup.volume) == data_in(il)
        restore_afd(other := make_afd("--no-reconcile"), backup.volume)
        assert data_in(other.start()) == data_in(il)


def change_a_value(file):
    assert b"Bremen" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"Bremen", b"Berlin"))


DAMAGE = {
    "missing": lambda file: file.unlink(),
    "empty": lambda file: file.write_bytes(b""),
    "cut": lambda file: file.write_bytes(file.read_bytes()[:5000]),
    "noise": lambda file: file.write_bytes(Random(5).randbytes(8192)),
    "changed": change_a_value,
}


@pytest.mark.parametrize(
    "part, damage",
    [*(("Trips", each) for each in DAMAGE), ("journal", "missing"), ("journal", "noise")]
    + [("internalTopics", "noise"), ("internalTypes", "missing"), ("AFDesiredStates", "noise")],
)
def test_a_damaged_file_is_named_and_the_rest_restored(backup, empty_il, make_afd, part, damage):
    backup.start().stop()
    file = backup.volume / "current/journal.db" if part == "journal" else backup.file_of(part)
    DAMAGE[damage](file)
    rest = {topic: values for topic, values in DATA.items() if topic != part}
    assert file.name in run(PROGRAM, "verify", backup.volume, code=1)

    assert file.name in restore_afd(other := make_afd("--no-reconcile"), backup.volume, code=1)
    assert data_in(other.start()) == rest and application_topics(other) == sorted(rest)
    assert file.name in backup.serve(empty_il).refusal(restore="true")
    assert data_in(empty_il) == rest and file.name in empty_il.ctl("backup", code=1).stdout


@pytest.mark.parametrize("damage", ["missing", "changed"])
def test_a_damaged_backup_is_made_anew_from_the_il(il, backup, damage):
    DAMAGE[damage](backup.start().stop().file_of("Trips"))
    backup.start().until_saved().stop()
    assert exported(backup.volume) == DATA


@pytest.mark.parametrize("part", ["journal", "Trips"])
def test_a_newer_format_is_refused_untouched(backup, make_afd, part):
    backup.start().stop()
    file = backup.volume / "current/journal.db" if part == "journal" else backup.file_of(part)
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    before, other = files_in(backup.volume), make_afd()
    assert "format 99" in backup.refusal()
    assert "format 99" in run(PROGRAM, "verify", backup.volume, code=2)
    assert "format 99" in restore_afd(other, backup.volume, code=1) and not (other.folder / "il.db").exists()
    after = files_in(backup.volume)
    assert {file: after.get(file) for file in before} == before


@pytest.mark.parametrize("part", ["restore.json", "current", "next"])
def test_a_newer_volume_is_refused_before_anything_is_moved_or_restored(il, backup, part):
    (snapshot,) = backup.start().stop().start(restore="true").stop().sets("snapshots")
    copy_of(backup.volume / "current", backup.volume / "next")
    if part == "restore.json":
        (backup.volume / part).write_text('{"Format": 99}')
    else:
        (backup.volume / part / "topics").rename(backup.volume / part / "another-layout")
        with closing(sqlite3.connect(backup.volume / part / "journal.db")) as database:
            database.execute("PRAGMA user_version = 99")
    il.ok("PUT", "/Trips/values/a", 2)
    before, folders = files_in(backup.volume), set(backup.volume.iterdir())
    assert "Use a newer" in backup.refusal(restore="overwrite", restoreFrom=snapshot)
    after = files_in(backup.volume)
    assert {file: after.get(file) for file in before} == before and set(backup.volume.iterdir()) == folders
    assert il.ok("GET", "/Trips/values/a") == 2


@pytest.mark.parametrize("mode", MODES)
def test_a_full_disk_is_unhealthy_and_damages_nothing(il, backup, tmp_path, mode):
    with tmpfs(backup.volume, "3m") as remount:
        backup.start(AF_VOLUME_DATA_CONSISTENCY=mode)
        for number in range(40):
            commit(il, [put(topic, f"big{number}", "x" * 50_000) for topic in DATA])
        backup.until(lambda: "full" in backup.health)
        # The report is on its way when the health changes.
        backup.until(lambda: "full" in backup.report["Message"])
        reports = il.events("AFBackups")
        later = [reports.states_until(lambda report: True)[0] for _ in range(3)]
        shown = il.ctl("backup", code=1).stdout
        backup.kill()
        saved = exported(copy_of(backup.volume, tmp_path / "copy"))
        assert set(saved["Trips"]) - {"a", "b"} == set(saved["Wages"]) - {"c"} and saved["Trips"]["a"] == 1
        backup.spawn(AF_VOLUME_DATA_CONSISTENCY=mode).until(lambda: "full" in backup.health)
        remount("size=50m")
        backup.until(lambda: backup.health == "ok")
        assert exported(backup.stop().volume) == data_in(il) and backup.sets("kept") == []
        run(PROGRAM, "verify", backup.volume)
    assert all("full" in report["Message"] for report in later) and "full" in shown


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"restore": "yes"}, '"yes"'),
        ({"restore": "true"}, "holds no backup"),
        ({"restore": "true", "restoreFrom": "snapshots/none"}, "snapshots/none"),
        ({"restore": "true", "restoreFrom": "../other"}, "restoreFrom"),
        ({"restoreFrom": "current"}, "restore=true"),
        ({"snapshotEvery": "often"}, "snapshotEvery"),
        ({"keepFor": "0s"}, "keepFor"),
        ({"topicsListTopic": "Nothing"}, "topicsListTopic"),
        ({"AF_VOLUME_DATA": None}, "Mounts"),
        ({"AF_TOKEN": "wrong"}, "token"),
    ],
    ids=lambda each: ",".join(map("{0[0]}={0[1]}".format, each.items())) if isinstance(each, dict) else "",
)
def test_a_bad_setting_is_named(backup, settings, words):
    backup.spawn(**settings)
    until(lambda: backup.process.poll() is not None or "caught up" in backup.log, 20)
    assert backup.process.poll() == 1 and words in backup.log and backup.health != "ok"


def test_a_token_without_the_role_is_told_so(il, backup):
    assert "backup role" in backup.refusal(AF_TOKEN=il.holder("display", "--read", "*").token)


def test_two_services_cannot_share_a_volume(backup):
    first = backup.start().process
    try:
        assert "af-persistence" in backup.refusal()
    finally:
        backup.process = first
    assert exported(backup.until_saved().stop().volume) == DATA


@pytest.mark.embedded
def test_afd_restore_keeps_the_id_under_a_new_epoch_and_overwrites_no_il(il, backup):
    il.post(service("web"))
    before, desired = Wire(il).hello, il.ok("GET", "/AFDesiredStates/values")
    backup.start()
    il.ok("PUT", "/Trips/values/last", 1)
    data = data_in(il)
    backup.until_saved()
    il.stop()
    admin = il.token
    assert "is there already" in restore_afd(il, backup.volume, code=1)
    for file in il.folder.glob("il.db*"):
        file.unlink()
    assert "holds no backup" in restore_afd(il, backup.volume / "snapshots", code=1)
    restore_afd(il, copy_of(backup.volume, il.folder.with_name("copy")))
    after = Wire(il.start()).hello
    assert il.token == admin
    assert after.il_id == before.il_id and after.cursor.epoch != before.cursor.epoch
    assert (data_in(il), il.ok("GET", "/AFDesiredStates/values")) == (data, desired)
    backup.until(lambda: il.request("GET", f"/AFBackups/values/{NAME}").status == 200)
    backup.until_saved()
    assert json.loads(il.ctl("backup", "-o", "json").stdout)[0]["RestoresFrom"] == "current"
