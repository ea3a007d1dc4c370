"""afctl test: PASS, FAIL or NOGO, and what it says with each."""

import re

import pytest

from harness import until
from scenarios.running import EXAMPLES, FAIL, NOGO, afctl_test, ends_with
from scenarios.snippets import ENDED, SOON, WRONG, shell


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
