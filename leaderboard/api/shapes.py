"""What the board routes take and give."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from leaderboard.index import ranks
from leaderboard.reads import queries
from scores.players.profiles import Card
from seasons.common import values

Position = Annotated[int, Meta(ge=1, le=values.MAX_INTEGER)]
PrevCursor = Annotated[str | None, Meta(description="Send it as `cursor` for the page before. Null at the top.")]
Profile = Annotated[
    Card | UnsetType | None,
    Meta(description="With include=profile. Null if there is none or, without a key, if the player is unranked."),
]


class _VersionWait(Struct, kw_only=True):
    min_version: Annotated[
        values.Version | None, Meta(description="Wait up to 10 s for this version, then answer from the current one.")
    ] = None


class BoardQuery(_VersionWait):
    version: Annotated[values.Version | None, Meta(description="The current one, by default.")] = None
    region: Annotated[str | None, Meta(description="Ranks and totals are then that region's.")] = None
    include: Literal["profile"] | None = None


class TopQuery(BoardQuery):
    limit: Annotated[int, Meta(ge=1, le=values.MAX_BATCH)] = 100
    cursor: Annotated[
        str | None, Meta(description="A page's `next_cursor` or `prev_cursor`. Pins board and version.")
    ] = None
    from_position: Annotated[Position | None, Meta(description="The first member's position, from 1.")] = None


class RankQuery(BoardQuery):
    pending: Annotated[bool, Meta(description="Also look for a standing that is not published yet.")] = False


class NeighborsQuery(BoardQuery):
    radius: Annotated[int, Meta(ge=0, le=100)] = 10


class DistributionQuery(BoardQuery):
    bands: Annotated[int, Meta(ge=1, le=200, description="At most this many.")] = 40


class PlayerIds(values.Body):
    player_ids: Annotated[list[values.Id], Meta(max_length=values.MAX_BATCH)]


class TopCursor(Struct, array_like=True, omit_defaults=True):
    """A page follows the member `last`, or else ends just before the position `before`."""

    season_id: str
    region: str | None
    version: int
    last: tuple[str, int, int, int, datetime] | None  # a Member
    from_position: int | None = None  # of the request that the paging began with
    before: int = 0


class BoardMember(ranks.Member):
    """A place on a board. All but the id is null for a player who is not on it."""

    profile: Profile = UNSET


class FriendMember(queries.Friend):
    """`rank` and `position` are among the friends."""

    profile: Profile = UNSET


class Versioned(Struct):
    season_id: str
    leaderboard_version: int
    as_of: Annotated[datetime, Meta(description="When this version was sealed.")]
    stale: Annotated[bool, Meta(description="Something accepted over 5 s ago may be missing from the current version.")]
    total_players: int
    revision: Annotated[int | None, Meta(description="Of the final, once there is one.")]


class Members(Versioned):
    members: list[BoardMember]


class Top(Members):
    next_cursor: str | None
    prev_cursor: PrevCursor = None


class Friends(Versioned):
    members: list[FriendMember]


class Distribution(Versioned):
    bands: list[queries.Band]


class Rank(Versioned):
    player_id: str
    score: int | None
    rank: int | None
    position: int | None
    achieved_at: datetime | None
    top_percent: float | None
    tier: str | None
    pending: queries.Pending | UnsetType | None = UNSET
    profile: Profile = UNSET
