"""Holds requests until a version is published. One task asks for all of them, so a waiter takes no thread."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Hashable

from config.front.pools import Overloaded, Pool
from config.http import connections
from seasons.api.batching import Wait

log = logging.getLogger(__name__)

SECONDS = 10.0
MAX_WAITERS = 10_000  # for each of these: with a key, with a player's token, and with neither
POLL_SECONDS = 0.05
POLLING_SHARE = 0.2  # of one thread's time, however many seasons are waited for


class Waiters:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.stopping = False
        self._waiting: dict[str, dict[asyncio.Future[None], Wait]] = {}
        self._counts: Counter[Hashable] = Counter()
        self._poller: asyncio.Task[None] | None = None

    @property
    def count(self) -> int:
        return self._counts.total()

    async def wait(self, wanted: Wait, *, until: float, group: Hashable) -> None:
        """Return when the version is published, when the loop's clock reaches `until`, or when the server stops."""
        if self._counts[group] >= MAX_WAITERS:
            raise Overloaded
        loop = asyncio.get_running_loop()
        woken: asyncio.Future[None] = loop.create_future()
        timer = loop.call_at(until, _wake, woken)
        self._waiting.setdefault(wanted.season_id, {})[woken] = wanted
        self._counts[group] += 1
        if self._poller is None or self._poller.done():
            self._poller = loop.create_task(self._poll())
        try:
            if not self.stopping:
                await woken
        finally:
            timer.cancel()
            self._counts[group] -= 1
            del self._waiting[wanted.season_id][woken]
            if not self._waiting[wanted.season_id]:
                del self._waiting[wanted.season_id]

    def stop(self) -> None:
        self.stopping = True
        for waiters in self._waiting.values():
            for woken in waiters:
                _wake(woken)

    async def _poll(self) -> None:
        pause = POLL_SECONDS
        while self._waiting:
            await asyncio.sleep(pause)
            asks = {season: next(iter(waiters.values())).current_version for season, waiters in self._waiting.items()}
            versions, seconds = await self.pool.run("versions", _current_versions, asks)
            pause = max(POLL_SECONDS, min(1, seconds / POLLING_SHARE))
            for season, version in versions.items():
                for woken, wanted in self._waiting.get(season, {}).items():
                    if wanted.version <= version:
                        _wake(woken)


def _wake(woken: "asyncio.Future[None]") -> None:
    if not woken.done():
        woken.set_result(None)


def _current_versions(asks: dict[str, Callable[[], int]]) -> tuple[dict[str, int], float]:
    """A season that cannot be read is left out. Its waiters get the reason when their time is up."""
    connections.check()
    started, versions = time.monotonic(), {}
    for season, current_version in asks.items():
        try:
            versions[season] = current_version()
        except Exception as error:
            log.debug("Could not read the version of %s: %s", season, error)
    return versions, time.monotonic() - started
