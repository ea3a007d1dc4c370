"""What afctl says about itself: examples, completion in real shells, and its page of the manual."""

import os
import re
import shlex

import pytest

from harness import BUILD, ROOT, free_port, run, service

PATH = f"{BUILD}/bin:{os.environ['PATH']}"


def help_of(*command):
    return run(BUILD / "bin/afctl", *command, "--help")


def commands_of(*command):
    listed = help_of(*command).partition("Subcommands:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\S+)", listed, re.M)


def all_commands(*command):
    return [command, *(below for name in commands_of(*command) for below in all_commands(*command, name))]


def flags_of(*command):
    return ",".join(re.findall(r"^  (-\S+)", help_of(*command), re.M)).split(",")


def bash_completes(line, **environment):
    script = """
        source <(afctl completion bash)
        COMP_LINE=$0 COMP_POINT=${#0} COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        [[ $(complete -p afctl) =~ -F\\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" afctl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    return run("bash", "-c", script, line, *line.split(" "), PATH=PATH, **environment).split()


def fish_completes(line, **environment):
    script = f"afctl completion fish | source; complete -C {shlex.quote(line)}"
    return re.findall(r"^\S+", run("fish", "--no-config", "-c", script, PATH=PATH, **environment), re.M)


@pytest.mark.parametrize("completes", [bash_completes, fish_completes])
def test_a_shell_completes_commands_and_flags(completes, tmp_path):
    home = {"HOME": str(tmp_path), "AF_URL": f"http://127.0.0.1:{free_port()}"}
    assert set(commands_of()) <= set(completes("afctl ", **home))
    assert completes("afctl rollb", **home) == ["rollback"]
    assert completes("afctl topic wa", **home) == ["watch"]
    assert completes("afctl apply --pr", **home) == ["--prune"]


def test_bash_completes_the_names_of_services_and_topics(il):
    il.post(service("web"))
    access = {"AF_URL": il.url, "AF_TOKEN": il.token}
    assert bash_completes("afctl describe w", **access) == ["web"]
    assert bash_completes("afctl topic get Tr", **access) == ["Trips"]


def test_zsh_loads_the_completion(tmp_path):
    (tmp_path / "_afctl").write_text(run(BUILD / "bin/afctl", "completion", "zsh"))
    run("zsh", "-n", tmp_path / "_afctl")
    script = f"fpath=({tmp_path} $fpath); autoload compinit; compinit -uD; echo $_comps[afctl]"
    assert run("zsh", "-fc", script) == "_afctl\n"


def test_the_manual_names_every_command():
    named = set(
        re.findall(
            r"[\w-]+", " ".join(re.findall(r"^\| (`.*?) \| ", (ROOT / "docs/afctl.md").read_text(), re.M))
        )
    )
    assert {"apply", "completion"} <= set(commands_of()) <= named


def test_the_examples_in_the_help_use_flags_that_exist():
    examples = [
        words.split()
        for command in all_commands()
        for words in re.findall(
            r"afctl ([^|)\n]+)", help_of(*command).partition("Examples:\n")[2].partition("\n\n")[0]
        )
    ]
    assert {"apply", "scale", "token", "topic"} <= {words[0] for words in examples}
    for words in examples:
        command = words[:2] if commands_of(words[0]) else words[:1]
        known = {flag for each in (command, ()) for flag in flags_of(*each)}
        assert {word for word in words if re.match(r"--?\w", word)} <= known, words
