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


def build() -> WSGIApplication:
    api = ReplyCache(Limits(ApiHandler(), settings.RANKBOOK_MAX_BODY_BYTES))
    handler = PageHandler()
    pages = Limits(handler, min(MAX_ANONYMOUS_FORM_BYTES, settings.RANKBOOK_MAX_BODY_BYTES))
    admin = Limits(handler, settings.RANKBOOK_MAX_UPLOAD_BYTES)

    def route(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path.startswith(BARE_PREFIXES):
            return api(environ, start_response)
        takes_files = path.startswith("/admin/") and path != "/admin/login/"
        return (admin if takes_files else pages)(environ, start_response)

    return Gate(route)
