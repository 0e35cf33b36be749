"""Try-locks that keep two workers from doing the same job. They only save work: no result depends on them.

A lease lapses a few seconds after its holder dies or freezes, which a lock held by a connection would not.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django_redis import get_redis_connection
from redis.exceptions import RedisError
from redis.lock import Lock

from leaderboard.index.errors import Unreachable

SECONDS = 3.0


@contextmanager
def lease(name: str, *, wait: float = 0) -> Iterator[bool]:
    """Says whether it was obtained."""
    lock: Lock = get_redis_connection().lock(f"rankbook:lease:{name}", SECONDS, sleep=0.01, thread_local=False)
    try:
        held = lock.acquire(blocking=wait > 0, blocking_timeout=wait)
    except RedisError as error:
        raise Unreachable(str(error)) from error
    if not held:
        yield False
        return
    done = threading.Event()
    threading.Thread(target=_renew, args=(lock, done), daemon=True).start()
    try:
        yield True
    finally:
        done.set()
        with suppress(RedisError):
            lock.release()


def _renew(lock: Lock, done: threading.Event) -> None:
    while not done.wait(SECONDS / 4):
        with suppress(RedisError):
            lock.reacquire()
