"""Finds the seasons that have work. Celery beat runs this every second, and each run is called a tick.

An idle season costs a tick nothing. A tick visits the seasons that have a pending epoch, are closing, want a rebuild or
have a reader's check request, and probes one more in turn. It visits all only if the heartbeat may have lost a write.
"""

import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.core.cache import cache
from django.db.models import Exists, OuterRef, Q

from leaderboard import index_connections
from leaderboard.index import heartbeat, pointer, writer
from leaderboard.index.errors import IndexFailure, Lost
from leaderboard.index.heartbeat import Freshness, HeartbeatHeader
from leaderboard.models import Publication
from leaderboard.publishing import current_version
from leaderboard.publishing.publisher import newest_publishable
from scores.models import Correction
from seasons import lifecycle
from seasons.common import raw_sql
from seasons.models import PendingEpoch, Season, State

log = logging.getLogger(__name__)

HEARTBEAT = "heartbeat.1"
PROBES_PER_SEASON = 8
PROBE_ROUND_SECONDS = 30
SEASONS_PER_STATEMENT = 50  # Each holds locks on a partition and its indexes.
# When more seasons than this have work, each waits for a second tick, so that one version carries more of its writes.
CROWDED_SEASONS = 50
GATHERING_SECONDS = 1


@dataclass
class Due:
    """The ids of the seasons that need each task."""

    publish: list[int] = field(default_factory=list)
    rebuild: list[int] = field(default_factory=list)
    finalize: list[int] = field(default_factory=list)


class PendingWork(NamedTuple):
    id: int
    epoch: int
    written_at: float | None


@dataclass
class Visit:
    """What one tick knows about one season."""

    season: Season
    row: Publication | None
    pending: list[PendingWork]
    check_requested: bool
    pointer_current: bool = False

    @property
    def final(self) -> bool:
        return self.season.state == State.FINAL

    @property
    def version(self) -> int:
        if self.final:
            return self.season.high_water or 0
        return self.row.version if self.row else 0

    @property
    def behind_since(self) -> float | None:
        """When the oldest entry that the version lacks was written."""
        return min((p.written_at for p in self.pending if p.written_at and p.epoch > self.version), default=None)

    @property
    def in_sync(self) -> bool:
        """Whether Redis follows PostgreSQL: a live season's pointer is current, and a final's index is released."""
        return self.row is None if self.final else self.pointer_current

    @property
    def settled(self) -> list[int]:
        """The ids of the pending epochs that need no more work."""
        done = (p for p in self.pending if p.epoch <= self.version or (self.final and not p.written_at))
        return [p.id for p in done] if self.in_sync else []


def find_work(now: datetime) -> Due:
    asked_at = time.time()
    held, to_check = _read_heartbeat()
    header = _next_header(held or HeartbeatHeader(), asked_at)
    _add_missing_pending_epochs([header.probed_season])
    token, visits = _load_visits([header.probed_season], to_check)
    # Redis and PostgreSQL each keep the token. If the two differ, the heartbeat may have lost a write.
    everything = held is not None and held.token != (token or None)
    if everything:
        season_ids = _unfinished_seasons()
        _add_missing_pending_epochs(season_ids)
        token, visits = _load_visits(season_ids, to_check)
    if held:
        try:
            _move_pointers(visits, asked_at)
            _write_heartbeat(visits, header, token, everything=everything)
            pointer.drop_check_requests(
                index_connections.for_reads(), to_check - {v.season.uid for v in visits if not v.final}
            )
            for visit in visits:
                if visit.season.pk == header.probed_season and visit.row and not visit.final:
                    _probe(visit.season, visit.row, header.probe_round)
        except IndexFailure as error:
            log.warning("The index did not answer: %s", error)
    # A season that is out of sync is visited until it has been repaired.
    PendingEpoch.objects.bulk_create(
        PendingEpoch(season=visit.season, epoch=0) for visit in visits if not (visit.in_sync or visit.pending)
    )
    cache.set(HEARTBEAT, asked_at, 60)
    return _due(visits, now)


def _due(visits: list[Visit], now: datetime) -> Due:
    due = Due()
    crowded = sum(bool(visit.behind_since) for visit in visits) > CROWDED_SEASONS
    for visit in visits:
        season, row = visit.season, visit.row
        if visit.final:
            if visit.behind_since or not visit.in_sync:
                due.finalize.append(season.pk)
            continue
        gathering = crowded and 0 <= now.timestamp() - (visit.behind_since or 0) < GATHERING_SECONDS
        unpublished = (visit.behind_since and not gathering) or newest_publishable(season) > visit.version
        if visit.check_requested or not visit.in_sync or (unpublished and not (row and row.lost)):
            due.publish.append(season.pk)
        if row and row.rebuild_reason:
            due.rebuild.append(season.pk)
        elif row and lifecycle.is_due(season, now):
            due.finalize.append(season.pk)
    return due


