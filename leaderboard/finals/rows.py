"""The newest revision is also kept as indexed rows, which serve the same reads as the index."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from django.db import transaction
from msgspec import UNSET

from leaderboard.finals.stand_ins import StandIns
from leaderboard.index.ranks import Member
from leaderboard.models import Final
from seasons.boards import MAIN
from seasons.common import paging, raw_sql
from seasons.models import BoardInUse, Season

_MEMBER = "player_id, score, {rank}, {position}, achieved_at, tiebreakers"


def table(season_id: int, revision: int) -> str:
    """A partition is read by its own name. Through its parent, a dropped one would look like an empty board."""
    return f"leaderboard_finalrow_{int(season_id)}_{int(revision)}"


def place_on_worker(season_id: int, revision: int) -> None:
    """On Citus, a revision's rows lie on one worker, as they are read by position. An amendment's go beside them."""
    earlier = "SELECT logicalrelid::text FROM pg_dist_partition WHERE logicalrelid = to_regclass(%(name)s)"
    beside = raw_sql.scalar(earlier, {"name": table(season_id, revision - 1)}) or "none"
    place = "SELECT create_distributed_table(%(table)s, NULL, colocate_with => %(beside)s)"
    raw_sql.results(place, {"table": table(season_id, revision), "beside": beside})


def guard(season_id: int, revision: int, *, distributed: bool) -> None:
    """From now on the rows cannot change. A partition gets one of the two triggers from its parent."""
    name, refuse = table(season_id, revision), "EXECUTE FUNCTION rankbook_refuse()"
    raw_sql.results(f"CREATE TRIGGER never_refilled BEFORE INSERT OR TRUNCATE ON {name} {refuse}")
    if distributed:  # Citus would put all the partitions of one table on the same worker.
        raw_sql.results(f"CREATE TRIGGER permanent BEFORE UPDATE OR DELETE ON {name} FOR EACH ROW {refuse}")
    else:
        bounds = f"FROM ({season_id}, {revision}) TO ({season_id}, {revision + 1})"
        raw_sql.results(f"ALTER TABLE leaderboard_finalrow ATTACH PARTITION {name} FOR VALUES {bounds}")


def drop_superseded(season: Season, newest: int) -> None:
    for revision in range(1, newest):
        with transaction.atomic():
            raw_sql.results(f"SET LOCAL lock_timeout = '2s'; DROP TABLE IF EXISTS {table(season.pk, revision)}")


class FinalBoard:
    def __init__(
        self, final: Final, region: str | None = None, board_id: str = MAIN, stand_ins: StandIns | None = None
    ) -> None:
        """With `stand_ins`, an erased player is listed under a stand-in, and is not found by their own id."""
        self.final = final
        self.stand_ins = stand_ins
        self.region = region
        self.board_id = board_id
        self.rules = final.season.board_rules.get(board_id)
        self._total = final.total_players if (region, board_id) == (None, MAIN) else None
        area = "true" if region is None else "region = %(region)s"
        self.names = {
            "table": table(final.season_id, final.revision),
            "area": area,
            "board": f"{area} AND board_id = %(board)s",
            "position": "position" if region is None else "region_position",
            "rank": "rank" if region is None else "region_rank",
        }

    def in_region(self, region: str | None) -> "FinalBoard":
        return FinalBoard(self.final, region, self.board_id, self.stand_ins)

    def sibling(self, board_id: str) -> "FinalBoard":
        return FinalBoard(self.final, self.region, board_id, self.stand_ins)

    def total(self) -> int:
        self._count([self])
        return self._total or 0

    def _count(self, boards: Iterable["FinalBoard"]) -> None:
        if uncounted := [board for board in boards if board._total is None]:
            last = "SELECT (SELECT coalesce(max({position}), 0) FROM {table} WHERE {area} AND board_id = asked)"
            sql = last + " FROM unnest(%(boards)s::text[]) WITH ORDINALITY AS k (asked, place) ORDER BY place"
            totals = self._rows(sql, boards=raw_sql.text_array(board.board_id for board in uncounted))
            for board, (total,) in zip(uncounted, totals, strict=True):
                board._total = total

    def page(self, after: Member | None, limit: int) -> list[Member]:
        return self.page_from(((after and after.position) or 0) + 1, limit)

    def page_from(self, position: int, limit: int) -> list[Member]:
        return self._between(position, position + limit - 1)

    def members(self, player_ids: Sequence[str]) -> list[Member]:
        return self.members_on({self: player_ids})[0]

    def members_on(self, asked: Mapping["FinalBoard", Sequence[str]]) -> list[list[Member]]:
        self._count(asked)
        everyone = list(chain.from_iterable(asked.values()))
        stored = self.stand_ins.to_look_up(everyone) if self.stand_ins else dict(zip(everyone, everyone, strict=True))
        rows = self._rows(
            f"SELECT board_id, {_MEMBER} FROM unnest(%(boards)s::text[], %(ids)s::text[]) AS k (board, player), "
            "LATERAL (SELECT * FROM {table} WHERE player_id = player AND board_id = board AND {area} LIMIT 1) AS r",
            boards=raw_sql.text_array(board.board_id for board, ids in asked.items() for _ in ids),
            ids=raw_sql.text_array(stored.get(player, "") for player in everyone),
        )
        found = {(board_id, row[0]): row for board_id, *row in rows}

        def member(board: FinalBoard, player: str) -> Member:
            if not (row := found.get((board.board_id, stored.get(player)))):
                return Member(player)
            return board._member([player, *row[1:]], erased=player != row[0])

        return [[member(board, player) for player in ids] for board, ids in asked.items()]

    def around(self, player_id: str, radius: int) -> list[Member]:
        return self.around_each([player_id], radius)[0]

    def around_each(self, player_ids: Sequence[str], radius: int) -> list[list[Member]]:
        return self.around_on({self: player_ids}, radius)[0]

    def around_on(self, asked: Mapping["FinalBoard", Sequence[str]], radius: int) -> list[list[list[Member]]]:
        return [
            [board._between(m.position - radius, m.position + radius) if m.position else [] for m in members]
            for board, members in zip(asked, self.members_on(asked), strict=True)
        ]

    def extremes(self) -> tuple[int, int] | None:
        ends = self._members("{position} IN (1, %(last)s) ORDER BY {position}", last=self.total())
        scores = [member.score for member in ends if member.score is not None]
        return (scores[0], scores[-1]) if scores else None

    def count_better(self, scores: Sequence[int]) -> list[int]:
        sql = raw_sql.load("leaderboard.finals", "count_better")
        return [
            count for (count,) in self._rows(sql, scores=list(scores), total=self.total(), sign=self.rules.signs[0])
        ]

    def boards_in_use(self, prefix: str, after: str, limit: int) -> list[str]:
        begun = BoardInUse.objects.filter(season_id=self.final.season_id, epoch__lte=self.final.version)
        fitting = begun.filter(board_id__startswith=prefix, board_id__gt=after).order_by("board_id")
        return list(fitting.values_list("board_id", flat=True)[:limit])

    def boards_of(self, player_id: str, prefix: str, after: str, limit: int) -> paging.Page[str, str]:
        if self.stand_ins and self.stand_ins.erased([player_id]):
            return paging.Page([])
        sql = (
            "SELECT board_id FROM {table} WHERE player_id = %(player)s AND board_id > %(after)s AND board_id <> 'main' "
            "AND starts_with(board_id, %(prefix)s) ORDER BY board_id LIMIT %(limit)s"
        )
        found = [board for (board,) in self._rows(sql, player=player_id, prefix=prefix, after=after, limit=limit + 1)]
        return paging.Page(found[:limit], ["", *found][limit] if len(found) > limit else None)

    def _between(self, first: int, last: int) -> list[Member]:
        return self._members("{position} BETWEEN %(first)s AND %(last)s ORDER BY {position}", first=first, last=last)

    def _members(self, condition: str, **params: object) -> list[Member]:
        rows = self._rows(f"SELECT {_MEMBER} FROM {{table}} WHERE {{board}} AND {condition}", **params)
        members = list(map(self._member, rows))
        if self.stand_ins:
            self.stand_ins.hide(members)
        return members

    def _member(self, row: Sequence[Any], *, erased: bool = False) -> Member:
        return Member(*row[:-1], tiebreakers=self.rules.named(row[-1]) or UNSET, erased=erased or UNSET)

    def _rows(self, sql: str, **params: object) -> list[raw_sql.Row]:
        return raw_sql.rows(sql.format_map(self.names), {"region": self.region, "board": self.board_id, **params})
