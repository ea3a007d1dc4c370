"""Runs `afctl test`, on an IL of its own or against an afd."""

import os
import sys
import textwrap

from harness import BUILD, ROOT, run, until
from scenarios.snippets import WAITING

EXAMPLES = ROOT / "specs/scenarios"
PATH = f"{BUILD / 'bin'}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
PASS, FAIL, NOGO = 0, 1, 2


def afctl_test(*arguments, verdict=PASS, afd=None, lab=None):
    """What it prints."""
    contact = {"AF_URL": afd.url, "AF_TOKEN": afd.token} if afd else {}
    contact |= {"DOCKER_HOST": lab.host} if lab else {}
    return run("afctl", "test", *([] if afd else ["--local"]), *arguments, code=verdict, PATH=PATH, **contact)


def start_waiting(desk, afd, *steps, top=""):
    """Returns once the steps are done; the scenario goes on when Trips/go is written."""
    steps = ", ".join([*steps, "{put: Trips/ready, value: 1}", WAITING])
    process = afd.start_ctl("test", desk.write(f"{top}\nrun: [{steps}]"))
    until(lambda: process.poll() is not None or afd.request("GET", "/Trips/values/ready").status == 200)
    assert process.poll() is None, process.communicate()
    return process


def ends_with(process, verdict):
    out, err = process.communicate(timeout=120)
    assert process.returncode == verdict, out + err
    return out


def replay(report, verdict=FAIL):
    """Runs the command that a report gives, as a user would: in a shell."""
    (command,) = (line.split(":", 1)[1] for line in report.splitlines() if line.startswith("  replay:"))
    return run("sh", "-c", command, code=verdict, PATH=PATH)


class Desk:
    """A folder in which scenarios are written and run."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, text, name="case"):
        file = self.folder / f"{name}.yaml"
        file.write_text(textwrap.dedent(text).lstrip("\n"))
        return file

    def run(self, text, *arguments, **options):
        return afctl_test(*arguments, self.write(text), **options)

    def steps(self, *steps, top="", **options):
        """Runs steps after a set-up that makes the topic T."""
        return self.run(f"{top}\nsetup: [topic: T]\nrun:\n" + "".join(f"- {s}\n" for s in steps), **options)


def users_data(afd):
    """All that a teardown answers for, without the revisions."""
    declared = ("AFDesiredStates", "AFNetworks", "AFConfigs", "AFSecrets", "AFRoles", "AFBackups")
    return {
        topic: {each["key"]: each["value"] for each in entries}
        for topic, entries in afd.contents().items()
        if topic in declared or not topic.startswith(("AF", "internalTokens"))
    }
