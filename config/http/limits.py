"""Refuses, before Django reads anything, an API request that is too large or that Django would misread."""

from collections.abc import Iterable
from http import HTTPStatus
from urllib.parse import unquote_to_bytes
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

from config.http import errors
from seasons.errors import Invalid, Problem


def refuse(problem: Problem, start_response: StartResponse) -> list[bytes]:
    body = errors.body_of(problem)
    headers = {**errors.headers_of(problem), "Content-Length": str(len(body))}
    start_response(f"{problem.status} {HTTPStatus(problem.status).phrase}", list(headers.items()))
    return [body]


def _objection(environ: WSGIEnvironment) -> Problem | None:
    length = environ.get("CONTENT_LENGTH")
    if "HTTP_TRANSFER_ENCODING" in environ and not length:  # Django would take the body for an empty one.
        return Problem("length_required", "Content-Length: is required. Do not send the body in chunks.", status=411)
    if length and int(length) > settings.RANKBOOK_MAX_BODY_BYTES:
        detail = f"body: at most {settings.RANKBOOK_MAX_BODY_BYTES:,} bytes. Send smaller batches."
        return Problem("too_large", detail, status=413)
    try:  # Django would repair the text, and so look up another player or region.
        environ["PATH_INFO"].encode("latin-1").decode()
        unquote_to_bytes(environ.get("QUERY_STRING", "").encode("latin-1")).decode()
    except UnicodeError:
        return Invalid("URL: percent-encode ids as UTF-8.")
    return None


class Limits:
    def __init__(self, application: WSGIApplication) -> None:
        self.application = application

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if problem := _objection(environ):
            return refuse(problem, start_response)
        return self.application(environ, start_response)
