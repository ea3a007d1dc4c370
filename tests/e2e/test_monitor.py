"""afctl monitor."""

import json
from contextlib import contextmanager

import pytest

from backups import commit, create, put
from harness import until


class Monitor:
    def __init__(self, process):
        self.process, self.rows, self.text = process, [], ""

    def next(self):
        """The rows of the next interval."""
        while True:
            line = self.process.stdout.readline()
            assert line, self.process.stderr.read()
            self.text += line
            if not line.startswith(" ") and line.endswith("}\n"):
                rows, self.text = json.loads(self.text)["Topics"], ""
                self.rows += rows
                return rows

    def total(self, topic, field="Changes"):
        return sum(row[field] for row in self.rows if row["Topic"] == topic)

    def until(self, topic, count, field="Changes"):
        until(lambda: self.next() is not None and self.total(topic, field) >= count)


@contextmanager
def monitoring(afd, *topics):
    with afd.start_ctl("monitor", "-o", "json", "--interval", "50ms", *topics) as process:
        try:
            monitor = Monitor(process)
            monitor.next()
            yield monitor
        finally:
            process.kill()


def test_it_counts_each_change_from_now_on_once(il):
    il.ok("PUT", "/Trips/values/before", 1)
    with monitoring(il) as monitor:
        commit(il, [put("Trips", f"k{number}", "12345678") for number in range(100)])
        monitor.until("Trips", 100)
        row = monitor.rows[-1]
        assert row["BytesPerSecond"] == pytest.approx(10 * row["ChangesPerSecond"], rel=0.01)
        assert 0 <= row["DelayMilliseconds"]["P50"] <= row["DelayMilliseconds"]["P99"] < 60_000
        assert (row["Replies"], row["ReplyMilliseconds"]) == (0, None)
        il.ok("DELETE", "/Trips/values/before")
        monitor.until("Trips", 101)
        assert [(row["Changes"], row["DelayMilliseconds"]) for row in monitor.next()] == [(0, None)]
        assert (monitor.total("Trips"), monitor.total("Trips", "Replies")) == (101, 0)


def test_it_times_requests_also_of_a_topic_that_is_made_later(il):
    with monitoring(il, "Ask*") as monitor:
        create(il, "Asks", requests=True)
        commit(il, [put("Asks", "a", 1), put("Trips", "unwatched", 1)])
        monitor.until("Asks", 1)
        # Two more tables have a whole interval between them, however busy the machine is.
        first = len(monitor.rows)
        until(lambda: monitor.next() and len(monitor.rows) >= first + 2)
        commit(il, [{"op": "delete", "topic": "Asks", "key": "a", "reply": 2}])
        monitor.until("Asks", 1, "Replies")
        assert monitor.rows[-1]["ReplyMilliseconds"]["P50"] >= 50
        assert {row["Topic"] for row in monitor.rows} == {"Asks"}


def test_a_token_sees_only_its_topics(il):
    create(il, "Wages")
    reader = il.holder("reader", "--read", "Trips")
    assert "may not read" in reader.ctl("monitor", "Wages", code=2).stderr
    with monitoring(reader) as monitor:
        commit(il, [put("Wages", "a", 1), put("Trips", "a", 1)])
        monitor.until("Trips", 1)
        assert monitor.total("Wages") == 0


def test_it_prints_a_table_for_each_interval(il):
    lines = il.ctl("monitor", "--interval", "10ms", "--count", "3").stdout.splitlines()
    assert [line.split()[:3] for line in lines] == [["TOPIC", "CHANGES/S", "KB/S"]] * 3


@pytest.mark.parametrize("argument, code, words", [("Tirps", 1, '"Trips"?'), ("--interval=1ms", 2, "10ms")])
def test_bad_input_is_named(il, argument, code, words):
    assert words in il.ctl("monitor", argument, code=code).stderr


def test_an_afd_that_has_gone_does_not_look_idle(il):
    with monitoring(il) as monitor:
        il.kill()
        assert monitor.process.wait(60) == 4
