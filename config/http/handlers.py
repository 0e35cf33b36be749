"""Django's two ways in, both timed and logged: pages go through the middleware, the API round it."""

import logging
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponseBase

from config.monitoring import logs, traffic
from scores.rules import Reply

log = logging.getLogger("config.requests")


class PageHandler(WSGIHandler):
    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        token, started = logs.request_id.set(request.META.get("HTTP_X_REQUEST_ID")), time.perf_counter()
        try:
            response = super().get_response(request)
            _observe(request, response, time.perf_counter() - started)
            return response
        finally:
            logs.request_id.reset(token)


class ApiHandler(PageHandler):
    """Keys need no session, cookie or CSRF token, and the middleware for them costs more than a rank does."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[object] = []
        self._template_response_middleware: list[object] = []
        self._exception_middleware: list[object] = []
        self._middleware_chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:  # type: ignore[override]
        response: Any = super().__call__(environ, start_response)
        if response.streaming:
            return response  # type: ignore[no-any-return]
        response.close()
        return [response.content]  # granian sends a list in one piece, with its length, and anything else in chunks.


def _observe(request: HttpRequest, response: HttpResponseBase, seconds: float) -> None:
    pattern = request.resolver_match.route if request.resolver_match else None
    traffic.answered(pattern, request.method, response.status_code, seconds)
    if request.method == "POST":
        _count_results(getattr(response, "data", None))
    if log.isEnabledFor(logging.INFO):
        # The route, as a path would put players' ids in the log.
        facts = {"method": request.method, "route": traffic.route(pattern), "status": response.status_code}
        log.info("%s %s %s in %.1f ms", *facts.values(), seconds * 1000, extra={**facts, "seconds": round(seconds, 6)})


def _count_results(data: object) -> None:
    items = data.get("results", ()) if isinstance(data, dict) else [data] if isinstance(data, Reply) else ()
    for outcome, count in Counter(item.outcome for item in items if isinstance(item, Reply)).items():
        traffic.taken(outcome, count)
    for code, count in Counter(item.code for item in items if not isinstance(item, Reply)).items():
        traffic.refused(code, count)
