"""Refuses, before Django reads anything, a request that is too large or that Django would misread."""

from collections.abc import Iterable
from http import HTTPStatus
from urllib.parse import unquote_to_bytes
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from config.http import errors
from config.monitoring import traffic
from seasons.common.errors import Invalid, Problem

MAX_DISCARDED_BYTES = 64 * 2**20
MAX_ANONYMOUS_FORM_BYTES = 64 * 2**10  # The login is the only form that a visitor can send.


def _discard_body(environ: WSGIEnvironment) -> bool:
    """Most clients send all before they read, and would meet a reset instead of the reply. False if some is left."""
    if not (environ.get("CONTENT_LENGTH") or "HTTP_TRANSFER_ENCODING" in environ):
        return True
    if int(environ.get("CONTENT_LENGTH") or 0) > MAX_DISCARDED_BYTES or "HTTP_EXPECT" in environ:
        return False
    return any(not environ["wsgi.input"].read(2**16) for _ in range(MAX_DISCARDED_BYTES // 2**16 + 1))


def refusal(problem: Problem, environ: WSGIEnvironment) -> tuple[list[tuple[str, str]], bytes]:
    """The headers and the body of a reply that Django has no part in."""
    traffic.refused(problem.code)
    body = errors.body_of(problem)
    headers = {**errors.headers_of(problem), "Content-Length": str(len(body))}
    if environ["PATH_INFO"].startswith("/v1/"):  # It tells nothing of any season, and a page has to see it to back off.
        headers |= {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "Retry-After"}
    return list(headers.items()), body


def refuse(problem: Problem, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
    headers, body = refusal(problem, environ)
    if not _discard_body(environ):
        headers.append(("Connection", "close"))
    start_response(f"{problem.status} {HTTPStatus(problem.status).phrase}", headers)
    return [body]


def too_large(max_bytes: int) -> Problem:
    return Problem("too_large", f"at most {max_bytes:,} bytes. Send it in smaller parts.", field="body", status=413)


def check(environ: WSGIEnvironment, max_bytes: int) -> Problem | None:
    length = environ.get("CONTENT_LENGTH")
    if "HTTP_TRANSFER_ENCODING" in environ and not length:  # Django would take the body for an empty one.
        return Problem(
            "length_required", "is required. Do not send the body in chunks.", field="Content-Length", status=411
        )
    if length and int(length) > max_bytes:
        return too_large(max_bytes)
    try:  # Django would repair the text, and so look up another player or region.
        environ["PATH_INFO"].encode("latin-1").decode()
        unquote_to_bytes(environ.get("QUERY_STRING", "").encode("latin-1")).decode()
    except UnicodeError:
        return Invalid("percent-encode ids as UTF-8.", field="URL")
    return None


class Limits:
    def __init__(self, application: WSGIApplication, max_bytes: int) -> None:
        self.application = application
        self.max_bytes = max_bytes

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if problem := check(environ, self.max_bytes):
            return refuse(problem, environ, start_response)
        reply = self.application(environ, start_response)
        _discard_body(environ)  # A request that is refused for its key or its path has not been read.
        return reply
