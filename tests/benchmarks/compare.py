"""Rankbook beside the usual design: the same stores, server and number of processes, taking turns."""

import random
import statistics
import sys
import time

from config.local.ports import LOOPBACK, free_port
from leaderboard.publishing import current_version, publisher
from seasons.common import raw_sql
from tests.benchmarks import jobs, load, mixed
from tests.benchmarks.case import Case
from tests.benchmarks.population import TOP_SCORE, player
from tests.support import nginx
from tests.support.stack import wait_for

ROUNDS = 5
CHANGES = 50_000
KEY = "baseline"
BASELINE = {"DJANGO_SETTINGS_MODULE": "tests.benchmarks.baseline.settings"}
RANK = ("get", "players/PLAYER/rank")
APPLY = ("apply", "scores:apply")
TOP = ("get", "leaderboard/top")
NEIGHBORS = ("get", "players/PLAYER/neighbors")
# Rankbook's request, the baseline's, how many of the baseline's one of Rankbook's stands for, and the connections.
WORK = {
    "top": (TOP, TOP, 1, 64),
    "uncached top": (("get", "leaderboard/top?unique=PLAYER"), TOP, 1, 16),
    "rank at 1": (RANK, RANK, 1, 1),
    "rank at 8": (RANK, RANK, 1, 8),
    "rank": (RANK, RANK, 1, 64),
    "neighbors": (NEIGHBORS, NEIGHBORS, 1, 64),
    "lookup": (("lookup", "players:lookup"), RANK, 1000, 8),
    "apply at 1": (APPLY, APPLY, 1, 1),
    "apply": (APPLY, APPLY, 1, 64),
    "batch": (("batch", "scores:batchApply"), APPLY, 1000, 8),
}


def run(service, options, report):
    def wanted(part):
        return not options.only or part in options.only

    case = Case(service, str(options.players), report)
    bare = fill_sorted_set(case)
    report("memory", rankbook=case.bytes_per_player, baseline=bare, ratio=case.bytes_per_player / bare)
    service.start("web")
    if wanted("bare"):
        without_http(case, options.seconds, report)
    if wanted("publish"):
        publish(case, report)
    baseline = start_baseline(service, options.workers)
    for name in ("publish", "jobs", "beat"):
        service.start(name)
    service.wait_until_ready()
    peaks = {}
    for name in WORK:
        if wanted(name) or (wanted("mixed") and name in ("rank", "batch")):
            peaks[name] = side_by_side(case, baseline, name, options.seconds, report)
    if wanted("nginx"):
        behind_nginx(case, options, report)
    if wanted("mixed"):
        rates = {"results_per_second": peaks["batch"] / 3, "reads_per_second": peaks["rank"] / 3}
        report("mixed", **mixed.run(case, **rates, seconds=options.mixed_seconds))
    if wanted("backlog"):
        backlogs(case, report)
    report("sampled answers", checked=case.reference.checked)


def fill_sorted_set(case):
    """Gives its bytes per player."""
    before = case.used_memory()
    for page in raw_sql.pages(f"SELECT player_id, score FROM scores_standing_{case.season.pk}", size=1000):
        case.redis.zadd(KEY, dict(page))
    # A hash table that is still growing counts twice; look-ups finish the move.
    for first in range(0, case.players, 1000):
        case.redis.zmscore(KEY, [player(number) for number in range(first, first + 1000)])
    return (case.used_memory() - before) / case.players


def start_baseline(service, workers):
    service.start(
        "tables", [sys.executable, *["-m", "django", "migrate", "baseline", "--run-syncdb", "-v0"]], env=BASELINE
    )
    wait_for(lambda: not service.running("tables"))
    port = free_port()
    options = ["--interface=wsgi", "--no-ws", "--log-level=error", "--http=1", "--blocking-threads=4"]
    options += ["--backpressure=1024", f"--host={LOOPBACK}", f"--port={port}", f"--workers={workers}"]
    command = [sys.executable, "-m", "granian", *options, "tests.benchmarks.baseline.wsgi:application"]
    service.start("baseline", command, env=BASELINE)
    return f"http://{LOOPBACK}:{port}"


