"""What the board routes take and give."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from leaderboard.index import ranks
from leaderboard.index.boards import Metadata, ScoreText, Tiebreakers
from leaderboard.reads import queries
from scores.players.profiles import Card
from seasons.api.shapes import BoardInfo
from seasons.boards import MAIN
from seasons.common import values

Position = Annotated[int, Meta(ge=1, le=values.MAX_INTEGER)]
BoardId = Annotated[str | None, Meta(description="The board `main`, by default.")]
PrevCursor = Annotated[str | None, Meta(description="Send it as `cursor` for the page before. Null at the top.")]
Version = Annotated[values.Version | None, Meta(description="The current one, by default.")]
Region = Annotated[str | None, Meta(description="Ranks and totals are then that region's.")]
Include = Annotated[
    Literal["profile", "metadata", "profile,metadata", "metadata,profile"] | None,
    Meta(description="`metadata` needs the board's show_metadata."),
]
Profile = Annotated[
    Card | UnsetType | None,
    Meta(description="With include=profile. Null if there is none or, without a key, if the player is unranked."),
]


class VersionQuery(Struct, kw_only=True):
    min_version: Annotated[
        values.Version | None, Meta(description="Wait up to 10 s for this version, then answer from the current one.")
    ] = None


class _OneBoard(VersionQuery, kw_only=True):
    board_id: BoardId = None


class BoardQuery(_OneBoard):
    version: Version = None
    region: Region = None
    include: Include = None


class BoardListQuery(VersionQuery):
    version: Version = None
    region: Region = None
    prefix: Annotated[str | None, Meta(description="Only the boards whose id starts with this.")] = None
    limit: Annotated[int, Meta(ge=1, le=values.MAX_BATCH)] = 100
    cursor: Annotated[str | None, Meta(description="The `next_cursor` of the page before. Pins the version.")] = None


class PlayerRanksQuery(BoardListQuery):
    include: Include = None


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


class TopCursor(Struct, array_like=True):
    """A page follows the member `last`, or else ends just before the position `before`."""

    season_id: str
    region: str | None
    version: int
    last: tuple[str, int, int, int, datetime] | None  # a Member
    from_position: int | None = None  # of the request that the paging began with
    before: int = 0
    board_id: str = MAIN
    tiebreakers: dict[str, int] | None = None  # those of `last`


class BoardListCursor(Struct, array_like=True):
    season_id: str
    region: str | None
    version: int
    prefix: str | None
    after: str


class BoardMember(ranks.Member):
    """A place on a board. All but the id is null for a player who is not on it."""

    profile: Profile = UNSET


class FriendMember(queries.Friend):
    """`rank` and `position` are among the friends."""

    profile: Profile = UNSET


class _Where(Struct, kw_only=True):
    board_id: str = MAIN
    region: Annotated[str | None, Meta(description="The one that was asked for. Null for the world.")] = None


class Versioned(_Where):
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


class _RankDetails(Versioned, kw_only=True):
    tiebreakers: Tiebreakers = UNSET
    score_text: ScoreText = UNSET
    metadata: Metadata = UNSET


class Rank(_RankDetails):
    player_id: str
    score: int | None
    rank: int | None
    position: int | None
    achieved_at: datetime | None
    top_percent: float | None
    tier: str | None
    pending: queries.Pending | UnsetType | None = UNSET
    profile: Profile = UNSET


class ListedBoard(BoardInfo, kw_only=True):
    total_players: int


class BoardRank(BoardMember, kw_only=True):
    """A player's place on one of their boards."""

    board_id: str
    total_players: int
    top_percent: float | None
    tier: str | None


class _VersionedList(Struct):
    season_id: str
    leaderboard_version: int
    as_of: datetime
    stale: bool
    revision: int | None
    region: str | None
    next_cursor: str | None


class BoardList(_VersionedList):
    boards: list[ListedBoard]


class PlayerRanks(_VersionedList):
    player_id: str
    ranks: list[BoardRank]
