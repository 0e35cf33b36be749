from contextlib import nullcontext
from datetime import UTC, datetime

import pytest
from django.db import DataError, connection, transaction

from seasons.common import raw_sql

NUMBERS = "SELECT generate_series(1, %(last)s)"


def open_cursors():
    return raw_sql.scalar("SELECT count(*) FROM pg_cursors WHERE name LIKE 'pages%'")


def test_binary_pages_give_the_values_that_rows_do(stores):
    sql = """SELECT %(at)s::timestamptz, 1::bigint, 'é', ARRAY[1, -2]::bigint[], NULL::text, true"""
    params = {"at": datetime(2026, 1, 1, microsecond=5, tzinfo=UTC)}
    assert list(raw_sql.pages(sql, params, size=2, binary=True)) == [raw_sql.rows(sql, params)]


@pytest.mark.parametrize("block", [nullcontext, transaction.atomic])
def test_pages_that_are_left_unread_keep_no_cursor(stores, block):
    with block():
        pages = raw_sql.pages(NUMBERS, {"last": 5}, size=2)
        assert (next(pages), open_cursors()) == ([(1,), (2,)], 1)
        pages.close()
        assert open_cursors() == 0


def test_pages_that_outlive_their_transaction_or_connection_close_quietly(stores):
    with pytest.raises(DataError), transaction.atomic():
        list(raw_sql.pages("SELECT 1 / (3 - n) FROM generate_series(1, 5) AS n", size=2))
    with transaction.atomic():
        next(first := raw_sql.pages(NUMBERS, {"last": 5}, size=2))
    next(second := raw_sql.pages(NUMBERS, {"last": 5}, size=2))
    with transaction.atomic():
        first.close()
        assert open_cursors() == 1
    connection.close()
    second.close()
    assert open_cursors() == 0
