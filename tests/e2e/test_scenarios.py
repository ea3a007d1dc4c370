"""afctl test: its steps, verdicts, reports and teardown."""

import json
import os
import re
import shutil
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from backups import TYPES
from harness import BUILD, IMAGE, free_port, on_node, run, service, until
from scenarios.running import EXAMPLES, FAIL, NOGO, PASS, Desk, afctl_test, replay, users_data

SEATS = Path(__file__).parent / "scenarios/seats.yaml"
SOON = "within: 50ms"
WRONG = f"run: [topic: T, {{put: T/k, value: '<b>&'}}, {{expect: T/k, value: 2, {SOON}}}]"
WAITING = "{expect: Trips/go, within: 5m}"


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def shell(script, name="p"):
    return json.dumps({"start": name, "command": ["sh", "-c", script]})


ENDED = "{expect: {process: p}, value: {running: false}}"


def deploying(*documents, **options):
    return json.dumps({"deploy": documents, **options})


def start_waiting(desk, afd, *steps, top=""):
    """Returns once the steps are done; the scenario goes on when Trips/go is written."""
    steps = ", ".join([*steps, "{put: Trips/ready, value: 1}", WAITING])
    process = afd.start_ctl("test", desk.write(f"{top}\nrun: [{steps}]"))
    until(lambda: process.poll() is not None or afd.request("GET", "/Trips/values/ready").status == 200)
    assert process.poll() is None, process.communicate()
    return process


def ends_with(process, verdict):
    out, err = process.communicate(timeout=120)
    assert process.returncode == verdict, out + err
    return out


