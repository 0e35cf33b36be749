"""Try-locks that keep two workers from doing the same job. They only save work: no result depends on them.

A lease lapses a few seconds after its holder dies or freezes, which a lock held by a connection would not.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django_redis import get_redis_connection
from redis.exceptions import LockNotOwnedError, OutOfMemoryError, RedisError
from redis.lock import Lock

from leaderboard.index.errors import Full, Unreachable

SECONDS = 3.0
JOB_SECONDS = 15.0  # A rebuild that loses its lease starts again, so a short stall must not cost it.
RENEWAL_SECONDS = 0.75


def job(season_id: int, *, wait: float = 0) -> AbstractContextManager[bool]:
    """A season has one rebuild, close or amendment at a time."""
    return lease(f"job:{season_id}", wait=wait, seconds=JOB_SECONDS)


@contextmanager
def lease(name: str, *, wait: float = 0, seconds: float = SECONDS) -> Iterator[bool]:
    """Says whether it was obtained."""
    lock: Lock = get_redis_connection().lock(f"rankbook:lease:{name}", seconds, sleep=0.01, thread_local=False)
    try:
        held = lock.acquire(blocking=wait > 0, blocking_timeout=wait)
    except OutOfMemoryError as error:
        raise Full(str(error)) from error
    except RedisError as error:
        raise Unreachable(str(error)) from error
    if not held:
        yield False
        return
    done = threading.Event()
    renewer = threading.Thread(target=_renew, args=(lock, done), daemon=True)
    renewer.start()
    try:
        yield True
    finally:
        done.set()
        renewer.join()
        with suppress(RedisError):
            lock.release()


def _renew(lock: Lock, done: threading.Event) -> None:
    while not done.wait(RENEWAL_SECONDS):
        with suppress(RedisError):
            try:
                lock.reacquire()
            except LockNotOwnedError:  # Redis was emptied, or the lease lapsed: take it back if it is free.
                lock.acquire(blocking=False)
