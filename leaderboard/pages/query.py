"""What a visitor asked the page for, and the addresses that lead on from there."""

import re
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.http import QueryDict

from scores.validation import MAX_NAME
from seasons.common import values
from seasons.common.errors import Invalid

SHORT_TOP = 25
LONG_TOP = 100


def whole_number(given: QueryDict, name: str) -> int | None:
    """None if it is left out or empty."""
    if not (text := given.get(name, "").strip()):
        return None
    if not (re.fullmatch("[0-9]{1,16}", text) and 1 <= int(text) <= values.MAX_INTEGER):
        raise Invalid(f"must be a whole number from 1 to {values.MAX_INTEGER:,}.", field=name)
    return int(text)


@dataclass(frozen=True)
class Query:
    region: str | None
    player_id: str | None
    search: str
    top: int
    from_position: int = 1
    after: str = ""  # the player that a later page of a search follows
    board_id: str | None = None  # None if the address names no board
    board_search: str | None = None  # None unless the picker is in use
    boards_after: str = ""  # the board that a later page of the picker follows
    ranks_after: str = ""  # the same for the list of a player's boards

    @classmethod
    def parse(cls, given: QueryDict) -> "Query":
        return cls(
            values.optional_identifier(given.get("region") or None, "region"),
            values.optional_identifier(given.get("player") or None, "player"),
            values.text(given.get("q", "").strip(), "Search", MAX_NAME),
            LONG_TOP if given.get("top") == str(LONG_TOP) else SHORT_TOP,
            whole_number(given, "from_position") or 1,
            values.optional_identifier(given.get("after") or None, "after") or "",
            values.optional_identifier(given.get("board_id") or None, "board_id"),
            values.text(given.get("boards", "").strip(), "Search", MAX_NAME) if "boards" in given else None,
            values.optional_identifier(given.get("boards_after") or None, "boards_after") or "",
            values.optional_identifier(given.get("ranks_after") or None, "ranks_after") or "",
        )

    def on(self, board_id: str) -> "Query":
        return replace(self, board_id=board_id)

    @property
    def in_world(self) -> "Query":
        return replace(self, region=None)

    @property
    def place(self) -> dict[str, str | int]:
        """The chosen board and region, which every link and form keeps."""
        return {name: value for name, value in (("board_id", self.board_id), ("region", self.region)) if value}

    def link(self, **more: str | int) -> str:
        """A query string that keeps the chosen board and region. It is empty if there is nothing to say."""
        return f"?{text}" if (text := urlencode(self.place | more)) else ""

    @property
    def world_search_link(self) -> str:
        return self.in_world.link(q=self.search)

    @property
    def list_settings(self) -> dict[str, str | int]:
        """What stays the same from one list of places to the next."""
        return self.place | ({"top": self.top} if self.top > SHORT_TOP else {})

    def link_to(self, position: int) -> str:
        return "?" + urlencode({**self.list_settings, "from_position": position})

    @property
    def long_top_link(self) -> str | None:
        return self.link(top=LONG_TOP) if self.top < LONG_TOP else None
