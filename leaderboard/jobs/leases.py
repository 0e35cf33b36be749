"""Try-locks that keep two workers from doing the same job. They only save work: no result depends on them.

One thread in each process renews its leases. A lease lapses a few seconds after its holder dies or freezes, which a
lock held by a connection would not. It also lapses when its holder makes no progress, that is, when it neither finishes
an SQL statement nor calls `note_progress`.
"""

import logging
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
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

# Both take the leases' keys and the holder's token. The first gives the place of each lease that it took.
_TAKE = """local taken = {}
for i, key in ipairs(KEYS) do
  if redis.call('SET', key, ARGV[1], 'NX', 'PX', ARGV[2]) then taken[#taken + 1] = i - 1 end
end
return taken"""
_RELEASE = "for _, key in ipairs(KEYS) do if redis.call('GET', key) == ARGV[1] then redis.call('DEL', key) end end"


class _Held:
    """The leases that one block of this process holds."""

    def __init__(self, locks: Sequence[Lock], stalled_seconds: float) -> None:
        self.locks = locks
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
            for lock in self.locks:
                try:
                    lock.reacquire()
                except LockNotOwnedError:  # Redis was emptied, or the lease lapsed: take it back if it is free.
                    lock.acquire(blocking=False, token=lock.local.token)

    def release(self) -> None:
        with self.guard, suppress(RedisError):
            self.released = True
            names = [lock.name for lock in self.locks]
            get_redis_connection().eval(_RELEASE, len(names), *names, self.locks[0].local.token)


def job(season_id: int, *, wait: float = 0) -> AbstractContextManager[bool]:
    """A season has one rebuild, close or amendment at a time."""
    return lease(f"job:{season_id}", wait=wait, seconds=JOB_SECONDS)


@contextmanager
def lease(name: str, *, wait: float = 0, seconds: float = SECONDS) -> Iterator[bool]:
    """Try to take a lease for the length of the block, and yield whether it was obtained."""
    lock = _lock(name, seconds)
    with _as_index_failure():
        obtained = lock.acquire(blocking=wait > 0, blocking_timeout=wait)
    with _holding([lock] if obtained else [], LONG_STALLED_SECONDS if name.startswith(LONG_WORK) else STALLED_SECONDS):
        yield bool(obtained)


@contextmanager
def those_free(names: Sequence[str]) -> Iterator[set[str]]:
    """Take each of these leases that is free, in one call, and yield their names."""
    locks, token = [_lock(name, SECONDS) for name in names], secrets.token_hex(16).encode()
    keys = [lock.name for lock in locks]
    with _as_index_failure():
        taken = get_redis_connection().eval(_TAKE, len(keys), *keys, token, int(SECONDS * 1000))
    for lock in locks:
        lock.local.token = token
    with _holding([locks[place] for place in taken], STALLED_SECONDS):
        yield {names[place] for place in taken}


def _lock(name: str, seconds: float) -> Lock:
    return Lock(get_redis_connection(), f"rankbook:lease:{name}", seconds, sleep=0.01, thread_local=False)


@contextmanager
def _as_index_failure() -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError as error:
        raise Full(str(error)) from error
    except RedisError as error:
        raise Unreachable(str(error)) from error


@contextmanager
def _holding(locks: Sequence[Lock], stalled_seconds: float) -> Iterator[None]:
    """The locks have been taken with one token."""
    if not locks:
        yield
        return
    held = _Held(locks, stalled_seconds)
    renewed = _renewed_in(os.getpid())
    renewed.add(held)
    try:
        with connection.execute_wrapper(held.watch_statement):
            yield
    finally:
        renewed.discard(held)
        held.release()


def note_progress(thread: int | None = None) -> None:
    """Keep a thread's leases, by default this one's, through work that runs no SQL there."""
    for held in _renewed_in(os.getpid()).copy():
        if held.thread == (thread or threading.get_ident()):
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
