"""Specs for the image that every lab has."""

IMAGE = "lab/busybox:1"
IDLE = "trap 'exit 0' TERM; sleep 86400 & wait"


def service(name, script=None, replicas=1, container=None, **fields):
    """A spec in the flat form that starts, proves itself and stops quickly."""
    spec = {
        "Name": name,
        "ContainerSpec": {"Image": IMAGE, **(container or {})},
        "Mode": {"Replicated": {"Replicas": replicas}},
        "RestartPolicy": {"Delay": "100ms"},
        "UpdateConfig": {"Monitor": "1s"},
        **fields,
    }
    if script:
        spec["ContainerSpec"]["Args"] = ["sh", "-c", script]
    return spec


def job(name, script, **fields):
    spec = service(name, script, **{"Mode": {"ReplicatedJob": {}}, **fields})
    del spec["UpdateConfig"]
    return spec


def on_node(number):
    return {"Constraints": [f"node.hostname==node{number}"]}
