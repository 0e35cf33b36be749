"""Puts the WSGI application together: pages go through Django's middleware, the API round it."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler

from config.http.errors import API_PREFIXES
from config.http.limits import Limits
from config.http.reply_cache import ReplyCache

# Probes come by address and over plain HTTP, so they must not meet the host check or the redirect to HTTPS.
BARE_PREFIXES = (*API_PREFIXES, "/healthz", "/readyz", "/metrics")


class BareHandler(WSGIHandler):
    """Keys need no session, cookie or CSRF token, and the middleware for them costs more than a rank does."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[object] = []
        self._template_response_middleware: list[object] = []
        self._exception_middleware: list[object] = []
        self._middleware_chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]


def build() -> WSGIApplication:
    pages, api = WSGIHandler(), ReplyCache(Limits(BareHandler()))

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return (api if environ["PATH_INFO"].startswith(BARE_PREFIXES) else pages)(environ, start_response)

    return application
