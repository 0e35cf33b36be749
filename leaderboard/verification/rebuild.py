"""Builds a new index for a season in a separate namespace. Meanwhile writes go on, and the old index serves reads."""

from django.conf import settings
from django.utils import timezone
from msgspec.structs import replace

from leaderboard import index_connections
from leaderboard.index import builder
from leaderboard.index.errors import Full, Lost
from leaderboard.index.manifest import Manifest
from leaderboard.jobs import leases
from leaderboard.jobs.progress import Progress, tracking
from leaderboard.leagues import index_fields, seating
from leaderboard.models import Publication, Verification
from leaderboard.publishing import apply_epoch, current_version, garbage_collection
from leaderboard.publishing.publisher import newest_publishable
from leaderboard.verification import index_checks, index_sample, verifier
from leaderboard.verification.verifier import Check
from scores.ledger import epoch_reader, recompute
from seasons import audit, epochs, lifecycle
from seasons.common import raw_sql
from seasons.common.errors import Problem
from seasons.models import Season, State

FLIP_WAIT_SECONDS = 30


class Superseded(Problem):
    def __init__(self) -> None:
        super().__init__("rebuild_superseded", "A later rebuild has taken over, or the season has become final.")


def rebuild(season: Season, *, actor: str, wait: float = 0, only_if_wanted: bool = False) -> Verification | None:
    """None if another job has the season, or if there was nothing to do."""
    with leases.job(season.pk, wait=wait) as held:
        season = Season.objects.get(pk=season.pk)
        if not held or (only_if_wanted and not Publication.objects.filter(season=season, rebuild_reason__gt="")):
            return None
        if season.state == State.FINAL:
            raise Problem("season_final", "A final season is served from PostgreSQL and has no index.")
        # The request is stored first, so that a worker finishes the job if this process dies.
        current_version.request_rebuild(season, reason="An operator asked for it.", actor=actor)
        with tracking(season, "rebuild") as progress:
            try:
                return _build_and_repair(season, actor, progress)
            except Full:
                return _give_up_for_lack_of_memory(season)


def _build_and_repair(season: Season, actor: str, progress: Progress) -> Verification:
    result = _attempt(season, actor, progress)
    if _failed(result, "standings"):
        progress.step("Mending the standings from the ledger")
        recompute.repair(Season.objects.get(pk=season.pk), actor=actor)
        result = _attempt(Season.objects.get(pk=season.pk), actor, progress)
    if _failed(result, "shadow_reads"):  # The old index is now discarded.
        result = _attempt(Season.objects.get(pk=season.pk), actor, progress)
    return result


def _failed(result: Verification, name: str) -> bool:
    return any(check["name"] == name and not check["passed"] for check in result.checks)


def _give_up_for_lack_of_memory(season: Season) -> Verification:
    """Redis cannot hold two copies. Delete the half-built one, or it would stop every season's publishing."""
    reason = "Redis ran out of memory. Beside a working index, a rebuild needs room for a second copy."
    row = current_version.current(season)
    publication = Publication.objects.filter(pk=row.pk)
    publication.update(building="")
    if row.lost:  # The lost index is deleted too, which frees memory for the next attempt.
        current_version.discard(season, row.namespace, row.rebuild_reason)
    else:
        publication.filter(lost=False).update(rebuild_reason="")
    garbage_collection.sweep(season)
    return verifier.record(season, "rebuild", row.version, [Check("memory", False, reason)])


def _attempt(season: Season, actor: str, progress: Progress) -> Verification:
    version = _seal_open_epoch(season)
    season.refresh_from_db()  # It may have gained a board just before the seal.
    seating.seat(season, version)
    progress.step("Recomputing every standing from the ledger")
    with recompute.table(season, version):
        checks = [verifier.standings(season, version)]
        if not checks[0].passed:
            return verifier.record(season, "rebuild", version, checks)
        new = _build(season, version, progress)
        checks += index_checks.index(season, new, index_sample.try_sample(new), progress)
    if all(check.passed for check in checks):
        progress.step("Catching up")
        checks += _take_over(season, new)
    result = verifier.record(season, "rebuild", version, checks)
    if result.passed:
        audit.record("index.rebuilt", actor=actor, season=season, version=version, players=new.players)
    garbage_collection.sweep(season)
    return result


