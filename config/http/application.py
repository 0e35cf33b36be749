"""Puts the WSGI application together."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

from config.http.gate import KEYED_PREFIXES, PROBES, Gate
from config.http.handlers import ApiHandler, PageHandler
from config.http.limits import MAX_ANONYMOUS_FORM_BYTES, Limits
from config.http.reply_cache import ReplyCache

# Probes come by address and over plain HTTP, so they must not meet the host check or the redirect to HTTPS.
BARE_PREFIXES = (*KEYED_PREFIXES, *PROBES)


class Site:
    """A request passes the gate, the reply cache and the limits, and then one of Django's two handlers."""

    def __init__(self) -> None:
        self.api, self.pages = ApiHandler(), PageHandler()
        self.replies = ReplyCache(self._handle)
        self.gate = Gate(self.replies)
        self._max_body_bytes: int = settings.RANKBOOK_MAX_BODY_BYTES
        self._max_upload_bytes: int = settings.RANKBOOK_MAX_UPLOAD_BYTES

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self.gate(environ, start_response)

    def handler_for(self, path: str) -> tuple[WSGIApplication, int]:
        """The handler, and the largest body that it takes at this path."""
        if path.startswith(BARE_PREFIXES):
            return self.api, self._max_body_bytes
        if path.startswith("/admin/") and path != "/admin/login/":
            return self.pages, self._max_upload_bytes
        return self.pages, min(MAX_ANONYMOUS_FORM_BYTES, self._max_body_bytes)

    def _handle(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return Limits(*self.handler_for(environ["PATH_INFO"]))(environ, start_response)


def build() -> Site:
    return Site()
