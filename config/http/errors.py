"""Every failure of an API request, as RFC 9457 problem+json."""

import json
import logging
import sys
from http import HTTPStatus
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.views import defaults
from rest_framework import exceptions

from config.monitoring import traffic
from leaderboard.index.errors import IndexFailure
from seasons import locks
from seasons.api.schema import PROBLEM_JSON
from seasons.common.errors import Invalid, NotFound, Problem, Unavailable
from seasons.models import Season

log = logging.getLogger(__name__)

API_PREFIXES = ("/v1/", "/internal/")
OUTAGE = "The database does not answer, or takes no writes. When it is back, check whether your change was saved."


class TooMany(Problem):
    status = 429

    def __init__(self, detail: str, seconds: int = 1) -> None:
        super().__init__("rate_limited", detail)
        self.seconds = seconds


def body_of(problem: Problem) -> bytes:
    title = HTTPStatus(problem.status).phrase
    fields = {"type": "about:blank", "title": title, "status": problem.status, "code": problem.code}
    return json.dumps({**fields, "detail": problem.detail, **problem.extra}).encode()


def headers_of(problem: Problem) -> dict[str, str]:
    headers = {"Content-Type": PROBLEM_JSON, "Cache-Control": "no-store"}
    if problem.status in (429, 503):
        headers["Retry-After"] = str(problem.seconds if isinstance(problem, TooMany) else 1)
    if problem.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return headers


class ProblemResponse(HttpResponse):
    """The handler counts it under its code."""

    code = ""


def response_to(problem: Problem) -> HttpResponse:
    response = ProblemResponse(body_of(problem), status=problem.status, headers=headers_of(problem))
    response.code = problem.code
    return response


def as_problem(error: Exception) -> Problem | None:
    """None for a bug."""
    match error:
        case Problem():
            return error
        case OperationalError() | InterfaceError():
            log.warning("PostgreSQL failed: %s", str(error).partition("\n")[0])
            return Unavailable("database_unavailable", "The database did not answer. Send the same request again.")
        case Season.DoesNotExist():
            return locks.season_deleted()
        case IndexFailure():
            log.warning("The index failed: %s", error)
            return Unavailable("index_unavailable", "The index did not answer. Try again shortly.")
        case exceptions.UnsupportedMediaType():
            return Problem("unsupported_media_type", "send application/json.", field="Content-Type", status=415)
        case exceptions.APIException():
            return Problem(error.default_code, str(error.detail), status=error.status_code)
        case SuspiciousOperation() | UnreadablePostError():
            return Invalid(str(error))
    return None


def handle(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if not (problem := as_problem(error)):
        return None
    # A frame that holds its own exception is a cycle, which would keep the request's body until a garbage collection.
    error.__traceback__ = error.__context__ = None
    return response_to(problem)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith(API_PREFIXES):
        return defaults.page_not_found(request, exception)
    return response_to(NotFound("not_found", "There is no such route; see /docs/. A player_id cannot contain '/'."))


def server_error(request: HttpRequest) -> HttpResponse:
    if not request.path.startswith(API_PREFIXES):
        if isinstance(sys.exception(), OperationalError | InterfaceError):
            # Plain text, as a page of the admin cannot be rendered without the database.
            traffic.refused("database_unavailable")
            return HttpResponse(OUTAGE, status=503, headers={"Content-Type": "text/plain", "Retry-After": "1"})
        traffic.refused("internal")
        return defaults.server_error(request)
    return response_to(Problem("internal", "Rankbook failed. The server's log has the cause.", status=500))
