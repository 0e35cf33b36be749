"""When each key was last used. A request runs no SQL for that: it leaves a note in Redis, which a worker saves."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime

from django.core.cache import cache

from config.access.models import ApiKey
from seasons.common.process_cache import ProcessCache
from seasons.common.shared_cache import SharedCache

PRECISION_SECONDS = 60

_notes = SharedCache("key-use.1", float, 86_400)
_noted: ProcessCache[str, bool] = ProcessCache(4096)


def note(uid: str) -> None:
    if not _noted.get(uid, PRECISION_SECONDS):
        _noted.put(uid, True)
        _notes.put(uid, time.time())


def bring_up_to_date(rows: Iterable[ApiKey]) -> list[ApiKey]:
    """Set `last_used_at` from the notes, without saving. Gives the rows that changed."""
    by_uid, changed = {str(row.uid): row for row in rows}, []
    for uid, seconds in _notes.get_many(by_uid).items():
        row, used_at = by_uid[uid], datetime.fromtimestamp(seconds, UTC)
        if row.last_used_at is None or row.last_used_at < used_at:
            row.last_used_at = used_at
            changed.append(row)
    return changed


def save() -> None:
    """It may be called often, and does its work once a minute."""
    if cache.add("key-use.1-saved", True, PRECISION_SECONDS):
        ApiKey.objects.bulk_update(bring_up_to_date(ApiKey.objects.all()), ["last_used_at"])
