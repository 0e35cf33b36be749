"""Turns ASGI's requests into WSGI's, and WSGI's replies into ASGI's."""

import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import lru_cache
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

from config.http import limits
from config.http.reply_cache import Headers
from seasons.common.errors import Problem

PIECE_BYTES = 2**18

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_CONSTANT: WSGIEnvironment = {
    "SCRIPT_NAME": "",
    "SERVER_PROTOCOL": "HTTP/1.1",
    "wsgi.errors": sys.stderr,
    "wsgi.input": BytesIO(),
    "wsgi.multiprocess": True,
    "wsgi.multithread": True,
    "wsgi.run_once": False,
    "wsgi.version": (1, 0),
}


class Stream:
    """The body of a streamed reply. Reading it may run queries, so only a pool's thread does that."""

    def __init__(self, source: Iterable[bytes]) -> None:
        self.source = source
        self.pieces: Iterator[bytes] = iter(source)
        self.ended = False

    def read(self) -> bytes:
        piece = bytearray()
        for part in self.pieces:
            piece += part
            if len(piece) >= PIECE_BYTES:
                break
        else:
            self.close()
        return bytes(piece)

    def close(self) -> None:
        self.ended = True
        if hasattr(self.source, "close"):
            self.source.close()


class Reply(NamedTuple):
    status: int
    headers: Headers
    body: bytes
    rest: Stream | None = None


def environ_of(scope: Message) -> WSGIEnvironment:
    path = scope["raw_path"]
    environ = _CONSTANT.copy()
    environ["REQUEST_METHOD"] = scope["method"]
    environ["PATH_INFO"] = (unquote_to_bytes(path) if b"%" in path else path).decode("latin-1")
    environ["QUERY_STRING"] = scope["query_string"].decode("latin-1")
    environ["REMOTE_ADDR"] = scope["client"][0]
    environ["SERVER_NAME"], environ["SERVER_PORT"] = scope["server"]
    environ["wsgi.url_scheme"] = scope["scheme"]
    for header, value in scope["headers"]:
        if name := _environ_name(header):
            text, separator = value.decode("latin-1"), "; " if name == "HTTP_COOKIE" else ","
            environ[name] = f"{environ[name]}{separator}{text}" if name in environ else text
    return environ


@lru_cache(256)
def _environ_name(header: bytes) -> str | None:
    """A name with an underscore is dropped, or X_Forwarded_For could pass for the proxy's own header."""
    name = header.decode("latin-1").upper().replace("-", "_")
    return None if b"_" in header else name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{name}"


def call(application: WSGIApplication, environ: WSGIEnvironment) -> Reply:
    """Run this in a thread."""
    started: list[Any] = []
    body = application(environ, lambda *arguments: started.extend(arguments))  # type: ignore[arg-type]
    status, headers = int(started[0][:3]), started[1]
    if isinstance(body, list):
        return Reply(status, headers, b"".join(body))
    stream = Stream(body)
    return Reply(status, headers, stream.read(), None if stream.ended else stream)


def refusal(problem: Problem, environ: WSGIEnvironment) -> Reply:
    return Reply(problem.status, *limits.refusal(problem, environ))


def start_message(reply: Reply, environ: WSGIEnvironment) -> Message:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in reply.headers]
    headers.append((b"x-request-id", environ["HTTP_X_REQUEST_ID"].encode()))
    return {"type": "http.response.start", "status": reply.status, "headers": headers}


def body_message(body: bytes, *, more: bool = False) -> Message:
    return {"type": "http.response.body", "body": body, "more_body": more}
