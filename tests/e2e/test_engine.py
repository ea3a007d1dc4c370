"""Reaching the engine: when it is away, over TLS, and in other API versions."""

import http.server
import json
import re
import socket
import socketserver
import threading

import pytest

from harness import UnixConnection, free_port, make_certificates, service, until


def test_an_engine_that_is_not_there_yet_or_restarts(own_lab, make_afd):
    lab = own_lab(1)
    lab.run("stop", 1)
    afd = make_afd("--docker-host", lab.host).start()
    afd.post(service("web"))
    afd.until_state("web", State="Unknown", Reason="EngineUnreachable")
    lab.run("start", 1)
    first = afd.wait("web")
    identity = lab.inspect("web")["ID"]

    lab.run("stop", 1)
    afd.until_state("web", State="Unknown")
    assert afd.request("GET", "/_/nodes").status == 503
    lab.run("start", 1)
    state = until(lambda: (now := afd.wait("web"))["Instances"] != first["Instances"] and now)
    assert lab.running("web") == {state["Instances"][0]["Id"]} and lab.inspect("web")["ID"] == identity
    lab.docker("service", "rm", "web")
    until(lambda: lab.inspect("web"), 10)


def test_a_worker_is_no_manager(make_afd, lab):
    afd = make_afd("--docker-host", lab.run("host", 2)).start()
    afd.post(service("web"))
    afd.until_state("web", State="Unknown", Reason="NotAManager")


def test_an_engine_that_never_answers(make_afd, tmp_path):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(tmp_path / "s"))
        silent.listen()
        afd = make_afd("--docker-host", f"unix://{tmp_path}/s").start()
        afd.post(service("web"))
        assert "no answer" in afd.until_state("web", State="Unknown")["Message"]


def test_tcp_with_tls_verifies_the_engine(own_lab, make_afd, tmp_path):
    ours = make_certificates(tmp_path / "ours", "127.0.0.1")
    lab = own_lab(1)
    lab.run("stop", 1)
    lab.run(
        "start",
        1,
        "--host",
        "tcp://127.0.0.1:2376",
        "--tlsverify",
        "--tlscacert",
        ours / "ca.pem",
        "--tlscert",
        ours / "cert.pem",
        "--tlskey",
        ours / "key.pem",
    )
    port = free_port()
    forward = lab.spawn("forward", 1, 2376, port)
    try:
        afd = make_afd(DOCKER_HOST=f"tcp://127.0.0.1:{port}", DOCKER_CERT_PATH=str(ours)).start()
        assert afd.apply(service("web"))["web"]["State"] == "Running"
        strangers = make_certificates(tmp_path / "strangers", "127.0.0.1")
        for host, folder, why in (("127.0.0.1", strangers, "certificate"), ("localhost", ours, "mismatch")):
            other = make_afd(DOCKER_HOST=f"tcp://{host}:{port}", DOCKER_CERT_PATH=str(folder)).start()
            other.post(service("other"))
            assert why in other.until_state("other", State="Unknown")["Message"]
    finally:
        forward.terminate()
        forward.wait()


class OtherVersion(socketserver.ThreadingUnixStreamServer):
    """The lab's engine behind a front that takes only a given range of API versions."""

    daemon_threads = True

    def __init__(self, path, lab, lowest, highest):
        self.versions = set()
        front = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def answer(self, status, body):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

            def relay(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.path == "/version":
                    return self.answer(
                        200,
                        json.dumps({"ApiVersion": f"1.{highest}", "MinAPIVersion": f"1.{lowest}"}).encode(),
                    )
                version, rest = re.match(r"/v1\.(\d+)(.*)", self.path).groups()
                if not lowest <= int(version) <= highest:
                    return self.answer(400, f"client version 1.{version} is too old".encode())
                if body and self.headers["Content-Type"] != "application/json":
                    return self.answer(400, b"unsupported Content-Type")
                front.versions.add(int(version))
                engine = UnixConnection(lab.host.removeprefix("unix://"))
                engine.request(
                    self.command, "/v1.41" + rest, body or None, {"Content-Type": "application/json"}
                )
                response = engine.getresponse()
                self.answer(response.status, b"")
                while part := response.read1():
                    self.wfile.write(part)

            do_GET = do_POST = do_DELETE = relay

        super().__init__(str(path), Handler)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_):
        """afd hangs up on the stream of events when it stops."""


@pytest.mark.parametrize("lowest, highest, chosen", [(44, 52, 52), (24, 47, 47), (40, 55, 55), (44, 60, 55)])
def test_the_api_version_is_negotiated(make_afd, lab, tmp_path, lowest, highest, chosen):
    front = OtherVersion(tmp_path / "s", lab, lowest, highest)
    afd = make_afd("--docker-host", f"unix://{tmp_path}/s").start()
    afd.apply(service("web"), wait="running")
    assert front.versions == {chosen}
    front.shutdown()


def test_an_engine_without_jobs_is_not_used(make_afd, lab, tmp_path):
    front = OtherVersion(tmp_path / "s", lab, 12, 40)
    afd = make_afd("--docker-host", f"unix://{tmp_path}/s").start()
    afd.post(service("web"))
    assert "1.41" in afd.until_state("web", State="Unknown", Reason="EngineVersion")["Message"]
    assert lab.names() == set()
    front.shutdown()


def test_a_field_that_the_engine_drops_is_not_written_for_ever(make_afd, lab, tmp_path):
    front = OtherVersion(tmp_path / "s", lab, 24, 47)
    afd = make_afd("--docker-host", f"unix://{tmp_path}/s").start()
    answer = afd.try_apply(service("web", replicas=0, container={"OomScoreAdj": 5}))
    assert answer.json["states"][0]["Reason"] == "NotKept" and afd.metric("af_engine_writes_total") == 4
    front.shutdown()
