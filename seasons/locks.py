"""The season's advisory lock: shared by writers, exclusive for a seal or a change of state.

The lock ends with the transaction. The server disconnects a holder that freezes, so it cannot stop a season.

On Citus, a write that has committed on the coordinator may still be prepared on a worker, if either has crashed. So a
trigger takes the same lock on each worker that is written to, where it lasts until Citus has finished the commit.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from django.db import OperationalError
from psycopg.errors import LockNotAvailable

from seasons import lanes
from seasons.common import raw_sql
from seasons.common.errors import NotFound, Unavailable
from seasons.models import Season

SEASON_LOCKS = 0x52420001
_LIMITS = "set_config('lock_timeout', '{}', true), set_config('idle_in_transaction_session_timeout', '10s', true)"

# A waiting exclusive lock holds up every new writer, so it gives up sooner than they do.
SHARED = f"SELECT {_LIMITS.format('10s')}, pg_advisory_xact_lock_shared({SEASON_LOCKS}, %(season)s);"
EXCLUSIVE = f"SELECT {_LIMITS.format('2s')}, pg_advisory_xact_lock({SEASON_LOCKS}, %(season)s);"
EXCLUSIVE_BRIEFLY = f"SELECT {_LIMITS.format('50ms')}, pg_advisory_xact_lock({SEASON_LOCKS}, %(season)s);"
_WAIT_BRIEFLY = "SET LOCAL lock_timeout = '250ms';"
_WAIT_ON_WORKERS = "SELECT rankbook_wait_for_writers(%(season)s, '{}') FROM seasons_lane WHERE lane IN {};"


class LockedSeason(NamedTuple):
    """The season as a writer sees it. Nothing here can change before the writer commits."""

    id: int
    slug: str
    open_epoch: int
    order: str
    policy: str
    min_score: int
    max_score: int
    starts_at: datetime | None
    cutoff: datetime | None
    grace_seconds: int
    high_water: int | None
    late_policy: str
    next_slug: str
    series_id: int | None
    archived_at: datetime | None
    cancelled: bool = False
    max_attempts: int | None = None
    # These three are stored as JSON.
    tiebreakers: Sequence[Any] = ()
    boards: list[Any] | None = None
    league: dict[str, Any] | None = None

    lanes: int = 1
    lock_timeout: str = "10s"  # how long this transaction waits for a lock


# Every write runs this query, so its row is read by position. LockedSeason gives the order.
_COLUMNS = ", ".join(f'"{name}"' for name in LockedSeason._fields)
_JSON = slice(LockedSeason._fields.index("tiebreakers"), LockedSeason._fields.index("lanes"))
_READ_SEASON = raw_sql.load("seasons", "locked_season").format(columns=_COLUMNS)


def for_writing(season_id: int, *, patient: bool = True) -> LockedSeason:
    """Unless it is `patient`, the transaction waits only a moment for any lock after this one."""
    # The season is read in a second statement: a snapshot taken before the lock would still show the old epoch.
    found = raw_sql.rows(SHARED + ("" if patient else _WAIT_BRIEFLY) + _READ_SEASON, {"season": season_id})
    if not found:
        raise season_deleted()
    row = list(found[0])
    row[_JSON] = [text and msgspec.json.decode(text) for text in row[_JSON]]
    return LockedSeason._make(row)


def exclusive(season: Season, *, patient: bool = True) -> str:
    """SQL that waits for every write to the season, on every server, and keeps new ones out. It takes `season`."""
    here = EXCLUSIVE if patient else EXCLUSIVE_BRIEFLY
    if season.lanes == 1:
        return here
    return here + _WAIT_ON_WORKERS.format("2s" if patient else "50ms", lanes.IDS[: season.lanes])


def for_changing(season: Season) -> Season:
    """Wait for the writers to finish, keep new ones out, and give the season as it now is."""
    raw_sql.results(exclusive(season), {"season": season.pk})
    if not (found := Season.objects.filter(pk=season.pk).first()):
        raise season_deleted()
    return found


def season_deleted() -> NotFound:
    return NotFound("season_not_found", "the season has been deleted.", field="season_id")


def held_now() -> list[int]:
    """The ids of the seasons that are being written to or changed."""
    held = f"SELECT DISTINCT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND classid = {SEASON_LOCKS}"
    return [season_id for (season_id,) in raw_sql.rows(held)]


@contextmanager
def reporting_busy() -> Iterator[None]:
    """Turn the lock's time-out into a `Problem`."""
    try:
        yield
    except OperationalError as error:
        if not isinstance(error.__cause__, LockNotAvailable):
            raise
        raise Unavailable("busy", "The season is busy with a long write, so nothing was changed. Try again.") from None
