"""afctl test, against nodes on etcd."""

from cluster import urls_of
from scenarios.running import EXAMPLES, PASS, afctl_test, ends_with, start_waiting, users_data


def test_examples_pass_on_one_node_and_leave_only_their_verdicts_on_another(nodes):
    a, b, _ = nodes
    before, names = users_data(b), ("shop", "dummy-chain")
    afctl_test(*(EXAMPLES / f"{name}.yaml" for name in names), afd=a)
    assert users_data(b) == before
    for name in names:
        assert b.ok("GET", f"/AFTestResults/values/scenario%2F{name}")["Verdict"] == "PASS"


def test_a_scenario_outlives_its_node_and_tears_down_through_another(desk, nodes):
    a, b, _ = nodes
    b.ok("PUT", "/Trips/values/kept", 1)
    a.url = urls_of(nodes)
    steps = "topic: Mine", "never: Mine/bad", "{put: Trips/kept, value: 2}"
    process = start_waiting(desk, a, *steps)
    assert a.metric("af_il_sessions") > 0
    a.kill()
    b.ok("PUT", "/Trips/values/go", 1)
    ends_with(process, PASS)
    assert users_data(b)["Trips"] == {"kept": 1, "go": 1} and "Mine" not in users_data(b)
