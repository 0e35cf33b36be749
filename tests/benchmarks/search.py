"""The search among many profiles, the upgrade that indexes them, and what the index adds to a result."""

import statistics
import time
import uuid
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import psutil
from django.db import connection

from scores.players import search
from seasons.common import raw_sql
from tests.benchmarks import population
from tests.support import client

REPEATS = 3
WRITES = 15

# One in 20 is called Alex, and one in 100 Zoë. Each surname is rare. The last 30% of the ids are in two clans.
PROFILES = """
INSERT INTO scores_profile (player_id, display_name, region_pending)
SELECT player_id, CASE WHEN n > 0.97 * %(players)s THEN '[OMEGA] ' WHEN n > 0.7 * %(players)s THEN '[PSI] ' ELSE '' END
    || CASE WHEN n %% 20 = 0 THEN 'Alex' WHEN n %% 100 = 1 THEN 'Zoë' ELSE initcap(left(md5((n %% 5000)::text), 6)) END
    || ' ' || initcap(translate(left(md5(n::text), 9), '0123456789', 'ghiklmnrst')), false
FROM (SELECT player_id, row_number() OVER (ORDER BY player_id) AS n FROM scores_standing) AS numbered
"""
QUERIES = ("nobodyatall", "zoe", "alex", "alex gh", "omega", "psi", "a", "player", "0", population.player(123)[:-1])


def _milliseconds(call, clock=time.perf_counter):
    started = clock()
    call()
    return (clock() - started) * 1000


def _server_cpu():
    """The seconds that PostgreSQL has worked for this connection. A busy machine does not stretch them."""
    return sum(psutil.Process(connection.connection.info.backend_pid).cpu_times()[:2])


def run(service, options, report):
    search.SEASONS_SECONDS = 60  # A slow search is measured, not stopped.
    large = population.seed("large", options.players)
    raw_sql.results("ALTER TABLE scores_profile DISABLE TRIGGER index_name")
    raw_sql.results(PROFILES, {"players": options.players})
    raw_sql.results("ALTER TABLE scores_profile ENABLE TRIGGER index_name")
    small = population.seed("small", 100)
    migration = import_module("scores.migrations.0006_search_words")
    upgrade = _milliseconds(lambda: migration.add_known_players(None, SimpleNamespace(connection=connection)))
    [(size,)] = raw_sql.rows("SELECT pg_total_relation_size('scores_searchwords')")
    report("search index", upgrade_seconds=upgrade / 1000, bytes_per_player=size / options.players)
    raw_sql.results("VACUUM ANALYZE scores_searchwords")
    for season in (large, small):
        ranked = search.Among(f"SELECT player_id FROM scores_standing_{season.pk} WHERE NOT banned", {})
        board = partial(search.find, among=ranked, limit=20, seconds=60)
        for name, find in (("board", board), ("admin", partial(search.in_seasons, [season], limit=25))):
            slowest = {text: max(_milliseconds(partial(find, text)) for _ in range(REPEATS)) for text in QUERIES}
            report(f"search {name} {season.slug}, slowest ms", **slowest)
            worked = {text: _milliseconds(partial(find, text), _server_cpu) for text in QUERIES}
            report(f"search {name} {season.slug}, ms of CPU", **worked)
    _measure_writes(client.in_process(service.key), report)


def _measure_writes(api, report):
    """Batches of 1,000 first results, of players whom the index must learn, and of those whom it knows."""
    times = {"new_player": [], "known_player": []}
    first, second = client.Board.create(api), client.Board.create(api)

    def send(name, board, players):
        results = [{"player_id": player, "score": 1} for player in players]
        times[name].append(_milliseconds(lambda: board.send_batch(results)))

    for _ in range(WRITES):
        players = [f"user-{uuid.uuid4().hex[:16]}" for _ in range(1000)]
        send("new_player", first, players)
        send("known_player", second, players)
    report("first result in a season, median µs", **{name: statistics.median(each) for name, each in times.items()})
