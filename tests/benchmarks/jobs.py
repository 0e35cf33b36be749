"""Runs a long job in a process of its own, to see its time and its peak memory."""

import subprocess
import time
from contextlib import suppress

import psutil

from config.local import processes

PUBLISH = "from leaderboard.publishing import publisher; publisher.publish({}, wait=10)"
ADVANCE = "from django.utils import timezone; from leaderboard import closing; closing.advance({}, now=timezone.now())"


def cpu_seconds(pid):
    """Of a process and all its descendants, ended ones included."""
    total = 0
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def measure(service, players, *command):
    def stores():
        return cpu_seconds(service.postgres.pid), cpu_seconds(service.redis.pid)

    before, started = stores(), time.monotonic()
    peak = own = 0
    with psutil.Popen(processes.rankbook(*command), env=service.env, stdout=subprocess.DEVNULL) as job:
        while job.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak, own = max(peak, job.memory_info().rss), sum(job.cpu_times()[:2])
            time.sleep(0.1)
    assert job.returncode == 0, command
    postgres, redis = (after - earlier for after, earlier in zip(stores(), before, strict=True))
    return {
        "seconds": time.monotonic() - started,
        "cpu_python": own,
        "cpu_postgres": postgres,
        "cpu_redis": redis,
        "cpu_us_per_player": (own + postgres + redis) / players * 1e6,
        "peak_mb": peak / 1e6,
    }


def rebuild(service, season, players):
    return measure(service, players, "rebuild_index", season.slug)


def publish(service, season, changes):
    return measure(service, changes, "shell", "-c", PUBLISH.format(season.pk))


def finalize(service, season, players):
    """The close or the amendment that is due."""
    return measure(service, players, "shell", "-c", ADVANCE.format(season.pk))
