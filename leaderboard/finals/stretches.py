"""Pages of a revision's file, forwards or backwards, for the world or for one region."""

from typing import NamedTuple

from leaderboard.finals import chunks
from leaderboard.finals.csv_format import Placing
from leaderboard.models import Final


class Stretch(NamedTuple):
    """All that was asked for among the positions from `after` (left out) to `last`."""

    placings: list[Placing]
    after: int
    last: int


def following(final: Final, region: str | None, after: int, limit: int) -> Stretch:
    after = min(after, final.total_players)
    if region is None:
        return Stretch(chunks.page(final, after, limit), after, min(after + limit, final.total_players))
    placings, last = chunks.page_of_region(final, region, after, limit)
    return Stretch(placings, after, min(last, final.total_players))


def ending_at(final: Final, region: str | None, last: int, limit: int) -> Stretch:
    if region is None:
        after = max(0, last - limit)
        return Stretch(chunks.page(final, after, last - after), after, last)
    return Stretch(*chunks.last_page_of_region(final, region, last, limit), last)
