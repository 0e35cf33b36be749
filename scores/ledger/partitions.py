"""Each season's own ledger and standings tables, made on first use."""

from functools import lru_cache

from django.db import transaction

from seasons.common import raw_sql


@lru_cache(maxsize=1024)
def sql(name: str, season_id: int, **parts: str) -> str:
    """A query with `{season}` and each of `parts` filled in. Naming the tables spares the planner the other seasons."""
    text = raw_sql.load("scores.ledger", name).replace("{season}", str(int(season_id)))
    for placeholder, part in parts.items():
        text = text.replace(f"{{{placeholder}}}", part)
    return text


def exist(season_id: int) -> bool:
    return raw_sql.scalar("SELECT to_regclass(%(name)s)", {"name": f"scores_entry_{season_id}"}) is not None


@transaction.atomic
def create(season_id: int) -> None:
    # This mode conflicts with itself but not with writers.
    raw_sql.results("SET LOCAL lock_timeout = '10s'; LOCK TABLE ONLY scores_entry IN SHARE UPDATE EXCLUSIVE MODE")
    if not exist(season_id):
        raw_sql.results(sql("create_partitions", season_id))
