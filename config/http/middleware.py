"""Keeps somebody who is not logged in from making Rankbook store a large form."""

from collections.abc import Callable
from importlib import import_module
from wsgiref.types import WSGIEnvironment

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.views import redirect_to_login
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponseBase

from config.http import connections
from config.http.limits import MAX_ANONYMOUS_FORM_BYTES

Handler = Callable[[HttpRequest], HttpResponseBase]


def large_forms_need_a_login(get_response: Handler) -> Handler:
    """The CSRF check reads a whole form, and stores its files, before any view has asked who sent it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if is_large(request.META) and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return get_response(request)

    return middleware


def is_large(environ: WSGIEnvironment) -> bool:
    return int(environ.get("CONTENT_LENGTH") or 0) > MAX_ANONYMOUS_FORM_BYTES


def is_logged_in(environ: WSGIEnvironment) -> bool:
    """For the front, which has to decide before Django sees the request."""
    connections.check()
    request = WSGIRequest(dict(environ))
    sessions = import_module(settings.SESSION_ENGINE)
    request.session = sessions.SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return auth.get_user(request).is_authenticated
