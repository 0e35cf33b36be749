"""The series-wide bans that hold in a period for players who have no entry there yet.

A ban or an unban writes an entry in every period whose final is not fixed. A period that is made later inherits the
ban, and records it with the player's first entry.
"""

from collections.abc import Collection
from typing import Any

from scores.models import Correction, SeriesBan
from seasons.common import values
from seasons.locks import LockedSeason
from seasons.models import Season

Bans = dict[str, dict[str, Any]]  # the details of each player's ban, with its `season_id` and `banned_at`
JUSTIFICATION_FIELDS = ("reason", "evidence", "requested_by", "approved_by", "actor")


def inherited(period: Season | LockedSeason, players: Collection[str]) -> Bans:
    if not period.series_id or not players:
        return {}
    if period.high_water is not None:
        return _bans_when_final_was_fixed(Season.objects.get(pk=period.id), players)
    bans = SeriesBan.objects.filter(series_id=period.series_id, player_id__in=players)
    return _dated(dict(bans.values_list("player_id", "details")))


def _dated(bans: Bans) -> Bans:
    """Add to each ban the time of the correction that made it."""
    if not bans:
        return bans
    origins = dict(
        Season.objects.filter(slug__in={ban["season_id"] for ban in bans.values()}).values_list("pk", "slug")
    )
    made = Correction.objects.filter(season__in=origins, player_id__in=bans, kind="ban", params__whole_series=True)
    for season_id, player, at in made.order_by("id").values_list("season_id", "player_id", "created_at"):
        if origins[season_id] == bans[player]["season_id"]:
            bans[player]["banned_at"] = values.rfc3339(at)
    return bans


def _bans_when_final_was_fixed(period: Season, players: Collection[str]) -> Bans:
    """SeriesBan holds today's bans, so a final's own are replayed from the corrections that came before it."""
    # A final is fixed after both of these moments. A ban between them and the fixing has left an entry.
    before = max(period.created_at, period.grace_ends_at or period.created_at)
    earlier = Season.objects.filter(series=period.series, pk__lt=period.pk)
    slugs = dict(earlier.values_list("pk", "slug"))
    corrections = Correction.objects.filter(season__in=slugs, player_id__in=players, created_at__lt=before)
    bans: Bans = {}
    copies = set()  # The other live periods got the same correction, under an id that names its origin.
    for correction in corrections.filter(params__whole_series=True).order_by("id"):
        if correction.correction_id in copies:
            continue
        origin = slugs[correction.season_id]
        copies.add(f"{origin}:{correction.correction_id}")
        bans.pop(correction.player_id, None)
        if correction.kind == "ban":
            justification = {field: getattr(correction, field) for field in JUSTIFICATION_FIELDS}
            bans[correction.player_id] = {
                **correction.params,
                **justification,
                "season_id": origin,
                "banned_at": values.rfc3339(correction.created_at),
            }
    return bans
