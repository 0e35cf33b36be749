"""Only one archive or restore runs at a time. Each has several transactions, and another could undo one of them."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from django.db import DEFAULT_DB_ALIAS, connections

_TAKE = f"SELECT pg_try_advisory_xact_lock({0x52424152}, 0)"


@contextmanager
def alone(say: Callable[[str], object]) -> Iterator[None]:
    """An open transaction on a separate connection holds the lock, so that it also works behind PgBouncer."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as other, other.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0")

        def try_lock() -> bool:
            cursor.execute(_TAKE)
            return bool(cursor.fetchone() == (True,))

        if not try_lock():
            say("Waiting for another archive or restore to end.")
            # The lock is polled. A query that waited would hold a snapshot, which the holder's DETACH waits for.
            while not try_lock():
                time.sleep(0.5)
        yield
