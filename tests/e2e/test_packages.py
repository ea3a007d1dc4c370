"""The product outside the checkout: from its packages, from `cmake --install`, and from a git URL."""

import functools
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, run, service, until

UNIT = "/lib/systemd/system/afd.service"
TRACE = "/run/af/trace"


class Machine:
    """This machine on a lab's first node, with an empty /run. Changes to its system stay in memory."""

    SET_UP = """
        mount -t tmpfs tmpfs "$0"
        for each in /etc /usr /var; do
          mkdir "$0$each" "$0$each.work"
          mount -t overlay -o "lowerdir=$each,upperdir=$0$each,workdir=$0$each.work" overlay "$each"
        done
        mount -t tmpfs -o mode=755 tmpfs /run
        echo ready
        exec cat
    """

    def __init__(self, lab, folder):
        folder.mkdir()
        self.holder = subprocess.Popen(
            lab.command("in", 1, "unshare", "--mount", "sh", "-ec", self.SET_UP, folder),
            env=lab.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline() == b"ready\n"
        self.enter = ["nsenter", "--target", str(self.holder.pid), "--mount", "--net"]
        self.started = []

    def run(self, *command, **options):
        return run(*self.enter, *command, **options)

    def start(self, *command):
        self.started.append(subprocess.Popen([*self.enter, *command]))
        return self.started[-1]

    def succeeds(self, *command):
        return self.run("sh", "-c", '"$@" >/dev/null 2>&1; echo $?', "sh", *command) == "0\n"

    def end(self):
        for process in [*reversed(self.started), self.holder]:
            process.terminate()
            process.wait(30)


@pytest.fixture
def machine(lab, tmp_path):
    machine = Machine(lab, tmp_path / "machine")
    yield machine
    machine.end()


def unit_settings(machine, name):
    return re.findall(rf"^{name}=(.*)", machine.run("cat", UNIT), re.M)


def start_as_the_unit_says(machine):
    """As systemd would, as far as users, folders and variables go. No systemd runs here."""
    (user,), (groups,) = unit_settings(machine, "User"), unit_settings(machine, "SupplementaryGroups")
    machine.run("install", "-d", "-o", user, "/run/" + unit_settings(machine, "RuntimeDirectory")[0])
    machine.run(*unit_settings(machine, "ExecStartPre")[0].removeprefix("+").split())
    return machine.start(
        *("setpriv", "--reuid", user, "--regid", user, "--groups", groups),
        *("--no-new-privs", "--bounding-set=-all"),
        *("env", "-i", *unit_settings(machine, "Environment"), "/usr/bin/strace", "-Dfqq", "-o", TRACE),
        *unit_settings(machine, "ExecStart")[0].split(),
    )


def calls_in(groups):
    names = set()
    for group in groups:
        members = re.findall(r"^ +([@\w-]+)$", run("systemd-analyze", "syscall-filter", group), re.M)
        names |= {*members, *calls_in(each for each in members if each.startswith("@"))}
    return names


def check_that_the_unit_allows_what_afd_did(machine):
    trace = machine.run("cat", TRACE)
    allowed, denied = (
        calls_in(each.lstrip("~").split()) for each in unit_settings(machine, "SystemCallFilter")
    )
    assert {"fdatasync"} < set(re.findall(r"^\d+ +(\w+)\(", trace, re.M)) <= allowed - denied
    families = unit_settings(machine, "RestrictAddressFamilies")[0].split()
    assert set(re.findall(r" socket\((\w+)", trace)) <= set(families)


def check_the_unit(machine):
    assert machine.run("systemd-analyze", "verify", "--man=no", UNIT) == ""
    assert "OK" in machine.run("systemd-analyze", "security", "--offline=true", "--threshold=15", UNIT)


def check_the_dependencies(machine, package):
    """Each library that a package's files load comes from one that it names."""
    named = set(re.findall(r"[a-z][\w.+-]+", machine.run("dpkg-query", "-Wf", "${Depends}", package)))
    files = re.findall(
        r"^/usr/(?:bin/.+|lib/.+\.so\.\d+\.\d+\.\d+)$", machine.run("dpkg", "-L", package), re.M
    )
    needed = set(re.findall(r"NEEDED +(lib\S+)", machine.run("objdump", "-p", *files)))
    assert needed
    for library in needed:
        owners = re.findall(r"^[\w.+-]+", machine.run("dpkg", "-S", f"*/{library}"), re.M)
        names = machine.run("dpkg-query", "-Wf", "${Package} ${Provides} ", *owners).split()
        assert named & set(names), library


def check_the_main_job(ask, lab):
    """`ask` runs afctl."""
    assert "web: Running 1/1" in ask(
        "apply", "-f", "-", "--until", "running", stdin=json.dumps(service("web"))
    )
    assert len(lab.running("web")) == 1


def test_the_packages_install_deploy_a_service_upgrade_and_go(machine, lab, tmp_path):
    packages = run(ROOT / "scripts/package", tmp_path / "packages", AF_BUILD_DIR=str(BUILD)).split()
    names = [Path(each).name.partition("_")[0] for each in packages]
    machine.run("dpkg", "--install", *packages)
    for name in names[:3]:
        check_the_dependencies(machine, name)
    check_the_unit(machine)
    assert machine.succeeds("test", "-L", "/etc/systemd/system/multi-user.target.wants/afd.service")
    assert "complete " in machine.run("cat", "/usr/share/bash-completion/completions/afctl")
    machine.run("diff", "-r", ROOT / "include/af", "/usr/include/af")
    (tmp_path / "CMakeLists.txt").write_text("project(vendor NONE)\nfind_package(af 0.1 REQUIRED)\n")
    machine.run("cmake", "-Wno-dev", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "vendor")

    # The engine is where Docker's packages put it, and as closed to others.
    engine = lab.host.replace("unix://", "UNIX-CONNECT:")
    machine.start("socat", "UNIX-LISTEN:/run/docker.sock,fork,group=docker,mode=660", engine)
    daemon = start_as_the_unit_says(machine)
    until(lambda: machine.succeeds("/usr/bin/afctl", "nodes"))
    check_the_main_job(functools.partial(machine.run, "/usr/bin/afctl"), lab)
    # The sandbox manager works through the installed library.
    assert re.search(r"libaf-il\S+ => /usr/", machine.run("ldd", "/usr/bin/af-sandbox"))
    manager = machine.start("env", "-i", "roots=Plan", "/usr/bin/af-sandbox")
    until(lambda: machine.succeeds("/usr/bin/afctl", "sandbox", "create", "Draft"))
    for process in (manager, daemon):
        process.terminate()
        assert process.wait(30) == 0
    check_that_the_unit_allows_what_afd_did(machine)

    machine.run("sh", "-c", "echo '# ours' >> /etc/af/afd.yaml")
    machine.run("dpkg", "--install", *packages)
    assert machine.run("tail", "-n1", "/etc/af/afd.yaml") == "# ours\n"
    machine.run("dpkg", "--purge", *names)
    for path in ("/usr/bin/afd", "/etc/af", "/etc/systemd/system/multi-user.target.wants/afd.service"):
        assert not machine.succeeds("ls", "-d", path)
    assert machine.run("stat", "-c", "%U %a", "/var/lib/af", "/var/lib/af/il.db") == "af 700\naf 600\n"


def test_an_installed_tree_can_be_moved_and_deploys_a_service(make_afd, lab, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = Path(shutil.move(tmp_path / "first", tmp_path / "moved"))
    for program in ("af-persistence", "af-sandbox"):
        assert re.search(rf"libaf-il\S+ => {prefix}/", run("ldd", prefix / "bin" / program))
    afd = make_afd("--docker-host", lab.host)
    arguments = afd.command()[1:]
    afd.command = lambda: [prefix / "bin/afd", *arguments]
    afd.start()
    check_the_main_job(functools.partial(run, prefix / "bin/afctl", AF_URL=afd.url, AF_TOKEN=afd.token), lab)


def test_no_program_looks_for_libraries_in_the_working_folder():
    for path in re.findall(
        r"RU?N?PATH +(.*)", run("objdump", "-p", *BUILD.glob("bin/*"), BUILD / "lib/libaf-il.so")
    ):
        assert all(each.startswith("$ORIGIN/") for each in path.split(":"))


def library_example(language, containing):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs/library.md").read_text(), re.M | re.S)
    return next(block for block in blocks if containing in block)


def test_a_vendor_takes_the_library_from_a_git_url_without_the_daemons_dependencies(il, tmp_path):
    """Builds the manual's own example, from a repository of the files as they are now."""
    git = ("git", "--git-dir", tmp_path / "af.git", "--work-tree", ROOT, "-C", ROOT)
    run("git", "init", "--bare", "--initial-branch", "main", tmp_path / "af.git")
    run(*git, "add", "--all")
    run(
        *git,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@af.invalid",
        "commit",
        "--no-gpg-sign",
        "-m",
        "Test",
    )
    (tmp_path / "CMakeLists.txt").write_text(library_example("cmake", "FetchContent"))
    (tmp_path / "main.cpp").write_text(library_example("cpp", "int main"))
    build = tmp_path / "build"
    lacking = "Catch2 CLI11 cpprestsdk gRPC prometheus-cpp SQLite3 yaml-cpp ZLIB".split()
    run(
        *("cmake", "-S", tmp_path, "-B", build, "-G", "Ninja", f"-DAF_REPOSITORY=file://{tmp_path}/af.git"),
        *(
            "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
            *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{each}=ON" for each in lacking),
        ),
    )
    assert not re.search("tcmalloc|grpc", (build / "CMakeCache.txt").read_text())
    cache = {"CCACHE_BASEDIR": str(tmp_path), "CCACHE_SLOPPINESS": "pch_defines,time_macros"}
    run("cmake", "--build", build, "--parallel", "1", **cache)

    assert run(build / "my_service", AF_URL=il.url, AF_TOKEN=il.token) == '{"aspect": "stop"}\n'
    assert il.ok("GET", "/Signals/values/S1") == {"aspect": "stop"}
    assert not re.search("sqlite|grpc|cpprest|yaml|prometheus|tcmalloc", run("ldd", build / "my_service"))
