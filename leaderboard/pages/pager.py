"""Where in a board the page's list stands, and the addresses of the lists before and after it."""

from collections.abc import Sequence
from typing import NamedTuple

from leaderboard.pages.query import Query
from leaderboard.pages.rows import MemberRow
from leaderboard.pages.search import Matches


class Pager(NamedTuple):
    first: int
    last: int
    previous: str | None
    next: str | None


class SearchPager(NamedTuple):
    first: str | None
    next: str | None


def of_search(matches: Matches, query: Query) -> SearchPager | None:
    first = query.link(q=query.search) if query.after else None
    following = query.link(q=query.search, after=matches.after) if matches.after else None
    return SearchPager(first, following) if first or following else None


def of(shown: Sequence[MemberRow], total: int, query: Query) -> Pager | None:
    """None if the whole board is shown."""
    if not shown or len(shown) == total:
        return None
    first, last = shown[0].position, shown[-1].position
    previous = query.link_to(max(1, first - query.top)) if first > 1 else None
    return Pager(first, last, previous, query.link_to(last + 1) if last < total else None)
