"""How long results wait to be published. The tally is in Redis, as publishers and web servers share no disk."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from django.db import InterfaceError, OperationalError
from django_redis import get_redis_connection
from redis import RedisError

from seasons.common import raw_sql

KEY = "rankbook:delays.1"
BOUNDS = (0.25, 0.5, 1, 1.5, 2, 3, 5, 10, 30, 60, 300, float("inf"))

Span = tuple[int, int, int]  # a season's id, and its epochs after one and through another


def longest_wait(season_id: int, *, after: int, through: int) -> float | None:
    """Seconds since the first entry of these epochs was recorded, by the database's clock; None if they are empty."""
    return next(iter(_longest_waits([(season_id, after, through)])), None)


def _longest_waits(spans: Sequence[Span]) -> list[float]:
    sql = raw_sql.load("leaderboard.publishing", "longest_wait")
    queries = [sql % {"season": season, "after": after, "through": through} for season, after, through in spans]
    return [seconds for found in raw_sql.results(";".join(queries)) for (seconds,) in found] if queries else []


def record(season_id: int, *, after: int, through: int) -> None:
    record_all([(season_id, after, through)])


def record_all(spans: Sequence[Span]) -> None:
    """These epochs have just become visible. Losing the figures must not fail the publish."""
    with suppress(RedisError, OperationalError, InterfaceError):
        if waits := _longest_waits([(season, after, through) for season, after, through in spans if through > after]):
            pipeline = get_redis_connection().pipeline()
            for bound, versions in Counter(BOUNDS[bisect_left(BOUNDS, seconds)] for seconds in waits).items():
                pipeline.hincrby(KEY, str(bound), versions)
            pipeline.hincrbyfloat(KEY, "sum", sum(waits)).execute()


def tally() -> tuple[dict[float, int], float]:
    """How many versions waited at most each bound, and the sum of the waits."""
    held = get_redis_connection().hgetall(KEY)
    counts = accumulate(int(held.get(str(bound).encode(), 0)) for bound in BOUNDS)
    return dict(zip(BOUNDS, counts, strict=True)), float(held.get(b"sum", 0))
