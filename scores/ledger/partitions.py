"""Each season's own ledger and standings tables, made on first use."""

from django.db import transaction

from seasons.common import raw_sql


def sql(name: str, season_id: int) -> str:
    """A query that names the season's tables itself, which spares the planner the other seasons."""
    return raw_sql.load("scores.ledger", name).replace("{season}", str(int(season_id)))


def exist(season_id: int) -> bool:
    return raw_sql.rows("SELECT to_regclass(%(name)s)", {"name": f"scores_entry_{season_id}"})[0][0] is not None


@transaction.atomic
def create(season_id: int) -> None:
    # This mode conflicts with itself but not with writers.
    raw_sql.results("SET LOCAL lock_timeout = '10s'; LOCK TABLE ONLY scores_entry IN SHARE UPDATE EXCLUSIVE MODE")
    if not exist(season_id):
        raw_sql.results(sql("create_partitions", season_id))
