"""What every page shares: who may ask for it, and how it is shown."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse

from config.access.roles import ADMINISTER, OPERATE, READ
from seasons.common.errors import Invalid, Problem
from seasons.models import Season

View = Callable[..., HttpResponseBase]
Row = TypeVar("Row", bound=Model)

PAGE_SIZE = 50
REFUSALS = {
    READ: "This login has no role yet. Ask an administrator for one.",
    OPERATE: "Only an operator may do this. Support can open a dispute, which an operator then decides.",
    ADMINISTER: "Only an administrator may do this.",
}


def page(needs: str = READ, *, to_post: str = OPERATE) -> Callable[[View], View]:
    """A view for logins with `needs`, which to change anything must also have `to_post`. A `slug` becomes a season."""

    def decorate(view: View) -> View:
        def guarded(request: HttpRequest, **path: Any) -> HttpResponseBase:
            try:
                require(request, needs)
                if request.method not in ("GET", "HEAD"):
                    require(request, to_post)
                if "slug" in path:
                    path["season"] = Season.objects.select_related("series").get(slug=path.pop("slug"))
                return view(request, **path)
            except (Season.DoesNotExist, Http404):
                return refuse(request, "There is nothing at this address.", 404)
            except Problem as problem:
                return refuse(request, problem.detail, problem.status)

        logged_in = admin.site.admin_view(guarded)

        @wraps(view)
        def entry(request: HttpRequest, **path: Any) -> HttpResponseBase:
            if "HX-Request" in request.headers and not admin.site.has_permission(request):
                return HttpResponse(headers={"HX-Refresh": "true"})  # not the login form inside a card
            return logged_in(request, **path)

        return entry

    return decorate


def require(request: HttpRequest, permission: str) -> None:
    if not request.user.has_perm(permission):
        raise Problem("forbidden", REFUSALS[permission], status=403)


def actor(request: HttpRequest) -> str:
    return request.user.get_username()


def show(request: HttpRequest, template: str, title: str, /, **context: Any) -> HttpResponse:
    """A form's Cancel leads to `cancel`: unless that is given, to the season's page, or else home."""
    season = context.get("season")
    context.setdefault("cancel", reverse("rankbook:season", args=[season.slug]) if season else reverse("rankbook:home"))
    rights = {"may_operate": request.user.has_perm(OPERATE), "may_administer": request.user.has_perm(ADMINISTER)}
    shared = {**admin.site.each_context(request), **rights, "title": title}
    return render(request, f"admin/rankbook/{template}.html", {**shared, **context})


def refuse(request: HttpRequest, detail: str, status: int) -> HttpResponse:
    title = {403: "Not allowed", 404: "Not found"}.get(status, "That cannot be done")
    response = show(request, "refusal", title, detail=detail)
    response.status_code = status
    return response


def number(request: HttpRequest, name: str, default: int = 0) -> int:
    text = request.GET.get(name, "")
    if text and not (text.isascii() and text.isdigit() and len(text) < 16):
        raise Invalid("must be a whole number.", field=name)
    return int(text) if text else default


class Page(NamedTuple):
    rows: list[Any]
    after: object = None  # what the next page starts after, if there is one


def newest_first(request: HttpRequest, rows: QuerySet[Row]) -> Page:
    """Paged by id, so that a deep page costs what the first does and nothing is counted."""
    if after := number(request, "after"):
        rows = rows.filter(pk__lt=after)
    found = list(rows.order_by("-pk")[: PAGE_SIZE + 1])
    return Page(found[:PAGE_SIZE], found[-2].pk if len(found) > PAGE_SIZE else None)
