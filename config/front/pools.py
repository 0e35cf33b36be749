"""Threads for Django, in pools that cannot starve each other, each with a bound on what may wait for it."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from seasons.common.errors import Unavailable

# What a request counts for against a capacity, besides its body. One in a batch is far less work.
REQUEST_BYTES = 128 * 2**10
MERGED_REQUEST_BYTES = 8 * 2**10

T = TypeVar("T")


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
    """A group gets only some of the threads, so a season that is stuck leaves the rest to the others."""

    def __init__(self, name: str, *, threads: int, per_group: int) -> None:
        self._executor = ThreadPoolExecutor(threads, name)
        self._free = asyncio.Semaphore(threads)
        self._per_group = per_group
        self._free_for: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, group: Hashable) -> AsyncIterator[None]:
        """Within the block, a thread is free for `in_thread`."""
        if (free := self._free_for.get(group)) is None:
            free = self._free_for[group] = asyncio.Semaphore(self._per_group)
        async with free, self._free:
            yield

    def in_thread(self, work: Callable[..., T], *arguments: object) -> "asyncio.Future[T]":
        return asyncio.get_running_loop().run_in_executor(self._executor, work, *arguments)

    async def run(self, group: Hashable, work: Callable[..., T], *arguments: object) -> T:
        async with self.turn(group):
            return await self.in_thread(work, *arguments)
