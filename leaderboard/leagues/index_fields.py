"""A league's seats and cohorts as fields of the index's directory, so that a league is read without SQL.

A player's field holds their division, seat number and previous division; the first two are empty while they are
pending. A cohort's field holds its players. Tabs part the items.
"""

from collections.abc import Iterator
from typing import NamedTuple

from seasons import leagues
from seasons.common import raw_sql
from seasons.models import Season

SEAT, COHORT = "@/", "#/"  # No board can have these names.
PAGE = 5000


class SeatInfo(NamedTuple):
    division: str | None
    number: int | None
    previous_division: str | None


def changes(season: Season, after: int, version: int) -> Iterator[list[tuple[bytes, bytes, bytes]]]:
    """Pages of (field, old value, new value) between two versions. They are the same every time."""
    if season.league is None:
        return
    seats = leagues.of(season).cohort_size
    params = {"season": season.pk, "after": after, "version": version, "size": seats, "seat": SEAT, "cohort": COHORT}
    for name, size in (("seat_changes", PAGE), ("cohort_changes", 4 * PAGE // seats)):
        yield from raw_sql.pages(raw_sql.load("leaderboard.leagues", name), params, size=size, binary=True)


def seat_of(value: bytes) -> SeatInfo:
    division, number, previous = value.decode().split("\t")
    return SeatInfo(division or None, int(number) if number else None, previous or None)


def players_of(value: bytes) -> list[str]:
    return value.decode().split("\t")
