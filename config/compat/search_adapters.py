"""Stand-ins for the first release's two searches, which are now one."""

from collections.abc import Sequence

from scores.players import search
from seasons.models import Season


def players(seasons: Sequence[Season], text: str, limit: int) -> list[search.Found]:
    return search.in_seasons(seasons, text, limit=limit).rows[:limit]


def profiles(text: str, limit: int) -> list[str]:
    named = search.Among("SELECT player_id FROM scores_profile WHERE display_name IS NOT NULL", {})
    return search.find(text, named, limit=limit, seconds=search.SEASONS_SECONDS).rows[:limit]
