"""Pages of a revision's file, forwards or backwards, for the world or for one region."""

from typing import NamedTuple

from leaderboard.finals import chunks, sections
from leaderboard.finals.csv_format import Placing
from leaderboard.models import Final
from seasons.boards import MAIN


class Stretch(NamedTuple):
    """All that was asked for among the positions from `after` (left out) to `last`."""

    placings: list[Placing]
    after: int
    last: int


def following(final: Final, region: str | None, after: int, limit: int, board_id: str = MAIN) -> Stretch:
    total = sections.of(final, board_id).total_players
    after = min(after, total)
    if region is None:
        return Stretch(chunks.page(final, after, limit, board_id), after, min(after + limit, total))
    placings, last = chunks.page_of_region(final, region, after, limit, board_id)
    return Stretch(placings, after, min(last, total))


def ending_at(final: Final, region: str | None, last: int, limit: int, board_id: str = MAIN) -> Stretch:
    if region is None:
        after = max(0, last - limit)
        return Stretch(chunks.page(final, after, last - after, board_id), after, last)
    return Stretch(*chunks.last_page_of_region(final, region, last, limit, board_id), last)
