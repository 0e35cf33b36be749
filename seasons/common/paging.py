"""Keyset paging. A query asks for one row more than the page holds, which shows whether another page follows."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

Row = TypeVar("Row")
Place = TypeVar("Place")


class Page(NamedTuple, Generic[Row, Place]):
    rows: list[Row]
    after: Place | None = None  # The next page starts after this place. It is None on the last page.


def page(fetch: Callable[[int], Iterable[Row]], limit: int, place: Callable[[Row], Place]) -> Page[Row, Place]:
    """`fetch` is given the number of rows to get, and `place` says where a row stands in their order."""
    rows = list(islice(fetch(limit + 1), limit + 1))
    return Page(rows[:limit], place(rows[limit - 1]) if len(rows) > limit else None)
