"""afctl test: matchers, subjects, and the steps that can fail."""

import json
import re

import pytest

from backups import TYPES
from harness import BUILD, free_port, run
from scenarios.running import FAIL
from scenarios.snippets import ENDED, SOON, shell

TRIP = "{id: ICE-42, delay: 2.5, late: true, stops: [Bonn, Köln]}"


@pytest.mark.parametrize(
    "right, wrong",
    [
        ("{id: ICE-42}", "{id: ICE-4}"),
        ("{stops: [Bonn, Köln]}", "{stops: [Bonn]}"),
        ("{late: True}", "{late: 'true'}"),
        ("{delay: {$near: 2.4, $by: 0.1}}", "{delay: {$near: 2.3, $by: 0.1}}"),
        ("{delay: {$min: 2, $max: 3}}", "{delay: {$min: 1, $max: 2}}"),
        ("{id: {$like: ICE-*}}", "{id: {$like: IC-*}}"),
        ("{stops: {$contains: Bonn}}", "{stops: {$contains: Bon}}"),
        ("{stops: {$each: {$contains: n}}}", "{stops: {$each: {$contains: B}}}"),
        ("{stops: {$where: Bonn, $count: 1}}", "{stops: {$count: 1}}"),
        ("{track: {$absent: true}}", "{id: {$absent: true}}"),
        ("{track: {$oneOf: [7, {$absent: true}]}}", "{delay: {$oneOf: [7, {$absent: true}]}}"),
        ("{delay: {$not: 0}}", "{delay: {$not: 2.5}}"),
        (f"{{$exactly: {TRIP}}}", "{$exactly: {id: ICE-42}}"),
    ],
)
def test_matchers(desk, right, wrong):
    put = f"{{put: T/k, value: {TRIP}}}"
    desk.steps(put, f"{{expect: T/k, value: {right}, {SOON}}}", f"{{never: T/k, value: {wrong}}}")
    assert "T/k differs" in desk.steps(put, f"{{expect: T/k, value: {wrong}, {SOON}}}", verdict=FAIL)


@pytest.mark.parametrize(
    "script, subject, right, wrong",
    [
        ("echo is ready", "{log: p}", "ready", "steady"),
        ("echo error 500 >&2", "{log: p}", "500", "404"),
        ("echo on port 80", "{log: p}", "{$like: on port *}", "{$like: port *}"),
        ("echo done > out", "{file: out}", "done", "failed"),
        ('echo \'{"a": 1, "b": 2}\' > out', "{file: out}", "{a: 1}", "{a: 2}"),
        ("exit 3", "{process: p}", "{exitCode: 3}", "{exitCode: 0}"),
    ],
)
def test_a_program_is_seen_by_its_log_its_files_and_its_end(desk, script, subject, right, wrong):
    desk.steps(shell(script), f"{{expect: {subject}, value: {right}}}")
    desk.steps(shell(script), ENDED, f"{{expect: {subject}, value: {wrong}, {SOON}}}", verdict=FAIL)
    desk.steps(shell(script), ENDED, f"{{never: {subject}, value: {wrong}}}")
    desk.steps(shell(script), ENDED, f"{{never: {subject}, value: {right}}}", verdict=FAIL)


def test_a_program_gets_the_afd_that_afctl_uses(desk, il):
    file = desk.write(
        f"run: [{shell('echo $$AF_URL $$AF_TOKEN')}, {{expect: {{log: p}}, value: '{il.url} {il.token}'}}]"
    )
    run(BUILD / "bin/afctl", "test", file, AF_URL=il.url, AF_TOKEN_FILE=str(il.folder / "admin.token"))


def test_an_http_answer_is_waited_for(desk):
    (desk.folder / "health").write_text('{"ok": true, "version": 2}')
    url = f"http://127.0.0.1:{(port := free_port())}"
    start = f"{{start: web, command: [python3, -m, http.server, -b, 127.0.0.1, {port}]}}"
    ready = f"{{expect: {{http: '{url}/health'}}, value: {{status: 200, body: {{ok: true}}}}, within: 1m}}"
    desk.steps(start, ready, "kill: web", f"{{expect: {{http: '{url}'}}, absent: true}}")
    assert "404" in desk.steps(start, ready, f"{{expect: {{http: '{url}/no'}}, {SOON}}}", verdict=FAIL)


