"""The list of public boards, and a public season's page, whose script fetches it again to keep it live."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe

from leaderboard.index.errors import IndexFailure
from leaderboard.pages import content, directory, picker, related
from leaderboard.pages.query import Query
from leaderboard.reads import snapshots
from leaderboard.reads.snapshots import Snapshot
from seasons import catalog
from seasons.common.errors import Invalid, NotFound, Unavailable
from seasons.common.process_cache import ProcessCache

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; "
    "img-src http: https:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
MAX_CACHED_BYTES = 16 * 2**20


class Rendering(NamedTuple):
    status: int
    text: str  # The HTML or, for a redirect to the player whose id was searched for, the query string.
    size: int


# Everyone sees the same page, so a crowd on one address costs each process a few renderings a second.
# Visitors can make up any number of addresses, so these are kept here, within a bound, and not in Redis.
_renderings: ProcessCache[str, Rendering] = ProcessCache(MAX_CACHED_BYTES, lambda rendering: rendering.size)


@require_safe
@gzip_page
@conditional_page
def boards(request: HttpRequest) -> HttpResponse:
    return _respond(request, lambda: _render_directory(request))


@require_safe
@gzip_page
@conditional_page
def board(request: HttpRequest, season_id: str) -> HttpResponse:
    return _respond(request, lambda: _render_board(request, season_id))


def _respond(request: HttpRequest, render: Callable[[], tuple[int, str]]) -> HttpResponse:
    address = request.get_full_path()
    if cached := _renderings.get(address, settings.RANKBOOK_REPLY_CACHE_SECONDS):
        status, text = cached.status, cached.text
    else:
        status, text = render()
        size = sys.getsizeof(address) + sys.getsizeof(text) + 500  # The cache's own entry takes about 500 bytes.
        _renderings.put(address, Rendering(status, text, size))
    if status == 302:
        return HttpResponseRedirect(request.path + text)
    headers = {
        "Content-Security-Policy": POLICY,
        "Cache-Control": "public, max-age=0, s-maxage=1" if status == 200 else "no-store",
        **({"Retry-After": "1"} if status == 503 else {}),
    }
    return HttpResponse(text, status=status, headers=headers)


def _render_directory(request: HttpRequest) -> tuple[int, str]:
    context: dict[str, Any] = {"listings": None, "narrowed": "list" in request.GET}
    status = 200
    try:
        context["listings"] = directory.listings(request.GET, timezone.now())
    except Invalid as problem:
        status, context["problem"] = 400, problem.detail
    except (OperationalError, InterfaceError):
        status = 503
    return status, render_to_string("boards/directory.html", context)


def _render_board(request: HttpRequest, season_id: str) -> tuple[int, str]:
    context: dict[str, Any] = {"path": request.path}
    status = 200
    try:
        season = catalog.current(season_id, timezone.now())
        if not season.public:
            return _missing()
        context["season"] = season
        asked = Query.parse(request.GET)
        if asked.board_id and not season.board_rules.find(asked.board_id):
            return 404, render_to_string("boards/board.html", {**context, "problem": "This season has no such board."})
        query, board = snapshots.read(season, None, asked.region, lambda at: _content(at, asked), hide_erased=True)
        if board.matches and board.matches.exact and not query.after:
            return 302, board.rows[0].link
        context.update(query=query, board=board, season=board.snapshot.season, related=related.to(season))
    except NotFound:
        return _missing()
    except Invalid as problem:
        status, context["problem"] = 400, problem.detail
    except (Unavailable, IndexFailure, OperationalError, InterfaceError):
        status = 503
    return status, render_to_string("boards/board.html", context)


def _content(snapshot: Snapshot, query: Query) -> tuple[Query, content.PageContent]:
    if board_id := picker.landing(snapshot, query):
        query = query.on(board_id)
    return query, content.of(snapshot, query)


def _missing() -> tuple[int, str]:
    """A private season gets the same page as one that does not exist."""
    return 404, render_to_string("boards/missing.html")
