"""A booking service. Its version `racy` books by the count that the client's `look` saw."""

import json
import os
import sys
from urllib.request import Request, urlopen


def call(path, body=None):
    headers = {"Authorization": f"Bearer {os.environ['AF_TOKEN']}", "Content-Type": "application/json"}
    return urlopen(Request(os.environ["AF_URL"] + path, body and json.dumps(body).encode(), headers))


def requests():
    kind = None
    for line in call("/Bookings/events"):
        name, _, value = line.decode().strip().partition(": ")
        if name == "event":
            kind = value
        elif name == "data" and kind == "put":
            yield json.loads(value)


seen = {}
for request in requests():
    client, wish = request["value"]["client"], request["value"]["wish"]
    if wish == "look" or sys.argv[1] != "racy":
        seen[client] = json.load(call("/Seats/values/free"))
    print(f"{client}: {wish}, with {seen[client]} free", flush=True)
    operations = [{"op": "delete", "topic": "Bookings", "key": request["key"], "reply": seen[client]}]
    if wish == "book":
        operations.append({"op": "put", "topic": "Seats", "key": "free", "value": seen[client] - 1})
    call("/_/txn", {"operations": operations}).close()
