"""What the index and a final have in common: a board at one version, and the members on it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Protocol

from msgspec import UNSET, Meta, Struct, UnsetType

from seasons.common.paging import Page

Tiebreakers = Annotated[dict[str, int] | UnsetType | None, Meta(description="If the board has any.")]
ScoreText = Annotated[str | UnsetType | None, Meta(description="If the board has format or decimals.")]
Metadata = Annotated[dict[str, Any] | UnsetType | None, Meta(description="With include=metadata.")]
Erased = Annotated[bool | UnsetType, Meta(description="In a final, without a key: `player_id` is a stand-in.")]


class Details(Struct, kw_only=True, gc=False):
    """What a standing shows on only some boards."""

    tiebreakers: Tiebreakers = UNSET
    score_text: ScoreText = UNSET
    metadata: Metadata = UNSET
    erased: Erased = UNSET

    def details(self) -> dict[str, Any]:
        return {"tiebreakers": self.tiebreakers, "score_text": self.score_text, "metadata": self.metadata}


class Member(Details, gc=False):
    """A place on a board. All but the id is null for a player who is not on it."""

    player_id: str
    score: int | None = None
    rank: int | None = None
    position: int | None = None
    achieved_at: datetime | None = None

    def place(self) -> tuple[str, int | None, int | None, int | None, datetime | None]:
        return self.player_id, self.score, self.rank, self.position, self.achieved_at


class Board(Protocol):
    """The reads that both the index and a final serve."""

    def total(self) -> int: ...

    def page(self, after: Member | None, limit: int) -> list[Member]: ...

    def page_from(self, position: int, limit: int) -> list[Member]:
        """Empty if the board ends before that position."""

    def members(self, player_ids: Sequence[str]) -> list[Member]:
        """A member for each id, in the same order."""

    def around(self, player_id: str, radius: int) -> list[Member]: ...

    def around_each(self, player_ids: Sequence[str], radius: int) -> list[list[Member]]: ...

    def extremes(self) -> tuple[int, int] | None:
        """The best score and the worst."""

    def count_better(self, scores: Sequence[int]) -> list[int]: ...

    def in_region(self, region: str | None) -> "Board": ...

    # The rest concerns the season's other boards, at the same version.

    def sibling(self, board_id: str) -> "Board":
        """Another board, in the same region."""

    def members_on(self, asked: Mapping[Any, Sequence[str]]) -> list[list[Member]]:
        """`members` for each of these siblings, in the round trips that one takes. Their totals then cost nothing."""

    def around_on(self, asked: Mapping[Any, Sequence[str]], radius: int) -> list[list[list[Member]]]:
        """`around_each` for each of these siblings."""

    def boards_in_use(self, prefix: str, after: str, limit: int) -> list[str]:
        """The ids of the boards beside `main` that have had entries, in order."""

    def boards_of(self, player_id: str, prefix: str, after: str, limit: int) -> Page[str, str]:
        """Those on which the player is ranked in the world. A page may be short, or empty, before the end."""
