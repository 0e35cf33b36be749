"""A small season with every kind of entry, and ways to see all of it."""

from io import StringIO

from django.core.management import call_command
from django.db import connection

from seasons.common import raw_sql
from tests.support.client import ok

AWKWARD = ["mia", "007", "=SUM(A1)", "\\N", "\\.", 'back\\slash,"quoted"', "玩家", "NULL"]


def play(board):
    for number, player in enumerate(AWKWARD):
        notes = {"note": "line\nbreak\r\t\\N 🎮", "ratio": 0.5}
        board.send(player, 10 * number, event_id="first", region="eu" if number % 2 else None, metadata=notes)
    board.publish()
    board.send("mia", 999, event_id="cheat", match_id="m-1")
    board.send("zed", best_score=55, score_version=7)
    board.correct("revoke", "mia", event_ids=["cheat"], evidence="two\nlines")
    board.correct("ban", "NULL")
    board.correct("set_region", "007", region="na")
    board.close()
    assert board.send("latecomer", 5, event_id="late")["outcome"] == "held"
    board.correct("set_score", "玩家", score=45)
    board.settle()
    return board


def run(*arguments):
    call_command(*map(str, arguments), stdout=(printed := StringIO()))
    return printed.getvalue()


def in_thread(*arguments):
    try:
        return run(*arguments)
    finally:
        connection.close()


def waiting_on(kind):
    """The server processes that wait for a lock of that kind."""
    return raw_sql.rows("SELECT pid FROM pg_locks WHERE NOT granted AND locktype = %(kind)s", {"kind": kind})


def ledger(board):
    """Every column of every entry and standing."""
    return raw_sql.results(
        "SELECT e::text FROM scores_entry e WHERE season_id = %(season)s ORDER BY id;"
        "SELECT s::text FROM scores_standing s WHERE season_id = %(season)s AND epoch > 0 ORDER BY player_id",
        {"season": board.row.pk},
    )


def tables(board):
    names = [f"scores_entry_{board.row.pk}", f"scores_standing_{board.row.pk}"]
    return raw_sql.rows("SELECT relname FROM pg_class WHERE relname = ANY (%(names)s)", {"names": names})


def finals(board):
    """All that players and reward services read."""
    return (
        board.top(),
        board.top(region="eu"),
        board.rank("mia"),
        board.neighbors("mia"),
        board.finals(),
        board.get("finals/1/standings.csv").content,
        ok(board.get("finals/2/standings")),
        ok(board.get("finals/2/changes")),
    )
