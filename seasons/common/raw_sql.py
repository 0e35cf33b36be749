"""Runs the queries that live in a package's sql/ folder."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from itertools import count
from typing import Any, TypeVar

import msgspec
import psycopg
import sqlparse
from django.db import OperationalError, connection, transaction
from psycopg.errors import QueryCanceled
from psycopg.rows import dict_row

from seasons.common.errors import Unavailable

Row = tuple[Any, ...]
Record = dict[str, Any]  # a row by the names of its columns
Params = Mapping[str, Any]
T = TypeVar("T")

_TIME = psycopg.postgres.types["timestamptz"].oid
_TIME_LOADER = psycopg.adapters.get_loader(_TIME, psycopg.pq.Format.TEXT)
_IDLE, _IN_TRANSACTION = psycopg.pq.TransactionStatus.IDLE, psycopg.pq.TransactionStatus.INTRANS
_cursor_numbers = count()


@cache
def load(package: str, name: str) -> str:
    """The file's text without its comment lines, which would only travel to the server."""
    lines = (files(package) / "sql" / f"{name}.sql").read_text(encoding="utf-8").splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("--"))


def _execute(cursor: Any, sql: str, params: Params | None) -> None:
    # Django's loader of times is written in Python, and costs more than the rest of a row. Both give UTC.
    cursor.adapters.register_loader(_TIME, _TIME_LOADER)
    cursor.execute(sql, params)


def _fetch_each(sql: str, params: Params | None, fetch: Callable[[Any], T]) -> list[T]:
    with connection.cursor() as cursor:
        _execute(cursor, sql, params)
        found = []
        while True:
            if cursor.rownumber is not None:
                found.append(fetch(cursor))
            if not cursor.nextset():
                return found


def results(sql: str, params: Params | None = None) -> list[list[Row]]:
    """Send several statements in one round trip. Each takes its own snapshot; each that has rows gives a list."""
    return _fetch_each(sql, params, lambda cursor: cursor.fetchall())


def script(sql: str, params: Params | None = None) -> None:
    """Send the statements one by one. Citus cannot take a message that has DDL among other statements."""
    for statement in sqlparse.split(sql):
        results(statement, params)


def rows(sql: str, params: Params | None = None) -> list[Row]:
    return results(sql, params)[-1]


def records(sql: str, params: Params | None = None) -> list[Record]:
    """Like `rows`, with each row as a dict."""
    return _fetch_each(sql, params, lambda cursor: list(map(dict_row(cursor), cursor.fetchall())))[-1]


def scalar(sql: str, params: Params | None = None) -> Any:
    """The value that a query of one column gives, or None if it gives no row."""
    return next((value for (value,) in rows(sql, params)), None)


def pages(
    sql: str, params: Params | None = None, *, size: int, binary: bool = False
) -> Generator[list[Row], None, None]:
    """Stream a query. Outside a transaction the server keeps the result, and so holds no snapshot while it is read.

    `binary` is quicker for numbers and times, and Django's own cursor does not offer it.
    """
    name, hold = f"pages_{next(_cursor_numbers)}", "WITH HOLD" if connection.get_autocommit() else ""
    results(f"DECLARE {name} {'BINARY' if binary else ''} NO SCROLL CURSOR {hold} FOR {sql}", params)
    declared_on = connection.connection
    try:
        while page := rows(f"FETCH {size} FROM {name}"):
            yield page
    finally:
        # A cursor ends with its connection and, unless it is held, with its transaction.
        if declared_on.info.transaction_status in (_IDLE, _IN_TRANSACTION):
            with suppress(psycopg.OperationalError):
                if declared_on.execute("SELECT FROM pg_cursors WHERE name = %s", [name]).rowcount:
                    declared_on.execute(f"CLOSE {name}")


@contextmanager
def time_limit(seconds: float, detail: str) -> Iterator[None]:
    """A transaction in which a statement that takes longer is refused as `query_timeout`, with this detail."""
    try:
        with transaction.atomic():
            results(f"SET LOCAL statement_timeout = {max(1, int(seconds * 1000))}")
            yield
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        raise Unavailable("query_timeout", detail) from None


def text_array(items: Iterable[object]) -> str:
    """An array's literal, of ids, numbers, times or nulls.

    Ids hold no control characters, and JSON quotes everything else as an array literal does.
    """
    return f"{{{msgspec.json.encode(list(items))[1:-1].decode()}}}"
