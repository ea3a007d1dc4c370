"""A client of /_/ws made from specs/il.proto alone, as a vendor would write one in another language."""

import collections
import runpy
import tempfile
import types

import websocket
from google.protobuf.internal.decoder import _DecodeVarint
from google.protobuf.internal.encoder import _VarintBytes as varint

from harness import ROOT, run

with tempfile.TemporaryDirectory() as folder:
    run("protoc", f"--proto_path={ROOT / 'specs'}", f"--python_out={folder}", "il.proto")
    proto = types.SimpleNamespace(**runpy.run_path(f"{folder}/il_pb2.py"))


def framed(data):
    return varint(len(data)) + data


def frame(**request):
    return framed(proto.Request(**request).SerializeToString())


def outcome(answer):
    """The code of an error, or else the name of the answer's content."""
    content = answer.WhichOneof("content")
    return proto.Error.Code.Name(answer.error.code) if content == "error" else content


class Wire:
    def __init__(self, afd):
        self.socket = websocket.create_connection(
            f"ws://127.0.0.1:{afd.port}/_/ws", header=afd.auth, timeout=30, http_no_proxy=["127.0.0.1"]
        )
        self.answers = collections.deque()
        self.hello = self.next().hello

    def send(self, data):
        self.socket.send_binary(data)

    def next(self):
        """The next answer that is more than a report of progress; None once afd has closed."""
        while not self.answers:
            try:
                message = self.socket.recv()
            except (websocket.WebSocketConnectionClosedException, ConnectionError):
                return None
            if not message:
                return None
            end = 0
            while end < len(message):
                size, start = _DecodeVarint(message, end)
                end = start + size
                answer = proto.Answer.FromString(message[start:end])
                if not answer.HasField("progress"):
                    self.answers.append(answer)
        return self.answers.popleft()

    def call(self, id=1, **call):
        self.send(frame(id=id, **call))
        answer = self.next()
        assert answer.id == id, answer
        return answer
