"""Each season's own ledger and standings tables, made on first use."""

from functools import lru_cache

from django.db import transaction

from seasons.common import raw_sql
from seasons.models import Season

# This mode conflicts with itself but not with writers.
_ONE_AT_A_TIME = "SET LOCAL lock_timeout = '10s'; LOCK TABLE ONLY scores_entry IN SHARE UPDATE EXCLUSIVE MODE"


@lru_cache(maxsize=1024)
def sql(name: str, season_id: int, **parts: str) -> str:
    """A query with `{season}` and each of `parts` filled in. Naming the tables spares the planner the other seasons."""
    text = raw_sql.load("scores.ledger", name).replace("{season}", str(int(season_id)))
    for placeholder, part in parts.items():
        text = text.replace(f"{{{placeholder}}}", part)
    return text


def exist(season_id: int) -> bool:
    return _has_relation(f"scores_entry_{season_id}")


def _has_relation(name: str) -> bool:
    return raw_sql.scalar("SELECT to_regclass(%(name)s)", {"name": name}) is not None


@transaction.atomic
def create(season_id: int) -> None:
    raw_sql.results(_ONE_AT_A_TIME)
    if not exist(season_id):
        raw_sql.script(sql("create_partitions", season_id))
        if (count := lane_count(season_id)) > 1:
            raw_sql.script(sql("add_lanes", season_id, lanes=str(count)))


def lane_count(season_id: int) -> int:
    return Season.objects.filter(pk=season_id).values_list("lanes", flat=True).first() or 1


def make_room_for_boards(season_id: int) -> None:
    """A series' next period may have tables from before there were boards, and then gain some. It is nearly empty."""
    old_key = f"scores_entry_{season_id}_player_id_event_id_key"
    if _has_relation(old_key):
        with transaction.atomic():
            raw_sql.results(_ONE_AT_A_TIME)
            if _has_relation(old_key):
                raw_sql.script(sql("rekey_partitions", season_id))
