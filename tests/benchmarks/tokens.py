"""Reads with many players' tokens, beside the same reads with one key."""

import tempfile
from functools import partial

from tests.benchmarks import pairs, population
from tests.benchmarks.population import player
from tests.support.credentials import token

CONNECTIONS = 64
# wrk cannot tell its connections apart, so it takes the tokens in turn. With this many, no two requests that are in
# flight share one, and no player comes near their rate.
TOKENS = 5000
ROUTES = {"rank": "players/PLAYER/rank", "neighbors": "players/PLAYER/neighbors", "top": "leaderboard/top?limit=10"}


def run(service, options, report):
    size = options.players
    season = population.seed("tokens", size)
    pairs.build(service, season, size)
    for name in ("web", *pairs.WORKERS):
        service.start(name)
    service.wait_until_ready()
    with tempfile.NamedTemporaryFile("w") as tokens, tempfile.NamedTemporaryFile("w") as keys:
        for number in range(TOKENS):
            print(token(service.api, player(number), season.slug, ttl_seconds=86_400), file=tokens, flush=True)
        print(service.key, file=keys, flush=True)  # From a file too, so that wrk does the same work on both sides.
        for name in options.only or ROUTES:
            load = {"players": size, "seconds": options.seconds, "connections": CONNECTIONS}
            ask = partial(pairs.wrk, service, season, "get", ROUTES[name], **load)
            pairs.in_turns(f"tokens: {name}", report, *(partial(ask, key=f"@{file.name}") for file in (keys, tokens)))
