"""A webhook receiver on the loopback address that behaves as it is told."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import standardwebhooks

from config.local.ports import LOOPBACK


class Call(NamedTuple):
    path: str
    headers: dict
    body: bytes
    answer: object

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def event(self):
        return json.loads(self.body)

    def verified(self, secret):
        return standardwebhooks.Webhook(secret).verify(self.body, self.headers)


class Receiver(ThreadingHTTPServer):
    """It gives the answers of `script` in turn, and after them `usually`.

    An answer is a status, or one of hang, drip (headers without end), endless (a 200 whose body has none) and garbage.
    """

    def __init__(self, *script, usually=200, tls=None, headers=None):
        super().__init__((LOOPBACK, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.script, self.usually = list(script), usually
        self.reply_headers = {"Location": "/elsewhere", **(headers or {})}
        self.calls = []
        self.released = threading.Event()
        self.url = f"http://{LOOPBACK}:{self.server_port}/hook"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    @property
    def accepted(self):
        return [call for call in self.calls if call.answer == 200]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server = self.rfile.read(int(self.headers["Content-Length"])), self.server
        answer = server.script.pop(0) if server.script else server.usually
        server.calls.append(Call(self.path, dict(self.headers), body, answer))
        with suppress(OSError):
            self._answer(answer)

    def _answer(self, answer):
        if answer == "hang":
            self.server.released.wait()
        elif answer == "garbage":
            self.wfile.write(b"internal details\r\n\r\n")
        elif answer in ("drip", "endless"):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + (b"X-Slow: " if answer == "drip" else b"\r\n"))
            while not self.server.released.wait(0.05):
                self.wfile.write(b"x")
        else:
            self.send_response(answer)
            for name, value in self.server.reply_headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass
