"""/metrics and deploy/alerts.yml, as Prometheus's own tool reads them."""

import re

import yaml

from harness import ROOT, run, service

RULES = [
    rule
    for group in yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"]
    for rule in group["rules"]
]


def all_metrics(afd):
    afd.ok("PUT", "/AFBackups/values/saver", {"State": "Following"})
    return afd.request("GET", "/metrics").text


def test_the_metrics_pass_promtool_and_count_services(afd):
    afd.apply(service("web", replicas=0))
    text = all_metrics(afd)
    assert run("promtool", "check", "metrics", stdin=text) == ""
    assert 'af_services{state="Stopped"} 1\n' in text and afd.metric("af_engine_up") == 1


def test_the_alerts_and_the_manual_name_metrics_that_exist(make_afd):
    text = all_metrics(make_afd().start())
    served = set(re.findall(r"^# TYPE (\w+)", text, re.M))
    expressions = " ".join(rule["expr"] for rule in RULES)
    assert set(re.findall(r"\baf_\w+", expressions)) <= served
    states = "|".join(re.findall(r'state=~"(.*?)"', expressions)).split("|")
    assert set(states) <= set(re.findall(r'state="(\w+)"', text))
    assert set(re.findall(r"`(af_\w+)", (ROOT / "docs/operations.md").read_text())) == served


def test_every_alert_fires_when_it_should():
    tests = ROOT / "deploy/alerts.test.yml"
    assert "SUCCESS" in run("promtool", "test", "rules", tests)
    assert set(re.findall(r'alertname="(\w+)"', tests.read_text())) == {rule["alert"] for rule in RULES}
