"""A relay between afd and a server, which can hold back what afd sends and deliver it late."""

import socket
import threading
from contextlib import suppress


class Relay:
    """`target` is a port on loopback, or the path of a Unix socket."""

    def __init__(self, target):
        self.target = target
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.beginnings, self.released = (), threading.Event()
        self.clients = []
        # What was held back, and the start of each answer to it.
        self.held, self.answers = [], []
        threading.Thread(target=self.serve, daemon=True).start()

    def hold(self, *beginnings):
        """Stops each connection at data that begins so; by default, at any."""
        self.released.clear()
        self.beginnings = beginnings or (b"",)

    def release(self):
        self.beginnings = ()
        self.released.set()

    def close(self):
        self.release()
        for each in (self.listener, *self.clients):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def serve(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self.join, args=self.listener.accept()[:1], daemon=True).start()

    def join(self, client):
        self.clients.append(client)
        is_tcp = isinstance(self.target, int)
        server = socket.socket(socket.AF_INET if is_tcp else socket.AF_UNIX)
        with client, server, suppress(OSError):
            server.connect(("127.0.0.1", self.target) if is_tcp else self.target)
            for each in (client, server) if is_tcp else (client,):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            is_late = threading.Event()
            back = threading.Thread(target=self.answer, args=(server, client, is_late), daemon=True)
            back.start()
            with suppress(OSError):
                while data := client.recv(65536):
                    if data.startswith(self.beginnings):
                        self.held.append(data)
                        self.released.wait()
                        is_late.set()
                    server.sendall(data)
            # A server drops the request of a client that has gone, and a late one is to take effect.
            if is_late.is_set():
                back.join(10)
            server.shutdown(socket.SHUT_RDWR)

    def answer(self, server, client, is_late):
        with suppress(OSError):
            while data := server.recv(65536):
                if is_late.is_set():
                    is_late.clear()
                    self.answers.append(data[:12])
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)
