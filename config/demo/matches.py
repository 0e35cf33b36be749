"""Simulated matches, for as long as the demo runs."""

import logging
import random
import time
import uuid
from contextlib import suppress

from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from config.demo import league, players, races
from config.demo.seasons import LIVE, WEEKLY, send
from leaderboard.index.errors import IndexFailure
from leaderboard.reads import snapshots
from seasons import catalog
from seasons.common import values
from seasons.common.errors import Problem
from seasons.models import State

log = logging.getLogger(__name__)

PLAYERS_A_MATCH = 10
CONTENDERS = 15
SWING = 45  # the standard deviation of a rating around its player's skill


def play(count: int) -> None:
    while True:
        try:
            with suppress(Problem, IndexFailure):  # A visitor may close or edit the seasons as they please.
                _match(count)
            with suppress(Problem):
                races.play(count)
            with suppress(Problem):
                league.play(count)
        except (OperationalError, InterfaceError) as error:
            log.warning("The demo's match was not played: %s", error)
            connection.close()
        time.sleep(1)


def _match(count: int) -> None:
    """Plays ten random players and one of the leaders. Otherwise the top of the board would hardly ever change."""
    now = timezone.now()
    numbers = {*random.sample(range(1, count + 1), PLAYERS_A_MATCH), *_contender(count)}
    match_id = f"m-{uuid.uuid4().hex[:12]}"
    match = {"event_id": match_id, "match_id": match_id, "finished_at": values.rfc3339(now)}
    ratings, points = [], []
    for player in map(players.numbered, numbers):
        result = {**match, "player_id": player.id, "region": player.region}
        ratings.append({**result, "score": max(0, round(random.gauss(player.skill, SWING)))})
        points.append({**result, "score": round(random.triangular(0, player.skill / 20))})
    for season_id, results in ((LIVE, ratings), (WEEKLY, points)):
        if catalog.current(season_id, now).state == State.OPEN:
            send(season_id, results)


def _contender(count: int) -> list[int]:
    """Picks at most one of the leaders, and never a player whom a visitor has added."""
    top = snapshots.read(catalog.current(LIVE, timezone.now()), None, None, lambda at: at.board.page(None, CONTENDERS))
    numbers = [number for member in top if (number := players.number_of(member.player_id)) and number <= count]
    return random.sample(numbers, min(1, len(numbers)))
