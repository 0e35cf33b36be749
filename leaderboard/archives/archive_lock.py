"""Only one archive or restore runs at a time. Each has several transactions, and another could undo one of them."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from django.db import DEFAULT_DB_ALIAS, connections

from seasons.common.retries import retry

_TAKE = f"SELECT pg_try_advisory_xact_lock({0x52424152}, 0)"


@contextmanager
def alone(say: Callable[[str], object]) -> Iterator[None]:
    """The lock is a transaction's, on a connection of its own, so it also holds behind PgBouncer."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as other, other.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0")

        def take() -> None:
            cursor.execute(_TAKE)
            if cursor.fetchone() != (True,):
                raise BlockingIOError

        try:
            take()
        except BlockingIOError:
            say("Waiting for another archive or restore to end.")
            # The lock is polled. A query that waited would hold a snapshot, which the holder's DETACH waits for.
            retry(take, on=BlockingIOError, recover=lambda _: time.sleep(0.5))
        yield
