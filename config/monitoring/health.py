import time

from django.core.cache import cache
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse

from config.http import errors
from leaderboard import stores, ticking
from leaderboard.index.errors import IndexFailure
from leaderboard.reads import STALE_SECONDS
from seasons import statements
from seasons.errors import Unavailable


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    ticked_at = cache.get(ticking.HEARTBEAT, 0)
    checks = {"database": _database(), "index": _index(), "publisher": time.time() - ticked_at <= STALE_SECONDS}
    if all(checks.values()):
        return JsonResponse({"status": "ok", "checks": checks})
    failing = ", ".join(name for name, passed in checks.items() if not passed)
    return errors.response_to(Unavailable("not_ready", f"Not working: {failing}.", checks=checks))


def _database() -> bool:
    try:
        return bool(statements.rows("SELECT 1"))
    except (OperationalError, InterfaceError):
        return False


def _index() -> bool:
    try:
        stores.for_reads().one(("EXISTS", "rb:ready"))
    except IndexFailure:
        return False
    return True
