"""A lease is kept for as long as its holder makes progress."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from leaderboard.jobs import leases
from leaderboard.jobs.progress import Progress
from seasons.common import raw_sql
from tests.support.client import unique
from tests.support.stack import wait_for

SECONDS = 1.5


@pytest.fixture
def name(stores, monkeypatch):
    monkeypatch.setattr(leases, "STALLED_SECONDS", 1)
    return f"publish:{unique()}"


def is_free(name):
    with leases.lease(name) as held:
        return held


def test_a_lease_lapses_while_its_holder_hangs_in_a_statement_and_comes_back_after_it(name):
    def hang():
        with leases.lease(name, seconds=SECONDS) as held:
            taken.set()
            raw_sql.rows("SELECT pg_advisory_lock(77, 77)")
            while not done.wait(0.1):
                raw_sql.rows("SELECT 1")
        connection.close()
        return held

    taken, done = threading.Event(), threading.Event()
    raw_sql.rows("SELECT pg_advisory_lock(77, 77)")
    with ThreadPoolExecutor(1) as pool:
        holder = pool.submit(hang)
        try:
            try:
                taken.wait()
                wait_for(lambda: is_free(name), seconds=15)
            finally:
                raw_sql.rows("SELECT pg_advisory_unlock(77, 77)")
            wait_for(lambda: not is_free(name))
        finally:
            done.set()
    assert holder.result()
    assert is_free(name)


@pytest.mark.parametrize("progress", ["statement", "step"])
def test_a_holder_that_makes_progress_keeps_its_lease(name, season, progress):
    job = Progress(season.row, "close")
    advance = {"statement": lambda: raw_sql.rows("SELECT 1"), "step": lambda: job.step("Counting")}[progress]
    with leases.lease(name, seconds=3), ThreadPoolExecutor(1) as other:
        until = time.monotonic() + 4.2
        while time.monotonic() < until:
            advance()
            time.sleep(0.1)
        assert not other.submit(is_free, name).result()


def test_taking_a_lease_starts_no_thread(name):
    assert is_free(name)
    before = set(threading.enumerate())
    with leases.lease(name):
        assert set(threading.enumerate()) <= before
