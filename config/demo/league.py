"""A weekly league. Its first period is over, so the players of the running one have been promoted and relegated."""

import random
import uuid
from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from config.demo import players
from config.demo.seasons import ACTOR, LEAGUE, send
from scores.corrections import batches
from seasons import catalog, lifecycle, series
from seasons.common import values
from seasons.models import Season, Series, State

MOST_PLAYERS = 600
PLAYERS_A_MATCH = 20
LEAST_SKILL = {"Bronze": 0, "Silver": 1400, "Gold": 1650, "Diamond": 1900}  # for a player's first division
RULES = {"divisions": list(LEAST_SKILL), "cohort_size": 30, "promote": 7, "relegate": 5}


@transaction.atomic
def play_first_period(count: int) -> None:
    """Creates the series, brings the divisions over, and plays and closes a period. The workers make its final."""
    if Series.objects.filter(slug=LEAGUE).exists():
        return
    rules = {"name": "Demo League", "cron": "weekly", "policy": "sum", "public": True, "grace_seconds": 0}
    now = timezone.now()
    period = series.create(actor=ACTOR, now=now, slug=LEAGUE, league=RULES, **rules).seasons.earliest("pk")
    grounds = {"kind": "set_division", "reason": "Brought over from the old league.", "requested_by": ACTOR}
    asked = [{**grounds, "player_id": p.id, "division": _division(p)} for p in map(players.numbered, _numbers(count))]
    batches.apply(period, batches.parse(asked, actor=ACTOR, now=now), actor=ACTOR, now=now)
    _match(_numbers(count), most=1000)
    lifecycle.close(period, actor=ACTOR, now=timezone.now())


def first_period() -> Season:
    return Season.objects.filter(series__slug=LEAGUE).earliest("pk")


def seat_everyone(count: int) -> None:
    """Gives every player a result in the running period, which may be a new one since the demo last ran."""
    _match(_numbers(count), most=300)


def play(count: int) -> None:
    numbers = _numbers(count)
    _match(random.sample(numbers, min(PLAYERS_A_MATCH, len(numbers))), most=50)


def _numbers(count: int) -> range:
    return range(1, min(count, MOST_PLAYERS) + 1)


def _division(player: players.DemoPlayer) -> str:
    return [name for name, least in LEAST_SKILL.items() if player.skill >= least][-1]


def _match(numbers: Iterable[int], *, most: int) -> None:
    now = timezone.now()
    if catalog.current(LEAGUE, now).state == State.OPEN:
        match = {"event_id": f"m-{uuid.uuid4().hex[:12]}", "finished_at": values.rfc3339(now)}
        results = [
            {**match, "player_id": p.id, "region": p.region, "score": random.randrange(most * p.skill // 2500 + 1)}
            for p in map(players.numbered, numbers)
        ]
        send(LEAGUE, results)
