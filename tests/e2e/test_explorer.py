"""The Explorer in Chromium. Each test sets the stage, and a script in explorer/ plays the operator."""

import shutil
import subprocess

import pytest

from backups import Persistence
from harness import BUILD, IDLE, IMAGE, ROOT, clean_environment, free_port, job, on_node, service, until


def browse(afd, script, **favours):
    """Runs a script's stories. It asks for one of the favours with the line `please NAME`."""
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    environment = clean_environment(
        AF_URL=afd.url,
        AF_TOKEN=afd.token,
        AFCTL=str(BUILD / "bin/afctl"),
        CHROMIUM=chromium,
        NODE_PATH=str(BUILD / "explorer/node_modules"),
    )
    command = ["node", "--test-reporter=tap", ROOT / f"tests/e2e/explorer/{script}.js"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    lines = []
    with subprocess.Popen(command, env=environment, text=True, **pipes) as node:
        for line in node.stdout:
            lines.append(line)
            if line.startswith("please "):
                favours[line.split()[1]]()
                print("done", file=node.stdin, flush=True)
    report = "".join(lines)
    print(report)
    assert node.returncode == 0 and "# fail 0" in report and "# pass 0" not in report


@pytest.fixture
def sandbox_manager(il):
    environment = clean_environment(AF_URL=il.url, AF_TOKEN=il.token, roots="OnPP")
    with subprocess.Popen([BUILD / "bin/af-sandbox"], env=environment) as manager:
        try:
            until(lambda: il.request("GET", "/SBMgmtCommandsOnPP/keys").status == 200)
            yield
        finally:
            manager.kill()


@pytest.fixture
def persistence(il, tmp_path):
    backup = Persistence(il, tmp_path / "volume", tmp_path / "backup.log").start()
    yield backup
    backup.process.kill()
    backup.process.wait()


@pytest.mark.parametrize("script", ["logic", "access", "topics"])
def test_with_an_il_alone(il, script):
    browse(il, script)


def test_a_lost_connection_is_told_and_mended(make_afd):
    afd = make_afd("--no-reconcile")
    afd.port = free_port()
    browse(afd.start(), "connection", kill=afd.kill, start=afd.start)


def test_sandboxes_backups_test_results_and_members(il, sandbox_manager, persistence):
    browse(il, "system", stop_backup=persistence.stop)


def test_services_are_watched_and_changed(afd):
    talk = "echo '<img src=x onerror=alert(1)>'; printf '\\033[31mred\\033[0m\\n' >&2; "
    passes = {"Image": IMAGE, "Args": ["true"]}
    afd.apply(
        service("db", Stack="shop", Placement=on_node(2)),
        job("migrate", "true", Stack="shop", DependsOn=["db"]),
        service("web", talk + IDLE, Stack="shop", DependsOn=["db", "migrate"], Test=passes),
    )
    afd.post(service("archive", Placement={"Constraints": ["node.labels.disk==ssd"]}))
    browse(afd, "services")
