"""Changes of a season's current manifest. Each is a compare-and-set on PostgreSQL's row; Redis's pointer follows."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from leaderboard import index_connections
from leaderboard.index import manifest as manifests
from leaderboard.index import pointer
from leaderboard.index.errors import Unreachable
from leaderboard.index.manifest import Kept, Manifest
from leaderboard.index.pointer import Pointer
from leaderboard.models import Publication
from leaderboard.publishing import latency
from seasons import audit
from seasons.common import raw_sql
from seasons.common.errors import Problem
from seasons.models import Season, State

log = logging.getLogger(__name__)

# A retired shard outlives the last version that names it by this much, so that a read under way can finish.
LINGER_SECONDS = 10
_WAIT_BRIEFLY = "SET LOCAL lock_timeout = '50ms';"  # One season's locked row must not keep the others waiting.


class Flip(NamedTuple):
    row: Publication
    old: Manifest | None
    new: Manifest


def blank(season: Season, expected_players: int = 0) -> Manifest:
    return manifests.empty(
        season=season.uid,
        order=season.order,
        ties=season.ties,
        sealed_at=season.created_at.timestamp(),
        expected_players=expected_players,
    ).ranked_by(season.board_rules)


def current(season: Season) -> Publication:
    """The season's Publication row. The first call creates it, and so publishes version 0."""
    found = Publication.objects.raw("SELECT * FROM leaderboard_publication WHERE season_id = %s", [season.pk])
    row = next(iter(found), None) or _create(season)
    if not row.sequence:
        # Once a later version is current, a reader who finds no pointer takes the season for lost. Every caller writes
        # it, as the one who created the row may have died. It must not name a row that is then rolled back.
        move = pointer.move(season.uid, pointer_to(row, season.created_at.timestamp()))
        transaction.on_commit(lambda: index_connections.for_writes().one(move))
    return row


def _create(season: Season) -> Publication:
    if Season.objects.filter(pk=season.pk, state=State.FINAL).exists():
        raise Problem("season_final", "A final season is served from PostgreSQL and has no index.")
    manifest = blank(season)
    digest = pointer.save_manifest(index_connections.for_writes(), manifest)
    fields = {"sequence": 0, "version": 0, "namespace": manifest.namespace, "digest": digest}
    return Publication.objects.get_or_create(season=season, defaults=fields)[0]


def manifest_of(season: Season, row: Publication) -> Manifest:
    return pointer.load_manifest(index_connections.for_writes(), season.uid, row.digest)


def pointer_to(row: Publication, fresh_at: float) -> Pointer:
    return Pointer(row.sequence, row.digest, row.version, fresh_at)


def _unchanged(row: Publication) -> QuerySet[Publication]:
    return Publication.objects.filter(pk=row.pk, sequence=row.sequence, digest=row.digest)


def flip(row: Publication, old: Manifest | None, new: Manifest) -> bool:
    """Make `new` current, unless somebody has changed `row` since it was read. Updates `row`."""
    return bool(flip_all([Flip(row, old, new)]))


def flip_all(flips: Sequence[Flip]) -> set[int]:
    """`flip` for several seasons, in the round trips that one takes. Gives the ids of those that were flipped."""
    store = index_connections.for_writes()
    flips = [each._replace(new=_as_successor(*each)) for each in flips]
    with store.together() as outbox:
        digests = {row.pk: pointer.save_manifest(outbox, new) for row, _, new in flips}
    updated = _compare_and_set(flips, digests)
    moves, spans, retired = [], [], []
    for row, old, new in (each for each in flips if each.row.pk in updated):
        spans.append((row.pk, row.version, new.version))
        if old:
            named = {shard.name for shard in new.shards}
            retired.append(pointer.manifest_key(old.season, row.digest))
            retired += [key for shard in old.shards if shard.name not in named for key in old.keys_of(shard)]
        for field, value in _fields(row, new, digests[row.pk]).items():
            setattr(row, field, value)
        moves.append(pointer.move(new.season, pointer_to(row, new.sealed_at)))
    if moves:
        store.run(moves)
        latency.record_all(spans)
    if retired:
        retire(retired)
    return updated


def _as_successor(row: Publication, old: Manifest | None, new: Manifest) -> Manifest:
    now = time.time()
    kept = [earlier for earlier in old.kept if earlier.until > now] if old else []
    if old and old.version < new.version:
        kept.append(Kept(old.version, row.digest, now + settings.RANKBOOK_RETENTION_SECONDS))
    return replace(new, sequence=row.sequence + 1, kept=kept)


def _fields(row: Publication, new: Manifest, digest: str) -> dict[str, object]:
    fields: dict[str, object] = {"sequence": new.sequence, "version": new.version, "digest": digest}
    if new.namespace != row.namespace:
        fields |= {"namespace": new.namespace, "lost": False, "rebuild_reason": "", "building": ""}
    return fields


def _compare_and_set(flips: Sequence[Flip], digests: dict[int, str]) -> set[int]:
    updated, versions = set(), []
    for row, _, new in flips:
        if new.namespace == row.namespace:
            versions.append((row.pk, row.sequence, row.digest, new.sequence, new.version, digests[row.pk]))
        elif _unchanged(row).filter(building=new.namespace).update(**_fields(row, new, digests[row.pk])):
            updated.add(row.pk)
    if versions:
        sql = (_WAIT_BRIEFLY if len(versions) > 1 else "") + raw_sql.load("leaderboard.publishing", "flip")
        params = {"seasons": [season_id for season_id, *_ in versions], "rows": msgspec.json.encode(versions).decode()}
        updated.update(season_id for (season_id,) in raw_sql.rows(sql, params))
    return updated


def retire(keys: list[str]) -> None:
    """Let Redis drop these keys once no kept version can need them."""
    milliseconds = int((settings.RANKBOOK_RETENTION_SECONDS + LINGER_SECONDS) * 1000)
    index_connections.for_writes().run([("PEXPIRE", key, milliseconds, "NX") for key in keys])


def request_rebuild(season: Season, *, reason: str, actor: str) -> None:
    """The current index goes on serving until the new one is ready."""
    with transaction.atomic():
        if Publication.objects.filter(pk=current(season).pk, rebuild_reason="").update(rebuild_reason=reason):
            audit.record("index.rebuild_requested", actor=actor, season=season, reason=reason)


def mark_lost(season: Season, row: Publication, reason: str) -> bool:
    """Record that a shard does not match `row`'s manifest, unless that manifest has been replaced since."""
    with transaction.atomic():
        marked = _unchanged(row).filter(lost=False).update(lost=True, rebuild_reason=reason)
        if marked:
            log.error("The index of %s is lost: %s", season, reason)
            audit.record("index.lost", actor=audit.SYSTEM, season=season, reason=reason)
    return bool(marked)


def discard(season: Season, namespace: str, reason: str, *, past_sequence: int = 0) -> None:
    """Stop serving an index whose errors a reader could not detect by itself."""
    with transaction.atomic():
        row = Publication.objects.select_for_update().filter(season=season, namespace=namespace).first()
        if row is None:
            return
        row.sequence, row.digest = max(row.sequence, past_sequence) + 1, ""
        row.lost, row.rebuild_reason = True, reason
        row.save()
        log.error("The index of %s is discarded: %s", season, reason)
        audit.record("index.discarded", actor=audit.SYSTEM, season=season, reason=reason)
    with suppress(Unreachable):  # The next tick does it too.
        index_connections.for_writes().one(pointer.move(season.uid, pointer_to(row, 0)))
