"""The services that are deployed, in forms that afd and Docker both take as they stand."""

from pathlib import Path
from typing import Any

IMAGE = "lab/busybox:1"
MANY = 1000


def spec(name: str, replicas: int) -> dict[str, Any]:
    return {
        "Name": name,
        "TaskTemplate": {"ContainerSpec": {"Image": IMAGE}, "Networks": [{"Target": "host"}]},
        "Mode": {"Replicated": {"Replicas": replicas}},
    }


def specs(count: int, replicas: int) -> list[dict[str, Any]]:
    return [spec(f"service{number}", replicas) for number in range(count)]


def stack_file(folder: Path, count: int, replicas: int) -> Path:
    body = f"    image: {IMAGE}\n    networks: [host]\n    deploy:\n      replicas: {replicas}\n"
    services = "".join(f"  service{number}:\n{body}" for number in range(count))
    file = folder / "compose.yml"
    file.write_text(
        f'version: "3.8"\nservices:\n{services}' "networks:\n  host: {external: true, name: host}\n"
    )
    return file
