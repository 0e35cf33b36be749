"""What a result costs each PostgreSQL server: on one, and on Citus with 1, 2 and 4 workers. It needs Citus locally."""

import random
from contextlib import contextmanager
from operator import sub

from tests.benchmarks import jobs, load
from tests.benchmarks.population import RULES, player
from tests.support import citus, servers
from tests.support.live import Service

WORKERS = (0, 1, 2, 4)
BATCHES = 40


class Distributed(Service):
    shards = 16


@contextmanager
def database(workers):
    """Its URL, and its servers with the coordinator first."""
    if workers:
        with citus.own_cluster(workers) as cluster:
            yield cluster.create_database("measured"), cluster.nodes
    else:
        with servers.postgres() as server:
            yield server.url, [server]


def run(service, options, report):
    for workers in map(int, options.only or WORKERS):
        with database(workers) as (url, nodes), servers.redis() as redis, Distributed(url, redis.url, workers=2) as up:
            season = up.make_season(**RULES)
            for first in range(0, options.players, 1000):
                season.send_batch({"player_id": player(n), "score": 1} for n in range(first, first + 1000))
            season.publish()
            for kind, send in (("in batches of 1,000", batches), ("sent singly", singles)):
                citus.run(url, "ANALYZE scores_entry, scores_standing")
                send(up, season, options)  # This opens the connections, and fills their caches.
                season.send(player(0), 1)
                season.publish()
                before, entries = used(nodes), count(url)
                send(up, season, options)
                season.send(player(0), 1)
                season.publish()
                spent, results = used(nodes), count(url) - entries
                cpu, wal = zip(*(map(sub, new, old) for old, new in zip(before, spent, strict=True)), strict=True)
                report(
                    f"{workers} workers, {kind}",
                    results=results,
                    cpu_us=[round(seconds / results * 1e6) for seconds in cpu],
                    wal_bytes=[round(size / results) for size in wal],
                    busiest_share=max(cpu) / sum(cpu),
                )


def batches(service, season, options):
    pick = random.Random(1)
    for _ in range(BATCHES):
        season.send_batch(load.results(pick, options.players, 1000))


def singles(service, season, options):
    path = f"/internal/v1/seasons/{season.id}/scores:apply"
    shape = {"players": options.players, "seconds": options.seconds, "connections": 64}
    load.wrk(service.url, "apply", path, key=service.key, **shape)


def used(nodes):
    """Each server's CPU seconds and bytes of WAL so far."""
    wal = "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint"
    return [(jobs.cpu_seconds(node.pid), citus.run(node.url, wal)[0][0]) for node in nodes]


def count(url):
    return citus.run(url, "SELECT last_value FROM scores_entry_id")[0][0]
