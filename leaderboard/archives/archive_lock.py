"""Archives and restores take turns: each has several transactions, and another between them could undo one."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from django.db import DEFAULT_DB_ALIAS, connections

_TAKE = f"SELECT pg_try_advisory_xact_lock({0x52424152}, 0)"


@contextmanager
def alone(say: Callable[[str], object]) -> Iterator[None]:
    """The lock is a transaction's, on a connection of its own, so it also holds behind PgBouncer."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as other, other.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0")

        def taken() -> bool:
            cursor.execute(_TAKE)
            return bool(cursor.fetchone()[0])

        if not taken():
            say("Waiting for another archive or restore to end.")
            # Asked again and again: a query that waited would hold a snapshot, which the other's detach waits for.
            while not taken():
                time.sleep(0.5)
        yield
