"""The newest revision is also kept as indexed rows, which serve the same reads as the index."""

from collections.abc import Sequence
from functools import cached_property

from django.db import transaction

from leaderboard.index.ranks import Member
from leaderboard.models import Final
from seasons.common import raw_sql
from seasons.models import Season


def table(season_id: int, revision: int) -> str:
    """A partition is read by its own name. Through its parent, a dropped one would look like an empty board."""
    return f"leaderboard_finalrow_{int(season_id)}_{int(revision)}"


def drop_superseded(season: Season, newest: int) -> None:
    for revision in range(1, newest):
        with transaction.atomic():
            raw_sql.results(f"SET LOCAL lock_timeout = '2s'; DROP TABLE IF EXISTS {table(season.pk, revision)}")


class FinalBoard:
    def __init__(self, final: Final, region: str | None = None) -> None:
        self.final = final
        self.region = region
        self.names = {
            "table": table(final.season_id, final.revision),
            "board": "true" if region is None else "region = %(region)s",
            "position": "position" if region is None else "region_position",
            "rank": "rank" if region is None else "region_rank",
        }

    def in_region(self, region: str | None) -> "FinalBoard":
        return FinalBoard(self.final, region)

    def total(self) -> int:
        return self.final.total_players if self.region is None else self._region_total

    @cached_property
    def _region_total(self) -> int:
        [(total,)] = self._rows("SELECT max({position}) FROM {table} WHERE {board}")
        return total or 0

    def page(self, after: Member | None, limit: int) -> list[Member]:
        return self.page_from(((after and after.position) or 0) + 1, limit)

    def page_from(self, position: int, limit: int) -> list[Member]:
        return self._between(position, position + limit - 1)

    def members(self, player_ids: Sequence[str]) -> list[Member]:
        ranked = self._members("player_id = ANY (%(ids)s::text[])", ids=raw_sql.text_array(player_ids))
        found = {member.player_id: member for member in ranked}
        return [found.get(player_id) or Member(player_id) for player_id in player_ids]

    def around(self, player_id: str, radius: int) -> list[Member]:
        return self.around_each([player_id], radius)[0]

    def around_each(self, player_ids: Sequence[str], radius: int) -> list[list[Member]]:
        positions = [member.position for member in self.members(player_ids)]
        return [self._between(position - radius, position + radius) if position else [] for position in positions]

    def extremes(self) -> tuple[int, int] | None:
        ends = self._members("{position} IN (1, %(last)s) ORDER BY {position}", last=self.total())
        scores = [member.score for member in ends if member.score is not None]
        return (scores[0], scores[-1]) if scores else None

    def count_better(self, scores: Sequence[int]) -> list[int]:
        sign = -1 if self.final.season.order == "desc" else 1
        sql = raw_sql.load("leaderboard.finals", "count_better")
        return [count for (count,) in self._rows(sql, scores=list(scores), total=self.total(), sign=sign)]

    def _between(self, first: int, last: int) -> list[Member]:
        return self._members("{position} BETWEEN %(first)s AND %(last)s ORDER BY {position}", first=first, last=last)

    def _members(self, condition: str, **params: object) -> list[Member]:
        select = "SELECT player_id, score, {rank}, {position}, achieved_at FROM {table} WHERE {board} AND "
        return [Member(*row) for row in self._rows(select + condition, **params)]

    def _rows(self, sql: str, **params: object) -> list[raw_sql.Row]:
        return raw_sql.rows(sql.format_map(self.names), {"region": self.region, **params})
