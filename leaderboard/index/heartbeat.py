"""One hash that tells readers how fresh every season is, so that an idle season needs no write of its own.

The field `at` is the time of the last tick. A season's field names a version, which holds everything acknowledged
before `at` or, if the season is behind, before an earlier time that the field gives. A pointer that names any other
version gains nothing from the hash, so a pointer that has gone back in time is never taken for a fresh one.

A tick writes only the fields that may have changed. PostgreSQL keeps a copy of the field `token`, which shows whether
the hash has lost an earlier write.
"""

from collections.abc import Mapping
from typing import NamedTuple

from leaderboard.index import scripts
from leaderboard.index.store import Store

KEY = "rb:heartbeat.1"


class HeartbeatHeader(NamedTuple):
    token: str = ""
    at: float = 0
    probed_season: int = 0  # the id of the season whose shards were probed last
    probe_round: int = 0  # how often probing has gone round all seasons


class Freshness(NamedTuple):
    version: int
    behind_since: float | None  # when the oldest entry that the version lacks was written


def header(store: Store) -> HeartbeatHeader:
    token, at, season, rounds = store.one(("HMGET", KEY, *HeartbeatHeader._fields))
    return HeartbeatHeader((token or b"").decode(), float(at or 0), int(season or 0), int(rounds or 0))


def write(
    store: Store, new: HeartbeatHeader, seasons: Mapping[str, Freshness | None], *, after_token: str | None
) -> bool:
    """Update the hash if it still has `after_token`, or replace it if that is None. None removes a season."""
    fields = new._asdict() | {
        uid: f"{found.version} {found.behind_since or 'inf'}" if found else "" for uid, found in seasons.items()
    }
    pairs = (part for pair in fields.items() for part in pair)
    return bool(store.one(scripts.write_heartbeat((KEY,), after_token or "", *pairs)))


def drop_token(store: Store) -> None:
    """Make the next tick visit every season. Readers are not affected."""
    store.one(("HDEL", KEY, "token"))


def fresh_at(store: Store, season: str, version: int) -> float:
    """Everything acknowledged before this time is in that version. It is 0 if the hash cannot tell."""
    at, field = store.one(("HMGET", KEY, "at", season))
    if at is None or field is None:
        return 0
    named, behind_since = field.split()
    return min(float(at), float(behind_since)) if int(named) == version else 0