def _seal_open_epoch(season: Season) -> int:
    """The version to build: everything accepted so far."""
    if epoch_reader.newest_epoch(season) > newest_publishable(season):
        if season.high_water is None:
            epochs.seal(season, expected=season.open_epoch)
        else:
            lifecycle.fix_high_water(season, now=timezone.now(), again=True)
        season.refresh_from_db()
    return newest_publishable(season)


def _build(season: Season, version: int, progress: Progress) -> Manifest:
    counting = "SELECT count(*), count(region) FROM recomputed WHERE score IS NOT NULL AND NOT banned"
    [(players, regional)] = raw_sql.rows(counting)
    blank = current_version.blank(season, players)
    blank = replace(blank, version=version, sealed_at=epochs.sealed_at(season, version).timestamp())
    Publication.objects.filter(season=season).update(building=blank.namespace)
    garbage_collection.sweep(season)  # An abandoned attempt may be holding the memory that this one needs.
    world = progress.over("Building the world board", epoch_reader.board_at(season, version, regional=False), players)
    regions = progress.over("Building the regions", epoch_reader.board_at(season, version, regional=True), regional)
    boards = _until_superseded(season, blank, world), _until_superseded(season, blank, regions if regional else ())
    rest = epoch_reader.boards_begun(season, 1, version), index_fields.changes(season, 0, version)
    return builder.build(index_connections.for_writes(), blank, *boards, settings.RANKBOOK_BUCKET_LIMIT, *rest)


def _until_superseded(season: Season, new: Manifest, pages: builder.Pages) -> builder.Pages:
    """An attempt that has been replaced stops at once, as it would only fill Redis."""
    for page in pages:
        _row_unless_superseded(season, new)
        yield page


def _row_unless_superseded(season: Season, new: Manifest) -> Publication:
    row = Publication.objects.filter(season=season, building=new.namespace).first()
    if row is None:
        raise Superseded
    return row


def _take_over(season: Season, new: Manifest) -> list[Check]:
    """Bring the new index up to date, compare it with the old one, and make it current if they agree."""
    while True:
        new, _ = _catch_up(season, new)
        # The publisher is paused for the last few versions, or a rebuild might never catch up with a busy season.
        with leases.lease(f"publish:{season.pk}", wait=FLIP_WAIT_SECONDS):
            new, row = _catch_up(season, new)
            old, checks = _shadow_read(season, row, new)
            if not all(check.passed for check in checks) or current_version.flip(row, old, new):
                return checks


def _shadow_read(season: Season, row: Publication, new: Manifest) -> tuple[Manifest | None, list[Check]]:
    """The serving manifest, if it is sound, and how the new index's answers compare with its own."""
    try:
        old = None if row.lost else current_version.manifest_of(season, row)
        if old is None or old.version != new.version:
            return old, []
        wrong, compared = index_sample.differences(old, new)
    except Lost:
        return None, []
    if wrong:  # The new index was verified only up to the version that was built, so neither is trusted.
        current_version.discard(season, old.namespace, "It disagrees with a rebuilt index.")
    return old, [verifier.none_wrong("shadow_reads", wrong, f"{compared} ranks")]


def _catch_up(season: Season, new: Manifest) -> tuple[Manifest, Publication]:
    while True:
        row = _row_unless_superseded(season, new)
        if new.version >= row.version:
            return new, row
        entries = epoch_reader.epoch_size(season, new.version + 1, limit=epoch_reader.PAGE + 1)
        new = apply_epoch.next_version(season, new, entries=entries) or new
