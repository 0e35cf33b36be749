"""Replays successful GET replies under /v1 for a moment, as Django costs more than the index does.

A viewset says in Cache-Control whether its reply may be stored.
"""

import hashlib
import time
from collections.abc import Iterable
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

from config.access.authentication import credential_of

MAX_BYTES = 32 * 2**20
OVERHEAD_BYTES = 1000
EMPTIED_AFTER_LIFETIMES = 2
NO_STORE = ("Cache-Control", "no-store")

Headers = list[tuple[str, str]]


class CachedReply(NamedTuple):
    expires: float
    etag: str
    headers: Headers
    body: bytes


class ReplyCache:
    """A reply is kept under its URL and its credentials.

    This is a plain dictionary that is emptied now and then, and not a ProcessCache: every entry expires within a
    second, and a lock and a list of recent uses would cost as much as the rest of a replay.
    """

    def __init__(self, application: WSGIApplication) -> None:
        self.application = application
        self.replies: dict[tuple[Any, ...], CachedReply] = {}
        self.size = 0
        self.emptied_at = 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not (reply := self.find(environ)):
            started: list[Any] = []
            made = self.application(environ, lambda *arguments: started.extend(arguments))  # type: ignore[arg-type]
            if not (isinstance(made, list) and may_keep(environ, int(started[0][:3]), started[1])):
                start_response(*started[:2])
                return made
            reply = self.keep(environ, started[1], b"".join(made))
        status, headers, body = answer(reply, environ)
        start_response("200 OK" if status == 200 else "304 Not Modified", list(headers))
        return [body]

    def find(self, environ: WSGIEnvironment) -> CachedReply | None:
        reply = self.replies.get(_key(environ))
        return reply if reply and reply.expires > time.monotonic() else None

    def keep(self, environ: WSGIEnvironment, headers: Headers, body: bytes) -> CachedReply:
        etag = f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'
        now, lifetime = time.monotonic(), settings.RANKBOOK_REPLY_CACHE_SECONDS
        reply = CachedReply(now + lifetime, etag, [*headers, ("Content-Length", str(len(body))), ("ETag", etag)], body)
        self.size += len(body) + len(environ.get("QUERY_STRING", "")) + OVERHEAD_BYTES
        if self.size > MAX_BYTES or now > self.emptied_at + EMPTIED_AFTER_LIFETIMES * lifetime:
            self.replies, self.size, self.emptied_at = {}, 0, now
        self.replies[_key(environ)] = reply
        return reply


def may_keep(environ: WSGIEnvironment, status: int, headers: Headers) -> bool:
    is_read = environ["REQUEST_METHOD"] == "GET" and environ["PATH_INFO"].startswith("/v1/")
    return is_read and status == 200 and NO_STORE not in headers


def answer(reply: CachedReply, environ: WSGIEnvironment) -> tuple[int, Headers, bytes]:
    if reply.etag in environ.get("HTTP_IF_NONE_MATCH", ""):
        return 304, [header for header in reply.headers if not header[0].startswith("Content-")], b""
    return 200, reply.headers, reply.body


def _key(environ: WSGIEnvironment) -> tuple[Any, ...]:
    return (
        environ["REQUEST_METHOD"],
        environ["PATH_INFO"],
        environ.get("QUERY_STRING"),
        credential_of(environ),
    )
