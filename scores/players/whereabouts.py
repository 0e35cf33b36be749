"""Finds which players have played in some seasons, for the keys that are limited to seasons."""

from collections.abc import Collection

from django.db.models import QuerySet

from seasons.common import raw_sql
from seasons.models import Season

# A statement locks every partition that it reads, and PostgreSQL has room for only so many locks.
SEASONS_AT_ONCE = 100


def with_entries(seasons: QuerySet[Season], player_ids: Collection[str]) -> set[str]:
    return _found("players_with_entries", seasons, player_ids)


def with_scores(seasons: QuerySet[Season], player_ids: Collection[str]) -> set[str]:
    """Those who are on a board of one of the seasons, or will be with its next version."""
    return _found("players_with_scores", seasons, player_ids)


def _found(query: str, seasons: QuerySet[Season], player_ids: Collection[str]) -> set[str]:
    rows = list(seasons.values_list("pk", "archived_at"))
    found: set[str] = set()
    for start in range(0, len(rows), SEASONS_AT_ONCE):
        part = rows[start : start + SEASONS_AT_ONCE]
        # The ids are written into the statement, so that its plan leaves out the other seasons' partitions.
        live = ",".join(str(number) for number, archived in part if not archived)
        archived = ",".join(str(number) for number, archived in part if archived)
        sql = raw_sql.load("scores.players", query).format(live=live, archived=archived)
        found.update(player for (player,) in raw_sql.rows(sql, {"players": raw_sql.text_array(player_ids)}))
    return found
