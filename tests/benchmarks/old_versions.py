"""What a read 50 versions back costs, as a multiple of the same read at the current version.

The reads go through the whole application in this process, and a cost is the CPU time of this process and of Redis.
"""

import random
import time
from statistics import median

from django.test import override_settings
from django_redis import get_redis_connection

from config.access import keys
from leaderboard.index import undo
from leaderboard.publishing import publisher
from tests.benchmarks import population
from tests.benchmarks.population import Reference, player
from tests.support.client import Board, in_process, ok, unique

PLAYERS = 100_000
VERSIONS_BACK = 50
RESULTS_PER_VERSION = 1000
TURNS = 15


def cpu_seconds():
    used = get_redis_connection().info("cpu")
    return time.process_time() + used["used_cpu_sys"] + used["used_cpu_user"]


@override_settings(RANKBOOK_RETENTION_SECONDS=600, RANKBOOK_REPLY_CACHE_SECONDS=0)
def run(service, options, report):
    """It needs only the stores, and no publisher may be running: one would let the old versions expire."""
    pick, season = random.Random(1), population.seed(unique("old"), PLAYERS)
    board = Board(in_process(keys.create(unique("k"), ["read", "write"], actor="benchmark")[1]), season.slug)
    board.rebuild()
    old, reference = board.publish(), Reference(season)

    def anyone(count):
        return [player(number) for number in pick.sample(range(PLAYERS), count)]

    for _ in range(VERSIONS_BACK):
        board.send_batch([{"player_id": who, "score": pick.randrange(1, 500)} for who in anyone(RESULTS_PER_VERSION)])
        publisher.publish(season.pk)
    current = board.publish()
    assert current == old + VERSIONS_BACK

    reads = {
        "lookup of 1,000": lambda version: board.ask("players:lookup", anyone(1000), version=version),
        "rank": lambda version: board.get(f"players/{anyone(1)[0]}/rank", version=version),
        "neighbours": lambda version: board.get(f"players/{anyone(1)[0]}/neighbors", version=version),
        "top 100": lambda version: board.get("leaderboard/top", version=version),
        "distribution": lambda version: board.get("leaderboard/distribution", version=version),
    }
    samples = []
    for name, read in reads.items():
        undo._blocks._entries.clear()  # No kind of read may live on what another has fetched.
        costs = {old: [], current: []}
        for version in [current, old] * TURNS:
            before = cpu_seconds()
            reply = read(version)
            costs[version].append((cpu_seconds() - before) * 1000)
            samples.append((version, ok(reply).get("members", [])[:1]))
        then, now = median(costs[old]), median(costs[current])
        report(f"old version, {name}", ratio=then / now, current_ms=now, old_ms=then, first_old_ms=costs[old][0])
    reference.check(samples)
