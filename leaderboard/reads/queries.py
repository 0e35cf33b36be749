"""What can be asked of a snapshot beyond a board's own pages and look-ups."""

from collections.abc import Sequence
from itertools import count

from msgspec import Struct

from leaderboard.index.ranks import IndexBoard, Member
from leaderboard.reads.snapshots import Snapshot
from scores.players import history, profiles
from seasons import tiers


class Band(Struct):
    """Both ends are included."""

    min_score: int
    max_score: int
    players: int


class Pending(Struct):
    """A standing that has been accepted but is not in this version. The score is null if the player is leaving."""

    score: int | None
    visible_from_version: int


class Friend(Member):
    """`rank` and `position` are among the friends."""

    global_rank: int | None = None


def top_percent(snapshot: Snapshot, member: Member) -> float | None:
    return member.rank and 100 * member.rank / snapshot.board.total()


def tier(snapshot: Snapshot, member: Member) -> str | None:
    return tiers_of(snapshot, [member])[0]


def tiers_of(snapshot: Snapshot, members: Sequence[Member]) -> list[str | None]:
    """A tier goes by the rank in the world, whichever board the members are from."""
    if not snapshot.tiers:
        return [None] * len(members)
    if snapshot.board is not snapshot.world:
        ranked = snapshot.world.members([member.player_id for member in members if member.rank])
        in_world = {member.player_id: member for member in ranked}
        members = [in_world.get(member.player_id, member) for member in members]
    bounds, order = tiers.bounds(snapshot.tiers, snapshot.world.total()), snapshot.rules.order
    return [
        tiers.first_that_fits(bounds, order, member.rank, member.score)
        if member.rank and member.score is not None
        else None
        for member in members
    ]


def pending(snapshot: Snapshot, player_id: str) -> Pending | None:
    if snapshot.stand_ins and snapshot.stand_ins.erased([player_id]):
        return None
    row = history.standing(snapshot.season, player_id, snapshot.board_id)
    return Pending(None if row.banned else row.score, row.epoch) if row and row.epoch > snapshot.version else None


def in_world_order(snapshot: Snapshot, player_ids: Sequence[str]) -> list[Member]:
    """Those who are ranked, with their ranks in the world. They may lack positions."""
    if isinstance(snapshot.world, IndexBoard):
        return snapshot.world.in_order(player_ids)
    return sorted((m for m in snapshot.world.members(player_ids) if m.rank), key=lambda member: member.position or 0)


def friends(snapshot: Snapshot, player_id: str, friend_ids: Sequence[str]) -> list[Friend]:
    """The ranked ones in board order. The viewer is always there: last, if unranked."""
    asked = list({player_id, *friend_ids})
    if snapshot.board is not snapshot.world:
        asked = [member.player_id for member in snapshot.board.members(asked) if member.rank]
    listed: list[Friend] = []
    for position, member in enumerate(in_world_order(snapshot, asked), 1):
        rank = listed[-1].rank if listed and listed[-1].global_rank == member.rank else position
        place = (member.player_id, member.score, rank, position, member.achieved_at)
        listed.append(Friend(*place, member.rank, tiebreakers=member.tiebreakers))
    return listed if any(friend.player_id == player_id for friend in listed) else [*listed, Friend(player_id)]


def cards(snapshot: Snapshot, members: Sequence[Member], *, ranked_only: bool) -> dict[str, profiles.Card | None]:
    """The members' profiles. With `ranked_only`, those who are on none of the season's boards are left out."""
    player_ids = {member.player_id for member in members}
    unranked = {member.player_id for member in members if member.rank is None}
    if unranked and snapshot.board is not snapshot.world:
        unranked = {member.player_id for member in snapshot.world.members(list(unranked)) if member.rank is None}
    return profiles.cards(player_ids - unranked) if ranked_only else profiles.cards(player_ids, unranked=unranked)


def distribution(snapshot: Snapshot, most: int) -> list[Band]:
    """At most `most` bands of one round width, lowest first, from the lowest score to the highest."""
    ends = snapshot.board.extremes()
    if ends is None:
        return []
    low, high = sorted(ends)
    widths = (step * 10**power for power in count() for step in (1, 2, 5))
    width = next(w for w in widths if high // w - low // w < most or w > high - low)
    starts = [low, *range((low // width + 1) * width, high + 1, width)][:most]
    edges = [*starts, high + 1]
    if snapshot.rules.order == "asc":
        below = snapshot.board.count_better(edges)
    else:
        below = [-above for above in snapshot.board.count_better([edge - 1 for edge in edges])]
    return [Band(edges[n], edges[n + 1] - 1, below[n + 1] - below[n]) for n in range(len(starts))]
