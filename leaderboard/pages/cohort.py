"""A player's cohort as the page lists it, parted into its zones."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from leaderboard.pages import rows
from leaderboard.pages.query import Query
from leaderboard.pages.rows import MemberRow
from leaderboard.reads import cohorts
from leaderboard.reads.cohorts import Cohort
from leaderboard.reads.snapshots import Snapshot
from seasons import leagues
from seasons.leagues import Division, Move


class Zone(NamedTuple):
    """The players with one move. A tie on a line can make a zone longer or shorter than the rules say."""

    move: Move
    division: str  # where the move leads
    rows: list[MemberRow]


class CohortTable(NamedTuple):
    cohort: Cohort
    zones: list[Zone]  # empty while the player is pending
    move: Move | None = None  # the player's own
    own_row: MemberRow | None = None

    @property
    def number(self) -> str:
        return (self.cohort.cohort_id or "").rpartition("-")[2]


def divisions(snapshot: Snapshot) -> list[Division]:
    """From the top down. Empty unless the snapshot is of a league's board."""
    if snapshot.season.league is None or (league := leagues.of(snapshot.season)).board_id != snapshot.board_id:
        return []
    return list(league.divisions.values())[::-1]


def of(snapshot: Snapshot, player_id: str, query: Query) -> CohortTable | None:
    """The player is ranked. A cohort has players of every region, so it ignores the chosen one."""
    if not divisions(snapshot):
        return None
    world = replace(snapshot, board=snapshot.world, region=None)
    (cohort,) = cohorts.of_players(world, [player_id])
    if not cohort.division:
        return CohortTable(cohort, [])
    moves = {member.player_id: member.move for member in cohort.members}
    listed = [
        replace(row, world_rank=member.global_rank or 0, tier=None)
        for member, row in zip(cohort.members, rows.of(world, cohort.members, query.in_world), strict=True)
    ]
    by_move = groupby(listed, lambda row: moves[row.player_id])
    zones = [Zone(move, cohort.division.after(move), list(own)) for move, own in by_move]
    return CohortTable(cohort, zones, moves[player_id], next(row for row in listed if row.player_id == player_id))
