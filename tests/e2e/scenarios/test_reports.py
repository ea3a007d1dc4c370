"""afctl test: JUnit XML, HTML and AFTestResults."""

import json
import os
import re
import shutil
from xml.etree import ElementTree

import pytest

from harness import run
from scenarios.running import EXAMPLES, FAIL, afctl_test
from scenarios.snippets import WRONG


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