def is_alive(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/status")
    return status.exists() and "zombie" not in status.read_text()


# Verdicts


def test_a_wrong_expectation_fails_with_its_line_both_values_and_the_logs(desk):
    report = desk.run(
        f"""
        setup:
          - topic: T
          - {shell("echo last words; exec sleep 600")}
          - {{expect: {{log: p}}, value: words}}
        run:
          - {{put: T/k, value: {{delay: 3, id: a}}}}
          - {{name: On time, expect: T/k, value: {{delay: 0}}, {SOON}}}
        """,
        verdict=FAIL,
    )
    assert report.startswith("FAIL case (") and "case.yaml:7:5: On time: T/k differs at /delay" in report
    assert 'expected: 0\n  actual:   3, in {"delay":3,"id":"a"}' in report
    assert re.search(r"last lines of p.*\n +last words", report)


def test_a_failed_set_up_is_nogo_and_nothing_runs(desk):
    report = desk.run(
        f"setup: [topic: T, {{expect: T/k, {SOON}}}]\nrun: [{shell('touch ran')}, {ENDED}]", verdict=NOGO
    )
    assert report.startswith("NOGO") and not (desk.folder / "ran").exists()


def test_an_afd_that_is_unreachable_or_refuses_the_token_is_nogo(il):
    assert afctl_test(EXAMPLES / "shop.yaml", afd=il.using("wrong"), verdict=NOGO).startswith("NOGO shop")
    reader = il.holder("reader", "--read", "*")
    assert "may not write" in afctl_test(EXAMPLES / "shop.yaml", afd=reader, verdict=NOGO)
    il.stop()
    assert il.url in afctl_test(EXAMPLES / "shop.yaml", afd=il, verdict=NOGO)


def test_silence_from_an_afd_that_has_died_is_no_pass(desk, il):
    steps = ["never: Trips/bad", shell("touch ready"), "{expect: {file: go}, within: 5m}"]
    process = il.start_ctl("test", desk.write(f"run: [{', '.join(steps)}]"))
    until((desk.folder / "ready").exists)
    il.kill()
    (desk.folder / "go").touch()
    assert ends_with(process, NOGO).startswith("NOGO")


def test_every_file_runs_and_fail_outranks_nogo(desk):
    wrong, broken = desk.write(WRONG, "wrong"), desk.write("run: 5", "broken")
    report = afctl_test(broken, wrong, EXAMPLES / "shop.yaml", verdict=FAIL)
    assert re.findall(r"^(\w+) ", report, re.M) == ["NOGO", "FAIL", "PASS"]
    assert "missing.yaml" in afctl_test(EXAMPLES / "shop.yaml", desk.folder / "missing.yaml", verdict=NOGO)


@pytest.mark.parametrize(
    "step, words",
    [
        ("{expct: T/k}", 'Did you mean "expect"'),
        ("{expect: T/k, vaule: 1}", 'Did you mean "value"'),
        ("{expect: T/k, value: {$contians: 1}}", 'Did you mean "$contains"'),
        ("{expect: T/k, within: soon}", "a duration such as"),
        ("{put: T/$nobody, value: 1}", 'Nothing sets the variable "nobody"'),
        ("{put: T/k}", "needs value"),
        ("{never: T/k, value: }", "an empty value"),
        ("{do: [parallel: {a: [set: {x: 1}]}, {if: {x: 1}, put: T/k, value: 1}]}", "has not been set here"),
        ("{never: Misspelt/k}", 'no topic "Misspelt"'),
        ("{expect: Misspelt, absent: true}", 'no topic "Misspelt"'),
        ("{start: p, command: [no-such-program]}", 'Cannot start "no-such-program"'),
        ("{deploy: {Name: web}}", "With --local there is no swarm"),
        ("{interleave: {a: [barrier: b]}}", "cannot wait for one another"),
        ("{interleave: {a: [do: [barrier: b]]}}", "cannot wait for one another"),
    ],
)
def test_a_slip_is_nogo_with_its_line(desk, step, words):
    report = desk.steps(step, verdict=NOGO)
    assert "case.yaml:3:" in report and words in report


# Checks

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


# Matrices and interleavings


def test_the_planted_race_passes_in_turn_is_caught_by_interleave_and_replays():
    for order in ("ann,ann,bob,bob", "bob,bob,ann,ann"):
        afctl_test("--order", order, SEATS)
    report = afctl_test(SEATS, verdict=FAIL)
    assert "run 2 of 6" in report and "order ann,bob,ann,bob" in report
    assert "expected: 8\n  actual:   9" in report and "bob: look, with 10 free" in report
    assert replay(report).splitlines()[1:6] == report.splitlines()[1:6]
    assert "PASS seats (6 runs" in afctl_test("--set", "version=mended", SEATS)


def orders_run(desk, *arguments, limit=100, turns=2):
    """Gives the report, and the order that each run took."""
    (desk.folder / "orders").write_text("")
    turn = "{put: T/k, value: 1}, {set: {trace: '$trace$actor'}}, {expect: T/k}"
    steps = ", ".join([turn] * turns)
    report = desk.run(
        f"""
        environment: {{trace: ""}}
        setup: [topic: T, {{expect: T, absent: true}}]
        run: [{{interleave: {{a: [{steps}], b: [{steps}]}}, limit: {limit}}}]
        assess: [{shell("echo $trace >> orders")}, {ENDED}]
        """,
        *arguments,
    )
    return report, (desk.folder / "orders").read_text().split()


def test_each_order_runs_once_from_a_fresh_start(desk):
    report, orders = orders_run(desk)
    assert orders == ["aabb", "abab", "abba", "baab", "baba", "bbaa"] and "sample" not in report


def test_above_the_limit_it_samples_by_seed_and_says_so(desk):
    report, orders = orders_run(desk, "--seed", "7", limit=5, turns=4)
    assert "5 of 70 orders" in report and "--seed 7" in report and len(set(orders)) == 5
    assert orders_run(desk, "--seed", "7", limit=5, turns=4)[1] == orders
    assert orders_run(desk, "--seed", "8", limit=5, turns=4)[1] != orders


@pytest.mark.parametrize("order, words", [("ann,bob", "ann 2 times"), ("ann,eve", '"eve"')])
def test_a_wrong_order_is_named(order, words):
    assert words in afctl_test("--order", order, SEATS, verdict=NOGO)


def test_a_failed_case_of_a_matrix_replays_with_its_values_and_picks(desk):
    text = f"""
        environment: {{tag: latest}}
        matrix: {{size: [1, 2], who: [ann, {{name: "o'neil"}}]}}
        run:
          - pick: {{luck: 1000000}}
          - set: {{seen: $tag $luck}}
          - {{if: {{size: 2, who: {{name: "o'neil"}}}}, expect: {{variable: seen}}, value: 0, {SOON}}}
        """
    report = desk.run(text, "--seed", "5", "--set", "tag=1.10", verdict=FAIL)
    assert "run 4 of 4" in report and re.search(r'actual:   "1\.10 \d+"', report)
    assert replay(report).splitlines()[1:] == report.splitlines()[1:]
    assert "(2 runs" in desk.run(text, "--set", "size=1")
    assert '"sise"' in desk.run(text, "--set", "sise=1", verdict=NOGO)


# Concurrent actors


def test_a_semaphore_admits_so_many_and_a_barrier_waits_for_all(desk):
    text = """
        environment: {doors: 2, inside: 0, done: 0}
        setup: [topic: T, {always: {variable: inside}, value: {$max: 2}}]
        run:
          - fork: 20
            do:
              - acquire: doors
              - add: {inside: 1}
              - {put: T/$copy, value: $actor}
              - {expect: {variable: inside}, value: {$min: 1}}
              - add: {inside: -1, done: 1}
              - release: doors
              - barrier: all
              - {expect: {variable: done}, value: 20, within: 0s}
        assess: [{expect: T, value: {$count: 20, "20": copy20}}]
        """
    desk.run(text)
    crowded = text.replace("- {put:", "- barrier: in\n              - {put:")
    assert "actual:   3" in desk.run(crowded, "--set", "doors=20", verdict=FAIL)


@pytest.mark.parametrize(
    "step, words",
    [
        (f"{{fork: 2, do: [{{acquire: till, {SOON}}}]}}", "semaphore till was not free"),
        (f"{{fork: 2, do: [{{barrier: b, count: 3, {SOON}}}]}}", "Not all 3 actors"),
        (f"parallel: {{a: [{{barrier: b, within: 1h}}], b: [{{expect: T/k, {SOON}}}]}}", "b: T/k differs"),
    ],
)
def test_actors_that_wait_in_vain_do_not_hang(desk, step, words):
    assert words in desk.steps(step, top="environment: {till: 1}", verdict=FAIL)


def test_loops_count_their_rounds_and_are_held_to_their_bounds(desk):
    def load(bounds, **options):
        loop = f"{{name: load, loop: 5, bounds: {bounds}, do: [{{never: T/k, for: 2ms}}]}}"
        return desk.steps(f"{{fork: 3, do: [{loop}]}}", **options)

    assert re.search(r"load: 15 rounds, p50 .*p99 .*rate", load("{p99: 1m, rate: 0.01}"))
    assert "expected: at most 1ms" in load("{p50: 1ms}", verdict=FAIL)
    assert "expected: at least 2000" in load("{rate: 2000}", verdict=FAIL)


def test_a_timed_loop_lasts_its_time(desk):
    file = desk.write("setup: [topic: T]\nrun: [{loop: 300ms, do: [{put: T/k, value: $round}]}]")
    assert json.loads(afctl_test("-o", "json", file))[0]["Seconds"] >= 0.3


# Dummies

TIMETABLE = "{request: ChainTimetable, value: {trip: ICE-42}}"
PLATFORMS = "{request: ChainPlatforms, value: {at: '08:12', more: ignored}}"


@pytest.mark.parametrize(
    "calls, verdict, words",
    [
        ([TIMETABLE, PLATFORMS], PASS, "PASS"),
        ([TIMETABLE, PLATFORMS.replace("12", "13")], FAIL, "2.2 to the dummy ChainPlatforms differs at /at"),
        ([PLATFORMS, TIMETABLE], FAIL, "expected: request 2.1, to ChainTimetable"),
        ([TIMETABLE], FAIL, "The request 2.2 has not reached the dummy ChainPlatforms"),
        ([TIMETABLE, PLATFORMS, PLATFORMS], FAIL, "expected: no more requests"),
    ],
    ids=["right", "wrong input", "wrong order", "no request", "one too many"],
)
def test_dummies_check_what_a_planner_asks_them(desk, calls, verdict, words):
    planner = (
        "do: [{topic: ChainPlanner, requests: true},"
        f" {{serve: ChainPlanner, do: [{', '.join(calls)}, reply: {{departs: '08:12', platform: 7}}]}}]"
    )
    text = (EXAMPLES / "dummy-chain.yaml").read_text().replace("dummy: ChainPlanner", planner)
    assert words in desk.run(text, verdict=verdict)


def test_a_stand_in_that_is_still_at_work_has_its_say(desk):
    serve = f"{{serve: R, do: [{{expect: {{variable: request}}, value: 1, {SOON}}}]}}"
    assert "actual:   2" in desk.steps(
        "{topic: R, requests: true}", serve, "{put: R/a, value: 2}", verdict=FAIL
    )


def test_a_dummy_is_called_back_and_passes_on_what_it_captures(desk):
    desk.run(
        """
        interaction:
          1: {request: A, value: start, reply: {got: $n}}
          1.1: {request: B, value: next, reply: {n: 5}, capture: {n: /n}}
          1.1.1: {request: A, value: back, reply: busy, refused: true}
        setup: [dummy: A, dummy: B]
        run: [{request: A, value: start, reply: {got: 5}}]
        """
    )


# Reports


@pytest.fixture
def one_of_each(desk):
    return EXAMPLES / "dummy-chain.yaml", desk.write(WRONG, "wrong"), desk.write("run: [", "broken")


def test_junit_xml_has_each_verdict(desk, one_of_each):
    afctl_test("--junit", desk.folder / "out.xml", *one_of_each, verdict=FAIL)
    suite = ElementTree.parse(desk.folder / "out.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [case[0].tag for case in suite] == ["system-out", "failure", "error"]
    assert suite[1].get("name") == "wrong" and 'actual:   "<b>&"' in suite[1][0].text


def test_the_html_report_is_one_file_with_a_sequence_diagram(desk, one_of_each):
    chromium, page = shutil.which("chromium"), desk.folder / "out.html"
    assert chromium, "chromium is not on PATH"
    afctl_test("--html", page, *one_of_each, verdict=FAIL)
    quiet = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    shown = run(
        chromium, *quiet.split(), *sandbox, f"--user-data-dir={desk.folder}/c", "--dump-dom", page.as_uri()
    )
    assert "1 of 3 scenarios passed" in shown and not re.search(r"<b>|<script|\b(src|href)=", shown)
    chain = shown.split("<svg")[1]
    lanes = re.findall(r'class="lane"[^>]*>(\w+)', chain)
    assert lanes == ["test", "ChainTimetable", "ChainPlanner", "ChainPlatforms"]
    assert chain.count('<path class="answer"') == 4 and '<g class="FAIL">' in shown


def test_the_last_verdict_is_in_af_test_results(desk, il):
    def published():
        return il.ok("GET", "/AFTestResults/values/scenario%2Fcase")

    assert json.loads(desk.run(WRONG, "-o", "json", afd=il, verdict=FAIL)) == [published()]
    assert published()["Verdict"] == "FAIL" and "expected: 2" in published()["Message"]
    desk.steps("{put: T/k, value: 1}", afd=il)
    assert {"Name": "case", "Kind": "scenario", "Verdict": "PASS", "Runs": 1}.items() <= published().items()


# Teardown


@pytest.mark.parametrize("verdict", [PASS, FAIL])
def test_teardown_brings_back_keys_and_removes_what_was_made(desk, il, verdict):
    for key in ("changed", "deleted", "untouched"):
        il.ok("PUT", f"/Trips/values/{key}", {"was": key})
    before = users_data(il)
    desk.steps(
        "topic: Trips",
        json.dumps({"put": "internalTypes/trip.proto", "value": {"proto": TYPES["trip.proto"]}}),
        "{topic: Typed, dataType: rail.Trip}",
        "{loop: 2, do: [{put: trips/changed, value: $round}]}",
        "delete: Trips/deleted",
        "{put: Trips/new, value: 1}",
        f"{{expect: Trips/new, value: {1 + verdict}, {SOON}}}",
        afd=il,
        verdict=verdict,
    )
    assert users_data(il) == before


def test_teardown_leaves_what_others_wrote_meanwhile(desk, il):
    il.ok("PUT", "/Trips/values/old", 1)
    process = start_waiting(desk, il, "{put: Trips/old, value: 2}")
    il.ok("PUT", "/internalTopics/values/Theirs", {})
    il.ok("PUT", "/Trips/values/old", 3)
    il.ok("PUT", "/Trips/values/go", 1)
    ends_with(process, PASS)
    assert users_data(il)["Trips"] == {"old": 3, "go": 1} and "Theirs" in users_data(il)


def test_teardown_brings_back_what_another_wrote_during_the_run(desk, il):
    steps = shell("afctl topic put Trips k 2"), ENDED, "{put: Trips/k, value: 3}"
    desk.steps(*steps, afd=il)
    assert users_data(il)["Trips"] == {"k": 2}


@pytest.mark.parametrize(
    "step",
    [
        "{topic: Trips, requests: true}",
        "delete: internalTopics/trips",
        "remove: web",
        "delete: afdesiredservices/web",
        json.dumps({"put": "AFDesiredStates", "value": service("web", replicas=2)}),
        "{put: AFControls/web, value: {Action: scale, Replicas: 0}}",
    ],
)
@pytest.mark.parametrize("phase", ["run: [", "run: [set: {a: 1}]\nteardown: ["], ids=["run", "teardown"])
def test_topics_and_services_that_were_there_are_not_changed(desk, il, phase, step):
    il.post(service("web"))
    before = users_data(il)
    assert "was there before" in desk.run(f"{phase}{step}]", afd=il, verdict=NOGO)
    assert users_data(il) == before


def test_every_step_of_a_teardown_runs_and_a_failed_one_is_nogo(desk):
    teardown = f"teardown: [{{expect: T/k, {SOON}}}, {shell('touch ran')}, {ENDED}]"
    assert "Teardown: " in desk.steps("set: {a: 1}", top=teardown, verdict=NOGO)
    assert (desk.folder / "ran").exists()


def test_an_unanswered_request_is_taken_back(desk, il):
    il.ok("PUT", "/internalTopics/values/Asks", {"requests": True})
    desk.steps(f"{{request: Asks, value: 1, {SOON}}}", afd=il, verdict=FAIL)
    assert il.ok("GET", "/Asks/keys") == []


CHILD = shell("sleep 600 & echo $$! > child; echo up; wait"), "{expect: {log: p}, value: up}"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
def test_a_signal_tears_down(desk, il, number):
    before = users_data(il)
    teardown = f"teardown: [{shell('touch ran', 'q')}, expect: {{file: ran}}]"
    process = start_waiting(desk, il, "topic: Mine", *CHILD, top=teardown)
    process.send_signal(number)
    assert "It was interrupted" in ends_with(process, NOGO)
    assert users_data(il) == before and (desk.folder / "ran").exists()
    until(lambda: not is_alive(desk.folder / "child"))


def test_the_two_signals_of_timeout_1_do_not_cut_the_teardown_short(desk, il):
    process = start_waiting(desk, il, "topic: Mine", top=f"teardown: [{WAITING}]")
    process.terminate()
    assert "tearing down" in process.stderr.readline()
    process.terminate()
    il.ok("PUT", "/Trips/values/go", 1)
    ends_with(process, NOGO)
    assert "Mine" not in users_data(il)


def test_ctrl_c_again_leaves_a_teardown_that_hangs_and_ends_the_programs(desk, il):
    process = start_waiting(desk, il, *CHILD, top=f"teardown: [{WAITING}]")
    until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    ends_with(process, NOGO)
    until(lambda: not is_alive(desk.folder / "child"), 10)


def test_a_program_gets_the_afd_that_afctl_uses(desk, il):
    file = desk.write(
        f"run: [{shell('echo $$AF_URL $$AF_TOKEN')}, {{expect: {{log: p}}, value: '{il.url} {il.token}'}}]"
    )
    run(BUILD / "bin/afctl", "test", file, AF_URL=il.url, AF_TOKEN_FILE=str(il.folder / "admin.token"))


# On a swarm


def test_services_are_deployed_watched_killed_and_removed(desk, afd, lab):
    kept = service("kept")
    afd.apply(kept)
    before, running = users_data(afd), lab.running("kept")
    web = service(
        "web", "echo serving; trap exit TERM; sleep 600 & wait", Placement=on_node(1), Networks=["back"]
    )
    (desk.folder / "web.json").write_text(json.dumps([web, {"Kind": "Network", "Name": "back"}]))
    report = desk.steps(
        deploying(kept),
        "{deploy: web.json, until: stable}",
        "{expect: {log: web}, value: serving, within: 1m}",
        "always: {service: kept}",
        "kill: web",
        "{expect: {service: web}, value: {State: Running, Failures: [ExitCode: 137]}}",
        "{put: AFControls/web, value: {Action: scale, Replicas: 2}}",
        "{name: Planted, never: {log: web}, value: serving}",
        afd=afd,
        verdict=FAIL,
    )
    assert "Planted: " in report and re.search(r"last lines of web:\n +serving", report)
    assert "Teardown" not in report and users_data(afd) == before
    assert lab.names() == {"kept"} and lab.running("kept") == running
    assert "was there before" in desk.steps(deploying(service("kept", replicas=2)), afd=afd, verdict=NOGO)


def test_a_service_that_does_not_start_is_nogo_in_set_up_with_its_log(desk, afd, lab):
    step = deploying(service("bad", "echo no database; exit 1"), until="stable")
    report = desk.run(f"setup: [{step}]\nrun: [set: {{a: 1}}]", afd=afd, verdict=NOGO)
    assert "CrashLoop" in report and "no database" in report and not lab.names()


def test_a_service_of_others_is_not_adopted(desk, afd, lab):
    lab.docker("service", "create", "--detach", "--no-resolve-image", "--name", "theirs", IMAGE)
    before, spec = lab.inspect("theirs")["Spec"], service("theirs", Adopt=True)
    for step in (deploying(spec), json.dumps({"put": "AFDesiredStates", "value": spec})):
        desk.steps(step, "expect: {service: theirs}", afd=afd, verdict=NOGO)
    assert "NameTaken" in desk.steps(deploying(service("theirs")), afd=afd, verdict=FAIL)
    afd.settle()
    assert lab.inspect("theirs")["Spec"] == before


def test_the_kill_route_takes_one_instance_for_whoever_may_restart_it(desk, afd, lab):
    def kill(caller, name):
        return caller.request("POST", f"/_/services/{name}/kill")

    afd.apply(
        service("web", replicas=2, Stack="shop", Placement=on_node(1)),
        service("root", container={"CapabilityAdd": ["NET_ADMIN"]}, Stack="shop", Placement=on_node(1)),
        service("far", Placement=on_node(2)),
        service("idle", replicas=0),
    )
    before, ci = lab.fingerprint(), afd.holder("ci", "--stack", "shop")
    assert kill(afd.using(""), "web").status == 401
    assert kill(afd.holder("reader", "--read", "AF*"), "web").status == 403
    assert kill(afd.holder("other", "--stack", "other"), "web").status in (403, 404)
    assert kill(ci, "root").status == 403
    assert [kill(afd, name).status for name in ("nobody", "idle", "far")] == [404, 409, 409]
    assert "far runs on node2" in desk.steps("kill: far", afd=afd, verdict=NOGO)
    assert lab.fingerprint() == before

    running, answer = lab.running("web"), kill(ci, "web")
    assert answer.status == 200 and answer.json["Name"] == "web"
    state = afd.until_state("web", Restarts=1, State="Running")
    assert [(each["Id"], each["ExitCode"]) for each in state["Failures"]] == [(answer.json["Instance"], 137)]
    assert running - lab.running("web") == {answer.json["Instance"]}
