"""Pieces of YAML that many tests' scenarios have."""

import json

SOON = "within: 50ms"
WRONG = f"run: [topic: T, {{put: T/k, value: '<b>&'}}, {{expect: T/k, value: 2, {SOON}}}]"
ENDED = "{expect: {process: p}, value: {running: false}}"
WAITING = "{expect: Trips/go, within: 5m}"


def shell(script, name="p"):
    return json.dumps({"start": name, "command": ["sh", "-c", script]})
