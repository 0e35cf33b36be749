"""Sends a writer's statements for one lane as a single call, which Citus hands to the lane's worker unread.

The coordinator would otherwise plan every statement and parse every row, and open a connection for each shard that an
upsert touches. That cost it more than the whole write costs a single server. Without Citus, the call runs in place.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db import connection

from seasons.common import raw_sql
from seasons.common.raw_sql import Row

# This inserts nothing, but Citus then treats the transaction as a write to every shard, which a call alone is not. It
# commits in two phases, together with the coordinator's own rows. And it moves no shard meanwhile, which would leave
# the players' locks behind.
BEGIN_WRITING = "INSERT INTO seasons_lane SELECT lane FROM generate_series(1, 0) AS lane"


def filled(sql: str, params: raw_sql.Params) -> str:
    """The statement with its parameters quoted into it."""
    return str(connection.ops.compose_sql(sql, params))  # type: ignore[attr-defined]


def call(lane: int, script: str, queries: Sequence[str] = ()) -> tuple[str, raw_sql.Params]:
    """A statement that runs `script` and then each query, and its parameters. Give its value to `rows_of`."""
    sql = f"SELECT rankbook_in_lane({lane}::smallint, %(script.{lane})s, %(queries.{lane})s)"
    return sql, {f"script.{lane}": script, f"queries.{lane}": list(queries)}


def calls(work: Mapping[int, tuple[str, Sequence[str]]]) -> tuple[list[str], dict[str, Any]]:
    """A `call` for each lane's script and queries, in the order in which writers lock lanes, and the parameters."""
    made = [call(lane, *work[lane]) for lane in sorted(work)]
    return [sql for sql, _ in made], {name: value for _, own in made for name, value in own.items()}


def rows_of(answer: str) -> list[list[Row]]:
    """Each query's rows. They travel as JSON, so a column of times must have a name that ends in `_at`."""
    return [list(map(_row, records)) for records in msgspec.json.decode(answer)]


def _row(record: raw_sql.Record) -> Row:
    return tuple(
        [datetime.fromisoformat(value) if value and name.endswith("_at") else value for name, value in record.items()]
    )
