"""Two seasons that differ in one thing, measured in turns within one run."""

import statistics

from django.utils import timezone
from redis import Redis

from leaderboard.publishing import current_version
from scores.ledger import epoch_reader
from seasons import lifecycle
from tests.benchmarks import jobs, load
from tests.support.live import LiveBoard

ROUNDS = 3
WORKERS = ("publish", "jobs", "beat")


def build(service, season, size):
    """Gives the index's bytes for each standing."""
    with Redis.from_url(service.redis.url) as redis:
        before = redis.info("memory")["used_memory"]
        jobs.rebuild(service, season, size)
        assert current_version.manifest_of(season, current_version.current(season)).players == size
        return (redis.info("memory")["used_memory"] - before) / size


def wrk(service, season, kind, route, **options):
    """Requests a second. What they wrote is published before this returns."""
    path = f"{'/internal' if route.startswith('scores:') else ''}/v1/seasons/{season.slug}/{route}"
    rate = load.wrk(service.url, kind, path, **{"key": service.key, **options})["rate"]
    LiveBoard(service.api, season.slug).wait_for_version(epoch_reader.newest_epoch(season))
    return rate


def in_turns(name, report, base, other):
    """`base` and `other` each give one figure. The first turn warms both up."""
    turns = [(base(), other()) for _ in range(1 + ROUNDS)][1:]
    ratios = [second / first for first, second in turns]
    first, second = (statistics.median(figures) for figures in zip(*turns, strict=True))
    report(name, ratio=second / first, lowest=min(ratios), highest=max(ratios), base=first, other=second)


def closes(service, name, report, seasons, size):
    """No worker may be running, as each close is timed in a process of its own."""
    figures = []
    for season in seasons:
        lifecycle.close(season, actor="benchmark", now=timezone.now())
        figures.append(jobs.finalize(service, season, size))
        assert season.finals.exists()
    first, second = figures
    report(name, ratio=second["seconds"] / first["seconds"], base_seconds=first["seconds"], **second)
    report(f"{name}, base", **first)
