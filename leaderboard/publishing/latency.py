"""How long results wait to be published. The tally is in Redis, as publishers and web servers share no disk."""

from bisect import bisect_left
from contextlib import suppress
from itertools import accumulate

from django.db import InterfaceError, OperationalError
from django_redis import get_redis_connection
from redis import RedisError

from seasons.common import raw_sql

KEY = "rankbook:delays.1"
BOUNDS = (0.25, 0.5, 1, 1.5, 2, 3, 5, 10, 30, 60, 300, float("inf"))


def longest_wait(season_id: int, *, after: int, through: int) -> float | None:
    """Seconds since the first entry of these epochs was recorded, by the database's clock; None if they are empty."""
    params = {"season": season_id, "after": after, "through": through}
    found = raw_sql.rows(raw_sql.load("leaderboard.publishing", "longest_wait"), params)
    return next((seconds for (seconds,) in found), None)


def record(season_id: int, *, after: int, through: int) -> None:
    """These epochs have just become visible. Losing the figure must not fail the publish."""
    with suppress(RedisError, OperationalError, InterfaceError):
        if through > after and (seconds := longest_wait(season_id, after=after, through=through)) is not None:
            bound = BOUNDS[bisect_left(BOUNDS, seconds)]
            get_redis_connection().pipeline().hincrby(KEY, str(bound)).hincrbyfloat(KEY, "sum", seconds).execute()


def tally() -> tuple[dict[float, int], float]:
    """How many versions waited at most each bound, and the sum of the waits."""
    held = get_redis_connection().hgetall(KEY)
    counts = accumulate(int(held.get(str(bound).encode(), 0)) for bound in BOUNDS)
    return dict(zip(BOUNDS, counts, strict=True)), float(held.get(b"sum", 0))
