"""/healthz and /readyz, and the checks of the stores and the workers that they and /metrics use."""

import time

from django.core.cache import cache
from django.db import InterfaceError, OperationalError, ProgrammingError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django_redis import get_redis_connection
from redis import RedisError

from config.http import errors
from leaderboard import index_connections
from leaderboard.index.errors import IndexFailure
from leaderboard.publishing import scheduler
from leaderboard.reads.snapshots import STALE_SECONDS
from seasons.common import raw_sql
from seasons.common.errors import Unavailable

QUEUES = ("publish", "jobs")


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    checks = {"database": database_answers(), "index": index_answers(), "publisher": tick_age() <= STALE_SECONDS}
    if all(checks.values()):
        return JsonResponse({"status": "ok", "checks": checks})
    failing = ", ".join(name for name, passed in checks.items() if not passed)
    return errors.response_to(Unavailable("not_ready", f"Not working: {failing}.", checks=checks))


def tick_age() -> float:
    """Seconds since the scheduler's last tick. It is infinite once the heartbeat has expired."""
    return time.time() - float(cache.get(scheduler.HEARTBEAT, "-inf"))


def queue_lengths() -> dict[str, int] | None:
    """Returns None if Redis does not answer."""
    try:
        return {queue: get_redis_connection().llen(queue) for queue in QUEUES}
    except RedisError:
        return None


def database_answers() -> bool:
    try:
        return bool(raw_sql.scalar("SELECT count(*) FROM seasons_lane"))  # On Citus, every worker has a part of it.
    except (OperationalError, InterfaceError, ProgrammingError):
        return False


def index_answers() -> bool:
    try:
        index_connections.for_reads().one(("EXISTS", "rb:ready"))
    except IndexFailure:
        return False
    return True
