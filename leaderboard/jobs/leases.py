"""Try-locks that keep two workers from doing the same job. They only save work: no result depends on them.

One thread in each process renews its leases. A lease lapses a few seconds after its holder dies or freezes, which a
lock held by a connection would not. It also lapses when its holder makes no progress, that is, when it neither finishes
an SQL statement nor calls `note_progress`.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from cachetools import cached
from django.db import connection
from django_redis import get_redis_connection
from redis.exceptions import LockNotOwnedError, OutOfMemoryError, RedisError
from redis.lock import Lock

from leaderboard.index.errors import Full, Unreachable

log = logging.getLogger(__name__)

SECONDS = 3.0
JOB_SECONDS = 15.0  # A rebuild that loses its lease starts again, so a short stall must not cost it.
RENEWAL_SECONDS = 0.75

# How long a holder may go without progress. One statement of a large close, audit or import can take many minutes.
STALLED_SECONDS = 30.0
LONG_STALLED_SECONDS = 3600.0
LONG_WORK = ("job:", "audit", "uploads")  # how the names of those leases begin


class _Held:
    """A lease that this process holds."""

    def __init__(self, lock: Lock, stalled_seconds: float) -> None:
        self.lock = lock
        self.stalled_seconds = stalled_seconds
        self.thread = threading.get_ident()
        self.progress_at = time.monotonic()
        self.guard = threading.Lock()  # Without it, a renewal could take back a lease that has just been released.
        self.released = False

    def watch_statement(self, execute: Callable[..., Any], *statement: Any) -> Any:
        result = execute(*statement)
        self.progress_at = time.monotonic()
        return result

    def renew(self) -> None:
        with self.guard, suppress(RedisError):
            if self.released or time.monotonic() - self.progress_at > self.stalled_seconds:
                return
            try:
                self.lock.reacquire()
            except LockNotOwnedError:  # Redis was emptied, or the lease lapsed: take it back if it is free.
                self.lock.acquire(blocking=False)

    def release(self) -> None:
        with self.guard, suppress(RedisError):
            self.released = True
            self.lock.release()


def job(season_id: int, *, wait: float = 0) -> AbstractContextManager[bool]:
    """A season has one rebuild, close or amendment at a time."""
    return lease(f"job:{season_id}", wait=wait, seconds=JOB_SECONDS)


@contextmanager
def lease(name: str, *, wait: float = 0, seconds: float = SECONDS) -> Iterator[bool]:
    """Try to take a lease for the length of the block, and yield whether it was obtained."""
    lock: Lock = get_redis_connection().lock(f"rankbook:lease:{name}", seconds, sleep=0.01, thread_local=False)
    try:
        obtained = lock.acquire(blocking=wait > 0, blocking_timeout=wait)
    except OutOfMemoryError as error:
        raise Full(str(error)) from error
    except RedisError as error:
        raise Unreachable(str(error)) from error
    if not obtained:
        yield False
        return
    held = _Held(lock, LONG_STALLED_SECONDS if name.startswith(LONG_WORK) else STALLED_SECONDS)
    renewed = _renewed_in(os.getpid())
    renewed.add(held)
    try:
        with connection.execute_wrapper(held.watch_statement):
            yield True
    finally:
        renewed.discard(held)
        held.release()


def note_progress() -> None:
    """Keep this thread's leases through work that runs no SQL."""
    for held in _renewed_in(os.getpid()).copy():
        if held.thread == threading.get_ident():
            held.progress_at = time.monotonic()


@cached({}, lock=threading.Lock())
def _renewed_in(pid: int) -> set[_Held]:
    """The leases that this process renews. Each process id gets a thread, as a forked process inherits none."""
    renewed: set[_Held] = set()
    threading.Thread(target=_keep_renewing, args=(renewed,), name="leases", daemon=True).start()
    return renewed


def _keep_renewing(renewed: set[_Held]) -> None:
    while True:
        time.sleep(RENEWAL_SECONDS)
        for held in renewed.copy():
            try:
                held.renew()
            except Exception:  # This thread serves every later lease too, so it must not end.
                log.exception("A lease could not be renewed.")
