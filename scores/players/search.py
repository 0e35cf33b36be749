"""Finds players from what a person types: an id, the start of one, or the start of a name."""

from collections.abc import Sequence
from typing import NamedTuple

from scores.models import LateResult, Refusal, StandingRow
from scores.players import profiles
from seasons.models import Season


class Found(NamedTuple):
    season: Season
    player_id: str
    standing: StandingRow | None  # None for a player whose every result was refused or held


def players(seasons: Sequence[Season], text: str, limit: int) -> list[Found]:
    """The exact id first; then by id, newest season first."""
    known = {season.pk: season for season in seasons}
    rows = StandingRow.objects.filter(season__in=seasons, epoch__gt=0)
    standings = [
        *rows.filter(player_id__startswith=text).order_by("player_id")[:limit],
        *rows.filter(player_id__in=profiles.search(text, limit)),
    ]
    found: dict[tuple[str, int], StandingRow | None] = {
        (text, season_id): None
        for uncounted in (Refusal.objects.all(), LateResult.objects.all())
        for season_id in uncounted.filter(season__in=seasons, player_id=text)
        .values_list("season", flat=True)
        .distinct()
    }
    found |= {(row.player_id, row.season_id): row for row in standings}
    order = sorted(found, key=lambda key: (key[0] != text, key[0], -key[1]))
    return [Found(known[season_id], player, found[player, season_id]) for player, season_id in order[:limit]]
