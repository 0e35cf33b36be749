"""Which field a column's name, or a JSON key, stands for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from scores.imports.rows import Unreadable, shown

REQUIRED = ("player_id", "score")
IDS = ("player_id", "event_id", "match_id", "region")
FIELDS = (*IDS, "score", "finished_at", "achieved_at", "display_name")
BY_LETTERS = {field.replace("_", ""): field for field in FIELDS}


@lru_cache(maxsize=256)
def field_of(name: str) -> str | None:
    """`Player ID`, `playerId` and `player_id` are one name."""
    return BY_LETTERS.get(re.sub(r"[\W_]", "", name).casefold())


def locate(names: Sequence[str], line: int) -> dict[str, int]:
    """Where each field stands among the names."""
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        field = field_of(name)
        if field in places:
            raise Unreadable(
                line,
                f"{field} is given twice, as {shown(names[places[field]])} and {shown(name)}; remove or rename one",
            )
        if field:
            places[field] = place
    # An export has achieved_at where a result has finished_at.
    if "achieved_at" in places:
        places.setdefault("finished_at", places.pop("achieved_at"))
    return places
