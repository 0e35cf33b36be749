"""Where each board's lines lie in a revision's file."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import Count, F, Sum

from leaderboard.finals import csv_format
from leaderboard.models import Final, FinalSection
from seasons.boards import MAIN


class Section(NamedTuple):
    lines_before: int = 0
    total_players: int = 0


def of_boards(final: Final, board_ids: Collection[str]) -> dict[str, Section]:
    """A board on which nobody is ranked has an empty one."""
    found = {MAIN: Section(0, final.total_players)}  # It comes first.
    if final.format != csv_format.FORMAT and set(board_ids) - {MAIN}:
        rows = FinalSection.objects.filter(season_id=final.season_id, revision=final.revision, board_id__in=board_ids)
        found |= {row.board_id: Section(row.lines_before, row.total_players) for row in rows}
    return {board_id: found.get(board_id, Section()) for board_id in board_ids}


def of(final: Final, board_id: str) -> Section:
    return of_boards(final, [board_id])[board_id]


def has_more_lines(final: Final, limit: int) -> bool:
    rows = FinalSection.objects.filter(season_id=final.season_id, revision=final.revision)
    return final.total_players > limit or rows.filter(lines_before__gt=limit - F("total_players")).exists()


def sizes(final: Final) -> dict[str, Any]:
    """From format 2 on, the number of boards on which somebody is ranked, and of lines."""
    if final.format == csv_format.FORMAT:
        return {}
    rows = FinalSection.objects.filter(season_id=final.season_id, revision=final.revision)
    return rows.aggregate(total_boards=Count("board_id"), total_standings=Sum("total_players", default=0))
