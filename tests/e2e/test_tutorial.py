"""The manual: the tutorial's commands print what it says, and every link leads somewhere."""

import os
import pty
import re
import signal
import subprocess

import pytest

from harness import BUILD, ROOT, clean_environment, free_port, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture
def export_line():
    """What scripts/run tells a newcomer to paste. It stays up only on a terminal."""
    ours, theirs = pty.openpty()
    environment = clean_environment(AF_BIN=str(BUILD / "bin"), PORT=str(free_port()))
    process = subprocess.Popen([ROOT / "scripts/run"], stdout=theirs, env=environment, start_new_session=True)
    os.close(theirs)
    with open(ours) as terminal:
        try:
            yield next(line for line in terminal if line.startswith("  export "))
        finally:
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(90) == 0


def test_the_tutorials_commands_print_what_it_says(export_line, tmp_path):
    """Each line of a `text` block is among the output of the block before it. `...` stands for any text."""
    page = (ROOT / "docs/tutorial.md").read_text()
    steps = re.findall(r"^```sh\n(.*?)^```\n\n```text\n(.*?)^```$", page, re.M | re.S)
    assert len(steps) == page.count("```sh") > 0
    script = "echo ======\n".join(commands for commands, _ in steps)
    output = run("bash", "-ec", f"cd {tmp_path}\n{export_line}{script}", NO_PROXY="*", no_proxy="*")
    for (commands, promised), printed in zip(steps, output.split("======\n"), strict=True):
        pattern = r"\n(.*\n)*".join(
            ".*".join(map(re.escape, line.split("..."))) for line in promised.splitlines()
        )
        assert re.search(f"^{pattern}$", printed, re.M), f"{commands}\n{printed}"


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors_of(target):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
