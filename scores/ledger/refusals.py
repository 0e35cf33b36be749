"""The record of refused results. A repeat is counted in the first one's row, and the number of rows is bounded."""

import hashlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction

from scores.models import Refusal
from scores.rules import Result
from seasons.boards import MAIN
from seasons.common import raw_sql
from seasons.common.errors import Problem

ROWS_PER_PLAYER = 100
ROWS_WITHOUT_PLAYER = 1000  # for each season, and once more for the messages that name no known season
MAX_PARTITIONS = 1000  # One row remembers the offsets of this many Kafka partitions.
EXPIRY_BATCH = 1000

_LOCKS = 0x52420002
_STRIPES = 64  # Quotas share locks, as PostgreSQL has room for only a few thousand.
_KAFKA_SOURCE = re.compile(r"(.*):(\d+):(-?\d+)")  # the partition, the offset and the time


class Unrecorded(Problem):
    """The ledger's refusal of a queue's message. The consumer records it with its own, in the queue's order."""

    def __init__(self, problem: Problem, refusal: Refusal) -> None:
        super().__init__(problem.code, problem.message, status=problem.status, field=problem.field, **problem.extra)
        self.refusal = refusal


def fingerprint(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def of_result(season_id: int, result: Result, problem: Problem, standing_score: int | None) -> Refusal:
    sent_time = result.finished_at.timestamp() if result.time_sent else None
    sent = (result.event_id, result.score, result.match_id, result.sent_version, sent_time)
    on_board = (result.board_id, result.tiebreakers) if result.board_id != MAIN or result.tiebreakers else ()
    return Refusal(
        season_id=season_id,
        player_id=result.player_id,
        board_id=result.board_id,
        event_id=result.event_id,
        score=result.score,
        finished_at=result.finished_at,
        standing_score=standing_score,
        code=problem.code,
        detail=problem.detail,
        source=result.source,
        message=result.message,
        fingerprint=fingerprint(problem.code, *sent, *on_board),
    )


@transaction.atomic(savepoint=False)
def record(refusals: Sequence[Refusal]) -> None:
    """Store the refusals. Each needs its fingerprint, and a queue's messages must come in the queue's order."""
    rows, used, recorded_sources = _lock(refusals)
    changed = {}
    for refusal in refusals:
        if refusal.source in recorded_sources:
            continue
        quota, limit = _quota(refusal)
        key = (quota, refusal.fingerprint)
        if key not in rows and used[quota] >= limit:
            key = (quota, _overflow_fingerprint(refusal))
            refusal.detail += " Too many refusals are kept, so this row also counts all later ones with its code."
        if key not in rows:
            refusal.quota, refusal.fingerprint, refusal.count = *key, 0
            rows[key] = refusal
            used[quota] += 1
        if not refusal.source or _mark_counted(rows[key], refusal.source):
            rows[key].count += 1
            changed[key] = rows[key]
        if refusal.source:
            recorded_sources.add(refusal.source)
    _write(list(changed.values()))


def delete_expired(now: datetime, *, batches: int = 100) -> int:
    """Delete up to `batches` thousand rows that have outlived the retention, and say how many. Each batch commits."""
    if not (days := settings.RANKBOOK_REFUSAL_RETENTION_DAYS):
        return 0
    params = {"before": (now - timedelta(days=days)).isoformat(), "limit": EXPIRY_BATCH}
    total = 0
    for _ in range(batches):
        with transaction.atomic():
            deleted = len(raw_sql.rows(raw_sql.load("scores.ledger", "expire_refusals"), params))
        total += deleted
        if deleted < EXPIRY_BATCH:
            break
    return total


def _quota(refusal: Refusal) -> tuple[str, int]:
    if refusal.season_id is None:
        return "", ROWS_WITHOUT_PLAYER
    return f"{refusal.season_id}:{refusal.player_id}", ROWS_PER_PLAYER if refusal.player_id else ROWS_WITHOUT_PLAYER


def _overflow_fingerprint(refusal: Refusal) -> str:
    """The fingerprint of the row that counts what a full quota has no room for."""
    return f"more:{refusal.code}"


def _lock(refusals: Sequence[Refusal]) -> tuple[dict[tuple[str, str | None], Refusal], Counter[str], set[str]]:
    keys = list({(_quota(r)[0], mark) for r in refusals for mark in (r.fingerprint or "", _overflow_fingerprint(r))})
    params = {
        "space": _LOCKS,
        "stripes": sorted({zlib.crc32(quota.encode()) % _STRIPES for quota, _ in keys}),
        "quotas": raw_sql.text_array(quota for quota, _ in keys),
        "fingerprints": raw_sql.text_array(mark for _, mark in keys),
        "sources": raw_sql.text_array(refusal.source for refusal in refusals if refusal.source),
    }
    *_, used, stored, sources = raw_sql.results(raw_sql.load("scores.ledger", "lock_refusals"), params)
    rows = {
        (quota, mark): Refusal(pk=pk, count=count, offsets=json.loads(offsets or "null"))
        for quota, mark, pk, count, offsets in stored
    }
    return rows, Counter(dict(used)), {source for (source,) in sources}


def _mark_counted(row: Refusal, source: str) -> bool:
    """Note that the row has counted this message. False if it had already."""
    parts = _KAFKA_SOURCE.fullmatch(source)
    partition, offset, sent = (parts[1], int(parts[2]), int(parts[3])) if parts else (source, 0, 0)
    offsets = row.offsets or {}
    last_offset, last_sent = offsets.get(partition, (-1, sent))
    # A topic that is made again starts its offsets again, but with later times.
    if offset <= last_offset and sent <= last_sent:
        return False
    if partition not in offsets and len(offsets) >= MAX_PARTITIONS:
        del offsets[min(offsets, key=lambda name: offsets[name][1])]
    row.offsets = {**offsets, partition: (offset, max(sent, last_sent))}
    return True


def _write(rows: Sequence[Refusal]) -> None:
    if repeated := [{"id": row.pk, "count": row.count, "offsets": row.offsets} for row in rows if row.pk]:
        raw_sql.results(raw_sql.load("scores.ledger", "repeat_refusals"), {"rows": json.dumps(repeated)})
    Refusal.objects.bulk_create([row for row in rows if not row.pk], ignore_conflicts=True)
