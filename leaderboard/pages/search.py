"""Finds players by their id, or by the start of their name. Nobody is found who is not on the board."""

from dataclasses import dataclass

from django.db import InterfaceError, OperationalError, transaction

from leaderboard.index.ranks import Member
from leaderboard.pages import regions
from leaderboard.reads.snapshots import Snapshot
from seasons.common import raw_sql

MOST = 20


@dataclass(frozen=True)
class Matches:
    members: list[Member]  # in board order
    more: bool
    names_searched: bool


def find(snapshot: Snapshot, text: str, region: str | None) -> Matches:
    named = _named(snapshot, text, region) if snapshot.board.total() else []
    asked = list(dict.fromkeys([text, *(named or [])]))
    members = [member for member in snapshot.board.members(asked) if member.rank]
    shown = sorted(members[:MOST], key=lambda member: member.position or 0)
    return Matches(shown, more=len(members) > MOST, names_searched=named is not None)


def _named(snapshot: Snapshot, text: str, region: str | None) -> list[str] | None:
    """None if PostgreSQL is down or takes too long."""
    if snapshot.revision:
        names = {"table": regions.final_table(snapshot), "ranked": "true"}
    else:
        names = {"table": f"scores_standing_{snapshot.season.pk}", "ranked": "score IS NOT NULL AND NOT banned"}
    sql = raw_sql.load("leaderboard.pages", "search_names").format_map(names)
    try:
        with transaction.atomic():
            return [player for (player,) in raw_sql.rows(sql, {"text": text, "region": region, "limit": MOST + 1})]
    except (OperationalError, InterfaceError):
        return None
