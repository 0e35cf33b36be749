"""A racing season with several boards. Each race is one atomic batch: its points, its lap times and its win."""

import random
import uuid
from typing import Any

from django.db import transaction
from django.utils import timezone

from config.demo import players
from config.demo.seasons import ACTOR, RACING, send
from seasons import catalog, definitions
from seasons.models import Season, State

TRACKS = {"harbour": 74_000, "canyon": 91_000, "glacier": 108_000, "old-town": 63_000}  # a good lap, in milliseconds
CARS = ("Comet GT", "Kestrel RS", "Mamba V8", "Nomad Rally", "Orca E1")
POINTS = (25, 18, 15, 12, 10, 8, 6, 4, 2, 1)  # by finishing place
LAPS = 5
MOST_DRIVERS = 300
FIRST_RACES = 40
LAP_RULES = {
    "order": "asc",
    "format": "duration",
    "decimals": 3,
    "max_score": 3_600_000,
    "tiebreakers": [{"name": "lap", "order": "asc"}],
    "show_metadata": True,
}


@transaction.atomic
def open_season(count: int) -> None:
    """Creates the season, and runs enough races to fill its boards."""
    if Season.objects.filter(slug=RACING).exists():
        return
    boards: list[dict[str, Any]] = [{"board_id": "wins", "name": "Race wins", "policy": "sum"}]
    for track, good_lap in TRACKS.items():
        medals = [{"name": "Gold", "score": good_lap + 1500}, {"name": "Silver", "score": good_lap + 3000}]
        name = track.replace("-", " ").title()
        boards.append({"board_id": f"track-{track}", "name": f"{name}: fastest lap", "tiers": medals, **LAP_RULES})
    rules = {"name": "Demo Racing", "policy": "sum", "public": True, "boards": boards}
    definitions.create(actor=ACTOR, now=timezone.now(), slug=RACING, **rules)
    for track in list(TRACKS) * (FIRST_RACES // len(TRACKS)):
        _race(track, count)


def play(count: int) -> None:
    if catalog.current(RACING, timezone.now()).state == State.OPEN:
        _race(random.choice(list(TRACKS)), count)


def _race(track: str, count: int) -> None:
    drivers = map(players.numbered, random.sample(range(1, min(count, MOST_DRIVERS) + 1), len(POINTS)))
    laps = {driver: [_lap_time(track, driver) for _ in range(LAPS)] for driver in drivers}
    race_id = f"race-{uuid.uuid4().hex[:12]}"
    results = []
    for place, driver in enumerate(sorted(laps, key=lambda driver: sum(laps[driver]))):
        own = {"event_id": race_id, "match_id": race_id, "player_id": driver.id, "region": driver.region}
        fastest = min(laps[driver])
        details = {"tiebreakers": {"lap": laps[driver].index(fastest) + 1}, "metadata": {"car": random.choice(CARS)}}
        results.append({**own, "score": POINTS[place]})
        results.append({**own, "board_id": f"track-{track}", "score": fastest, **details})
        if place == 0:
            results.append({**own, "board_id": "wins", "score": 1})
    send(RACING, results, atomic=True)


def _lap_time(track: str, driver: players.DemoPlayer) -> int:
    return TRACKS[track] + round(random.gauss(4 * (2500 - driver.skill), 700))
