"""What a visitor asked the page for, and the addresses that lead on from there."""

import re
from dataclasses import dataclass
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

    @classmethod
    def parse(cls, given: QueryDict) -> "Query":
        return cls(
            values.optional_identifier(given.get("region") or None, "region"),
            values.optional_identifier(given.get("player") or None, "player"),
            values.text(given.get("q", "").strip(), "Search", MAX_NAME),
            LONG_TOP if given.get("top") == str(LONG_TOP) else SHORT_TOP,
            whole_number(given, "from_position") or 1,
            values.optional_identifier(given.get("after") or None, "after") or "",
        )

    def link(self, **more: str | int) -> str:
        """A query string that keeps the chosen region."""
        return "?" + urlencode({"region": self.region, **more} if self.region else more)

    @property
    def list_settings(self) -> dict[str, str | int]:
        """What stays the same from one list of places to the next."""
        return {
            **({"region": self.region} if self.region else {}),
            **({"top": self.top} if self.top > SHORT_TOP else {}),
        }

    def link_to(self, position: int) -> str:
        return "?" + urlencode({**self.list_settings, "from_position": position})

    @property
    def long_top_link(self) -> str | None:
        return self.link(top=LONG_TOP) if self.top < LONG_TOP else None
