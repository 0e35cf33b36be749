"""Sends many rows to PostgreSQL as one array for each column, which it reads much faster than rows of JSON."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import msgspec
from django.db import connection

from seasons.common import raw_sql

# These values have a structure of their own, so each travels as one text.
_AS_TEXT: dict[str, Callable[[Any], str]] = {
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
    for column, kind, items in zip(columns, _types(model, columns), zip(*rows, strict=True), strict=True):
        if items[0] is None and items.count(None) == len(items):
            continue
        key = f"{name}.{column}"
        if encode := _AS_TEXT.get(kind):
            texts = (None if item is None else encode(item) for item in items)
            values[column], params[key] = f"unnest(%({key})s::text[])::{kind}", raw_sql.text_array(texts)
        else:
            values[column], params[key] = f"unnest(%({key})s::{kind}[])", raw_sql.text_array(items)
    return {"columns": ", ".join(values), "values": ", ".join(values.values())}, params


@cache
def _types(model: Any, columns: tuple[str, ...]) -> list[str]:
    return [model._meta.get_field(column).db_type(connection) for column in columns]
