"""A seeded season with its index built, and the means to load it while its answers are checked."""

import random
from contextlib import contextmanager

from redis import Redis

from leaderboard.publishing import current_version
from seasons.common import raw_sql
from tests.benchmarks import jobs, load, population
from tests.benchmarks.population import Reference, player
from tests.support.client import ok
from tests.support.live import LiveBoard


class Case:
    def __init__(self, service, spec, report):
        """`spec` is SIZE or SIZE:heap."""
        size, _, shape = spec.partition(":")
        self.service, self.name, self.players = service, f"{shape or 'bell'}-{size}", int(size)
        self.redis = Redis.from_url(service.redis.url)
        self.season = population.seed(self.name, self.players, heap=shape == "heap")
        before = self.used_memory()
        report(f"rebuild {self.name}", **jobs.rebuild(service, self.season, self.players))
        self.bytes_per_player = (self.used_memory() - before) / self.players
        tables = "SELECT pg_total_relation_size('scores_entry_{0}'), pg_total_relation_size('scores_standing_{0}')"
        ledger, standings = raw_sql.rows(tables.format(self.season.pk))[0]
        report(
            f"size {self.name}",
            redis_bytes_per_player=self.bytes_per_player,
            ledger_bytes_per_entry=ledger / self.players,
            standings_bytes_per_player=standings / self.players,
            buckets=len(self.buckets()),
            largest_bucket=max(bucket.size for bucket in self.buckets()),
        )
        self.board, self.reference = LiveBoard(service.api, self.name), Reference(self.season)

    def used_memory(self):
        return self.redis.info("memory")["used_memory"]

    def buckets(self):
        return current_version.manifest_of(self.season, current_version.current(self.season)).buckets

    def wrk(self, kind, route, seconds, **options):
        path = f"{'/internal' if route.startswith('scores:') else ''}/v1/seasons/{self.name}/{route}"
        options = {"url": self.service.url, "key": self.service.key, **options}
        return load.wrk(kind=kind, path=path, players=self.players, seconds=seconds, **options)

    def measure(self, *arguments, **options):
        with self.sampling():
            return self.wrk(*arguments, **options)

    @contextmanager
    def sampling(self, pause=0.5):
        """Ask the routes in turn while the block runs, then compare their answers with the reference."""
        pick, samples = random.Random(self.reference.checked), []

        def ask():
            who = player(pick.randrange(self.players))
            reply = ok(
                [
                    lambda: self.board.get(f"players/{who}/rank"),
                    lambda: self.board.get(f"players/{who}/neighbors", radius=1),
                    lambda: self.board.get("leaderboard/top", limit=2),
                    lambda: self.board.ask("players:lookup", [who, player(0)]),
                ][len(samples) % 4]()
            )
            samples.append((reply["leaderboard_version"], reply.get("members", [reply])))

        with load.repeating(ask, pause):
            yield
        self.reference.check(samples)
