"""What a visitor asked the page for, and the addresses that lead on from there."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import QueryDict

from scores.validation import MAX_NAME
from seasons.common import values

SHORT_TOP = 25
LONG_TOP = 100


@dataclass(frozen=True)
class Query:
    region: str | None
    player_id: str | None
    search: str
    top: int

    @classmethod
    def parse(cls, given: QueryDict) -> "Query":
        return cls(
            values.optional_identifier(given.get("region") or None, "region"),
            values.optional_identifier(given.get("player") or None, "player"),
            values.text(given.get("q", "").strip(), "Search", MAX_NAME),
            LONG_TOP if given.get("top") == str(LONG_TOP) else SHORT_TOP,
        )

    def link(self, **more: str | int) -> str:
        """A query string that keeps the chosen region."""
        return "?" + urlencode({"region": self.region, **more} if self.region else more)

    @property
    def long_top_link(self) -> str | None:
        return self.link(top=LONG_TOP) if self.top < LONG_TOP else None
