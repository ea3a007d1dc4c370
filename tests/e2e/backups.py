"""The persistence service as a plain process or on a swarm, and data for it to back up."""

import json
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, ROOT, clean_environment, run, until

PROGRAM = BUILD / "bin/af-persistence"
NAME = "persistence_service"
SPEC = json.loads((ROOT / "specs/persistence_service.json").read_text())
TYPES = {
    "trip.proto": 'syntax = "proto3"; package rail; message Trip { string id = 1; int32 delay = 2; }',
    "track.proto": 'syntax = "proto3"; package rail; message Track { bool up = 1; repeated string to = 2; }',
}
TYPED = ("TestTopic1", "TestTopic2")


class Persistence:
    """af-persistence as a plain process. `log` is that of its last start."""

    def __init__(self, afd, volume, log_file):
        self.volume, self.log_file, self.health_file = volume, log_file, log_file.with_suffix(".health")
        self.process = None
        volume.mkdir(exist_ok=True)
        self.serve(afd)

    def serve(self, afd):
        self.afd, self.token = afd, afd.holder("backup", "--role", "backup").token
        return self

    def spawn(self, **settings):
        self.health_file.unlink(missing_ok=True)
        environment = {
            "AF_URL": self.afd.url,
            "AF_TOKEN": self.token,
            "AF_VOLUME_DATA": str(self.volume),
            "AF_HEALTH_FILE": str(self.health_file),
            "AF_SERVICE_ID": "first",
            **settings,
        }
        given = {name: value for name, value in environment.items() if value is not None}
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen([PROGRAM], stderr=log, env=clean_environment(**given))
        return self

    def start(self, **settings):
        self.spawn(**settings).until(lambda: "caught up" in self.log and self.health == "ok")
        return self

    def refusal(self, **settings):
        assert self.spawn(**settings).process.wait(20) == 1, self.log
        return self.log

    def until(self, condition):
        def holds():
            assert self.process.poll() is None, self.log
            return condition()

        return until(holds, 20)

    def until_saved(self):
        """Writes to Trips, and waits for the report that this is saved."""
        self.afd.request("DELETE", "/Trips/values/marker")
        self.afd.ok("PUT", "/Trips/values/marker", 0)
        revision = self.afd.ok("DELETE", "/Trips/values/marker")["revision"]
        self.until(lambda: self.report["State"] == "Following" and self.report["Revision"] >= revision)
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log
        return self

    def kill(self):
        assert self.process.poll() is None, self.log
        self.process.kill()
        self.process.wait()
        return self

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def health(self):
        environment = clean_environment(AF_HEALTH_FILE=str(self.health_file))
        done = subprocess.run([PROGRAM, "health"], env=environment, text=True, capture_output=True)
        assert (done.returncode == 0) == (done.stdout == "ok\n")
        return done.stdout.strip()

    @property
    def report(self):
        return report_in(self.afd)

    def sets(self, kind):
        return sorted(f"{kind}/{each.name}" for each in self.volume.glob(f"{kind}/*"))

    def file_of(self, topic):
        (file,) = self.volume.glob(f"current/topics/{topic.lower()}-*.db")
        return file


def report_in(afd):
    return afd.ok("GET", f"/AFBackups/values/{NAME}")


def create(afd, *topics, **config):
    for topic in topics:
        afd.ok("PUT", f"/internalTopics/values/{topic}", config)


def remove(afd, *topics):
    for topic in topics:
        afd.ok("DELETE", f"/internalTopics/values/{topic}")


def put(topic, key, value):
    return {"op": "put", "topic": topic, "key": key, "value": value}


def commit(afd, operations):
    return afd.ok("POST", "/_/txn", {"operations": operations})["revision"]


def application_topics(afd):
    return [name for name in afd.ok("GET", "/internalTopics/keys") if not name.startswith(("AF", "internal"))]


def data_in(afd):
    """The application topics that have values, as {topic: {key: value}}."""
    listed = {topic: afd.ok("GET", f"/{topic}/values") for topic in application_topics(afd)}
    return {topic: {each["key"]: each["value"] for each in all_} for topic, all_ in listed.items() if all_}


def exported(backup, *topics):
    """What af-persistence export prints, in the form of `data_in`."""
    data = {}
    for line in map(json.loads, run(PROGRAM, "export", backup, *topics).splitlines()):
        data.setdefault(line["topic"], {})[line["key"]] = line["value"]
    return data


def copy_of(folder, place):
    shutil.rmtree(place, ignore_errors=True)
    return Path(shutil.copytree(folder, place))


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != "lock"}


def restore_afd(afd, backup, code=0):
    place = ("--data-dir", afd.folder, *afd.store.flags())
    return run(BUILD / "bin/afd", "restore", "--from", backup, *place, code=code)


def create_typed_topics(afd, folder):
    for name, text in TYPES.items():
        (folder / name).write_text(text)
        afd.ctl("type", "put", folder / name)
    afd.ctl("topic", "create", TYPED[0], "--type", "rail.Trip", "--key-field", "id")
    afd.ctl("topic", "create", TYPED[1], "--type", "rail.Track")


def fill_typed_topics(afd, random):
    """Creates, reads, updates and deletes at random. Returns all data afterwards."""
    model = data_in(afd)
    for _ in range(150):
        topic, key = random.choice(TYPED), f"k{random.randrange(25)}"
        values, path = model.setdefault(topic, {}), f"/{topic}/values/{key}"
        if key in values and random.random() < 0.4:
            assert afd.ok("GET", path) == values.pop(key)
            afd.ok("DELETE", path)
            continue
        number = random.randrange(1, 10**6)
        trip, track = {"id": key, "delay": -number}, {"up": True, "to": ["Köln", str(number)]}
        values[key] = trip if topic == TYPED[0] else track
        afd.ok("PUT", path, values[key])
    assert data_in(afd) == model
    return model


def label(lab, node):
    lab.docker("node", "update", "--label-add", "persistence_role=true", f"node{node}")


def build_images(lab, node):
    if not lab.docker("images", "-q", SPEC["ContainerSpec"]["Image"], node=node):
        lab.run("in", node, "env", f"AF_BIN={BUILD / 'bin'}", ROOT / "scripts/build-images")


def prepare_node(lab, node):
    """Gives the node the image and no earlier backup."""
    build_images(lab, node)
    until(lambda: not lab.docker("ps", "-aq", "--filter", "volume=data", node=node))
    lab.docker("volume", "rm", "--force", "data", node=node)


def volume_on(lab, node):
    return Path(lab.docker("volume", "inspect", "--format", "{{.Mountpoint}}", "data", node=node))


def with_settings(spec, *settings):
    container = spec["ContainerSpec"]
    return {**spec, "ContainerSpec": {**container, "Env": [*container["Env"], *settings]}}


def deploy(afd, spec=SPEC):
    afd.post(spec)
    state = afd.wait(NAME, "running")
    assert state["State"] == "Running", state
    return state


def undeploy(afd, lab):
    afd.ok("DELETE", f"/AFDesiredStates/values/{NAME}")
    until(lambda: afd.request("GET", f"/AFCurrentStates/values/{NAME}").status == 404)
    assert NAME not in lab.names()
