"""Seats the players whose first result lies in a sealed epoch. One process does so at a time, so writers share nothing.

Whatever shows a version calls `seat` for it first: the publisher, a rebuild and an amendment. It is one transaction,
and does nothing the second time.
"""

from collections.abc import Iterable

from django.db import ProgrammingError, transaction
from django.db.models import Max

from leaderboard.leagues import placement
from leaderboard.leagues.placement import Placement
from leaderboard.models import Seat, Seating
from seasons import epochs, leagues
from seasons.common import bulk_insert, raw_sql
from seasons.common.retries import retry
from seasons.models import Epoch, Season

PAGE = 5000
_COLUMNS = ("player_id", "first_epoch", "version", "number", *Placement._fields, "pending_from")
# A process that freezes here is disconnected, so that it cannot keep the others out.
_LIMITS = "SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '10s'"


def seat(season: Season, version: int) -> None:
    if season.league is not None:
        # An earlier period's rows are missing if an amendment has just replaced them.
        retry(lambda: _seat(season, version), on=ProgrammingError, times=3)


@transaction.atomic
def _seat(season: Season, version: int) -> None:
    raw_sql.results(_LIMITS)
    done, _ = Seating.objects.select_for_update().get_or_create(season=season)
    if done.version >= version:
        return
    placer = placement.Placer(season)
    # A rebuild may take several epochs at once. Each is seated by itself, as the publisher would have done.
    between = Epoch.objects.filter(season=season, number__gt=done.version, number__lt=version).order_by("number")
    for epoch in [*between.values_list("number", flat=True), version]:
        _seat_epoch(placer, done.version, epoch)
        done.version = epoch
    done.save()


def _seat_epoch(placer: placement.Placer, after: int, version: int) -> None:
    season = placer.season
    params = {"season": season.pk, "board": placer.league.board_id, "after": after, "version": version}
    params["finished"] = [period.pk for period in _awaited(season) if period.pk in placer.revisions]
    taken: dict[str, int] = {}
    for page in raw_sql.pages(raw_sql.load("leaderboard.leagues", "to_be_seated"), params, size=PAGE):
        placed = placer.place([player_id for player_id, _ in page], version)
        _write(season, version, [(player_id, first, placed[player_id]) for player_id, first in page], taken)


def _awaited(season: Season) -> list[Season]:
    """The periods whose final a pending player waits for."""
    found = raw_sql.rows(raw_sql.load("leaderboard.leagues", "awaited_periods"), {"season": season.pk})
    return list(Season.objects.filter(pk__in=[pk for (pk,) in found])) if found else []


def _write(season: Season, version: int, players: Iterable[tuple[str, int, Placement]], taken: dict[str, int]) -> None:
    """`taken` counts each division's seats. The players come in the order in which they are seated."""
    rows: list[tuple[object, ...]] = []
    for player_id, first_epoch, placed in players:
        if placed.division is None:
            rows.append((player_id, first_epoch, None, None, *placed, placed.previous_division))
            continue
        if placed.division not in taken:
            last = Seat.objects.filter(season=season, division=placed.division).aggregate(last=Max("number"))["last"]
            taken[placed.division] = 0 if last is None else last + 1
        rows.append((player_id, first_epoch, version, taken[placed.division], *placed, None))
        taken[placed.division] += 1
    parts, params = bulk_insert.source("seats", Seat, _COLUMNS, rows)
    raw_sql.results(raw_sql.load("leaderboard.leagues", "write_seats").format(**parts), {**params, "season": season.pk})


def has_pending(season: Season) -> bool:
    return season.league is not None and Seat.objects.filter(season=season, version=None).exists()


def wake_later_periods(season: Season) -> None:
    """Call this in the transaction that stores a first revision. A new version then seats those who waited for it."""
    if season.league is not None and season.series_id:
        later = Season.objects.filter(series=season.series_id, pk__gt=season.pk, high_water=None)
        for period in later.exclude(league=None).order_by("pk"):
            epochs.seal(period)


def sizes(season: Season) -> dict[str, int]:
    """How many players are seated in each division, from the lowest up."""
    names = list(leagues.of(season).divisions)
    counts = raw_sql.rows(raw_sql.load("leaderboard.leagues", "division_sizes"), {"season": season.pk, "names": names})
    return dict(counts)
