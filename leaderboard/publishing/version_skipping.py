"""After a restore from backup, moves a season's versions past every number that may have been served since the dump.

The database no longer knows those numbers, so they come from the clock. A season seals about one version a second, and
a count that runs several times as fast stays ahead of it, also when one dump is restored twice.
"""

from datetime import UTC, datetime

from django.db import transaction

from leaderboard.jobs import leases
from leaderboard.publishing import current_version
from seasons import audit, catalog, epochs, lifecycle, locks
from seasons.common.errors import Problem
from seasons.models import Season, State

ORIGIN = datetime(2026, 1, 1, tzinfo=UTC)
VERSIONS_PER_SECOND = 4
# The index keeps a version in four bytes. This leaves room for three years of them after a skip.
HIGHEST = 2**32 - 100_000_000
WAIT_SECONDS = 60
REASON = "The database was restored from a backup."


def skip(season: Season, *, actor: str, now: datetime) -> int:
    """Seal a version with an unused number, and return it. A live season's index is discarded and then rebuilt."""
    # A rebuild that began before the skip would put an index of the old version back.
    with leases.job(season.pk, wait=WAIT_SECONDS) as held:
        if not held:
            raise Problem("season_busy", f"A rebuild or the close of {season.slug} is running. Run this again.")
        return _skip(season, actor, now)


@transaction.atomic
def _skip(season: Season, actor: str, now: datetime) -> int:
    season = locks.for_changing(season)
    last = season.sealed_epoch
    version = epochs.seal(season, at_least=_unused_version(season, now))
    assert version
    if season.state != State.FINAL:
        if season.high_water is not None:  # The season is closing, and its final must use the new version.
            version = lifecycle.fix_high_water(season, now=now, again=True).sealed_epoch
        # If the index were kept, the publisher would go through the skipped versions one by one.
        current_version.discard(season, current_version.current(season).namespace, REASON)
    audit.record("season.versions_skipped", actor=actor, season=season, old=last, new=version)
    catalog.changed(season)
    return version


def _unused_version(season: Season, now: datetime) -> int:
    last_sealed_at = epochs.sealed_at(season, season.sealed_epoch)
    if now < max(ORIGIN, last_sealed_at):
        raise Problem("clock_wrong", f"This machine's clock is behind the last version of {season.slug}. Set it first.")
    version = max(_versions_in(ORIGIN, now), season.sealed_epoch + _versions_in(last_sealed_at, now))
    if version > HIGHEST:
        raise Problem("clock_wrong", f"Version {version:,} is more than the index holds. Check this machine's clock.")
    return version


def _versions_in(start: datetime, end: datetime) -> int:
    return int((end - start).total_seconds() * VERSIONS_PER_SECOND)
