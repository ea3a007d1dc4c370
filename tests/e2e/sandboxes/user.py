"""A client of the sandbox manager, and what it sends."""

import itertools
import json

from harness import ROOT

SPEC = json.loads((ROOT / "specs/sandbox_manager.json").read_text())
COMMANDS = "SBMgmtCommandsOnPP"
PARTS = ("SBRequests", "SBNotifications", "SBChangeSets")
KEYS = itertools.count()
NO_REQUESTS = ["null", "7", '"text"', "[]", "{}", '[{"nextChangeSetId": 0}]', {"é" * 50_000: 1}]
NO_CHANGE_SETS = [{"nextChangeSetId": 0, "cs": each} for each in (None, 1, "{", [], {}, {"commands": {}})]


def put(target, value=1):
    """The command that sets `/object#attribute`."""
    path, attribute = target.split("#")
    return {"objectRef": path, "attributeId": attribute, "value": value}


def delete(path):
    return {"objectRef": path, "op": "delete"}


def command(verb, name, **info):
    word = "CREATE_EMPTY" if verb == "create" else verb.upper()
    return {"sandboxId": name, "command": f"{word}_SANDBOX", **({"createInfo": info} if info else {})}


def change(*commands, seen=0, sender=None, **more):
    """From a sender of its own by default, so that it replaces no other."""
    cs = {"timestamp": "1", "sender": sender or f"s{next(KEYS)}", "commands": commands, **more}
    return {"nextChangeSetId": seen, "cs": cs}


class User:
    """Works with the sandboxes of OnPP. The root is the one with an empty name."""

    def __init__(self, afd):
        self.afd = afd

    def ask(self, topic, request, status="OK"):
        """The reply, which the notification repeats."""
        key = f"r{next(KEYS)}"
        answer = self.afd.request("PUT", f"/{topic}/values/{key}", request)
        assert answer.status == (200 if status == "OK" else 409), answer
        reply = answer.json["reply"]
        assert reply["status"] == status and self.reply(topic, key) == reply
        return reply

    def post(self, topic, request):
        """Gives the request's key, without waiting for it to be served."""
        key = f"r{next(KEYS)}"
        operations = [{"op": "put", "topic": topic, "key": key, "value": request}]
        self.afd.ok("POST", "/_/txn", {"operations": operations})
        return key

    def reply(self, topic, key):
        replies = topic.replace("Requests", "Notifications").replace("Commands", "Notifications")
        answer = self.afd.request("GET", f"/{replies}/values/{key}")
        return answer.json if answer.status == 200 else None

    def manage(self, verb, name, status="OK", **info):
        return self.ask(COMMANDS, command(verb, name, **info), status)

    def send(self, name, request, status="OK"):
        return self.ask(f"SBRequestsOnPP{name}", request, status)

    def show(self, name):
        return json.loads(self.afd.ctl("sandbox", "show", name or "OnPP", "--root=OnPP", "-o", "json").stdout)

    def next_id(self, name):
        return self.show(name)["nextChangeSetId"]

    def write(self, name, *commands, status="OK", **more):
        return self.send(name, change(*commands, seen=self.next_id(name), **more), status)

    def undo(self, name, count=1, status="OK"):
        return self.send(name, {"nextChangeSetId": self.next_id(name), "undo": count}, status)

    def state(self, name):
        objects = self.show(name)["objects"]
        return {f"{path}#{key}": value for path in objects for key, value in objects[path].items()}

    def change_sets(self, name):
        return [entry["value"] for entry in self.afd.ok("GET", f"/SBChangeSetsOnPP{name}/values")]

    def parts(self, name):
        """Its topics' settings, and its entry in the list."""
        answers = [self.afd.request("GET", f"/internalTopics/values/{part}OnPP{name}") for part in PARTS]
        answers.append(self.afd.request("GET", f"/SBMgmtListOnPP/values/{name}"))
        return [answer.json if answer.status == 200 else None for answer in answers]


def operator(il, name):
    return User(il.holder(name, "--read", "SB*", "--write", "SBRequests*", "--write", "SBMgmtCommands*"))
