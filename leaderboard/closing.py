"""Makes a season's final, and amends it. After any failure, the next run carries on from what is stored."""

from datetime import datetime, timedelta
from functools import partial

from django.db.models import Max

from leaderboard.finals import revisions, rows
from leaderboard.jobs import leases
from leaderboard.jobs.progress import Progress, tracking
from leaderboard.leagues import seating
from leaderboard.models import Final, Publication
from leaderboard.publishing import current_version, garbage_collection, publisher
from leaderboard.verification import proven_finals, reconciliation, verifier
from scores.corrections import everywhere
from scores.ledger import epoch_reader, recompute
from scores.models import Entry, LateResult
from seasons import audit, epochs, lifecycle
from seasons.models import Season, State

PAUSE_AFTER_FAILURE = timedelta(seconds=10)
PUBLISH_WAIT_SECONDS = 5
FROZEN_SECONDS = 60


def resting(season: Season, purposes: list[str], now: datetime) -> bool:
    """Whether such a job has just failed its checks. Another try at once would only record another failure."""
    failed = season.verifications.filter(passed=False, purpose__in=purposes, at__gt=now - PAUSE_AFTER_FAILURE)
    return failed.exists()


def cancel(season: Season, *, actor: str, now: datetime) -> Season:
    """Cancel a scheduled period. A worker then makes its empty final, as it makes any other."""
    return lifecycle.cancel(season, actor=actor, now=now, has_results=_has_results)


def _has_results(season: Season) -> bool:
    scored = Entry.objects.filter(season=season, new_score__isnull=False)
    return scored.exists() or LateResult.objects.filter(season=season).exists()


def advance(season_id: int, *, now: datetime) -> None:
    with leases.job(season_id) as held:
        if not held:
            return
        season = Season.objects.get(pk=season_id)
        if lifecycle.is_due(season, now) and not resting(season, ["close"], now):
            _close(season, now)
            season.refresh_from_db()
        if season.state == State.FINAL:
            _release_index(season)
            final = revisions.get(season, None)
            if epoch_reader.newest_epoch(season) > final.version:
                final = _amend(season, final) or final
            rows.drop_superseded(season, final.revision)


def _close(season: Season, now: datetime) -> None:
    if season.high_water is None:
        everywhere.carry_unfinished_into(season, now=now)
    again = season.high_water is not None and epoch_reader.newest_epoch(season) > season.high_water
    season = lifecycle.fix_high_water(season, now=now, again=again)
    publisher.publish(season.pk, wait=PUBLISH_WAIT_SECONDS)
    row = current_version.current(season)
    if row.version == season.high_water and not row.rebuild_reason:
        with tracking(season, "close") as progress:
            checks = partial(reconciliation.reconcile, Season.objects.get(pk=season.pk), "close", progress)
            proven_finals.make(season, None, row.version, checks, progress, FROZEN_SECONDS)


def drop_superseded_rows() -> None:
    """Clean up after a worker that died between storing an amendment and dropping the previous revision's rows."""
    for season in Season.objects.annotate(newest=Max("finals__revision")).filter(newest__gt=1):
        rows.drop_superseded(season, season.newest)


def _release_index(season: Season) -> None:
    if Publication.objects.filter(season=season).exists():
        garbage_collection.sweep(season)
        Publication.objects.filter(season=season).delete()


def _amend(season: Season, previous: Final) -> Final | None:
    """Make one revision for all corrections so far. With no index left, only standings and seats can be verified."""
    version = epochs.seal(season)
    assert version
    seating.seat(season, version)
    with tracking(season, "amendment") as progress:
        checks = partial(_check_amendment, season, version, progress)
        return proven_finals.make(season, previous, version, checks, progress, FROZEN_SECONDS)


def _check_amendment(season: Season, version: int, progress: Progress, then: reconciliation.Then) -> None:
    progress.step("Recomputing every standing from the ledger")
    with recompute.table(season, version):
        checks = [verifier.standings(season, version), *verifier.seats(season, version)]
        verified = verifier.record(season, "amendment", version, checks)
        if verified.passed:
            then(verified)
            return
    progress.step("Mending the standings from the ledger")
    recompute.repair(Season.objects.get(pk=season.pk), actor=audit.SYSTEM)
