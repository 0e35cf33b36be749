"""The look round that beat asks for every second. It says what needs doing, and does nothing slow itself."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from django.core.cache import cache
from django.db.models import Exists, OuterRef

from leaderboard import publications, stores
from leaderboard.index import pointer, writer
from leaderboard.index.errors import Lost, Unreachable
from leaderboard.models import Publication
from leaderboard.publishing import newest_publishable
from scores import stream
from scores.models import Correction
from seasons import lifecycle
from seasons.models import Season, State

log = logging.getLogger(__name__)

HEARTBEAT = "heartbeat.1"
PROBES_PER_SEASON = 8
PROBE_ROUND_SECONDS = 30


@dataclass
class Due:
    """Ids of seasons."""

    publish: list[int] = field(default_factory=list)
    rebuild: list[int] = field(default_factory=list)
    finalize: list[int] = field(default_factory=list)


def survey(now: datetime) -> Due:
    asked_at = time.time()
    seasons = list(Season.objects.exclude(state=State.FINAL))
    rows = Publication.objects.in_bulk()
    newest = stream.newest_epochs([season.pk for season in seasons])
    due = Due(finalize=_unsettled_finals())
    for season in seasons:
        row = rows.get(season.pk)
        if row is None:
            due.publish.append(season.pk)
            continue
        complete = newest[season.pk] <= row.version
        well = _look_after(season, row, asked_at if complete else 0, int(asked_at))
        if not well or not (row.lost or (complete and newest_publishable(season) <= row.version)):
            due.publish.append(season.pk)
        if row.rebuild_reason:
            due.rebuild.append(season.pk)
        elif lifecycle.is_due(season, now):
            due.finalize.append(season.pk)
    cache.set(HEARTBEAT, asked_at, 60)
    return due


def _look_after(season: Season, row: Publication, fresh_at: float, turn: int) -> bool:
    """Assert the pointer, with its heartbeat, and check and trim a few shards. False if the publisher should look."""
    store = stores.for_reads()
    try:
        calls = [pointer.move(season.uid, publications.pointer_to(row, fresh_at))]
        if not row.lost:
            manifest = pointer.cached_manifest(store, season.uid, row.digest)
            share = max(PROBES_PER_SEASON, (len(manifest.buckets) + len(manifest.directory)) // PROBE_ROUND_SECONDS)
            calls += writer.probes(manifest, keep_from=manifest.oldest_readable(time.time()), turn=turn, share=share)
        return bool(store.run(calls)[0])
    except Lost:
        with suppress(Unreachable):
            pointer.raise_doubt(store, season.uid)
    except Unreachable as error:
        log.warning("The index of %s did not answer: %s", season, error)
    return False


def _unsettled_finals() -> list[int]:
    """Final seasons with corrections that no revision shows yet, or whose index has not been released."""
    waiting = Correction.objects.filter(season=OuterRef("pk"), epoch__gt=OuterRef("high_water"))
    indexed = Publication.objects.filter(season=OuterRef("pk"))
    return list(
        Season.objects.filter(Exists(waiting) | Exists(indexed), state=State.FINAL).values_list("pk", flat=True)
    )
