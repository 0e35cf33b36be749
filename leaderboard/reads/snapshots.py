"""Opens a season at one version, from the index or from its final, and runs a query on it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, ProgrammingError
from django.utils import timezone

from leaderboard import index_connections
from leaderboard.finals import revisions
from leaderboard.finals.rows import FinalBoard
from leaderboard.finals.stand_ins import StandIns
from leaderboard.index import heartbeat, pointer
from leaderboard.index.errors import IndexFailure, Lost
from leaderboard.index.manifest import Manifest
from leaderboard.index.pointer import Pointer
from leaderboard.index.ranks import Board, IndexBoard
from leaderboard.index.reader import IndexReader
from leaderboard.models import Publication
from leaderboard.publishing import current_version
from scores.models import Correction
from seasons import catalog
from seasons.boards import MAIN, BoardRules
from seasons.common.errors import Gone, NotFound, Unavailable
from seasons.common.process_cache import ProcessCache
from seasons.models import Season, State

STALE_SECONDS = 5

T = TypeVar("T")

_pointers: ProcessCache[str, Pointer] = ProcessCache(10_000)


@dataclass(slots=True)
class Snapshot:
    season: Season
    version: int
    as_of: datetime
    stale: bool
    board: Board
    world: Board
    tiers: list[dict[str, Any]]
    revision: int | None = None  # of the final
    region: str | None = None
    board_id: str = MAIN

    @property
    def rules(self) -> BoardRules:
        return self.season.board_rules.get(self.board_id)

    @property
    def stand_ins(self) -> StandIns | None:
        """None unless this is a final that hides its erased players."""
        return self.world.stand_ins if isinstance(self.world, FinalBoard) else None

    def on(self, board_id: str) -> "Snapshot":
        """The same version and region, on another board. Call it on the snapshot that `read` gave."""
        if board_id == self.board_id:
            return self
        tiers, world = self.season.board_rules.get(board_id).tiers, self.world.sibling(board_id)
        board = world if self.region is None else world.in_region(self.region)
        facts = (self.season, self.version, self.as_of, self.stale)
        return Snapshot(*facts, board, world, tiers, self.revision, self.region, board_id)


def read(
    season: Season,
    version: int | None,
    region: str | None,
    question: Callable[[Snapshot], T],
    *,
    hide_erased: bool = False,
) -> T:
    """Call `question` with a snapshot of `main`. Cached state may be a moment old, so a failed read is repeated."""
    with suppress(Lost, NotFound, ProgrammingError):
        return question(_open(season, version, region, cached=True, hide_erased=hide_erased))
    with suppress(OperationalError, InterfaceError):
        season = catalog.reload(season) if _may_be_final(season) else season
    try:
        return question(_open(season, version, region, cached=False, hide_erased=hide_erased))
    except Lost as error:
        with suppress(IndexFailure):
            pointer.request_check(index_connections.for_reads(), season.uid)
        raise Unavailable("index_unavailable", "The index is being rebuilt. Try again shortly.") from error


def _may_be_final(season: Season) -> bool:
    return season.cutoff_at is not None or pointer.read(index_connections.for_reads(), season.uid) is None


def _open(season: Season, version: int | None, region: str | None, *, cached: bool, hide_erased: bool) -> Snapshot:
    if season.state == State.FINAL:
        return _open_final(season, version, region, StandIns(season) if hide_erased else None)
    manifest, fresh_at = _current(season, cached)
    if version is not None and version != manifest.version:
        kept = next((kept for kept in manifest.kept if kept.version == version and kept.until > time.time()), None)
        if kept is None:
            raise _no_such_version(version, manifest.version)
        manifest = pointer.cached_manifest(index_connections.for_reads(), season.uid, kept.digest)
    world = IndexBoard(IndexReader(index_connections.for_reads(), manifest))
    board = world if region is None else world.in_region(region)
    as_of = datetime.fromtimestamp(manifest.sealed_at, UTC)
    stale = time.time() - fresh_at > STALE_SECONDS
    return Snapshot(season, manifest.version, as_of, stale, board, world, season.tiers, None, region)


def _current(season: Season, cached: bool) -> tuple[Manifest, float]:
    found = _pointers.get(season.uid, settings.RANKBOOK_PROCESS_CACHE_SECONDS) if cached else None
    if found is None and (found := _read_pointer(season)):
        _pointers.put(season.uid, found)
    if found is None:
        return _unpublished(season), season.created_at.timestamp()
    if not found.digest:
        raise Lost("the index has been discarded")
    return pointer.cached_manifest(index_connections.for_reads(), season.uid, found.digest), found.fresh_at


def _read_pointer(season: Season) -> Pointer | None:
    """An idle season's pointer is not written to, so the heartbeat says how fresh it is."""
    store = index_connections.for_reads()
    found = pointer.read(store, season.uid)
    if found and time.time() - found.fresh_at > STALE_SECONDS / 2:
        with suppress(IndexFailure):  # On a cluster the heartbeat may be on a node that this read does not need.
            return found._replace(fresh_at=max(found.fresh_at, heartbeat.fresh_at(store, season.uid, found.version)))
    return found


def _unpublished(season: Season) -> Manifest:
    """Without a pointer only PostgreSQL can tell a season that is new, and so empty, from one that is lost."""
    published = Publication.objects.filter(season=season, version__gt=0)
    if published.exists() or Season.objects.filter(pk=season.pk, state=State.FINAL).exists():
        raise Lost("the pointer is missing")
    return current_version.blank(season)


def _open_final(season: Season, version: int | None, region: str | None, stand_ins: StandIns | None) -> Snapshot:
    final = revisions.get(season, None)
    if version is not None and version != final.version:
        raise _no_such_version(version, final.version)
    long_ago = timezone.now() - timedelta(seconds=STALE_SECONDS)
    stale = Correction.objects.filter(season=season, epoch__gt=final.version, created_at__lt=long_ago).exists()
    world = FinalBoard(final, stand_ins=stand_ins)
    board = world if region is None else world.in_region(region)
    return Snapshot(season, final.version, final.sealed_at, stale, board, world, final.tiers, final.revision, region)


def _no_such_version(version: int, current: int) -> Gone | NotFound:
    if version > current:
        detail = f"{version} is not published yet. Try again in a second."
        return NotFound("version_not_found", detail, field="version", current_version=current)
    detail = f"{version} is no longer kept. Start again from the current one."
    return Gone("version_expired", detail, field="version", current_version=current)