def _read_heartbeat() -> tuple[HeartbeatHeader | None, set[str]]:
    """The heartbeat's header, or None if the index does not answer, and the seasons that readers want checked."""
    try:
        return heartbeat.header(index_connections.for_reads()), pointer.check_requests(index_connections.for_reads())
    except IndexFailure as error:
        log.warning("The index did not answer: %s", error)
        return None, set()


def _next_header(held: HeartbeatHeader, asked_at: float) -> HeartbeatHeader:
    sql = raw_sql.load("leaderboard.publishing", "next_to_probe")
    [(season_id,)] = raw_sql.rows(sql, {"after": held.probed_season})
    return HeartbeatHeader(held.token, asked_at, season_id, held.probe_round + (season_id <= held.probed_season))


def _add_missing_pending_epochs(season_ids: Sequence[int]) -> None:
    sql = raw_sql.load("leaderboard.publishing", "note_overlooked")
    for start in range(0, len(season_ids), SEASONS_PER_STATEMENT):
        page = season_ids[start : start + SEASONS_PER_STATEMENT]
        raw_sql.results(";".join(sql.replace("{season}", str(season_id)) for season_id in page))


def _unfinished_seasons() -> list[int]:
    """Live seasons, and finals with corrections that no revision shows yet or whose index has not been released."""
    waiting = Correction.objects.filter(season=OuterRef("pk"), epoch__gt=OuterRef("high_water"))
    indexed = Publication.objects.filter(season=OuterRef("pk"))
    unfinished = Season.objects.filter(~Q(state=State.FINAL) | Exists(waiting) | Exists(indexed))
    return list(unfinished.values_list("pk", flat=True))


def _load_visits(season_ids: list[int], to_check: set[str]) -> tuple[str, list[Visit]]:
    """PostgreSQL's copy of the token, and these seasons together with all that may have work."""
    tokens, pending_rows, others = raw_sql.results(raw_sql.load("leaderboard.publishing", "tick"))
    pending = defaultdict(list)
    for season_id, *columns in pending_rows:
        pending[season_id].append(PendingWork(*columns))
    wanted = Q(pk__in={*season_ids, *pending, *(season_id for (season_id,) in others)}) | Q(uid__in=to_check)
    # Read after the pending epochs, so each that another tick has removed is in the row's version.
    seasons = Season.objects.filter(wanted).select_related("publication")
    visits = [Visit(s, getattr(s, "publication", None), pending[s.pk], s.uid in to_check) for s in seasons]
    return next((token for (token,) in tokens), ""), visits


def _move_pointers(visits: list[Visit], asked_at: float) -> None:
    """Write each pointer again, in case a publisher died before moving it or Redis has lost it."""
    moves = [
        (visit, pointer.move(visit.season.uid, current_version.pointer_to(row, 0 if visit.behind_since else asked_at)))
        for visit in visits
        if (row := visit.row) and not visit.final
    ]
    store = index_connections.for_reads()
    try:
        for (visit, _), moved in zip(moves, store.run([move for _, move in moves]), strict=True):
            visit.pointer_current = bool(moved)
    except Lost:  # One season's damaged key must not count against the others.
        for visit, move in moves:
            with suppress(Lost):
                visit.pointer_current = bool(store.one(move))
    except IndexFailure as error:  # On a cluster, the heartbeat's node may still answer.
        log.warning("The index did not answer: %s", error)


def _write_heartbeat(visits: list[Visit], header: HeartbeatHeader, token: str, *, everything: bool) -> None:
    """Pending epochs are removed only here, once the heartbeat names the versions that hold them."""
    seasons = {v.season.uid: None if v.final else Freshness(v.version, v.behind_since) for v in visits}
    settled = [pending_id for visit in visits for pending_id in visit.settled]
    header = header._replace(token=secrets.token_hex(8) if settled or everything else token)
    written = heartbeat.write(index_connections.for_reads(), header, seasons, after_token=None if everything else token)
    if written and header.token != token:
        params = {"old": token, "new": header.token, "ids": settled}
        raw_sql.results(raw_sql.load("leaderboard.publishing", "settle_pending"), params)


def _probe(season: Season, row: Publication, turn: int) -> None:
    """Check and trim a few shards, others at each turn. After a failure, the publisher checks them all."""
    if row.lost:
        return
    store = index_connections.for_reads()
    try:
        manifest = pointer.cached_manifest(store, season.uid, row.digest)
        share = max(PROBES_PER_SEASON, len(manifest.shards) // PROBE_ROUND_SECONDS)
        store.run(writer.probes(manifest, keep_from=manifest.oldest_readable(time.time()), turn=turn, share=share))
    except Lost:
        pointer.request_check(store, season.uid)
