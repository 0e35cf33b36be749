"""Runs the queries that live in a package's sql/ folder."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
import psycopg
from django.db import connection
from django.db.backends.utils import CursorWrapper

Row = tuple[Any, ...]
Params = Mapping[str, Any]

_TIME = psycopg.postgres.types["timestamptz"].oid
_TIME_LOADER = psycopg.adapters.get_loader(_TIME, psycopg.pq.Format.TEXT)


@cache
def load(package: str, name: str) -> str:
    """The file's text without its comment lines, which would only travel to the server."""
    lines = (files(package) / "sql" / f"{name}.sql").read_text(encoding="utf-8").splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("--"))


def _execute(cursor: CursorWrapper, sql: str, params: Params | None) -> None:
    # Django's loader of times is written in Python, and costs more than the rest of a row. Both give UTC.
    cursor.cursor.adapters.register_loader(_TIME, _TIME_LOADER)
    cursor.execute(sql, params)


def results(sql: str, params: Params | None = None) -> list[list[Row]]:
    """Send several statements in one round trip. Each takes its own snapshot; each that has rows gives a list."""
    with connection.cursor() as cursor:
        _execute(cursor, sql, params)
        raw = cursor.cursor
        found = []
        with connection.wrap_database_errors:
            while True:
                if raw.rownumber is not None:
                    found.append(raw.fetchall())
                if not raw.nextset():
                    return found


def rows(sql: str, params: Params | None = None) -> list[Row]:
    return results(sql, params)[-1]


def pages(sql: str, params: Params | None = None, *, size: int) -> Iterator[list[Row]]:
    """Stream a query. Outside a transaction the server keeps the result, and so holds no snapshot while it is read."""
    with connection.chunked_cursor() as cursor:
        _execute(cursor, sql, params)
        while page := cursor.fetchmany(size):
            yield page


def text_array(items: Iterable[str]) -> str:
    """A text[] literal. Ids hold no control characters, and JSON quotes everything else as an array literal does."""
    return f"{{{msgspec.json.encode(list(items))[1:-1].decode()}}}"
