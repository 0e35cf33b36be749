"""Gives a profile's region to standings that have none, in every season that still takes results."""

from collections.abc import Collection
from functools import partial

from django.db import transaction

from scores.ledger import writer
from scores.ledger.writer import LedgerWriter
from scores.models import Profile, StandingRow
from seasons import epochs
from seasons.common import values
from seasons.locks import LockedSeason
from seasons.models import Season

PENDING_AT_ONCE = 50_000


def adopt(player_ids: Collection[str]) -> None:
    if not player_ids:
        return
    live = list(Season.objects.filter(high_water=None).values_list("pk", flat=True))
    lacking = StandingRow.objects.filter(season__in=live, player_id__in=player_ids, region=None, epoch__gt=0)
    by_season: dict[int, list[str]] = {}
    for season_id, player in lacking.values_list("season_id", "player_id").distinct():
        by_season.setdefault(season_id, []).append(player)
    for season_id, players in by_season.items():
        writer.transact([season_id], players, partial(_adopt, players))


def _adopt(players: list[str], locked: dict[int, LockedSeason]) -> None:
    (season,) = locked.values()
    if season.high_water is None:
        ledger = LedgerWriter(season, players)
        for player in players:
            old = ledger.standing(player)
            if (new := ledger.with_region(player, old)) != old:
                ledger.append("region", player, new)
        ledger.write()


def adopt_pending() -> None:
    """Catch what `adopt` cannot see: a first result that was in flight as the profile was stored, or a crash."""
    waiting = Profile.objects.filter(region_pending=True).values_list("pk", flat=True)
    if not (pending := list(waiting[:PENDING_AT_ONCE])):
        return
    for season in Season.objects.filter(high_water=None):
        epochs.wait_for_writers(season)
    for start in range(0, len(pending), values.MAX_BATCH):
        page = pending[start : start + values.MAX_BATCH]
        adopt(page)
        with transaction.atomic():  # The rows are locked in the same order as an upsert locks them.
            locked = list(waiting.filter(pk__in=page).order_by("pk").select_for_update())
            Profile.objects.filter(pk__in=locked).update(region_pending=False)