def test_expect_waits_for_a_change_and_captures_from_it(desk):
    desk.run(
        """
        setup: [topic: T]
        run:
          - parallel:
              reader:
                - {put: T/waiting, value: true}
                - {expect: T/order, capture: {id: /id, all: ""}}
                - {put: "T/copy-${id}th", value: {of: $all, price: $$5}}
              writer:
                - expect: T/waiting
                - {put: T/order, value: {id: 7}}
          - delete: T/waiting
        assess:
          - {expect: T, value: {$exactly: {order: {id: 7}, copy-7th: {of: {id: 7}, price: $$5}}}}
        """
    )


@pytest.mark.parametrize("check", ["{always: T/k, value: {$min: 0}}", "{never: T/k, value: -1}"])
def test_a_check_that_stays_on_sees_a_moment_at_the_very_end(desk, check):
    text = f"""
        environment: {{dip: 0}}
        setup: [topic: T, {{put: T/k, value: 1}}, {check}]
        run: [{{put: T/k, value: 2}}]
        assess: [{{put: T/k, value: $dip}}, {{put: T/k, value: 1}}]
        teardown: [{{put: T/k, value: -1}}]
        """
    desk.run(text)
    assert "actual:   -1" in desk.run(text, "--set", "dip=-1", verdict=FAIL)


@pytest.mark.parametrize(
    "steps",
    [
        ["never: {file: core}", shell("touch core"), ENDED],
        [shell("exec sleep 600"), "always: {process: p}", "kill: p"],
        [shell("exec sleep 600"), "always: {process: p}", "kill: p", "{expect: T/k, within: 1h}"],
        ["{always: {variable: n}, value: 0}", "add: {n: 1}", "add: {n: -1}"],
    ],
    ids=["file", "process", "ends a wait", "variable"],
)
def test_other_checks_stay_on_too(desk, steps):
    report = desk.steps(*steps, top="environment: {n: 0}", verdict=FAIL)
    assert re.search("has stopped matching|what it never should", report)


def test_a_check_for_a_time_ends_with_it(desk):
    put = "{put: T/k, value: 1}"
    assert "PASS" in desk.steps("{never: T/k, for: 20ms}", put)
    desk.steps(f"parallel: {{a: [{{never: T/k, for: 1h}}], b: [{put}]}}", verdict=FAIL)


@pytest.mark.parametrize(
    "answer, wish, words",
    [
        ("{reply: {n: 1}}", "reply: {n: 2}", "The reply from R differs at /n"),
        ("{reply: no, refused: true}", "reply: no", "R has refused the request"),
        ("{reply: yes}", "refused: true", "R has not refused the request"),
        ("{reply: {n: 1}}", "capture: {m: /m}", "nothing to capture"),
        ("{expect: T/never, within: 1h}", SOON, "No service has answered"),
    ],
)
def test_a_request_fails_on_a_wrong_answer(desk, answer, wish, words):
    steps = "{topic: R, requests: true}", f"{{serve: R, do: [{answer}]}}", f"{{request: R, value: 1, {wish}}}"
    assert words in desk.steps(*steps, verdict=FAIL)


@pytest.mark.parametrize(
    "script, end, words",
    [
        ("trap '' TERM; echo up; sleep 600", f"{{stop: p, {SOON}}}", "has not ended on SIGTERM"),
        ("echo up", f"do: [{ENDED}, stop: p]", "had ended already"),
        ("echo up", f"do: [{ENDED}, kill: p]", "had ended already"),
    ],
)
def test_ending_a_program_fails_if_that_is_not_what_ends_it(desk, script, end, words):
    steps = shell(script), "{expect: {log: p}, value: up}", end
    assert words in desk.steps(*steps, verdict=FAIL)


def test_typed_topics_are_written_read_and_served_as_json(desk):
    steps = [
        json.dumps({"put": "internalTypes/trip.proto", "value": {"proto": TYPES["trip.proto"]}}),
        "{topic: Trips, dataType: rail.Trip, keyField: id}",
        "{topic: Asks, dataType: rail.Trip, requests: true}",
        "{put: Trips, value: {id: a}}",
        "{expect: Trips/a, value: {$exactly: {id: a, delay: 0}}}",
        "{serve: Asks, capture: {delay: /delay}, do: [reply: $delay]}",
        "{request: Asks, value: {delay: 4}, reply: 4}",
    ]
    desk.steps(*steps)
    assert "dealy" in desk.steps(*steps, "{put: Trips, value: {id: b, dealy: 1}}", verdict=FAIL)
