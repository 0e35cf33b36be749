"""Runs one part of a job in a thread with its own connection, so that PostgreSQL can give each part a core."""

from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection

from leaderboard.jobs.progress import Progress

T = TypeVar("T")

PING_SECONDS = 1


@contextmanager
def running(work: Callable[[], T], progress: Progress | None = None) -> Iterator[Callable[[], T]]:
    """Yields a function that waits for the work's result. The block does not end before the work has."""

    def run() -> T:
        try:
            return work()
        finally:
            connection.close()
            if progress:
                progress.leave()

    def result() -> T:
        while not futures.wait([future], PING_SECONDS).done:
            connection.is_usable()  # It shows PostgreSQL that a transaction which waits here is not frozen.
        return future.result()

    with futures.ThreadPoolExecutor(1, "background") as pool:
        future = pool.submit(run)
        yield result
