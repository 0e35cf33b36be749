"""Replays the viewsets' own successful GET replies under /v1 for a moment. Django costs more than the index does."""

import hashlib
import time
from collections.abc import Iterable
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

MAX_BYTES = 32 * 2**20
OVERHEAD_BYTES = 1000
EMPTIED_AFTER_LIFETIMES = 2

Headers = list[tuple[str, str]]


class CachedReply(NamedTuple):
    expires: float
    etag: str
    headers: Headers
    body: bytes


class ReplyCache:
    """Keyed by URL and credentials. Its entries all expire so soon that it is simply emptied now and then."""

    def __init__(self, application: WSGIApplication) -> None:
        self.application = application
        self.replies: dict[tuple[Any, ...], CachedReply] = {}
        self.size = 0
        self.emptied_at = 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if environ["REQUEST_METHOD"] != "GET" or not path.startswith("/v1/") or path.endswith(".csv"):
            return self.application(environ, start_response)
        key, now = (path, environ.get("QUERY_STRING"), environ.get("HTTP_AUTHORIZATION")), time.monotonic()
        reply = self.replies.get(key)
        if reply is None or reply.expires <= now:
            status, headers, body = self._run(environ)
            named = dict(headers)
            if not status.startswith("200") or "Cache-Control" in named:
                start_response(status, list({**named, "Content-Length": str(len(body))}.items()))
                return [body]
            # A key may be shown profiles that the public may not, and not every proxy heeds Vary.
            public = "Access-Control-Allow-Origin" in named and not environ.get("HTTP_AUTHORIZATION")
            reply = self._keep(key, now, headers, body, public=public)
        if reply.etag in environ.get("HTTP_IF_NONE_MATCH", ""):
            start_response("304 Not Modified", [h for h in reply.headers if not h[0].startswith("Content-")])
            return []
        start_response("200 OK", list(reply.headers))
        return [reply.body]

    def _run(self, environ: WSGIEnvironment) -> tuple[str, Headers, bytes]:
        started: list[Any] = []
        response: Any = self.application(environ, lambda *arguments: started.extend(arguments))  # type: ignore[arg-type]
        try:
            return started[0], started[1], b"".join(response)
        finally:
            if hasattr(response, "close"):
                response.close()

    def _keep(self, key: tuple[Any, ...], now: float, headers: Headers, body: bytes, *, public: bool) -> CachedReply:
        etag = f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'
        headers += [
            ("Content-Length", str(len(body))),
            ("ETag", etag),
            # A proxy may keep a public reply for a second; a client always asks again, with its ETag.
            ("Cache-Control", "public, max-age=0, s-maxage=1" if public else "private, no-cache"),
            ("Vary", "Authorization"),
        ]
        lifetime = settings.RANKBOOK_REPLY_CACHE_SECONDS
        reply = CachedReply(now + lifetime, etag, headers, body)
        self.size += len(body) + len(key[1] or "") + OVERHEAD_BYTES
        if self.size > MAX_BYTES or now > self.emptied_at + EMPTIED_AFTER_LIFETIMES * lifetime:
            self.replies, self.size, self.emptied_at = {}, 0, now
        self.replies[key] = reply
        return reply
