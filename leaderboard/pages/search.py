"""The public page's search. Nobody is found who is not on the board."""

from dataclasses import dataclass

from django.db import InterfaceError, OperationalError

from leaderboard.index.ranks import Member
from leaderboard.pages import regions
from leaderboard.reads.snapshots import Snapshot
from scores.players import search
from seasons.common import paging
from seasons.common.errors import Unavailable

MOST = 20
SECONDS = 1
# The SQL of `redaction.erased_since_cutoff`.
NOT_ERASED = (
    "player_id NOT IN (SELECT player_id FROM scores_globalcorrection "
    "WHERE kind = 'erase' AND coalesce(finished_at >= %(cutoff)s, true))"
)


@dataclass(frozen=True)
class Matches:
    members: list[Member]  # in board order
    more: bool
    names_searched: bool  # False if PostgreSQL is down or took too long, so that only an exact id could be found
    after: str | None = None  # where the next page starts
    exact: bool = False  # The text is the id of the only player who matches.


def find(snapshot: Snapshot, text: str, region: str | None, after: str = "") -> Matches:
    found, searched = paging.Page[str, str]([]), True
    if snapshot.board.total():
        try:
            found = search.find(text, _ranked(snapshot, region), after=after, limit=MOST, seconds=SECONDS)
        except (OperationalError, InterfaceError, Unavailable):
            searched = False
    # The standings may be ahead of the version that is shown, so the board has the last word.
    asked = found.rows if after else list(dict.fromkeys([text, *found.rows]))
    members = [member for member in snapshot.board.members(asked) if member.rank]
    members.sort(key=lambda member: member.position or 0)
    exact = [member.player_id for member in members] == [text] and not found.after
    return Matches(members, bool(found.after), searched, found.after, exact)


def _ranked(snapshot: Snapshot, region: str | None) -> search.Among:
    if snapshot.revision:
        table, ranked = regions.final_table(snapshot), NOT_ERASED
    else:
        table, ranked = f"scores_standing_{snapshot.season.pk}", "score IS NOT NULL AND NOT banned"
    here = "board_id = %(board)s AND (%(region)s::text IS NULL OR region = %(region)s)"
    sql = f"SELECT player_id FROM {table} WHERE {ranked} AND {here}"
    return search.Among(sql, {"board": snapshot.board_id, "region": region, "cutoff": snapshot.season.cutoff})
