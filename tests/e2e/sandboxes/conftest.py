"""The sandbox manager as a plain process beside an IL."""

import itertools
import subprocess

import pytest

from harness import BUILD, Process, clean_environment, until
from sandboxes.user import SPEC, operator


class Program(Process):
    def __init__(self, path, log_file, **environment):
        self.log_file = log_file
        with log_file.open("w") as log:
            self.process = subprocess.Popen([BUILD / path], stderr=log, env=clean_environment(**environment))

    def until_serving(self):
        until(lambda: "serving" in self.log or self.process.poll() is not None, 10)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(10) == 0


@pytest.fixture
def spawn(il, own, tmp_path):
    """Starts a program as a client of the IL."""
    logs = (tmp_path / f"program{number}.log" for number in itertools.count())

    def start(path, token, **settings):
        return own(Program(path, next(logs), AF_URL=il.url, AF_TOKEN=token, **settings))

    return start


@pytest.fixture
def start_manager(il, spawn):
    """Starts one that has the rights of the spec, and waits until it serves."""
    token = il.ok("POST", "/_/tokens", {"Name": "manager", **SPEC["Topics"]})["Token"]
    return lambda **settings: spawn("bin/af-sandbox", token, **{"roots": "OnPP", **settings}).until_serving()


@pytest.fixture
def ann(il):
    return operator(il, "ann")


@pytest.fixture
def manager(start_manager, ann):
    """It serves the empty sandbox A."""
    process = start_manager()
    ann.manage("create", "A")
    return process
