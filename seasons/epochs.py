"""Epochs. Version v of a season is exactly its ledger entries with epoch <= v."""

from contextlib import suppress
from datetime import datetime

from django.db.models import Q

from seasons import locks
from seasons.common import raw_sql
from seasons.common.errors import Unavailable
from seasons.models import Epoch, PendingEpoch, Season


def seal(season: Season, *, expected: int | None = None, at_least: int = 0, patient: bool = True) -> int | None:
    """End the open epoch and give its number, or None if it is not the `expected` one any more.

    Lock and seal are one message to the server, so a process that freezes here cannot be holding the lock.
    Unless it is `patient`, it waits for writers only for a moment before the lock times out.
    """
    params = {"season": season.pk, "expected": expected, "at_least": at_least}
    lock = locks.exclusive(season, patient=patient)
    sealed: int | None = raw_sql.scalar(lock + raw_sql.load("seasons", "seal"), params)
    return sealed


def wait_for_writers(season: Season) -> None:
    """Return once every write that had begun has ended."""
    raw_sql.results(locks.exclusive(season), {"season": season.pk})


def wait_for_all_writers() -> None:
    """The same for every season, at the cost of those that are being written to."""
    # A write that is only prepared on a worker holds no lock here, but has left a pending epoch.
    maybe_prepared = Q(lanes__gt=1, pk__in=PendingEpoch.objects.exclude(written_at=None).values("season"))
    for season in Season.objects.filter(Q(pk__in=locks.held_now()) | maybe_prepared):
        wait_for_writers(season)


def seal_unlocked(seasons: list[Season]) -> dict[int, datetime]:
    """Seal the epoch that each of these objects has as open, in one message. Gives the times, by the seasons' ids.

    It leaves out a season that is being written to, or that has been sealed since it was read. A season with several
    lanes may have locks on other servers too, so it gets a message of its own, which waits for a moment.
    """

    def send(group: list[Season], lock: str = "") -> dict[int, datetime]:
        params = {"seasons": [season.pk for season in group], "expected": [season.open_epoch for season in group]}
        sql = lock + raw_sql.load("seasons", "seal_unlocked")
        return dict(raw_sql.rows(sql, {**params, "season": group[0].pk, "locks": locks.SEASON_LOCKS}))

    times = send(simple) if (simple := [season for season in seasons if season.lanes == 1]) else {}
    for season in seasons:
        if season.lanes > 1:
            with suppress(Unavailable), locks.reporting_busy():
                times |= send([season], locks.exclusive(season, patient=False))
    return times


def sealed_at(season: Season, version: int) -> datetime:
    """Version 0, the empty board, dates from the season's creation."""
    params = {"season": season.pk, "version": version}
    return raw_sql.scalar(raw_sql.load("seasons", "sealed_at"), params) if version else season.created_at


def version_at(season: Season, moment: datetime) -> int:
    earlier = Epoch.objects.filter(season=season, sealed_at__lte=moment).order_by("-sealed_at")
    return earlier.values_list("number", flat=True).first() or 0
