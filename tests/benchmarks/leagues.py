"""A series with a league, beside one without. Both close a full period, and the same players then come back."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

from django.utils import timezone

from seasons import series
from seasons.models import Season
from tests.benchmarks import pairs, population
from tests.benchmarks.population import player
from tests.support.client import ok
from tests.support.live import LiveBoard

LEAGUE = {"divisions": ["bronze", "silver", "gold"], "cohort_size": 30, "promote": 7, "relegate": 5}
WRITERS = 4


def run(service, options, report):
    size, periods = options.players, []
    for name, league in (("plain", None), ("league", LEAGUE)):
        rules = {"slug": name, "cron": "monthly", "grace_seconds": 0, "league": league, **population.RULES}
        periods.append(
            population.fill(series.create(actor="benchmark", now=timezone.now(), **rules).seasons.earliest("id"), size)
        )
    memory = [pairs.build(service, period, size) for period in periods]
    report("league: memory", ratio=memory[1] / memory[0], base=memory[0], other=memory[1])
    service.start("web")
    ask = partial(pairs.wrk, service, periods[1], "get", players=size, seconds=options.seconds, connections=64)
    for name in pairs.WORKERS:
        service.start(name)
    service.wait_until_ready()
    pairs.in_turns(
        "league: read, against neighbors",
        report,
        *(partial(ask, f"players/PLAYER/{r}") for r in ("neighbors", "league")),
    )
    for name in pairs.WORKERS:
        service.kill(name)
    pairs.closes(service, "league: close", report, periods, size)
    for name in pairs.WORKERS:
        service.start(name)
    service.wait_until_ready()
    boards = [LiveBoard(service.api, Season.objects.get(previous_slug=period.slug).slug) for period in periods]
    turn = min(50_000, size // (1 + pairs.ROUNDS))
    pairs.in_turns(
        "league: first results", report, *(partial(first_results, b, count(0, turn), turn, size) for b in boards)
    )
    seat = ok(boards[1].get(f"players/{player(0)}/league"))
    assert (seat["placement"], seat["previous_division"]) == ("seated", "bronze")


def first_results(season, starts, turn, size):
    """Results a second, from the first request until the last result is visible."""

    def send(first):
        season.send_batch(
            {"player_id": player(n * 7919 % size), "score": 1 + n % 500} for n in range(first, first + 1000)
        )

    start, started = next(starts), time.monotonic()
    with ThreadPoolExecutor(WRITERS) as writers:
        list(writers.map(send, range(start, start + turn, 1000)))
    season.publish()
    return turn / (time.monotonic() - started)
