"""The page of a public season. Its script fetches the same address again to keep it live."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from cachetools import LRUCache
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe

from leaderboard.index.errors import IndexFailure
from leaderboard.pages import content, related
from leaderboard.pages.query import Query
from leaderboard.reads import snapshots
from seasons import catalog
from seasons.common.errors import Invalid, NotFound, Unavailable

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; "
    "img-src http: https:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
MAX_CACHED_BYTES = 16 * 2**20


class Rendering(NamedTuple):
    expires: float
    size: int
    status: int
    text: str


# Visitors can make up any number of addresses, so these are kept here, within a bound, and not in Redis.
_renderings: LRUCache[str, Rendering] = LRUCache(MAX_CACHED_BYTES, getsizeof=lambda rendering: rendering.size)
_guard = threading.Lock()


@require_safe
@gzip_page
@conditional_page
def board(request: HttpRequest, season_id: str) -> HttpResponse:
    status, text = _shared(request.get_full_path(), lambda: _render(request, season_id))
    if status == 302:
        return HttpResponseRedirect(request.path + text)
    headers = {
        "Content-Security-Policy": POLICY,
        "Cache-Control": "public, max-age=0, s-maxage=1" if status == 200 else "no-store",
        **({"Retry-After": "1"} if status == 503 else {}),
    }
    return HttpResponse(text, status=status, headers=headers)


def _shared(address: str, render: Callable[[], tuple[int, str]]) -> tuple[int, str]:
    """Everyone sees the same page, so a crowd on one address costs each process a few renderings a second."""
    with _guard:
        kept = _renderings.get(address)
    if kept and time.monotonic() < kept.expires:
        return kept.status, kept.text
    status, text = render()
    size = sys.getsizeof(address) + sys.getsizeof(text) + 500  # with the cache's own entries
    with _guard:
        _renderings[address] = Rendering(time.monotonic() + settings.RANKBOOK_REPLY_CACHE_SECONDS, size, status, text)
    return status, text


def _render(request: HttpRequest, season_id: str) -> tuple[int, str]:
    """A status with its HTML or, for a search that found one player, the query that leads to them."""
    context: dict[str, Any] = {"path": request.path}
    status = 200
    try:
        season = catalog.current(season_id, timezone.now())
        if not season.public:
            return _missing()
        context["season"] = season
        query = context["query"] = Query.parse(request.GET)
        board = snapshots.read(season, None, query.region, lambda snapshot: content.of(snapshot, query))
        if board.matches and len(board.rows) == 1:
            return 302, board.rows[0].link
        context.update(board=board, season=board.snapshot.season, related=related.to(season))
    except NotFound:
        return _missing()
    except Invalid as problem:
        status, context["problem"] = 400, problem.detail
    except (Unavailable, IndexFailure, OperationalError, InterfaceError):
        status = 503
    return status, render_to_string("boards/board.html", context)


def _missing() -> tuple[int, str]:
    """The same for a private season as for none."""
    return 404, render_to_string("boards/missing.html")
