"""Many small seasons: how soon their writes are visible while all are busy, and what they cost while all are idle."""

import http.client
import json
import statistics
import time
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor

from redis import Redis

from config.local.ports import LOOPBACK
from tests.benchmarks import jobs, load
from tests.support.client import unique
from tests.support.stack import wait_for

PLAYERS = 20
WRITERS = 8
WATCH_SECONDS = 0.1
SETTLING_SECONDS = 3
WARMING_SECONDS = 5
LIST_UIDS = "from seasons.models import Season\nfor season in Season.objects.all(): print(season.slug, season.uid)"
READ_VERSIONS = "local v = {} for i, key in ipairs(KEYS) do v[i] = redis.call('HGET', key, 'version') end return v"


def run(service, options, report):
    parts = [part for part in ("idle", "busy") if not options.only or part in options.only]
    if not parts:
        return
    for name in service.commands:
        service.start(name)
    service.wait_until_ready()
    seconds, boards = options.season_seconds, add_seasons(service, 1)
    if "idle" in parts:
        one = idle_cost(service, seconds)
        report("1 idle season", **one)
    if "busy" in parts:
        boards += add_seasons(service, options.busy_seasons - 1)
        busy(service, boards, WARMING_SECONDS)  # Each connection to PostgreSQL first has to load each season's tables.
        report(f"{len(boards)} busy seasons", **busy(service, boards, seconds))
    if "idle" in parts:
        boards += add_seasons(service, options.idle_seasons - len(boards))
        many = idle_cost(service, seconds)
        ratios = {"commands_ratio": many["redis_commands"] / one["redis_commands"]}
        report(f"{len(boards)} idle seasons", **ratios, cpu_ratio=many["cpu_ms"] / one["cpu_ms"], **many)


def add_seasons(service, count):
    boards = [service.make_season(policy="sum") for _ in range(count)]
    for board in boards:
        board.send_batch([{"player_id": f"p{n}", "score": n} for n in range(PLAYERS)])
    for board in boards:
        board.publish()
    return boards


def cpu_seconds(service):
    workers = [name for name in service.commands if name != "web"]
    return {
        "workers": sum(jobs.cpu_seconds(service.pid(name)) for name in workers),
        "postgres": jobs.cpu_seconds(service.postgres.pid),
        "redis": jobs.cpu_seconds(service.redis.pid),
    }


def cpu_ms_since(before, service, *, per):
    spent = {f"{part}_ms": (now - before[part]) * 1000 / per for part, now in cpu_seconds(service).items()}
    return {"cpu_ms": sum(spent.values()), **spent}


def idle_cost(service, seconds):
    """In one second. The commands include those that scripts run."""
    time.sleep(SETTLING_SECONDS)
    with Redis.from_url(service.redis.url) as redis:
        before, commands = cpu_seconds(service), redis.info("stats")["total_commands_processed"]
        time.sleep(seconds)
        commands = redis.info("stats")["total_commands_processed"] - commands
    return {"redis_commands": commands / seconds, **cpu_ms_since(before, service, per=seconds)}


def busy(service, boards, seconds):
    """Writes leave on a timetable, and each one's wait counts from when it was due to leave.

    A version counts as visible once the season's pointer names it. Asking every season over HTTP as often would take
    both cores. The CPU is that of one write, with its share of a version.
    """
    totals = [sum(score for _, score, _ in board.ranks()) for board in boards]
    uids = dict(line.split() for line in service.run("shell", "-v0", "-c", LIST_UIDS, check=True).stdout.splitlines())
    pointers = [f"rb:{{{uids[board.id]}}}:pointer" for board in boards]
    seen = [[] for _ in boards]
    with Redis.from_url(service.redis.url) as redis:

        def watch():
            versions = redis.eval(READ_VERSIONS, len(pointers), *pointers)
            for history, version in zip(seen, map(int, versions), strict=True):
                if not history or history[-1][0] != version:
                    history.append((version, time.monotonic()))

        before, web, own = cpu_seconds(service), jobs.cpu_seconds(service.pid("web")), time.process_time()
        with load.repeating(watch, WATCH_SECONDS), ThreadPoolExecutor(WRITERS) as writers:
            started = time.monotonic()
            shares = [writers.submit(write, service, boards, seconds, started, first) for first in range(WRITERS)]
            sent = [item for share in shares for item in share.result()]
            elapsed = time.monotonic() - started
            for place, version, _ in sent:
                boards[place].acknowledged = max(boards[place].acknowledged, version)
            wait_for(lambda: all(h and h[-1][0] >= board.acknowledged for h, board in zip(seen, boards, strict=True)))
    versions = sum(history[-1][0] - history[0][0] for history in seen)
    cost = cpu_ms_since(before, service, per=len(sent))
    cost["web_ms"] = (jobs.cpu_seconds(service.pid("web")) - web) * 1000 / len(sent)
    cost["cpu_ms"] += cost["web_ms"]
    cost["benchmark_ms"] = (time.process_time() - own) * 1000 / len(sent)
    for board, total in zip(boards, totals, strict=True):
        version = board.publish()
        assert sum(score for _, score, _ in board.ranks(version=version)) == total + seconds
    waits = [seen[place][bisect_left(seen[place], (version,))][1] - due for place, version, due in sent]
    return {
        "writes_per_second": len(sent) / elapsed,
        "visible_p50_seconds": statistics.median(waits),
        "visible_p99_seconds": statistics.quantiles(waits, n=100, method="inclusive")[98],
        "visible_max_seconds": max(waits),
        "versions_per_second": versions / elapsed,
        **cost,
    }


def write(service, boards, seconds, started, first):
    """One writer's share, as (season's place, version, time due). http.client leaves the server more CPU than httpx."""
    connection, sent = http.client.HTTPConnection(LOOPBACK, service.port), []
    headers = {"Authorization": f"Bearer {service.key}", "Content-Type": "application/json"}
    for number in range(first, len(boards) * seconds, WRITERS):
        second, place = divmod(number, len(boards))
        due = started + number / len(boards)
        time.sleep(max(0, due - time.monotonic()))
        body = json.dumps({"event_id": unique("e"), "player_id": f"p{second % PLAYERS}", "score": 1}).encode()
        connection.request("POST", f"/internal/v1/seasons/{boards[place].id}/scores:apply", body, headers)
        sent.append((place, json.load(connection.getresponse())["visible_from_version"], due))
    connection.close()
    return sent
