"""The scenarios in specs/scenarios, and the examples in their manual."""

import json
import re
from datetime import datetime

import jsonschema
import pytest
import yaml

from backups import build_images, label
from harness import ROOT, until
from scenarios.running import EXAMPLES, Desk, afctl_test, users_data

NEED_AN_IL = ["shop", "dummy-chain", "sandbox-failover"]
NEED_A_SWARM = ["backup", "backup-failover", "sandbox"]
FILES = [*sorted(EXAMPLES.iterdir()), ROOT / "tests/e2e/scenarios/seats.yaml"]
IN_THE_MANUAL = re.findall(r"```yaml\n(name: .*?)```", (ROOT / "docs/scenarios.md").read_text(), re.S)


def errors_in(text):
    schema = json.loads((ROOT / "specs/scenario.schema.json").read_text())
    # By way of JSON, whose keys are text, as an editor has the outline numbers.
    document = json.loads(json.dumps(yaml.safe_load(text)))
    return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(document)]


def test_every_example_is_run_here():
    assert {file.stem for file in EXAMPLES.iterdir()} == {*NEED_AN_IL, *NEED_A_SWARM, "start-and-stop"}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_it_fits_the_schema(file):
    assert errors_in(file.read_text()) == []


@pytest.mark.parametrize("step", ["{putt: T/k, value: 1}", "{put: T/k}", "{expect: T, within: soon}"])
def test_the_schema_refuses_a_wrong_step(step):
    assert errors_in(f"run: [{step}]")


def test_the_examples_in_the_manual_pass(tmp_path):
    assert len(IN_THE_MANUAL) >= 3
    for text in IN_THE_MANUAL:
        assert errors_in(text) == []
        Desk(tmp_path).run(text)


@pytest.mark.parametrize("name", NEED_AN_IL)
def test_it_needs_only_an_il_and_can_be_repeated(il, name):
    file, before = EXAMPLES / f"{name}.yaml", users_data(il)
    for afd in (None, il):
        report = afctl_test(file, file, afd=afd)
        assert report.count(f"PASS {name} (16 runs" if name == "sandbox-failover" else f"PASS {name} (") == 2
    assert users_data(il) == before


def test_the_shop_is_caught_if_it_sells_what_it_lacks(tmp_path):
    text = (EXAMPLES / "shop.yaml").read_text().replace("if: {left: {$min: 1}}", "if: {left: {$min: 0}}")
    assert re.search("has stopped matching|has not refused", Desk(tmp_path).run(text, verdict=1))


def test_a_program_a_topic_and_an_actor_of_one_name_have_a_lane_each(tmp_path):
    text = """
        setup: [topic: shop, {start: shop, command: [sleep, 60]}]
        run:
          - parallel: {shop: [{put: SHOP/a, value: 1}, expect: {process: shop}, kill: shop]}
    """
    Desk(tmp_path).run(text, "--html", tmp_path / "out.html")
    lanes = re.findall(r'class="lane"[^>]*>([^<]+)', (tmp_path / "out.html").read_text())
    assert lanes == ["test", "topic shop", "program shop", "actor shop"]


@pytest.mark.parametrize("name", NEED_A_SWARM)
def test_a_table_of_d8_8_passes_and_leaves_nothing(reachable_afd, lab, name):
    build_images(lab, 1)
    before = users_data(reachable_afd)
    assert f"PASS {name} (" in afctl_test(EXAMPLES / f"{name}.yaml", afd=reachable_afd, lab=lab)
    assert "scenario" not in lab.docker("volume", "ls")
    assert users_data(reachable_afd) == before
    until(lambda: not lab.names())


def test_the_flow_of_8_1_takes_as_long_as_the_swarm_needs(reachable_afd, lab):
    afd = reachable_afd
    build_images(lab, 1)
    label(lab, 1)
    before, events = users_data(afd), afd.events("AFCurrentStates")
    (result,) = json.loads(afctl_test("-o", "json", EXAMPLES / "start-and-stop.yaml", afd=afd, lab=lab))
    assert "scenario" not in lab.docker("volume", "ls")

    changes = []
    while not changes or "value" in changes[-1]:
        kind, data, _ = events.next()
        changes += [data] if kind != "synced" else []
    assert "Running" in [each["value"]["State"] for each in changes[:-1]]
    first, last = (datetime.fromisoformat(changes[place]["time"]) for place in (0, -1))
    needed = (last - first).total_seconds()
    print(f"the scenario took {result['Seconds']} s, and the swarm {needed} s")
    # Less than one of the paper's two sleeps, which leaves room for a busy machine.
    assert result["Seconds"] - needed < 5
    assert users_data(afd) == before
