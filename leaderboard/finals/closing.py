"""Makes a season's final, and amends it. Run again after any failure, it carries on from what is on record."""

from datetime import datetime, timedelta

from leaderboard import auditing, publications, publishing, sweeping, verify
from leaderboard.finals import revisions, rows, storing
from leaderboard.leases import lease
from leaderboard.models import Final, Publication
from leaderboard.progress import tracking
from scores import stream, truth
from seasons import audit, epochs, lifecycle
from seasons.models import Season, State

PAUSE_AFTER_FAILURE = timedelta(seconds=10)
PUBLISH_WAIT_SECONDS = 5


def resting(season: Season, purposes: list[str], now: datetime) -> bool:
    """Whether such a job has just failed its checks. Trying again at once would only fill the record."""
    failed = season.verifications.filter(passed=False, purpose__in=purposes, at__gt=now - PAUSE_AFTER_FAILURE)
    return failed.exists()


def advance(season_id: int, *, now: datetime) -> None:
    with lease(f"job:{season_id}") as held:
        if not held:
            return
        season = Season.objects.get(pk=season_id)
        if lifecycle.is_due(season, now) and not resting(season, ["close"], now):
            _close(season, now)
            season.refresh_from_db()
        if season.state == State.FINAL:
            _release_index(season)
            final = revisions.get(season, None)
            if stream.newest_epoch(season) > final.version:
                final = _amend(season, final) or final
            rows.drop_superseded(season, final.revision)


def _close(season: Season, now: datetime) -> None:
    again = season.high_water is not None and stream.newest_epoch(season) > season.high_water
    season = lifecycle.fix_high_water(season, now=now, again=again)
    publishing.publish(season.pk, wait=PUBLISH_WAIT_SECONDS)
    row = publications.current(season)
    if row.version == season.high_water and not row.rebuild_reason:
        with tracking(season, "close") as progress:
            auditing.reconcile(season, "close", progress, lambda passed: storing.store(season, None, passed, progress))


def _release_index(season: Season) -> None:
    if Publication.objects.filter(season=season).exists():
        sweeping.sweep(season)
        Publication.objects.filter(season=season).delete()


def _amend(season: Season, previous: Final) -> Final | None:
    """One revision for every correction so far. There is no index any more, so the standings are the witness."""
    version = epochs.seal(season)
    assert version
    with tracking(season, "amendment") as progress:
        progress.step("Recomputing every standing from the ledger")
        with truth.table(season, version):
            verified = verify.record(season, "amendment", version, [verify.standings(season, version)])
            if verified.passed:
                return storing.store(season, previous, verified, progress)
        progress.step("Mending the standings from the ledger")
        truth.repair(Season.objects.get(pk=season.pk), actor=audit.SYSTEM)
    return None
