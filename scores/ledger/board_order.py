"""The boards' rules and order as SQL, for the queries that read a whole season."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from django.db import DatabaseError, InterfaceError

from seasons import boards
from seasons.boards import MAIN, MAX_TIEBREAKERS, BoardRules
from seasons.common import raw_sql, values
from seasons.models import BoardInUse, Season

# The order of boards.sort_name.
BOARDS = f"nullif(board_id, '{MAIN}') NULLS FIRST"

_COLUMNS = {
    "board_id": 'text COLLATE "C"',
    "listed_as": "text",
    "policy": "text",
    "timed": "boolean",
    "width": "int",  # the number of tie-breakers
    **{f"sign{number}": "int" for number in range(1 + MAX_TIEBREAKERS)},
}


def _row(board_id: str, rules: BoardRules) -> list[object]:
    signs = rules.signs + [0] * (MAX_TIEBREAKERS - len(rules.tiebreakers))
    return [board_id, rules.board_id, rules.policy, rules.ties == "first_to_reach", len(rules.tiebreakers), *signs]


def one_board(board_id: str, rules: BoardRules) -> str:
    """One board's rules as a row of constants, which the planner folds into the query."""
    assert values.SLUG.fullmatch(board_id)
    fields = zip(_row(board_id, rules), _COLUMNS.items(), strict=True)
    return f"""(SELECT {", ".join(f"'{value}'::{kind} AS {name}" for value, (name, kind) in fields)})"""


def rules(season: Season) -> str:
    """A relation with a row for each board. Use it inside `rules_table`."""
    return one_board(MAIN, season.board_rules.main) if season.boards is None else "board_rules"


@contextmanager
def rules_table(season: Season) -> Iterator[None]:
    """Within the block, this connection has the rules of every board that had entries when it began."""
    if season.boards is None:
        yield
        return
    in_use = [MAIN, *BoardInUse.objects.filter(season=season).values_list("board_id", flat=True)]
    known = Season.objects.get(pk=season.pk).board_rules  # It is read second, as a board may just have been added.
    rows = msgspec.json.encode([_row(board_id, known.get(board_id)) for board_id in in_use]).decode()
    fields = ", ".join(f"(r->>{at})::{kind} AS {name}" for at, (name, kind) in enumerate(_COLUMNS.items()))
    drop = "DROP TABLE IF EXISTS pg_temp.board_rules"
    create = f"CREATE TEMP TABLE board_rules AS SELECT {fields} FROM jsonb_array_elements(%(rows)s::jsonb) AS r"
    raw_sql.results(f"{drop}; {create}; ANALYZE board_rules", {"rows": rows})
    try:
        yield
    finally:
        with suppress(DatabaseError, InterfaceError):  # A connection that is gone has taken the table with it.
            raw_sql.results(drop)


def with_rules(season: Season, source: str) -> str:
    """The standings of `source`, with what `ties` and `within_board` need."""
    return source if season.is_plain else f"SELECT * FROM ({source}) AS s JOIN {rules(season)} AS b USING (board_id)"


def signed_columns(widest: int = MAX_TIEBREAKERS) -> list[str]:
    """The score and the tie-breakers, each turned so that the better value is the smaller."""
    return ["score * sign0", *(f"tiebreakers[{number}] * sign{number}" for number in range(1, widest + 1))]


def widest(season: Season) -> int:
    """The most tie-breakers that a board has."""
    return max(len(board.tiebreakers) for board in (season.board_rules.main, *season.board_rules.entries))


def ties(season: Season) -> str:
    """The order of a board as far as it decides ranks."""
    if season.is_plain:
        by_time = ", achieved_at, player_id" if season.ties == "first_to_reach" else ""
        return f"score {'DESC' if season.order == 'desc' else 'ASC'}{by_time}"
    timed = ["CASE WHEN timed THEN achieved_at END", "CASE WHEN timed THEN player_id END"]
    return ", ".join([*signed_columns(widest(season)), *timed])


def within_board(season: Season) -> str:
    return f"{ties(season).removesuffix(', player_id')}, player_id"


def standing_key(season: Season) -> str:
    """SQL for `boards.standing_key`."""
    if season.boards is None:
        return "player_id"
    return f"CASE WHEN board_id = '{boards.MAIN}' THEN player_id ELSE board_id || '/' || player_id END"


def scores(season: Season, prefix: str = "") -> str:
    """SQL for a score as the index takes it: an array with the tie-breakers, if any board has some."""
    return f"{prefix}score || {prefix}tiebreakers" if widest(season) else f"{prefix}score"
