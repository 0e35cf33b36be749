"""Real threads with connections of their own, beside a publisher or a close."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection

from leaderboard.publishing import publisher as publishing
from scores.ledger.writer import LedgerWriter
from scores.models import Entry
from seasons import locks
from seasons.common import raw_sql
from tests.reference import Reference
from tests.support import citus
from tests.support.client import ok
from tests.support.factories import ResultFactory, at
from tests.support.stack import wait_for


@contextmanager
def threads():
    """Gives a function that starts a call in a thread."""

    def alone(action, *arguments, **options):
        try:
            return action(*arguments, **options)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        yield lambda *call, **options: pool.submit(alone, *call, **options)


def deadlocks():
    sql = "SELECT pg_stat_clear_snapshot(); SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"
    return raw_sql.rows(sql)[0][0]


def sealer_waits():
    return raw_sql.rows(f"SELECT count(*) FROM {citus.LOCKS} WHERE locktype = 'advisory' AND NOT granted")[0][0]


def test_each_version_holds_exactly_the_results_acknowledged_for_it(make_season, settings):
    settings.RANKBOOK_RETENTION_SECONDS = 3600
    board, pick, before = make_season(policy="sum"), random.Random(11), deadlocks()
    results = [ResultFactory(player_id=f"p{pick.randrange(10 + n // 4)}") for n in range(1200)]

    def write(seed):
        """Every writer sends every result, in an order of its own."""
        batches = [random.Random(seed).sample(results[start : start + 40], 40) for start in range(0, len(results), 40)]
        return [pair for batch in batches for pair in zip(batch, board.send_batch(batch), strict=True)]

    with threads() as start:
        writers = [start(write, seed) for seed in range(4)]
        while not all(writer.done() for writer in writers):
            publishing.publish(board.row.pk)
    firsts = [(result, reply) for writer in writers for result, reply in writer.result() if not reply["duplicate"]]
    assert sorted(result["event_id"] for result, _ in firsts) == sorted(result["event_id"] for result in results)
    reference = Reference(policy="sum")
    for result, reply in firsts:
        reference.result(reply["visible_from_version"], **result)
    newest = board.publish()
    assert newest > 1
    for version in range(newest + 1):
        assert board.top(version=version) == reference.board(version)
    assert deadlocks() == before


@pytest.mark.parametrize(
    ("lanes", "locked"),
    [
        pytest.param(1, True, id="with the lock"),
        pytest.param(1, False, id="without it, the result is lost", marks=citus.not_with("no season has one lane")),
        pytest.param(4, False, id="the lanes' own lock is enough"),
    ],
)
def test_a_seal_waits_for_a_writer_that_commits_late(make_season, settings, monkeypatch, lanes, locked):
    settings.RANKBOOK_LANES = lanes
    season = make_season()
    season.fill({"early": 1})
    written, release, write = threading.Event(), threading.Event(), LedgerWriter.write

    def linger(book, commit):
        write(book)
        if "late" in book.touched:
            written.set()
            release.wait()

    monkeypatch.setattr(LedgerWriter, "write", linger)
    if not locked:
        monkeypatch.setattr(locks, "SHARED", "")
    with threads() as start:
        late = start(season.send, "late", 3)
        written.wait()
        season.send("prompt", 2)
        publisher = start(publishing.publish, season.row.pk)
        wait_for(lambda: publisher.done() or sealer_waits())
        release.set()
    assert late.result()["visible_from_version"] == season.publish() == 2
    assert ("late" in [player for player, *_ in season.ranks()]) == (locked or lanes > 1)


@pytest.mark.parametrize("known", [False, True], ids=["a new player", "a known one"])
def test_a_retry_sent_at_the_same_time_counts_once(make_season, known):
    board, barrier = make_season(policy="sum"), threading.Barrier(4)
    if known:
        board.send("A", 0)

    def send():
        barrier.wait()
        return board.send("A", 10, event_id="m1")

    with threads() as start:
        replies = [start(send) for _ in range(4)]
    assert sorted(reply.result()["duplicate"] for reply in replies) == [False, True, True, True]
    board.publish()
    assert board.ranks() == [("A", 10, 1)]
    assert Entry.objects.filter(season=board.row, event_id="m1").count() == 1


def test_results_sent_at_once_leave_the_latest(make_season):
    board, players = make_season(policy="latest"), [f"p{n}" for n in range(10)]
    with threads() as start:
        sent = [start(board.send, p, score, finished_at=at(m)) for p in players for score, m in ((30, 0), (10, 1))]
    assert {reply.result()["outcome"] for reply in sent} == {"accepted"}
    board.publish()
    assert board.ranks() == [(player, 10, 1) for player in players]


def test_a_result_that_races_a_close_is_in_the_final_or_was_refused(make_season):
    board, accepted = make_season(grace_seconds=0), []

    def write(name):
        for number in range(100_000):
            reply = board.apply(f"{name}-{number}", 1, finished_at=at(0))
            if reply.status_code != 200:
                return reply.json()["code"]
            accepted.append(reply.json()["player_id"])
        return None

    with threads() as start:
        writers = [start(write, name) for name in "abcd"]
        wait_for(lambda: len(accepted) > 40)
        ok(board.post(":close"), 202)
        board.settle()
    assert {writer.result() for writer in writers} == {"season_closed"}
    assert [member["player_id"] for member in board.pages("finals/1/standings", "members")] == sorted(accepted)
