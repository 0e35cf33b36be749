"""Members as the page lists them: with a name, a region and a tier."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

from leaderboard.index.ranks import Member
from leaderboard.pages import regions
from leaderboard.pages.query import Query
from leaderboard.reads.snapshots import Snapshot
from scores.players import profiles
from seasons import tiers

HUES = 8  # as many as board.css has


@dataclass(frozen=True)
class MemberRow:
    player_id: str
    name: str
    avatar_url: str | None
    region: str | None
    score: int
    rank: int
    position: int
    world_rank: int
    shared: bool
    tier: str | None
    link: str

    @property
    def key(self) -> str:
        """Safe as an element's id, whatever the player's id holds."""
        return self.player_id.encode().hex()

    @property
    def initial(self) -> str:
        return next((letter for letter in self.name if letter.isalnum()), "?").upper()[0]

    @property
    def hue(self) -> int:
        return crc32(self.player_id.encode()) % HUES


def of(snapshot: Snapshot, members: Sequence[Member], query: Query) -> list[MemberRow]:
    """The members are all ranked."""
    ids = [member.player_id for member in members]
    cards, homes = profiles.cards(ids), regions.of_players(snapshot, ids)
    in_world = members if snapshot.board is snapshot.world else snapshot.world.members(ids)
    holders = Counter(member.rank for member in members)
    order, total = snapshot.season.order, snapshot.world.total()
    found = []
    for member, world in zip(members, in_world, strict=True):
        assert member.score is not None and member.rank and member.position and world.rank
        card = cards[member.player_id] or profiles.Card(None, None, None)
        row = MemberRow(
            player_id=member.player_id,
            name=(card.display_name or "").strip() or member.player_id,
            avatar_url=card.avatar_url,
            region=homes.get(member.player_id),
            score=member.score,
            rank=member.rank,
            position=member.position,
            world_rank=world.rank,
            shared=member.rank != member.position or holders[member.rank] > 1,
            tier=tiers.tier_of(snapshot.tiers, order=order, rank=world.rank, total=total, score=member.score),
            link=query.link(player=member.player_id),
        )
        found.append(row)
    return found
