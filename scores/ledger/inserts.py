"""The statements that store a writer's standings and entries."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import astuple

from scores.ledger import lane_calls, partitions
from scores.models import Entry, StandingRow
from scores.rules import Standing
from seasons.boards import MAIN
from seasons.common import bulk_insert, raw_sql
from seasons.common.raw_sql import Row
from seasons.locks import LockedSeason


class NewEntry(msgspec.Struct, gc=False):
    """A row of the ledger that is not written yet. The fields are named after its columns."""

    kind: str
    player_id: str
    score_version: int
    old_score: int | None
    old_achieved_at: datetime | None
    old_region: str | None
    old_banned: bool
    new_score: int | None
    new_achieved_at: datetime | None
    new_region: str | None
    new_banned: bool
    region: str | None
    event_id: str | None = None
    score: int | None = None
    finished_at: datetime | None = None
    time_sent: bool = False
    sent_version: int | None = None
    match_id: str | None = None
    correction_id: str | None = None
    metadata: dict[str, Any] | None = None
    tiebreakers: list[int] | None = None
    board_id: str = MAIN
    old_tiebreakers: list[int] | None = None
    new_tiebreakers: list[int] | None = None
    lane: int = 0
    id: int | None = None  # With one lane, the table's default gives it.


STANDING_COLUMNS = ("board_id", "player_id", "epoch", *Standing.__struct_fields__)


def statements(
    season: LockedSeason, added: Sequence[Row], changed: Sequence[Row], entries: Sequence[NewEntry]
) -> tuple[str, dict[str, Any]]:
    """One message and its parameters. A standing's row is its lane, and then `STANDING_COLUMNS`."""
    if season.lanes == 1:
        sql, params = _of_one_lane(season, added, changed, entries)
    else:
        sql, params = _of_each_lane(season, added, changed, entries)
    if entries:
        sql += ";" + partitions.sql("add_pending_epoch", season.id)
    return sql, {**params, "epoch": season.open_epoch}


def _of_one_lane(
    season: LockedSeason, added: Sequence[Row], changed: Sequence[Row], entries: Sequence[NewEntry]
) -> tuple[str, dict[str, Any]]:
    script, params = [], dict[str, str]()
    for name, rows, query, model, columns in (
        # A plain insert, first and sorted: if another writer has added the player meanwhile, this one starts again.
        ("added", added, "insert_standings", StandingRow, ("lane", *STANDING_COLUMNS)),
        ("changed", changed, "overwrite_standings", StandingRow, ("lane", *STANDING_COLUMNS)),
        ("entries", list(map(astuple, entries)), "insert_entries", Entry, NewEntry.__struct_fields__),
    ):
        if rows:
            parts, own = bulk_insert.source(name, model, columns, rows)
            script.append(partitions.sql(query, season.id, **parts))
            params |= own
    return ";".join(script), params


def _of_each_lane(
    season: LockedSeason, added: Sequence[Row], changed: Sequence[Row], entries: Sequence[NewEntry]
) -> tuple[str, dict[str, Any]]:
    parts: dict[int, tuple[list[Row], list[Row], list[NewEntry]]] = defaultdict(lambda: ([], [], []))
    for row in added:
        parts[row[0]][0].append(row)
    for row in changed:
        parts[row[0]][1].append(row)
    for entry, entry_id in zip(entries, _next_ids(len(entries)), strict=True):
        entry.id = entry_id
        parts[entry.lane][2].append(entry)
    work = {}
    for lane, own in parts.items():
        script, params = _of_one_lane(season, *own)
        work[lane] = lane_calls.filled(script, {**params, "epoch": season.open_epoch}), ()
    calls, params = lane_calls.calls(work)
    return ";".join(calls), params


def _next_ids(count: int) -> list[int]:
    """Each Citus worker would number entries in a range of its own. These come from the coordinator, in order."""
    sql = "SELECT array_agg(nextval('scores_entry_id')) FROM generate_series(1, %(count)s)"
    return raw_sql.scalar(sql, {"count": count}) if count else []
