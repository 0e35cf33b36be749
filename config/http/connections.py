"""Looks after a web thread's connection to PostgreSQL, in place of Django's checks around each request.

No query is logged and no connection closes with age, so all that is needed is to replace one that has broken. Django
would test it with a query before every request, which costs a tenth of a write.
"""

import threading
import time
from typing import Any

from django.core.cache import close_caches
from django.core.signals import request_finished, request_started
from django.db import DEFAULT_DB_ALIAS, close_old_connections, connections, reset_queries

TRUSTED_SECONDS = 0.1


class _Thread(threading.local):
    def __init__(self) -> None:
        self.database = connections[DEFAULT_DB_ALIAS]
        self.checked_at = 0.0


_thread = _Thread()


def check(**_: Any) -> None:
    now = time.monotonic()
    if _thread.database.errors_occurred or now - _thread.checked_at > TRUSTED_SECONDS:
        _thread.checked_at = now
        close_old_connections()


def take_over() -> None:
    request_started.disconnect(reset_queries)
    request_started.disconnect(close_old_connections)
    request_finished.disconnect(close_old_connections)
    request_finished.disconnect(close_caches)
    request_started.connect(check)
