"""Small rows that every request needs, kept in the process and in the shared cache, and loaded from PostgreSQL.

A change replaces the shared copy as soon as it commits. In case that fails, the first request that finds a copy older
than TRUSTED_SECONDS loads it again. A row that nobody asks for therefore costs nothing. If PostgreSQL is down, the old
copy goes on serving, and `renew` makes sure that there is one.

A slow process could store a row that it loaded before a change. So a change gives the name a new random generation, a
copy carries the generation that was read before its row was, and a copy of any other generation is never served.
"""

import secrets
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from django.conf import settings
from django.core.cache import cache
from django.db import InterfaceError, OperationalError

from seasons.common.process_cache import ProcessCache

TRUSTED_SECONDS = 3
RENEWED_SECONDS = 3600
KEPT_SECONDS = 86_400
# A cache that takes this long to give nothing is skipped for a while, or every write would wait for its timeouts.
SILENT_SECONDS = 0.4
AVOIDED_SECONDS = 5

T = TypeVar("T")


def _same(value: Any) -> Any:
    return value


class _Copy(NamedTuple, Generic[T]):
    stored_at: float
    value: T


class RowCache(Generic[T]):
    """`encode` turns a value into what msgpack can hold. `decode` turns it back, or raises KeyError if it cannot."""

    def __init__(
        self,
        prefix: str,
        load: Callable[[str], T | None],
        encode: Callable[[T], object] = _same,
        decode: Callable[[Any], T] = _same,
    ) -> None:
        self.prefix = prefix
        self.load = load
        self.encode = encode
        self.decode = decode
        self.local: ProcessCache[str, T] = ProcessCache(4096)
        self.avoid_cache_until = 0.0

    def get(self, name: str, *, shared: bool = False) -> T | None:
        """With `shared`, skip this process's copy, and so see at once what another process has just stored."""
        if not shared and (value := self.local.get(name, settings.RANKBOOK_PROCESS_CACHE_SECONDS)) is not None:
            return value
        generation, copy = (None, None) if self._avoiding_cache() else self._shared_copy(name)
        # The clock of the host that stored it may be ahead of this one's.
        if copy and abs(time.time() - copy.stored_at) < TRUSTED_SECONDS:
            return self.local.put(name, copy.value)
        try:
            value = self._load_from_database(name)
        except (OperationalError, InterfaceError):
            # This process's copy is not used, as it may be of a key that was revoked long ago.
            # The shared one is read again, as a change may have come while PostgreSQL was waited for.
            generation, copy = self._shared_copy(name)
            if copy is None:
                raise
            value = self.local.put(name, copy.value)
        self._share(name, value, generation, copy)
        return value

    def reload(self, name: str) -> T | None:
        """The row as PostgreSQL has it now."""
        generation, copy = self._shared_copy(name)
        value = self._load_from_database(name)
        self._share(name, value, generation, copy)
        return value

    def changed(self, name: str) -> None:
        """Call this after the commit. No copy from before it is served again, even if the reload fails."""
        self._invalidate(name)
        self.reload(name)

    def put(self, items: Mapping[str, T]) -> None:
        """Store values that the caller knows to be current."""
        for name, value in items.items():
            self.local.put(name, value)
        self._store(items, self._generations(items))

    def drop(self, names: Collection[str]) -> None:
        if names:
            cache.delete_many([self._copy_key(name) for name in names])

    def renew(self, names: Callable[[], Collection[str]], load_all: Callable[[Collection[str]], dict[str, T]]) -> None:
        """Store a copy of each name, if an hour has passed or the cache has been emptied."""
        marker = f"{self.prefix}:renewed"
        # A cache that does not answer gives None, and nothing could be stored in it.
        if cache.has_key(marker) is False:
            generations = self._generations(names())
            self._store(load_all(generations.keys()), generations)
            cache.set(marker, True, RENEWED_SECONDS)

    def _share(self, name: str, value: T | None, generation: str | None, old: _Copy[T] | None) -> None:
        if self._avoiding_cache():
            return
        if value is not None:
            self._store({name: value}, {name: generation})
        elif old:  # A name that never existed leaves nothing in the cache.
            self._invalidate(name)

    def _store(self, items: Mapping[str, T], generations: Mapping[str, str | None]) -> None:
        now = time.time()
        copies = {self._copy_key(name): (generations[name], now, self.encode(value)) for name, value in items.items()}
        cache.set_many(copies, KEPT_SECONDS)

    def _invalidate(self, name: str) -> None:
        self.local.drop(name)
        self.drop([name])  # This works even in a Redis that is too full to take the generation.
        cache.set(self._generation_key(name), secrets.token_hex(8), None)

    def _generations(self, names: Collection[str]) -> dict[str, str | None]:
        found = cache.get_many([self._generation_key(name) for name in names])
        return {name: found.get(self._generation_key(name)) for name in names}

    def _shared_copy(self, name: str) -> tuple[str | None, _Copy[T] | None]:
        """The name's generation, and its copy if that is of this generation."""
        asked_at = time.monotonic()
        found = cache.get_many([self._generation_key(name), self._copy_key(name)])
        if not found and time.monotonic() - asked_at > SILENT_SECONDS:
            self.avoid_cache_until = time.monotonic() + AVOIDED_SECONDS
        generation = found.get(self._generation_key(name))
        with suppress(KeyError):
            copy_generation, stored_at, encoded = found[self._copy_key(name)]
            if copy_generation == generation:
                return generation, _Copy(stored_at, self.decode(encoded))
        return generation, None

    def _load_from_database(self, name: str) -> T | None:
        value = self.load(name)
        if value is None:
            self.local.drop(name)
        else:
            self.local.put(name, value)
        return value

    def _copy_key(self, name: str) -> str:
        return f"{self.prefix}:copy:{name}"

    def _generation_key(self, name: str) -> str:
        return f"{self.prefix}:generation:{name}"

    def _avoiding_cache(self) -> bool:
        return time.monotonic() < self.avoid_cache_until
