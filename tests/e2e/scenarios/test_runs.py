"""afctl test: matrices and interleavings, and replaying one of their runs."""

import re
from pathlib import Path

import pytest

from scenarios.running import FAIL, NOGO, afctl_test, replay
from scenarios.snippets import ENDED, SOON, shell

SEATS = Path(__file__).with_name("seats.yaml")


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
