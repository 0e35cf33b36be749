"""Which players are banned from every season.

A global ban or unban writes an entry in each season that has the player and whose final is not fixed. Any other season
records the ban with the player's first entry. These entries have `everywhere` in their metadata, which tells them from
the season's own.
"""

from collections.abc import Collection

import msgspec

from scores.ledger.series_bans import Bans
from scores.models import Entry
from seasons.boards import MAIN
from seasons.common import raw_sql

EVERYWHERE = {"everywhere": True}


def current(players: Collection[str]) -> Bans:
    rows = raw_sql.rows(raw_sql.load("scores.ledger", "global_bans"), {"players": raw_sql.text_array(players)})
    return {player_id: msgspec.json.decode(details) for player_id, details in rows}


def has_own_ban(season_id: int, player_id: str) -> bool:
    """Whether the season, or its series, has banned the player itself."""
    theirs = Entry.objects.filter(season_id=season_id, player_id=player_id, board_id=MAIN, kind__in=["ban", "unban"])
    own = theirs.exclude(metadata__contains=EVERYWHERE).order_by("-epoch", "-id")
    return own.values_list("kind", flat=True).first() == "ban"
