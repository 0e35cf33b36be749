"""Publishes one season: it seals an epoch, applies it, verifies it and makes it current. Every step can be repeated."""

import time

from django.conf import settings
from django.db import OperationalError
from psycopg.errors import LockNotAvailable

from leaderboard import index_connections
from leaderboard.index import pointer, writer
from leaderboard.index.errors import Lost
from leaderboard.index.manifest import Manifest
from leaderboard.jobs.leases import lease
from leaderboard.leagues import seating
from leaderboard.models import Publication
from leaderboard.publishing import apply_epoch, current_version
from scores.ledger import epoch_reader
from seasons import audit, epochs
from seasons.models import Season, State

LARGE_EPOCH = "An epoch rewrites most of the board."
SMALL_ENTRIES = 500


class NotQuick(Exception):
    """Publishing this season would delay the other seasons that share its task."""


def publish(season_id: int, *, spread: apply_epoch.Spread | None = None, wait: float = 0) -> None:
    """Publish every sealed epoch that is waiting. If there is none, seal the open epoch and publish that."""
    with lease(f"publish:{season_id}", wait=wait) as held:
        if held:
            _publish(Season.objects.get(pk=season_id), spread, quick=False)


def publish_if_quick(season: Season) -> bool:
    """Publish a small version. False means that the season is locked, far behind or due for a check."""
    with lease(f"publish:{season.pk}") as held:
        try:
            if held:
                _publish(season, None, quick=True)
        except NotQuick:
            return False
        except OperationalError as error:
            if isinstance(error.__cause__, LockNotAvailable):
                return False
            raise
    return True


def _publish(season: Season, spread: apply_epoch.Spread | None, *, quick: bool) -> None:
    if season.state == State.FINAL:
        return
    store = index_connections.for_writes()
    # The pointer is read first: it moves after the row, so it can be ahead only if the database went back.
    seen, check_requested = pointer.read_with_check_request(store, season.uid)
    if check_requested:
        if quick:
            raise NotQuick
        pointer.take_check_request(store, season.uid)
    row = current_version.current(season)
    if seen and (seen.sequence > row.sequence or (seen.sequence == row.sequence and seen.digest != row.digest)):
        _discard_after_restore(season, row, seen)
    elif not row.lost:
        try:
            base = current_version.manifest_of(season, row)
            if check_requested:
                store.run(writer.probes(base, keep_from=base.oldest_readable(time.time())))
            _catch_up(season, row, base, spread, quick=quick)
        except Lost as error:
            current_version.mark_lost(season, row, str(error))


def publish_part(season_id: int, version: int, part: int, parts: int) -> None:
    """Apply one part of a large epoch. If this fails, the publisher applies the part itself."""
    season = Season.objects.get(pk=season_id)
    if row := Publication.objects.filter(season=season, version=version - 1, lost=False).first():
        apply_epoch.apply_part(season, current_version.manifest_of(season, row), part, parts)


def newest_publishable(season: Season) -> int:
    """Nothing later than the high-water mark is served, or the final would go back a version."""
    return season.sealed_epoch if season.high_water is None else season.high_water


def _catch_up(
    season: Season, row: Publication, base: Manifest, spread: apply_epoch.Spread | None, *, quick: bool
) -> None:
    target, asked_at = newest_publishable(season), time.time()
    if target <= row.version:
        if epoch_reader.newest_epoch(season) <= row.version:
            index_connections.for_writes().one(pointer.move(season.uid, current_version.pointer_to(row, asked_at)))
        elif season.high_water is None and target == row.version:
            # An epoch is sealed only when all earlier ones are published. Until then, the open epoch grows.
            # If `target` is below the row's version, `season` is stale and may have a high-water mark by now.
            target = epochs.seal(season, expected=row.version + 1, patient=not quick) or target
    if quick and (target > row.version + 1 or seating.has_pending(season)):
        raise NotQuick
    while row.version < target and (new := _next_version(season, base, spread, quick=quick)):
        if not current_version.flip(row, base, new):
            return
        if row.version < target:
            base = current_version.manifest_of(season, row)


def _next_version(season: Season, base: Manifest, spread: apply_epoch.Spread | None, *, quick: bool) -> Manifest | None:
    too_many = max(settings.RANKBOOK_REBUILD_ENTRIES, base.players)
    limit = min(too_many, SMALL_ENTRIES) if quick else too_many
    entries = epoch_reader.epoch_size(season, base.version + 1, limit=limit)
    if quick and entries >= min(SMALL_ENTRIES, 2 * settings.RANKBOOK_PART_ENTRIES):
        raise NotQuick
    if entries == too_many:
        current_version.request_rebuild(season, reason=LARGE_EPOCH, actor=audit.SYSTEM)
        return None
    return apply_epoch.next_version(season, base, entries=entries, spread=spread)


def _discard_after_restore(season: Season, row: Publication, seen: pointer.Pointer) -> None:
    """The database was restored from a backup, and the index holds results that it no longer has."""
    if season.high_water is None:
        epochs.seal(season, at_least=seen.version + 1)  # Readers have seen those version numbers.
    current_version.discard(season, row.namespace, "The index is ahead of the database.", past_sequence=seen.sequence)
