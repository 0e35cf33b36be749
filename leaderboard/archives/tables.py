"""Copies a season's two partitions out and in, and removes them without stopping the other seasons."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db import OperationalError, connection, transaction
from psycopg import Copy
from psycopg.errors import DeadlockDetected, LockNotAvailable

from leaderboard.archives import files
from seasons import lanes, locks
from seasons.common import citus, raw_sql
from seasons.models import Season

# Whatever the server's own settings are, the same rows give the same bytes.
_FIXED_SETTINGS = "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL statement_timeout = 0"


class Table(NamedTuple):
    parent: str
    order: str

    def of(self, season: Season) -> str:
        return f"{self.parent}_{season.pk}"


ENTRIES = Table("scores_entry", "epoch, id")
STANDINGS = Table("scores_standing", "player_id, board_id")
# A standing of epoch 0 is an empty row that a writer made to lock. A late result can add one at any time.
_ARCHIVED_ROWS = "epoch > 0"
_BOARD_COLUMNS = ("board_id", "tiebreakers", "old_tiebreakers", "new_tiebreakers")


def columns(table: Table, *, plain: bool = True) -> list[str]:
    """Every column, even one added later, except those that only say where a row is stored or that are not used."""
    left_out = ("season_id", "lane", *(_BOARD_COLUMNS if plain else ()))
    with connection.cursor() as cursor:
        described = connection.introspection.get_table_description(cursor, table.parent)
    return [column.name for column in described if column.name not in left_out]


def count(season: Season, table: Table) -> int:
    return int(raw_sql.scalar(f"SELECT count(*) FROM {table.of(season)} WHERE {_ARCHIVED_ROWS}"))


@contextmanager
def _copying(sql: str) -> Iterator[Copy]:
    with transaction.atomic(), connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute(_FIXED_SETTINGS)
        with cursor.cursor.copy(sql) as copy:
            yield copy


def _column_list(names: list[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


@contextmanager
def copy_out(season: Season, table: Table, names: list[str]) -> Iterator[Iterator[bytes]]:
    query = f"SELECT {_column_list(names)} FROM {table.of(season)} WHERE {_ARCHIVED_ROWS} ORDER BY {table.order}"
    with _copying(f"COPY ({query}) TO STDOUT") as copy:
        yield _blocks(copy)


def _blocks(copy: Copy) -> Iterator[bytes]:
    block = bytearray()
    for row in copy:
        block += row
        if len(block) >= files.BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def copy_in(season: Season, table: Table, names: list[str], blocks: Iterable[bytes]) -> None:
    """An archive has no lanes. Each row gets the one that its player has in the season as it is now."""
    player = names.index("player_id")

    def completed(line: bytes) -> bytes:
        escaped = line.split(b"\t", player + 1)[player]
        player_id = escaped.replace(b"\\\\", b"\\").decode()  # An id holds no other character that COPY escapes.
        return b"%b\t%d\t%d\n" % (line, season.pk, lanes.of_player(player_id, season.lanes))

    with _copying(f"COPY {table.of(season)} ({_column_list(names)}, season_id, lane) FROM STDIN") as copy:
        begun = b""
        for block in blocks:
            *lines, begun = (begun + block).split(b"\n")  # COPY escapes every line break within a value.
            copy.write(b"".join(map(completed, lines)))
    raw_sql.results(f"ANALYZE {table.of(season)}")


def remove(season: Season) -> None:
    """Drop the partitions of a season that is marked archived. This resumes an attempt that was stopped.

    Dropping one that is attached locks its parent. That would queue behind any long query, and every season's publisher
    behind it.
    """
    if not citus.shard_count():
        for table in (ENTRIES, STANDINGS):
            _detach(season, table)
        _drop(season, patience="0")
        return None
    while True:  # Citus cannot detach concurrently, so it waits briefly, again and again.
        try:
            return _drop(season, patience="500ms")
        except OperationalError as error:
            if not isinstance(error.__cause__, LockNotAvailable | DeadlockDetected):
                raise
        time.sleep(1)


def _detach(season: Season, table: Table) -> None:
    children = "SELECT inhrelid::regclass::text, inhdetachpending FROM pg_inherits WHERE inhparent = %(p)s::regclass"
    attached: dict[str, bool] = dict(raw_sql.rows(children, {"p": table.parent}))
    detach = f"ALTER TABLE {table.parent} DETACH PARTITION"
    for name, half_detached in attached.items():
        if half_detached:  # It may be another season's, but PostgreSQL allows only one pending detach.
            raw_sql.results(f"{detach} {name} FINALIZE")
    if attached.get(table.of(season)) is False:
        raw_sql.results(f"{detach} {table.of(season)} CONCURRENTLY")


@transaction.atomic
def _drop(season: Season, patience: str) -> None:
    assert locks.for_changing(season).archived_at
    drop = f"DROP TABLE IF EXISTS {ENTRIES.of(season)}, {STANDINGS.of(season)}"
    raw_sql.script(f"SET LOCAL lock_timeout = '{patience}'; {drop}")
