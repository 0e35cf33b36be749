"""Threads for Django, in pools that cannot starve each other, each with a bound on what may wait for it."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from seasons.common.errors import Unavailable

# What a request counts for against a capacity, besides its body. One in a batch is far less work.
REQUEST_BYTES = 128 * 2**10
MERGED_REQUEST_BYTES = 8 * 2**10

T = TypeVar("T")
_Job = tuple[asyncio.Future[Any], Callable[..., Any], tuple[object, ...]]


class Overloaded(Unavailable):
    def __init__(self) -> None:
        super().__init__("overloaded", "Too many requests are waiting, so this one was not taken. Send it again.")


class Capacity:
    """Counts the bytes that requests hold. A group, such as a season, may hold half, so that others still fit."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.held = 0
        self.held_by: Counter[Hashable] = Counter()


class Claim:
    """One request's part of a capacity."""

    __slots__ = ("capacity", "group", "size")

    def __init__(self, capacity: Capacity, group: Hashable) -> None:
        self.capacity = capacity
        self.group = group
        self.size = 0

    def add(self, size: int, *, force: bool = False) -> None:
        """Only what others hold is a reason to refuse, so the largest valid request always fits an idle server."""
        capacity = self.capacity
        group_held = capacity.held_by[self.group]
        if max(capacity.held - self.size, 2 * (group_held - self.size)) >= capacity.limit and not force:
            raise Overloaded
        self.size += size
        capacity.held += size
        capacity.held_by[self.group] = group_held + size

    def release(self) -> None:
        capacity = self.capacity
        capacity.held -= self.size
        capacity.held_by[self.group] -= self.size
        if not capacity.held_by[self.group]:
            del capacity.held_by[self.group]
        self.size = 0


class Pool:
    """A group gets only some of the threads, so a season that is stuck leaves the rest to the others.

    The thread that worked last is used first, as its memory and its PostgreSQL process are still in the CPU's caches.
    ThreadPoolExecutor takes threads in turn, and its futures cost a tenth of a rank.
    """

    def __init__(self, name: str, *, threads: int, per_group: int) -> None:
        self._name = name
        self._idle: list[SimpleQueue[_Job]] = []
        self._free = asyncio.Semaphore(threads)
        self._per_group = per_group
        self._free_for: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    def turns(self, group: Hashable) -> tuple[asyncio.Semaphore, asyncio.Semaphore]:
        """Whoever holds both, taken in this order, may call `in_thread`."""
        if (own := self._free_for.get(group)) is None:
            own = self._free_for[group] = asyncio.Semaphore(self._per_group)
        return own, self._free

    async def in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        if not self._idle:
            self._idle.append(SimpleQueue())
            threading.Thread(target=_work_through, args=self._idle[:], name=self._name, daemon=True).start()
        jobs, done = self._idle.pop(), asyncio.get_running_loop().create_future()
        jobs.put((done, work, arguments))
        try:
            return cast(T, await done)
        finally:
            self._idle.append(jobs)

    async def run(self, group: Hashable, work: Callable[..., T], *arguments: object) -> T:
        own, shared = self.turns(group)
        async with own, shared:
            return await self.in_thread(work, *arguments)


def _work_through(jobs: SimpleQueue[_Job]) -> None:
    while True:
        _do(*jobs.get())


def _do(done: asyncio.Future[Any], work: Callable[..., Any], arguments: tuple[object, ...]) -> None:
    try:
        settle = partial(done.set_result, work(*arguments))
    except Exception as error:
        settle = partial(done.set_exception, error)
    done.get_loop().call_soon_threadsafe(lambda: done.cancelled() or settle())
