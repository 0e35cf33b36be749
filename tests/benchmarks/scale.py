"""Seasons of several sizes, side by side in the same stores."""

import random
import statistics
import time
from functools import partial

from django.utils import timezone

from leaderboard.publishing import current_version, publisher
from seasons import lifecycle
from tests.benchmarks import admin, jobs, load
from tests.benchmarks.case import Case
from tests.benchmarks.population import player
from tests.support.client import ok

ROUNDS = 5
SPLITS = 1
PILE = 90_000
SMALL_PUBLISH = 100
REBUILD_UNDER_READS_UP_TO = 10_000_000  # It needs room for two indexes.
READS = {
    "rank": "players/PLAYER/rank",
    "neighbors": "players/PLAYER/neighbors",
    "top": "leaderboard/top?unique=PLAYER",  # A URL of its own each time, to get past the reply cache.
}


def run(service, options, report):
    cases = [Case(service, spec, report) for spec in options.seasons]
    service.start("web")
    pick = random.Random(1)
    for part in (reads, small_publishes, splits, admin_pages, rebuilds_under_reads, closes):
        if not options.only or part.__name__ in options.only:
            part(service, cases, pick, report)
    report("sampled answers", checked=sum(case.reference.checked for case in cases))


def reads(service, cases, pick, report, label="read"):
    """One request at a time. The sizes take turns, so whatever else the machine does falls on all alike."""
    for route in READS:
        rounds = [[case.measure("get", READS[route], 1, connections=1) for case in cases] for _ in range(ROUNDS)]
        for case, runs in zip(cases, zip(*rounds, strict=True), strict=True):
            middle = {name: statistics.median(run[name] for run in runs) for name in ("p50_ms", "p99_ms")}
            report(f"{label} {route} {case.name}", **middle)


def small_publishes(service, cases, pick, report):
    times = {case.name: [] for case in cases}
    for _ in range(6 * ROUNDS):
        for case in cases:
            case.board.send_batch(load.results(pick, case.players, SMALL_PUBLISH))
            started = time.perf_counter()
            publisher.publish(case.season.pk)
            times[case.name].append(time.perf_counter() - started)
            assert current_version.current(case.season).version == case.board.acknowledged
    for name, taken in times.items():
        report(f"publish {SMALL_PUBLISH} changes {name}", median_ms=statistics.median(taken) * 1000)


def gentle_reads(case):
    return case.wrk("get", READS["rank"], 5, connections=2, pause_ms=5)["p99_ms"]


def pile_up(case, pick):
    """Move a thousand players onto one score."""
    members = case.board.lookup([player(pick.randrange(case.players)) for _ in range(1000)])
    moves = {m["player_id"]: PILE - m["score"] for m in members if m["score"] < PILE}
    case.board.send_batch([{"player_id": who, "score": score} for who, score in moves.items()])


def splits(service, cases, pick, report):
    service.start("publish")
    service.start("beat")
    for case in cases:
        before, worst = len(case.buckets()), 0
        with case.sampling(), load.repeating(partial(pile_up, case, pick), 0.2):
            while len(case.buckets()) < before + SPLITS:
                worst = max(worst, gentle_reads(case))
        case.board.publish()
        report(f"rank during splits {case.name}", worst_p99_ms=worst, added=len(case.buckets()) - before)
    service.stop("beat")
    service.stop("publish")


def admin_pages(service, cases, pick, report, label="admin"):
    with admin.logged_in(service) as client:
        for case in cases:
            report(f"{label} {case.name}", **admin.times(client, case, pick))
            started = time.perf_counter()
            ok(service.api.get(f"/internal/v1/seasons/{case.name}/players/{player(pick.randrange(case.players))}/rank"))
            report(f"{label} {case.name}, past rank from the whole ledger", seconds=time.perf_counter() - started)


def rebuilds_under_reads(service, cases, pick, report):
    for case in cases:
        if case.players <= REBUILD_UNDER_READS_UP_TO:
            runs = []
            with (
                case.sampling(),
                load.repeating(lambda case=case, runs=runs: runs.append(gentle_reads(case)), 0),
            ):
                jobs.rebuild(service, case.season, case.players)
            report(f"rank during rebuild {case.name}", worst_p99_ms=max(runs))


def finalize(service, case):
    with admin.watching(service, case) as seen:
        figures = jobs.finalize(service, case.season, case.players)
    return figures | seen


def closes(service, cases, pick, report):
    for case in cases:
        lifecycle.close(case.season, actor="benchmark", now=timezone.now())
        report(f"close {case.name}", **finalize(service, case))
    reads(service, cases, pick, report, "final")
    for case in cases:
        leader = ok(case.board.get("leaderboard/top", limit=1))["members"][0]["player_id"]
        case.board.correct("ban", leader)
        report(f"amendment {case.name}", **finalize(service, case))
        assert [final["total_players"] for final in case.board.finals()] == [case.players, case.players - 1]
    admin_pages(service, cases, pick, report, "amended admin")
