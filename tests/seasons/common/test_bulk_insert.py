"""Rows that travel as one array for each column."""

import json
from datetime import UTC, datetime

from django.db import transaction

from scores.models import Entry
from seasons.common import bulk_insert, raw_sql

COLUMNS = ("match_id", "score", "finished_at", "time_sent", "tiebreakers", "metadata")
TEXTS = ["null", "NULL", 'a "b" \\ c\\', "{a,b}", "o'b %s %(x)s $1;", "\\u0041\\n", "é\u2028😀"]


@transaction.atomic
def stored(rows):
    parts, params = bulk_insert.source("rows", Entry, COLUMNS, rows)
    raw_sql.results(
        "CREATE TEMP TABLE sent (n serial, match_id text DEFAULT 'default', score bigint, finished_at timestamptz,"
        "time_sent boolean, tiebreakers bigint[], metadata jsonb) ON COMMIT DROP"
    )
    raw_sql.results("INSERT INTO sent ({columns}) SELECT {values}".format(**parts), params)
    found = raw_sql.rows(f"SELECT {', '.join(COLUMNS)} FROM sent ORDER BY n")
    return [(*row[:-1], row[-1] and json.loads(row[-1])) for row in found]


def test_every_kind_of_value_is_stored_as_it_was_given_and_in_order(stores):
    rows = [(None, None, None, None, None, None), ("x", 0, None, False, [], {})]
    for number, text in enumerate(TEXTS):
        at = datetime(1000 + number, 1, 1, 0, 0, 0, number, UTC)
        rows.append((text, -(2**63) + number, at, True, [number, -(2**53)], {text: ["line\nbreak\t\x01", None, 1.5]}))
    assert stored(rows) == rows


def test_a_column_of_nulls_is_left_to_its_default(stores):
    rows = [(None, score, None, None, None, None) for score in (0, 1)]
    assert [row[:2] for row in stored(rows)] == [("default", 0), ("default", 1)]
