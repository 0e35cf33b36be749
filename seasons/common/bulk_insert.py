"""Sends many rows to PostgreSQL as one array for each column, which it reads much faster than rows of JSON."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import msgspec
from django.db import connection

from seasons.common import raw_sql

_Encode = Callable[[Any], str]
# These values have a structure of their own, so each travels as one text.
_AS_TEXT: dict[str, _Encode] = {
    "jsonb": lambda item: msgspec.json.encode(item).decode(),
    "bigint[]": raw_sql.text_array,
}


def source(
    name: str, model: Any, columns: tuple[str, ...], rows: Iterable[raw_sql.Row]
) -> tuple[dict[str, str], dict[str, str]]:
    """The parts `columns` and `values` of an INSERT ... SELECT, and its parameters, whose names begin with `name`.

    There must be a row, and the rows keep their order. A column that has only nulls is left to its default.
    Text must be fit for `raw_sql.text_array`.
    """
    values, params = {}, {}
    for (column, key, value, encode), items in zip(_plan(name, model, columns), zip(*rows, strict=True), strict=True):
        if items[0] is not None or items.count(None) < len(items):
            values[column] = value
            texts = [None if item is None else encode(item) for item in items] if encode else items
            params[key] = raw_sql.text_array(texts)
    return {"columns": ", ".join(values), "values": ", ".join(values.values())}, params


@cache
def _plan(name: str, model: Any, columns: tuple[str, ...]) -> list[tuple[str, str, str, _Encode | None]]:
    """For each column: its name, its parameter's name, the SQL that reads it, and what makes a value's text."""
    plan = []
    for column in columns:
        key, kind = f"{name}.{column}", model._meta.get_field(column).db_type(connection)
        value = f"unnest(%({key})s::text[])::{kind}" if kind in _AS_TEXT else f"unnest(%({key})s::{kind}[])"
        plan.append((column, key, value, _AS_TEXT.get(kind)))
    return plan
