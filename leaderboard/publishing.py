"""Publishes one season: seal, apply, verify, flip. After a crash at any point the next run does the same again."""

import time

from django.conf import settings

from leaderboard import applying, publications, stores
from leaderboard.index import pointer, writer
from leaderboard.index.errors import Lost
from leaderboard.index.manifest import Manifest
from leaderboard.leases import lease
from leaderboard.models import Publication
from scores import stream
from seasons import audit, epochs
from seasons.models import Season, State

LARGE_EPOCH = "An epoch rewrites most of the board."


def publish(season_id: int, *, spread: applying.Spread | None = None, wait: float = 0) -> None:
    """Publish every sealed epoch or, if there is none, what has been accepted since the last."""
    with lease(f"publish:{season_id}", wait=wait) as held:
        if not held:
            return
        season = Season.objects.get(pk=season_id)
        if season.state == State.FINAL:
            return
        # The pointer is read first: it moves after the row, so it can be ahead only if the database went back.
        seen = pointer.read(stores.for_writes(), season.uid)
        row = publications.current(season)
        if seen and (seen.sequence > row.sequence or (seen.sequence == row.sequence and seen.digest != row.digest)):
            _disown(season, row, seen)
        elif not row.lost:
            try:
                _catch_up(season, row, spread)
            except Lost as error:
                publications.mark_lost(season, row, str(error))


def publish_part(season_id: int, version: int, part: int, parts: int) -> None:
    """Help the publisher with a large epoch. Whatever goes wrong here, it meets again when it does the part itself."""
    season = Season.objects.get(pk=season_id)
    if row := Publication.objects.filter(season=season, version=version - 1, lost=False).first():
        applying.apply_part(season, publications.manifest_of(season, row), part, parts)


def newest_publishable(season: Season) -> int:
    """Nothing later than the high-water mark is served, or the final would go back a version."""
    return season.sealed_epoch if season.high_water is None else season.high_water


def _catch_up(season: Season, row: Publication, spread: applying.Spread | None) -> None:
    store = stores.for_writes()
    base = publications.manifest_of(season, row)
    if pointer.take_doubt(store, season.uid):
        store.run(writer.probes(base, keep_from=base.oldest_readable(time.time())))
    target, asked_at = newest_publishable(season), time.time()
    if target <= row.version:
        if stream.newest_epoch(season) <= row.version:
            store.one(pointer.move(season.uid, publications.pointer_to(row, asked_at)))
        elif season.high_water is None and target == row.version:
            # Only with nothing left unpublished: while the publisher is behind, one epoch grows instead.
            # A season read before the row's version was sealed may have had its high-water mark fixed since.
            target = epochs.seal(season, expected=row.version + 1) or target
    while row.version < target and (new := _next_version(season, base, spread)):
        if not publications.flip(row, base, new):
            return
        if row.version < target:
            base = publications.manifest_of(season, row)


def _next_version(season: Season, base: Manifest, spread: applying.Spread | None) -> Manifest | None:
    too_many = max(settings.RANKBOOK_REBUILD_ENTRIES, base.players)
    entries = stream.epoch_size(season, base.version + 1, limit=too_many)
    if entries == too_many:
        publications.request_rebuild(season, reason=LARGE_EPOCH, actor=audit.SYSTEM)
        return None
    return applying.next_version(season, base, entries=entries, spread=spread)


def _disown(season: Season, row: Publication, seen: pointer.Pointer) -> None:
    """The database was restored from a backup, and the index holds results that it no longer has."""
    if season.high_water is None:
        epochs.seal(season, at_least=seen.version + 1)  # Readers have seen those version numbers.
    publications.discard(season, row.namespace, "The index is ahead of the database.", past_sequence=seen.sequence)
