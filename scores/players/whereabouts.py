"""Finds which players have played in some seasons, and in which seasons a player has."""

from collections.abc import Collection

from django.db.models import QuerySet

from seasons.common import raw_sql
from seasons.models import Season

# A statement locks every partition that it reads, and PostgreSQL has room for only so many locks.
SEASONS_AT_ONCE = 100
_IN_FINAL = "SELECT season_id, player_id FROM {} WHERE player_id = ANY (%(players)s::text[]);"


def with_entries(seasons: QuerySet[Season], player_ids: Collection[str]) -> set[str]:
    return {player for _, player in _found("players_with_entries", seasons, player_ids)}


def seasons_of(player_id: str, seasons: QuerySet[Season]) -> list[Season]:
    """Those in which the player has an entry, oldest first."""
    found = _found("players_with_entries", seasons, [player_id])
    return list(seasons.filter(pk__in=[season_id for season_id, _ in found]).order_by("pk"))


def with_scores(seasons: QuerySet[Season], player_ids: Collection[str]) -> set[str]:
    """Those who are on a board of one of the seasons, or will be with its next version."""
    return {player for _, player in _found("players_with_scores", seasons, player_ids)}


def _found(query: str, seasons: QuerySet[Season], player_ids: Collection[str]) -> set[tuple[int, str]]:
    rows = list(seasons.values_list("pk", "archived_at"))
    found: set[tuple[int, str]] = set()
    for start in range(0, len(rows), SEASONS_AT_ONCE):
        part = rows[start : start + SEASONS_AT_ONCE]
        live, archived = [pk for pk, at in part if not at], [pk for pk, at in part if at]
        # The ids are written into the statement, so that its plan leaves out the other seasons' partitions.
        sql = raw_sql.load("scores.players", query).format(live=str(live)[1:-1], archived=str(archived)[1:-1])
        finals = raw_sql.rows(raw_sql.load("scores.players", "final_tables"), {"seasons": archived}) if archived else ()
        sql += "".join(_IN_FINAL.format(table) for (table,) in finals)
        found.update(*raw_sql.results(sql, {"players": raw_sql.text_array(player_ids)}))
    return found
