"""Looks players up in a season's partitions, with one statement for each of their lanes, and all in one round trip.

Citus hands a statement that names one lane to that lane's worker as it is, so it may lock rows or use LATERAL.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from scores.ledger import partitions
from seasons import lanes
from seasons.boards import split_key
from seasons.common import raw_sql
from seasons.common.raw_sql import Row

Arrays = Mapping[str, Sequence[str]]


class Lookup(NamedTuple):
    """Statements whose rows make one list."""

    statements: list[str]
    params: raw_sql.Params


@lru_cache(maxsize=8192)
def _statement(name: str, season_id: int, lane: int, **parts: str) -> str:
    """Its parameters get names of their own, as they share a message with other statements'."""
    text = partitions.sql(name, season_id, **parts).replace("{lane}", str(lane))
    return text.replace("%(", f"%({name}.{lane}.")


def of_keys(standing_keys: Iterable[str]) -> dict[str, list[str]]:
    """The arrays `boards` and `players`."""
    pairs = list(map(split_key, standing_keys))
    return {"boards": [board_id for board_id, _ in pairs], "players": [player_id for _, player_id in pairs]}


def by_lane(name: str, season_id: int, lane_count: int, arrays: Arrays, **parts: str) -> Lookup:
    """`arrays` are the query's parameters. They have the same length, and are cut up by the lanes of `players`."""
    if lane_count == 1:
        return whole(name, season_id, arrays, **parts) if arrays["players"] else Lookup([], {})
    statements, params = [], {}
    for lane, places in lanes.places(arrays["players"], lane_count):
        statements.append(_statement(name, season_id, lane, **parts))
        for key, items in arrays.items():
            params[f"{name}.{lane}.{key}"] = raw_sql.text_array(items[place] for place in places)
    return Lookup(statements, params)


def whole(name: str, season_id: int, arrays: Arrays, **parts: str) -> Lookup:
    """One statement, as for a table that has no lanes."""
    params = {f"{name}.0.{key}": raw_sql.text_array(items) for key, items in arrays.items()}
    return Lookup([_statement(name, season_id, 0, **parts)], params)


def run(lookups: Iterable[Lookup]) -> list[list[Row]]:
    """The rows of each. The statements run in order, and each sees what had been committed when it began."""
    lookups = list(lookups)
    sql = ";".join(statement for lookup in lookups for statement in lookup.statements)
    params = {name: value for lookup in lookups for name, value in lookup.params.items()}
    found = iter(raw_sql.results(sql, params) if sql else ())
    return [list(chain.from_iterable(islice(found, len(lookup.statements)))) for lookup in lookups]


def rows(lookup: Lookup) -> list[Row]:
    return run([lookup])[0]
