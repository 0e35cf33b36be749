"""The same number of standings on one board, and spread over many."""

import random
import statistics
import time
from functools import partial

from tests.benchmarks import many_seasons, pairs, population
from tests.benchmarks.population import player
from tests.support.client import ok
from tests.support.live import LiveBoard

STANDINGS_PER_BOARD = 100
IDLE_SECONDS = 15
# The request, and its connections. A `top` of ten is asked with a parameter that keeps it out of the reply cache.
WORK = {
    "rank": ("get", "players/PLAYER/rank?board_id=BOARD", 64),
    "neighbors": ("get", "players/PLAYER/neighbors?board_id=BOARD", 64),
    "uncached top": ("get", "leaderboard/top?limit=10&unique=PLAYER&board_id=BOARD", 16),
    "apply": ("apply", "scores:apply", 64),
    "batch": ("batch", "scores:batchApply", 8),
    # With boards, the same standings belong to a tenth of the players, so concurrent batches wait for each other.
    "batch at 1": ("batch", "scores:batchApply", 1),
}


def run(service, options, report):
    def wanted(part):
        return not options.only or part in options.only

    size, count = options.players, options.players // STANDINGS_PER_BOARD
    seasons, memory = [], []
    for name, boards in (("one", 0), ("many", count)):
        seasons.append(population.seed(name, size, boards=boards))
        memory.append(pairs.build(service, seasons[-1], size))
    report(f"{count} boards: memory", ratio=memory[1] / memory[0], base=memory[0], other=memory[1])
    for name in service.commands:
        service.start(name)
    service.wait_until_ready()
    if wanted("idle"):
        idle = many_seasons.idle_cost(service, IDLE_SECONDS)
        report(f"{count} boards: idle, beside the season with one", **idle)
    one, many = seasons
    for name, (kind, route, connections) in WORK.items():
        if wanted(name):
            ask = partial(pairs.wrk, service, players=size, seconds=options.seconds, connections=connections)
            base = partial(ask, one, kind, route.replace("BOARD", "main"))
            pairs.in_turns(f"{count} boards: {name}", report, base, partial(ask, many, kind, route, boards=count))
    if wanted("lists"):
        report(f"{count} boards: lists", **lists(LiveBoard(service.api, many.slug)))
    if wanted("visible"):
        report(f"{count} boards: visible", **visible(LiveBoard(service.api, many.slug), size, count))
    for name in pairs.WORKERS:
        service.kill(name)
    if wanted("close"):
        pairs.closes(service, f"{count} boards: close", report, seasons, size)


def lists(season):
    def median_ms(ask):
        times = []
        for number in range(20):
            started = time.perf_counter()
            ask(number)
            times.append(1000 * (time.perf_counter() - started))
        return statistics.median(times)

    def ranks(number):
        assert len(season.pages(f"players/{player(number)}/ranks", "ranks")) == 10

    return {"a_players_ranks_ms": median_ms(ranks), "100_boards_ms": median_ms(lambda n: ok(season.get("boards", n=n)))}


def visible(season, size, count):
    """Each batch changes 5,000 standings, on about as many boards. One of them is then read back."""
    pick, waits = random.Random(1), []
    for _ in range(10):
        numbers = pick.sample(range(size), 5000)
        started = time.monotonic()
        replies = season.send_batch(
            {"player_id": player(n // 10), "board_id": f"track-{n * 7919 % count}", "score": 1} for n in numbers
        )
        season.publish()
        waits.append(time.monotonic() - started)
        last = replies[-1]
        assert season.rank(last["player_id"], board_id=last["board_id"])["score"] == last["score"]
    return {"median_seconds": statistics.median(waits), "max_seconds": max(waits)}
