"""The one kind of cache inside a process. It is bounded and safe for threads, and it knows no Django."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, TypeVar

from cachetools import LRUCache

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class ProcessCache(Generic[Key, Value]):
    """It drops the least recently used values once their sizes add up to `capacity`."""

    def __init__(self, capacity: int, size: Callable[[Value], int] = lambda value: 1) -> None:
        self._entries: LRUCache[Key, tuple[float, Value]] = LRUCache(capacity, getsizeof=lambda entry: size(entry[1]))
        self._lock = threading.Lock()

    def get(self, key: Key, max_age: float = math.inf) -> Value | None:
        """The value, if it was stored less than `max_age` seconds ago."""
        with self._lock:
            entry = self._entries.get(key)
        return entry[1] if entry and time.monotonic() - entry[0] < max_age else None

    def put(self, key: Key, value: Value) -> Value:
        with self._lock, suppress(ValueError):  # A value that is larger than the whole cache is not kept.
            self._entries[key] = (time.monotonic(), value)
        return value

    def drop(self, key: Key) -> None:
        with self._lock:
            self._entries.pop(key, None)
