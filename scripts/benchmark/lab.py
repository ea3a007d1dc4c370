"""A one-node swarm from scripts/swarm-lab, and its Engine API."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from api import Api
from processes import Failure, check, run, uninterrupted, until

SWARM_LAB = Path(__file__).resolve().parents[1] / "swarm-lab"


def moment(stamp: str) -> float:
    """An engine's time stamp as time.time() would give it; the lab shares this machine's clock."""
    return datetime.fromisoformat(stamp).timestamp()


class Lab(Api):
    @property
    def pid(self) -> int:
        return int(Path(str(self.address)).with_name("pid").read_text())

    def docker(self, *arguments: str | Path) -> str:
        return run("docker", *arguments, variables={"DOCKER_HOST": self.url})

    def update(self, service: Any) -> None:
        self.post(f"/services/{service['ID']}/update?version={service['Version']['Index']}", service["Spec"])

    def versions(self) -> dict[str, int]:
        return {service["ID"]: service["Version"]["Index"] for service in self.get("/services")}

    def running_tasks(self) -> list[Any]:
        return [task for task in self.get("/tasks") if task["Status"]["State"] == "running"]

    def check_holds(self, services: int, containers: int) -> None:
        found = len(self.versions()), len(self.get("/containers/json"))
        check(
            found == (services, containers),
            f"the engine has {found[0]} services and {found[1]} containers, not {services, containers}",
        )
        # Swarm itself updates each new service once, to allocate its network. That can lag by seconds,
        # and would pass for a write of afd's in what is measured next.
        until(
            "Swarm to allocate the services' networks",
            lambda: all(each["UpdatedAt"] != each["CreatedAt"] for each in self.get("/services")),
            every=0.1,
            patience=30,
        )

    def empty(self) -> None:
        def is_empty() -> bool:
            # Swarm would take over 5 s to remove them. It may still get to one first.
            containers = self.get("/containers/json?all=1")
            for container in containers:
                with suppress(Failure):
                    self.text("DELETE", f"/containers/{container['Id']}?force=1")
            return not containers and not self.get("/tasks")

        for service in self.versions():
            self.text("DELETE", f"/services/{service}")
        until("the lab to empty", is_empty, patience=60)


@contextmanager
def running_lab() -> Iterator[Lab]:
    name = {"LAB": f"bench-{os.getpid()}"}
    lab = Lab(run(SWARM_LAB, "host", variables=name).removeprefix("unix://"))
    try:
        # `down` cannot find a dockerd that is only half started.
        with uninterrupted():
            run(SWARM_LAB, "up", variables=name)
        until("the lab's node", lambda: bool(lab.get("/nodes")[0]["Status"]["State"] == "ready"))
        yield lab
    finally:
        with uninterrupted():
            try:
                # dockerd's short shutdown may not be enough to end many containers.
                with suppress(Failure, OSError):
                    if lab.get("/tasks"):
                        lab.empty()
            finally:
                run(SWARM_LAB, "down", variables=name)
