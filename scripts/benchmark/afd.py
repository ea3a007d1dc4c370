"""A fresh afd with default settings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from api import Api, free_port
from lab import Lab
from processes import check, run, scratch, server


def program(name: str) -> Path:
    return Path(os.environ["AF_BIN"]) / name


class Afd(Api):
    pid: int
    token: str

    def metric(self, name: str) -> float:
        lines = self.text("GET", "/metrics").splitlines()
        return float(dict(line.rsplit(" ", 1) for line in lines if line.startswith("af_"))[name])

    def ctl(self, *arguments: str | Path) -> str:
        return run(program("afctl"), *arguments, AF_URL=self.url, AF_TOKEN=self.token)

    def apply(self, specs: object, wait: str = "stable") -> None:
        self.post(f"/_/apply?wait={wait}&timeout=120s", specs)

    def check_states(self, state: str, count: int) -> None:
        found = self.metric(f'af_services{{state="{state}"}}')
        check(found == count, f"afd calls {found:.0f} services {state}, not {count}")


@contextmanager
def running_afd(lab: Lab | None) -> Iterator[Afd]:
    """Without a lab, it serves topics only."""
    with scratch() as folder:
        afd = Afd(free_port())

        def is_ready() -> bool:
            afd.text("GET", "/readyz")
            afd.token = (folder / "data/admin.token").read_text().strip()
            afd.headers["Authorization"] = f"Bearer {afd.token}"
            return lab is None or afd.metric("af_engine_up") == 1

        engine = ["--docker-host", lab.url] if lab else ["--no-reconcile"]
        with server([program("afd"), "--data-dir", folder / "data", "--listen", f"127.0.0.1:{afd.address}",
                     *engine], folder / "afd.log", is_ready) as afd.pid:
            yield afd
