"""Members as the page lists them: with a name, a region, a tier, and whatever else their board shows."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

from django.db import InterfaceError, OperationalError

from leaderboard.finals import stand_ins
from leaderboard.index.ranks import Member
from leaderboard.pages import regions
from leaderboard.pages.query import Query
from leaderboard.reads import details
from leaderboard.reads.snapshots import Snapshot
from scores.players import profiles
from seasons import tiers
from seasons.common.errors import Unavailable

HUES = 8  # as many as board.css has

Facts = Sequence[tuple[str, str]]  # names and values, as text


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
    link: str  # empty for an erased player, who has no page
    tiebreakers: Facts = ()
    metadata: Facts | None = ()  # None if it could not be read just now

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
    order, total = snapshot.rules.order, snapshot.world.total()
    has_metadata = _add_metadata(snapshot, members)
    found = []
    for member, world in zip(members, in_world, strict=True):
        assert member.score is not None and member.rank and member.position and world.rank
        card = cards[member.player_id] or profiles.Card(None, None, None)
        row = MemberRow(
            player_id=member.player_id,
            name=stand_ins.NAME if member.erased else (card.display_name or "").strip() or member.player_id,
            avatar_url=card.avatar_url,
            region=homes.get(member.player_id),
            score=member.score,
            rank=member.rank,
            position=member.position,
            world_rank=world.rank,
            shared=member.rank != member.position or holders[member.rank] > 1,
            tier=tiers.tier_of(snapshot.tiers, order=order, rank=world.rank, total=total, score=member.score),
            link="" if member.erased else query.link(player=member.player_id),
            tiebreakers=[(name, f"{value:,}") for name, value in (member.tiebreakers or {}).items()],
            metadata=[(name, _text(value)) for name, value in (member.metadata or {}).items()]
            if has_metadata
            else None,
        )
        found.append(row)
    return found


def _add_metadata(snapshot: Snapshot, members: Sequence[Member]) -> bool:
    """False if PostgreSQL is down or took too long. The ranks do not depend on it, so they are still shown."""
    if snapshot.rules.show_metadata:
        try:
            details.add_metadata(snapshot.season, snapshot.board_id, snapshot.version, snapshot.revision, members)
        except (OperationalError, InterfaceError, Unavailable):
            return False
    return True


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
