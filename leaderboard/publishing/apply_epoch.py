"""Takes an index from one version to the next. A large epoch is cut into parts that any worker can apply."""

import time
from collections.abc import Callable

from django.conf import settings
from django.core.cache import cache

from leaderboard import index_connections
from leaderboard.index import builder, writer
from leaderboard.index.manifest import Manifest
from leaderboard.index.writer import Tally
from leaderboard.jobs.leases import lease
from scores.ledger import epoch_reader
from seasons import epochs
from seasons.models import Season

MAX_PARTS = 16
TALLY_SECONDS = 3600

Spread = Callable[[int, int, int], object]  # asks another worker for (version, part, parts)


def next_version(season: Season, base: Manifest, *, entries: int, spread: Spread | None = None) -> Manifest | None:
    """The verified manifest of the version after `base`, or None while another worker still has a part."""
    store, version = index_connections.for_writes(), base.version + 1
    parts = min(MAX_PARTS, entries // settings.RANKBOOK_PART_ENTRIES)
    if parts < 2:
        tally = writer.apply(store, base, epoch_reader.net_changes(season, version, small=entries <= epoch_reader.PAGE))
    elif (gathered := _gather(season, base, parts, spread)) is None:
        return None
    else:
        tally = gathered
    sealed_at = epochs.sealed_at(season, version).timestamp()
    new = writer.complete(store, base, tally, sealed_at=sealed_at, keep_from=base.oldest_readable(time.time()))
    return builder.split_large(store, new, tally, settings.RANKBOOK_BUCKET_LIMIT)


def _gather(season: Season, base: Manifest, parts: int, spread: Spread | None) -> Tally | None:
    for part in range(1, parts):
        if spread and not cache.has_key(_name(season, base, part, parts)):
            spread(base.version + 1, part, parts)
    return _collect(season, base, parts)


def _collect(season: Season, base: Manifest, parts: int) -> Tally | None:
    """Do each part that nobody has taken: a lost worker only costs time."""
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
        tally: Tally | None = cache.get(name)
        if tally is None and held:
            changes = epoch_reader.net_changes(season, base.version + 1, part=part, parts=parts)
            tally = writer.apply(index_connections.for_writes(), base, changes)
            cache.set(name, tally, TALLY_SECONDS)
        return tally


def _name(season: Season, base: Manifest, part: int, parts: int) -> str:
    # A restored database can seal the same number again, with other results in it.
    sealed_at = epochs.sealed_at(season, base.version + 1).timestamp()
    return f"part.1:{base.season}:{base.namespace}:{base.version}:{sealed_at}:{part}/{parts}"
