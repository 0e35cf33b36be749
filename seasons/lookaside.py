"""Small rows that every request needs, kept in the process and in the shared cache, and loaded from PostgreSQL.

Beat renews the shared copies every second, so a request runs no SQL. If beat stops, a copy older than TRUSTED_SECONDS
is loaded again, so a change still gets through. If PostgreSQL is down, the old copy goes on serving.
"""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from cachetools import LRUCache
from django.conf import settings
from django.core.cache import cache
from django.db import InterfaceError, OperationalError

TRUSTED_SECONDS = 3
KEPT_SECONDS = 86_400
# A cache that has gone silent is left alone for a while, or every write would wait for its timeouts.
SILENT_SECONDS = 0.4
AVOIDED_SECONDS = 5

T = TypeVar("T")


class Lookaside(Generic[T]):
    def __init__(self, prefix: str, load: Callable[[str], T | None]) -> None:
        self.prefix = prefix
        self.load = load
        self.local: LRUCache[str, tuple[float, T]] = LRUCache(4096)
        self.guard = threading.Lock()
        self.avoid_cache_until = 0.0

    def get(self, name: str, *, shared: bool = False) -> T | None:
        """With `shared`, skip this process's copy, and so see at once what another process has just stored."""
        with self.guard:
            remembered = self.local.get(name)
        if remembered and not shared and time.time() - remembered[0] < settings.RANKBOOK_PROCESS_CACHE_SECONDS:
            return remembered[1]
        copy = None if self._avoiding_cache() else self._shared_copy(name)
        if copy and time.time() - copy[0] < TRUSTED_SECONDS:
            self._remember(name, copy[1])
            return copy[1]
        try:
            return self._load_here(name) if self._avoiding_cache() else self.reload(name)
        except (OperationalError, InterfaceError):
            # Never this process's copy: it may be of a key that was revoked long ago.
            if (copy := copy or self._shared_copy(name)) is None:
                raise
            self.put({name: copy[1]})
            return copy[1]

    def reload(self, name: str) -> T | None:
        value = self._load_here(name)
        if value is None:
            cache.delete(f"{self.prefix}:{name}")
        else:
            self.put({name: value})
        return value

    def put(self, items: Mapping[str, T]) -> None:
        for name, value in items.items():
            self._remember(name, value)
        now = time.time()
        cache.set_many({f"{self.prefix}:{name}": (now, value) for name, value in items.items()}, KEPT_SECONDS)

    def _remember(self, name: str, value: T) -> None:
        with self.guard:
            self.local[name] = (time.time(), value)

    def _load_here(self, name: str) -> T | None:
        value = self.load(name)
        if value is None:
            with self.guard:
                self.local.pop(name, None)
        else:
            self._remember(name, value)
        return value

    def _shared_copy(self, name: str) -> tuple[float, T] | None:
        asked_at = time.monotonic()
        copy: tuple[float, T] | None = cache.get(f"{self.prefix}:{name}")
        if copy is None and time.monotonic() - asked_at > SILENT_SECONDS:
            self.avoid_cache_until = time.monotonic() + AVOIDED_SECONDS
        return copy

    def _avoiding_cache(self) -> bool:
        return time.monotonic() < self.avoid_cache_until
