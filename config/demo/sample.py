"""Loads the demo's seasons. Every step may be repeated, so a run that was interrupted is finished by the next."""

import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from config.demo import league, players, preseason, races, welcome
from config.demo.seasons import ACTOR, LIVE, TIERS, WEEKLY, send
from leaderboard.reads import snapshots
from scores import validation
from scores.models import StandingRow
from scores.players import profiles
from seasons import catalog, definitions, series
from seasons.common import values
from seasons.common.errors import Unavailable
from seasons.models import Season, Series, State

PATIENCE_SECONDS = 120


def prepare(url: str, count: int) -> None:
    console = Console(stderr=True, highlight=False)
    preseason.play(count)
    league.play_first_period(count)
    season = _live_season()
    loaded = _count_loaded(season, count)
    if loaded < count and season.state == State.OPEN:
        console.print(f"Loading {count - loaded:,} players. Later runs start without this step.")
        with Progress("Players", BarColumn(), MofNCompleteColumn(), console=console) as progress:
            task = progress.add_task("", total=count, completed=loaded)
            for start in range(loaded, count, values.MAX_BATCH):
                batch = [players.numbered(n + 1) for n in range(start, min(start + values.MAX_BATCH, count))]
                _load_players(batch)
                progress.advance(task, len(batch))
    races.open_season(count)
    league.seat_everyone(count)
    with console.status("Publishing ranks, and amending the preseason's final"):
        _wait_for(lambda: Season.objects.filter(slug=preseason.SLUG, state=State.FINAL).exists())
        preseason.amend()
        _wait_for(lambda: Season.objects.get(slug=preseason.SLUG).finals.count() > 1)
        _wait_for(lambda: league.first_period().state == State.FINAL)
        newest = StandingRow.objects.filter(season=season, player_id=players.id_of(count)).first()
        _wait_for(lambda: _published_version() >= (newest.epoch if newest else 0))
    welcome.greet(url)


def _live_season() -> Season:
    now = timezone.now()
    rules: dict[str, Any] = {"actor": ACTOR, "now": now, "public": True}
    if not Series.objects.filter(slug=WEEKLY).exists():
        prizes = [{"name": "Gold", "max_rank": 10}, {"name": "Silver", "max_rank": 100}]
        series.create(slug=WEEKLY, name="Weekly Cup", cron="weekly", policy="sum", tiers=prizes, **rules)
    found = Season.objects.filter(slug=LIVE).first()
    return found or definitions.create(slug=LIVE, name="Demo Arena: Season 1", policy="latest", tiers=TIERS, **rules)


def _count_loaded(season: Season, count: int) -> int:
    """Players are loaded in order, so the first one missing tells how far an earlier run came."""
    standings = StandingRow.objects.filter(season=season)
    return bisect_left(
        range(1, count + 1), True, key=lambda n: not standings.filter(player_id=players.id_of(n)).exists()
    )


def _load_players(batch: Sequence[players.DemoPlayer]) -> None:
    profiles.upsert([validation.profile({"player_id": p.id, "display_name": p.name}) for p in batch])
    send(LIVE, [{"event_id": "placement", "player_id": p.id, "score": p.skill, "region": p.region} for p in batch])


def _published_version() -> int:
    try:
        return snapshots.read(catalog.current(LIVE, timezone.now()), None, None, lambda snapshot: snapshot.version)
    except Unavailable:  # The index is being rebuilt after a crash.
        return -1


def _wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise CommandError(f"The workers have not caught up in {PATIENCE_SECONDS} s.")
        time.sleep(0.2)