def side_by_side(case, baseline, name, seconds, report):
    """The medians of several turns. Rankbook's writes are published meanwhile, on the same cores."""
    ours, (kind, route), items, connections = WORK[name]
    service, turns = case.service, []
    parts = {
        "web": service.pid("web"),
        "publisher": service.pid("publish"),
        "postgres": service.postgres.pid,
        "redis": service.redis.pid,
    }
    for length in (1, *[seconds] * ROUNDS):  # The first turn warms both up.
        clients = connections if items == 1 else 16
        theirs = load.wrk(baseline, kind, f"/{route}", players=case.players, seconds=length, connections=clients)
        with case.sampling():
            before = {part: jobs.cpu_seconds(pid) for part, pid in parts.items()}
            found = case.wrk(*ours, length, connections=connections)
            case.board.send(player(0), 0)
            case.board.publish()
            done = found["rate"] * items * length
            cost = {f"{part}_us": (jobs.cpu_seconds(pid) - before[part]) / done * 1e6 for part, pid in parts.items()}
        rate = found["rate"] * items
        turns.append({"rankbook": rate, "baseline": theirs["rate"], "p99_ms": found["p99_ms"], **cost})
    return summarize(name, turns[1:], report)


def summarize(name, turns, report):
    middle = {figure: statistics.median(turn[figure] for turn in turns) for figure in turns[0]}
    ratios = [turn["rankbook"] / turn["baseline"] for turn in turns]
    report(name, ratio=middle["rankbook"] / middle["baseline"], lowest=min(ratios), highest=max(ratios), **middle)
    return middle["rankbook"]


def behind_nginx(case, options, report):
    """The public top 100, against Rankbook's own reply cache."""
    turns = []
    with nginx.running(case.service.url, workers=options.workers) as proxy:
        for _ in range(ROUNDS):
            through, direct = (
                case.measure("get", "leaderboard/top", options.seconds, url=url, key="")["rate"]
                for url in (proxy, case.service.url)
            )
            turns.append({"rankbook": through, "baseline": direct})
    summarize("nginx", turns, report)


def publish(case, report):
    """One process each. Rankbook's time runs from the seal to the flip, and so includes reading the ledger.

    The CPU is that of one published change. This process and Redis work at once, but both wait for PostgreSQL.
    """
    pick, turns, service = random.Random(3), [], case.service

    def cpu_seconds():
        stores = {"postgres": jobs.cpu_seconds(service.postgres.pid), "redis": jobs.cpu_seconds(service.redis.pid)}
        return {"publisher": time.process_time(), **stores}

    for _ in range(ROUNDS):
        players = [player(number) for number in pick.sample(range(case.players), min(CHANGES, case.players // 2))]
        scores = [(who, pick.randrange(TOP_SCORE)) for who in players]
        case.board.send_batch([{"player_id": who, "score": pick.randint(1, 500)} for who in players])
        before, started = cpu_seconds(), time.perf_counter()
        publisher.publish(case.season.pk)
        rate = len(players) / (time.perf_counter() - started)
        cost = {f"{part}_us": (now - before[part]) / len(players) * 1e6 for part, now in cpu_seconds().items()}
        started = time.perf_counter()
        pipeline = case.redis.pipeline(transaction=False)
        for start in range(0, len(scores), 1000):
            pipeline.zadd(KEY, dict(scores[start : start + 1000]))
        pipeline.execute()
        turns.append({"rankbook": rate, "baseline": len(players) / (time.perf_counter() - started), **cost})
        assert current_version.current(case.season).version == case.board.acknowledged
    summarize("publish", turns, report)


def backlogs(case, report):
    """One process catches up on what was accepted while no worker ran."""
    for name in ("beat", "publish", "jobs"):
        case.service.kill(name)
    pick = random.Random(5)
    for size in (case.players // 10, case.players // 2):
        for _ in range(size // 1000):
            case.board.send_batch(load.results(pick, case.players, 1000))
        report(f"backlog of {size}", **jobs.publish(case.service, case.season, size))
        assert current_version.current(case.season).version == case.board.acknowledged


def without_http(case, seconds, report):
    """One client, one rank at a time."""
    pick = random.Random(4)
    raw_sql.results(
        f"CREATE TABLE plain AS SELECT player_id, score FROM scores_standing_{case.season.pk};"
        "CREATE UNIQUE INDEX ON plain (player_id); CREATE INDEX ON plain (score)"
    )
    raw_sql.results("VACUUM ANALYZE plain")
    counting = "SELECT 1 + count(*) FROM plain WHERE score > (SELECT score FROM plain WHERE player_id = %(player)s)"
    ways = {
        "bare sorted set": lambda who: case.redis.zrevrank(KEY, who),
        "SQL count": lambda who: raw_sql.rows(counting, {"player": who}),
    }
    for name, rank in ways.items():
        started, count = time.perf_counter(), 0
        while time.perf_counter() < started + seconds:
            rank(player(pick.randrange(case.players)))
            count += 1
        report(name, ranks_per_second=count / (time.perf_counter() - started))
