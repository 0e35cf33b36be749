"""Checks a season as it stands, on a schedule or on request, and starts a repair if anything is wrong."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from leaderboard import index_connections
from leaderboard.index import pointer
from leaderboard.index.errors import Lost
from leaderboard.index.manifest import Manifest
from leaderboard.jobs.leases import lease
from leaderboard.jobs.progress import Progress, tracking
from leaderboard.models import Publication, Verification
from leaderboard.publishing import current_version, publisher
from leaderboard.verification import final_checks, index_checks, index_sample, verifier
from leaderboard.verification.verifier import Check
from scores.ledger import recompute
from seasons import audit
from seasons.common.errors import Problem
from seasons.models import Season, State

Then = Callable[[Verification], object]


class Overtaken(Problem):
    def __init__(self) -> None:
        super().__init__("check_overtaken", "The index was replaced while it was being checked. Check it again.")


def audit_due(now: datetime) -> None:
    before = now - timedelta(seconds=settings.RANKBOOK_AUDIT_SECONDS)
    with lease("audit") as held:
        due = Publication.objects.filter(audited_at__lt=before, rebuild_reason="").order_by("audited_at")
        for season_id in list(due.values_list("pk", flat=True)) if held else []:
            check(Season.objects.get(pk=season_id), "audit")


def check(season: Season, purpose: str) -> Verification:
    with tracking(season, purpose) as progress:
        if season.state != State.FINAL:
            publisher.publish(season.pk)
            return reconcile(season, purpose, progress)
        assert season.high_water
        return verifier.record(season, purpose, season.high_water, final_checks.checks(season, progress))


def reconcile(season: Season, purpose: str, progress: Progress, then: Then | None = None) -> Verification:
    """Verify the published version. If it passes, `then` is called while the table `recomputed` still exists."""
    row = current_version.current(season)
    season.refresh_from_db()  # It is read second, so that it has every board of that version.
    Publication.objects.filter(pk=row.pk).update(audited_at=timezone.now())

    def newest() -> Manifest:
        latest = current_version.current(season)  # It refuses once the season is final, and its index released.
        return pointer.cached_manifest(index_connections.for_writes(), season.uid, latest.digest)

    try:
        manifest = current_version.manifest_of(season, row)
        sample = index_sample.try_sample(manifest)
        if isinstance(sample, Check) and index_checks.expired(manifest, newest()):
            raise Overtaken
        progress.step("Recomputing every standing from the ledger")
        with recompute.table(season, row.version):
            of_ledger = [verifier.standings(season, row.version), *verifier.seats(season, row.version)]
            of_index = index_checks.index(season, manifest, sample, progress, newest)
            result = _record(season, purpose, row, of_ledger + of_index)
            if result.passed and then:
                then(result)
    except Lost as error:
        of_index = [Check("index_readable", False, str(error))]
        result = _record(season, purpose, row, of_index)
    if not all(check.passed for check in of_index):
        current_version.discard(season, row.namespace, result.failures)
    elif not result.passed:
        current_version.request_rebuild(season, reason=result.failures, actor=audit.SYSTEM)
    return result


def _record(season: Season, purpose: str, row: Publication, checks: list[Check]) -> Verification:
    """Store the checks. If they failed because the index was released or replaced meanwhile, raise Overtaken."""
    serving = Publication.objects.filter(pk=row.pk, namespace=row.namespace).exclude(season__state=State.FINAL)
    if not all(check.passed for check in checks) and not serving.exists():
        raise Overtaken
    return verifier.record(season, purpose, row.version, checks)
