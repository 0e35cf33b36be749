"""Changes a busy table in a migration that is not atomic. Migrations import this module, so it stays where it is."""

import time
from collections.abc import Sequence
from typing import Any

from django.db import OperationalError, connection, migrations, transaction
from psycopg.errors import LockNotAvailable

ATTEMPTS = 300


def execute(sql: str) -> None:
    """Writers queue behind a lock that is being waited for, so the wait is short and is tried again."""
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("SET LOCAL lock_timeout = '500ms'")
                cursor.execute(sql)
            return
        except OperationalError as error:
            if attempt == ATTEMPTS or not isinstance(error.__cause__, LockNotAvailable):
                raise
            time.sleep(1)


def operation(sql: str, state: Sequence[Any] = ()) -> migrations.SeparateDatabaseAndState:
    """`sql` must be safe to repeat, as an interrupted migration starts again. `state` says the same to Django."""
    return migrations.SeparateDatabaseAndState([migrations.RunPython(lambda *_: execute(sql))], list(state))
