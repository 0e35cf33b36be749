"""A player's cohort at one version. It is ranked from its list of players, as friends are."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from leaderboard.index.errors import Lost
from leaderboard.index.ranks import IndexBoard, Member
from leaderboard.leagues import index_fields
from leaderboard.leagues.index_fields import COHORT, SEAT, SeatInfo
from leaderboard.models import Seat
from leaderboard.reads import queries
from leaderboard.reads.snapshots import Snapshot
from seasons import leagues
from seasons.leagues import Division, League, Move

Placement = Literal["seated", "pending", "none"]


class CohortMember(Member):
    """`rank` and `position` are within the cohort."""

    global_rank: int | None = None
    move: Move = "stay"


class Cohort(NamedTuple):
    """Where a player stands in the league. `members` has the ranked players of their cohort, in order."""

    placement: Placement
    previous_division: str | None = None
    division: Division | None = None
    cohort_id: str | None = None
    members: Sequence[CohortMember] = ()


def of_players(snapshot: Snapshot, player_ids: Sequence[str]) -> list[Cohort]:
    """Players of one cohort share its list of members."""
    league = leagues.of(snapshot.season)
    at = snapshot.on(league.board_id)
    seats = _seats(at, set(player_ids))
    cohort_ids = {
        player_id: league.cohort_id(seat.division, seat.number)
        for player_id, seat in seats.items()
        if seat.division is not None and seat.number is not None
    }
    players = _players(at, league, set(cohort_ids.values()))
    cohort_of = {player_id: cohort_id for cohort_id, ids in players.items() for player_id in ids}
    ordered: dict[str, list[Member]] = {cohort_id: [] for cohort_id in players}
    for member in queries.in_world_order(at, list(cohort_of)):
        ordered[cohort_of[member.player_id]].append(member)
    ranked = {name: _ranked(league.divisions[name.rpartition("-")[0]], members) for name, members in ordered.items()}
    found = []
    for player_id in player_ids:
        if (seat := seats.get(player_id)) and seat.division:
            cohort_id, division = cohort_ids[player_id], league.divisions[seat.division]
            found.append(Cohort("seated", seat.previous_division, division, cohort_id, ranked[cohort_id]))
        else:
            found.append(Cohort("pending", seat.previous_division) if seat else Cohort("none"))
    return found


def _ranked(division: Division, ordered: list[Member]) -> list[CohortMember]:
    listed: list[CohortMember] = []
    rank, last = 0, None
    for position, m in enumerate(ordered, 1):
        if m.rank != last:
            rank, last = position, m.rank
        move = division.move(rank, len(ordered))
        # Keyword arguments would cost more than the rest of this loop.
        listed.append(member := CohortMember(m.player_id, m.score, rank, position, m.achieved_at, m.rank, move))
        member.tiebreakers, member.erased = m.tiebreakers, m.erased
    return listed


def _fields(board: IndexBoard, prefix: str, names: Collection[str]) -> dict[str, bytes]:
    found = board.reader.standings((prefix + name).encode() for name in names)
    return {field.decode().removeprefix(prefix): value for field, value in found.items()}


def _seats(at: Snapshot, player_ids: Collection[str]) -> dict[str, SeatInfo]:
    if isinstance(at.world, IndexBoard):
        return {player: index_fields.seat_of(value) for player, value in _fields(at.world, SEAT, player_ids).items()}
    if at.stand_ins:
        player_ids = at.stand_ins.whose_seats_show(player_ids, at.world)
    rows = Seat.objects.filter(season=at.season, player_id__in=player_ids, version__lte=at.version)
    return {seat.player_id: SeatInfo(seat.division, seat.number, seat.previous_division) for seat in rows}


def _players(at: Snapshot, league: League, cohort_ids: Collection[str]) -> dict[str, list[str]]:
    if isinstance(at.world, IndexBoard):
        found = _fields(at.world, COHORT, cohort_ids)
        if len(found) < len(cohort_ids):
            raise Lost("the directory lacks a cohort that a seat names")
        return {cohort_id: index_fields.players_of(value) for cohort_id, value in found.items()}
    players, seats = {}, Seat.objects.filter(season=at.season, version__lte=at.version)
    for cohort_id in cohort_ids:
        division, _, number = cohort_id.rpartition("-")
        end = int(number) * league.cohort_size
        own = seats.filter(division=division, number__gte=end - league.cohort_size, number__lt=end)
        players[cohort_id] = list(own.values_list("player_id", flat=True))
    hidden = at.stand_ins.of([player for ids in players.values() for player in ids]) if at.stand_ins else {}
    return {cohort_id: [hidden.get(player, player) for player in ids] for cohort_id, ids in players.items()}
