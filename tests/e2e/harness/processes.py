"""The tree and its build, programs that a test runs, and waiting for them."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("AF_BUILD_DIR", ROOT / "build"))


def until(condition, timeout=60):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition did not hold within {timeout} s"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def clean_environment(**more):
    """Nothing in it can lead a test to the user's own Docker or afd."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("DOCKER_", "AF_"))}
    return {**kept, "DOCKER_HOST": "unix:///nonexistent", "DOCKER_CONFIG": "/nonexistent", **more}


def run(*command, code=0, stdin="", **environment):
    """What a program prints, on both streams."""
    done = subprocess.run(
        command,
        input=stdin,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=clean_environment(**environment),
        timeout=600,
    )
    assert done.returncode == code, done.stdout
    return done.stdout


def make_certificates(folder, address):
    """ca.pem, and cert.pem with key.pem for both a server at the address and a client."""
    folder.mkdir()
    new = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split()
    authority, key = folder / "ca.pem", folder / "ca.key"
    run(*new, "-subj", "/CN=authority", "-keyout", key, "-out", authority)
    run(
        *(*new, "-subj", "/CN=peer", "-keyout", folder / "key.pem", "-out", folder / "cert.pem"),
        *("-CA", authority, "-CAkey", key),
        *("-addext", f"subjectAltName=IP:{address}", "-addext", "basicConstraints=CA:FALSE"),
    )
    return folder


class Process:
    """A server that has a `process` and a `log_file`."""

    def kill(self):
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        until(lambda: "(stopped)" in Path(f"/proc/{self.process.pid}/status").read_text())

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    @property
    def log(self):
        return self.log_file.read_text()
