"""An afd with default settings."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from api import Api, free_port
from processes import check, run, scratch, server


def built(path: str) -> Path:
    return Path(os.environ["AF_BUILD_DIR"]) / path


class Afd(Api):
    pid: int
    token: str
    folder: Path

    @property
    def variables(self) -> dict[str, str]:
        """They lead the library and afctl here."""
        authority = {"AF_CA_FILE": str(self.folder / "ca.pem")} if self.tls else {}
        return {"AF_URL": self.url, "AF_TOKEN": self.token, **authority}

    def use_tls(self) -> None:
        self.tls = ssl.create_default_context(cafile=self.folder / "ca.pem")

    def metric(self, name: str) -> float:
        lines = self.text("GET", "/metrics").splitlines()
        return float(dict(line.rsplit(" ", 1) for line in lines if line.startswith("af_"))[name])

    def ctl(self, *arguments: str | Path, exits: int = 0) -> str:
        return run(built("bin/afctl"), *arguments, exits=exits, variables=self.variables)

    def create_topic(self, name: str, **settings: object) -> None:
        self.post(f"/internalTopics/values/{name}", settings)

    def apply(self, specs: object, wait: str = "stable") -> None:
        self.post(f"/_/apply?wait={wait}&timeout=170s", specs)

    def check_states(self, state: str, count: int) -> None:
        found = self.metric(f'af_services{{state="{state}"}}')
        check(found == count, f"afd calls {found:.0f} services {state}, not {count}")


@contextmanager
def running_afd(engine: Api | None = None, *flags: str, folder: Path | None = None) -> Iterator[Afd]:
    """Without an engine, it serves topics only. Without a folder, it gets an empty one."""
    with scratch() as own:
        afd = Afd(free_port())
        afd.folder = folder or own / "data"

        def is_ready() -> bool:
            afd.text("GET", "/readyz")
            afd.token = (afd.folder / "admin.token").read_text().strip()
            afd.headers["Authorization"] = f"Bearer {afd.token}"
            return True

        flags += ("--docker-host", engine.url) if engine else ("--no-reconcile",)
        with server(
            [built("bin/afd"), "--data-dir", afd.folder, "--listen", f"127.0.0.1:{afd.address}", *flags],
            own / "afd.log",
            is_ready,
        ) as afd.pid:
            yield afd
