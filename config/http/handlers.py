"""Django's two handlers, both timed and logged. Pages go through the middleware, and the API goes without it."""

import logging
import time
from collections.abc import Iterable
from typing import Any, NamedTuple, cast
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import get_resolver

from config.http import connections
from config.http.errors import ProblemResponse
from config.monitoring import logs, traffic
from seasons.api.base import OUTCOMES, REJECTIONS
from seasons.api.batching import ITEMS, WAIT

log = logging.getLogger("config.requests")

# A call that answers a batch is left here, in the WSGI environment, for the front to count once for each request.
OBSERVED = "rankbook.observed"


class Observed(NamedTuple):
    pattern: str | None
    method: str | None
    seconds: float
    code: str  # of the error, if the call ended in one


class PageHandler(WSGIHandler):
    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        token, started = logs.request_id.set(request.META.get("HTTP_X_REQUEST_ID")), time.perf_counter()
        try:
            response = self.respond(request)
            _observe(request, response, time.perf_counter() - started)
            return response
        finally:
            logs.request_id.reset(token)

    def respond(self, request: HttpRequest) -> HttpResponseBase:
        return super().get_response(request)


class ApiHandler(PageHandler):
    """Keys need no session, cookie or CSRF token, and the middleware for those costs more than a rank does."""

    def load_middleware(self, is_async: bool = False) -> None:
        self.view = convert_exception_to_response(_call_view)

    def respond(self, request: HttpRequest) -> HttpResponseBase:
        return cast(HttpResponseBase, self.view(request))

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:  # type: ignore[override]
        # Django's signals around a request are not sent. They cost a tenth of a rank, and only this check needs them.
        connections.check()
        response: Any = self.get_response(WSGIRequest(environ))
        start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
        # A list is a whole reply. Anything else is a stream, and is sent in chunks.
        return cast(Iterable[bytes], response) if response.streaming else [response.content]


def _call_view(request: HttpRequest) -> Any:
    match = request.resolver_match = get_resolver().resolve(request.path_info)
    response = match.func(request, *match.args, **match.kwargs)
    return response.render() if isinstance(response, SimpleTemplateResponse) else response


def _observe(request: HttpRequest, response: HttpResponseBase, seconds: float) -> None:
    environ = request.META
    for outcome, number in environ.get(OUTCOMES, {}).items():
        traffic.taken(outcome, number)
    for code, number in environ.get(REJECTIONS, {}).items():
        traffic.refused(code, number)
    pattern = request.resolver_match.route if request.resolver_match else None
    observed = Observed(
        pattern, request.method, seconds, response.code if isinstance(response, ProblemResponse) else ""
    )
    if ITEMS in environ:
        environ[OBSERVED] = observed
    elif WAIT not in environ:  # A request that waits is counted when it is answered.
        count(observed, environ.get("HTTP_X_REQUEST_ID"), response.status_code, observed.code)


def count(observed: Observed, request_id: str | None, status: int, code: str) -> None:
    """Count and log one request."""
    traffic.answered(observed.pattern, observed.method, status, observed.seconds)
    if code:
        traffic.refused(code)
    if log.isEnabledFor(logging.INFO):
        # The route is logged, as the path would put players' ids in the log.
        facts = {"method": observed.method, "route": traffic.route(observed.pattern), "status": status}
        extra, token = {**facts, "seconds": round(observed.seconds, 6)}, logs.request_id.set(request_id)
        log.info("%s %s %s in %.1f ms", *facts.values(), observed.seconds * 1000, extra=extra)
        logs.request_id.reset(token)
