"""Writes and reads together, each at a set rate."""

import random
import statistics
import time
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import load
from tests.support.client import ok

BATCH = 1000
READERS = 100
WRITERS = 8


def run(case, *, results_per_second, reads_per_second, seconds):
    """Batches leave on a timetable, and a result's wait counts from when it was due to leave."""
    seen = []

    def watch():
        seen.append((ok(case.board.get("leaderboard/top", limit=1))["leaderboard_version"], time.monotonic()))

    def send(number):
        due = started + number * BATCH / results_per_second
        time.sleep(max(0, due - time.monotonic()))
        replies = case.board.send_batch(load.results(random.Random(number), case.players, BATCH))
        return replies[0]["visible_from_version"], due

    with case.sampling(pause=2), load.repeating(watch, 0.05), ThreadPoolExecutor(WRITERS) as writers:
        started = time.monotonic()
        sending = writers.map(send, range(int(seconds * results_per_second / BATCH)))
        pause_ms = round(1000 * READERS / reads_per_second)
        reads = case.wrk("get", "players/PLAYER/rank", seconds, connections=READERS, pause_ms=pause_ms)
        sent = list(sending)
        elapsed = time.monotonic() - started
        case.board.publish()
        time.sleep(1)
    # A version counts as visible once no older one is served any more.
    for place in range(len(seen) - 2, -1, -1):
        seen[place] = (min(seen[place][0], seen[place + 1][0]), seen[place][1])
    waits = [seen[bisect_left(seen, (version,))][1] - due for version, due in sent]
    return {
        "results_per_second": len(sent) * BATCH / elapsed,
        "reads_per_second": reads["rate"],
        "visible_p50_seconds": statistics.median(waits),
        "visible_p99_seconds": statistics.quantiles(waits, n=100, method="inclusive")[98],
        "read_p50_ms": reads["p50_ms"],
        "read_p99_ms": reads["p99_ms"],
    }
