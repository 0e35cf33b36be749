"""The two steps of single sign-on: sending the browser to the provider, and taking it back."""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from django.conf import settings
from django.contrib import admin, auth
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from config.access.sso import accounts, provider
from seasons.common.errors import Problem

log = logging.getLogger(__name__)

# An attempt is kept in a signed cookie. In a session, every visitor could make Rankbook store a row.
COOKIE = "rankbook_sign_on"
ATTEMPT_SECONDS = 900
MAX_NEXT = 1000

View = Callable[[HttpRequest], HttpResponse]


def _step(view: View) -> View:
    @wraps(view)
    def step(request: HttpRequest) -> HttpResponse:
        if not settings.RANKBOOK_OIDC_ISSUER:
            raise Http404
        try:
            return view(request)
        except Problem as problem:
            context = {**admin.site.each_context(request), "title": "Single sign-on failed", "detail": problem.detail}
            return render(request, "admin/rankbook/sign_on_failed.html", context, status=problem.status)

    return never_cache(require_GET(step))


@_step
def start(request: HttpRequest) -> HttpResponse:
    address, attempt = provider.begin(request.build_absolute_uri(reverse("sso_callback")))
    wanted = request.GET.get("next", "")
    if len(wanted.encode()) > MAX_NEXT or not url_has_allowed_host_and_scheme(wanted, None):
        wanted = reverse("rankbook:home")
    response = HttpResponseRedirect(address)
    response.set_cookie(
        COOKIE,
        signing.dumps([attempt, wanted], salt=COOKIE, compress=True),
        max_age=ATTEMPT_SECONDS,
        path=reverse("sso"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@_step
def callback(request: HttpRequest) -> HttpResponse:
    try:
        attempt, wanted = signing.loads(request.COOKIES.get(COOKIE, ""), salt=COOKIE, max_age=ATTEMPT_SECONDS)
    except signing.BadSignature:
        attempt, wanted = {}, ""
    claims = provider.finish(request.GET, attempt)
    try:
        user = accounts.sign_on(claims)
    except Problem as problem:
        log.warning("Sign-on refused (%s) for subject %r, with claims %s.", problem.code, claims["sub"], sorted(claims))
        raise
    auth.login(request, user, backend="config.access.roles.RoleBackend")
    request.session.set_expiry(timedelta(seconds=settings.RANKBOOK_OIDC_SESSION_SECONDS))
    response = HttpResponseRedirect(wanted)
    response.delete_cookie(COOKIE, path=reverse("sso"))
    return response
