"""Takes an index from one version to the next. A large epoch is cut into parts that any worker can apply."""

import time
from collections.abc import Callable
from contextlib import nullcontext

from django.conf import settings

from leaderboard import index_connections
from leaderboard.index import builder, writer
from leaderboard.index.manifest import Manifest
from leaderboard.index.writer import Delta, Tally
from leaderboard.jobs import background
from leaderboard.jobs.leases import lease
from leaderboard.leagues import index_fields, seating
from scores.ledger import epoch_reader
from seasons import epochs
from seasons.common.shared_cache import SharedCache
from seasons.models import Season, State

MAX_PARTS = 16
THREAD_ENTRIES = 2000  # Fewer would not pay for the thread's own connection.
TALLY_SECONDS = 3600

Spread = Callable[[int, int, int], object]  # It asks another worker to apply (version, part, parts).

# The fields of each finished part's Tally. The sum of scores is text, as it can pass 64 bits.
_tallies = SharedCache("tally.1", tuple[dict[int, Delta], dict[int, Delta], str], TALLY_SECONDS)


def next_version(season: Season, base: Manifest, *, entries: int, spread: Spread | None = None) -> Manifest | None:
    """The verified manifest of the version after `base`, or None while another worker still has a part."""
    store, version = index_connections.for_writes(), base.version + 1
    season, base = _with_current_rules(season, base)
    parts = min(MAX_PARTS, entries // settings.RANKBOOK_PART_ENTRIES)
    tally: Tally | None
    if parts < 2:
        tally = _apply_and_seat(season, base, entries)
    else:
        for part in range(1, parts):
            if spread and not _tallies.get(_name(season, base, part, parts)):
                spread(version, part, parts)
        seating.seat(season, version)
        if (tally := _collect(season, base, parts)) is None:
            return None
    writer.apply_fields(store, base, index_fields.changes(season, base.version, version), tally)
    sealed_at = epochs.sealed_at(season, version).timestamp()
    new = writer.complete(store, base, tally, sealed_at=sealed_at, keep_from=base.oldest_readable(time.time()))
    return builder.split_large(store, new, tally, settings.RANKBOOK_BUCKET_LIMIT)


def _apply_and_seat(season: Season, base: Manifest, entries: int) -> Tally:
    """Applying is mostly Redis's work and seating is PostgreSQL's, so with many entries they run at the same time."""
    version = base.version + 1

    def apply() -> Tally:
        changes = epoch_reader.net_changes(season, version, small=entries <= epoch_reader.PAGE)
        new_boards = epoch_reader.boards_begun(season, version, version)
        return writer.apply(index_connections.for_writes(), base, changes, new_boards)

    worth_a_thread = season.league is not None and entries >= THREAD_ENTRIES
    with background.running(apply) if worth_a_thread else nullcontext(apply) as applied:
        seating.seat(season, version)
        return applied()


def rules_may_change(season: Season, base: Manifest) -> bool:
    """Between reading the season and sealing the epoch, a board may have been added, or an empty one changed."""
    return season.boards is not None or season.state == State.SCHEDULED or not base.players


def _with_current_rules(season: Season, base: Manifest) -> tuple[Season, Manifest]:
    if rules_may_change(season, base):
        season = Season.objects.get(pk=season.pk)
    return season, base.ranked_by(season.board_rules)


def _collect(season: Season, base: Manifest, parts: int) -> Tally | None:
    """Add up the parts' tallies. A part that no worker has taken is applied here, so a lost worker only costs time."""
    tallies = [apply_part(season, base, part, parts) for part in range(parts)]
    total = Tally()
    for part, tally in enumerate(tallies):
        if (tally := tally or apply_part(season, base, part, parts, wait=1)) is None:
            return None
        total.merge(tally)
    return total


def apply_part(season: Season, base: Manifest, part: int, parts: int, *, wait: float = 0) -> Tally | None:
    name = _name(season, base, part, parts)
    with lease(name, wait=wait) as held:
        if stored := _tallies.get(name):
            buckets, directory, score_sum = stored
            return Tally(buckets, directory, int(score_sum))
        if not held:
            return None
        (season, base), version = _with_current_rules(season, base), base.version + 1
        changes = epoch_reader.net_changes(season, version, part=part, parts=parts)
        new_boards = [] if part else epoch_reader.boards_begun(season, version, version)
        tally = writer.apply(index_connections.for_writes(), base, changes, new_boards)
        _tallies.put(name, (tally.buckets, tally.directory, str(tally.score_sum)))
        return tally


def _name(season: Season, base: Manifest, part: int, parts: int) -> str:
    # A restored database can seal the same number again, with other results in it.
    sealed_at = epochs.sealed_at(season, base.version + 1).timestamp()
    return f"part.1:{base.season}:{base.namespace}:{base.version}:{sealed_at}:{part}/{parts}"
