"""What every admin page shares: the check of the login's rights, rendering, and paging."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import PurePosixPath
from typing import Any, TypeVar

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import resolve

from config.access.roles import ADMINISTER, OPERATE, READ
from config.admin.forms.wording import plain
from seasons.common import paging, values
from seasons.common.errors import Invalid, Problem
from seasons.models import Season

View = Callable[..., HttpResponseBase]
Row = TypeVar("Row", bound=Model)

PAGE_SIZE = 50
FORBIDDEN_MESSAGES = {
    READ: "This login has no role yet. Ask an administrator for one.",
    OPERATE: "Only an operator may do this. Support can open a dispute, which an operator then decides.",
    ADMINISTER: "Only an administrator may do this.",
}


def page(needs: str = READ, *, to_post: str = OPERATE) -> Callable[[View], View]:
    """Make a view an admin page. Opening it takes the permission `needs`, and posting to it also takes `to_post`.

    If the URL has a `slug`, the view gets that `season` instead. A `Problem` that it raises becomes an error page.
    """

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
                return error_page(request, "There is nothing at this address.", 404)
            except Problem as problem:
                return error_page(request, plain(problem.detail), problem.status)

        logged_in = admin.site.admin_view(guarded)

        @wraps(view)
        def entry(request: HttpRequest, **path: Any) -> HttpResponseBase:
            if "HX-Request" in request.headers and not admin.site.has_permission(request):
                # Reload the whole page, or htmx would put the login form inside a part of it.
                return HttpResponse(headers={"HX-Refresh": "true"})
            return logged_in(request, **path)

        return entry

    return decorate


def require(request: HttpRequest, permission: str) -> None:
    if not request.user.has_perm(permission):
        raise Problem("forbidden", FORBIDDEN_MESSAGES[permission], status=403)


def actor(request: HttpRequest) -> str:
    return request.user.get_username()


def render_page(request: HttpRequest, template: str, title: str, /, **context: Any) -> HttpResponse:
    """A form's Cancel button links to `cancel`, which by default is the parent page."""
    rights = {"may_operate": request.user.has_perm(OPERATE), "may_administer": request.user.has_perm(ADMINISTER)}
    shared = {**admin.site.each_context(request), **rights, "title": title, "cancel": _parent_page(request.path)}
    return render(request, f"admin/rankbook/{template}.html", {**shared, **context})


def _parent_page(path: str) -> str:
    """The nearest page whose URL is the start of this one's, such as /admin/keys/ for /admin/keys/7/revoke/."""
    parents = (f"{parent}/" for parent in PurePosixPath(path).parents[:-1])
    return next((parent for parent in parents if resolve(parent).namespace == "rankbook"), path)


def error_page(request: HttpRequest, detail: str, status: int) -> HttpResponse:
    title = {403: "Not allowed", 404: "Not found"}.get(status, "That cannot be done")
    response = render_page(request, "error", title, detail=detail)
    response.status_code = status
    return response


def query_number(request: HttpRequest, name: str, default: int = 0) -> int:
    text = request.GET.get(name, "")
    if text and not (text.isascii() and text.isdigit() and len(text) < 16):
        raise Invalid("must be a whole number.", field=name)
    return int(text) if text else default


def newest_first(request: HttpRequest, rows: QuerySet[Row]) -> paging.Page[Row, int]:
    """Page by id, so that a deep page costs the same as the first and no rows are counted."""
    if after := query_number(request, "after"):
        rows = rows.filter(pk__lt=after)
    return paging.page(lambda limit: rows.order_by("-pk")[:limit], PAGE_SIZE, lambda row: row.pk)


def state_tabs(request: HttpRequest, rows: QuerySet[Any], states: Sequence[str]) -> dict[str, Any]:
    """Page the rows that have the query's `state` and `season`. The default state is the first of `states`."""
    state = request.GET["state"] if request.GET.get("state") in states else states[0]
    slug = values.text(request.GET.get("season", ""), "season", 64)
    season = get_object_or_404(Season, slug=slug) if slug else None
    rows = rows.filter(season=season) if season else rows
    listed = newest_first(request, rows.filter(state=state).prefetch_related("season"))
    return {"page": listed, "state": state, "states": states, "season": season}
