"""Looks players up in a season's partitions, with one statement for each of their lanes, and all in one round trip.

Citus hands a statement that names one lane to that lane's worker as it is, so it may lock rows or use LATERAL.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from scores.ledger import lane_calls, partitions
from seasons import lanes
from seasons.boards import split_key
from seasons.common import raw_sql
from seasons.common.raw_sql import Row

Arrays = Mapping[str, Sequence[str]]


class Lookup(NamedTuple):
    """Statements whose rows make one list."""

    statements: list[str]
    params: raw_sql.Params
    lanes: Sequence[int] = ()  # each statement's, if the season has several


NOTHING = Lookup([], {})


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
        return whole(name, season_id, arrays, **parts) if arrays["players"] else NOTHING
    statements, params, cut = [], {}, lanes.places(arrays["players"], lane_count)
    for lane, places in cut:
        statements.append(_statement(name, season_id, lane, **parts))
        for key, items in arrays.items():
            params[f"{name}.{lane}.{key}"] = raw_sql.text_array(items[place] for place in places)
    return Lookup(statements, params, [lane for lane, _ in cut])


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


def run_for_writer(lookups: Sequence[Lookup], lock_timeout: str) -> list[list[Row]]:
    """Like `run`, with one call for each lane. The look-ups that have no lanes run last."""
    asked: dict[int, dict[int, str]] = defaultdict(dict)
    for place, lookup in enumerate(lookups):
        for lane, statement in zip(lookup.lanes, lookup.statements, strict=False):
            asked[lane][place] = lane_calls.filled(statement, lookup.params)
    if not asked:
        return run(lookups)
    # A worker does not get the coordinator's settings.
    limit = f"SET LOCAL lock_timeout = '{lock_timeout}'"
    calls, params = lane_calls.calls({lane: (limit, list(own.values())) for lane, own in asked.items()})
    calls[0] = f"{lane_calls.BEGIN_WRITING};{calls[0]}"  # It gives no rows, so it is no statement of the look-up.
    answers, *found = run([Lookup(calls, params), *(NOTHING if lookup.lanes else lookup for lookup in lookups)])
    for lane, (answer,) in zip(sorted(asked), answers, strict=True):
        for place, lanes_rows in zip(asked[lane], lane_calls.rows_of(answer), strict=True):
            found[place] += lanes_rows
    return found


def rows(lookup: Lookup) -> list[Row]:
    return run([lookup])[0]
