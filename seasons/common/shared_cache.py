"""The cache that all processes share: Django's default cache, in Redis. If Redis is down, it acts as an empty one."""

from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

import msgspec
from django.core.cache import cache

Value = TypeVar("Value")


class MsgpackSerializer:
    """The default cache's serializer. Unlike a pickle, a msgpack value cannot run code when it is read."""

    dumps = staticmethod(msgspec.msgpack.encode)
    loads = staticmethod(msgspec.msgpack.decode)

    def __init__(self, options: object) -> None:
        pass


class SharedCache(Generic[Value]):
    """Values of one type, each kept for `seconds`. A change of the type needs a new prefix. Integers have 64 bits."""

    def __init__(self, prefix: str, value_type: type[Value], seconds: float) -> None:
        self.prefix, self.value_type, self.seconds = prefix, value_type, seconds

    def get(self, name: str) -> Value | None:
        return self.get_many([name]).get(name)

    def get_many(self, names: Iterable[str]) -> dict[str, Value]:
        keys = {f"{self.prefix}:{name}": name for name in names}
        return {keys[key]: msgspec.convert(value, self.value_type) for key, value in cache.get_many(keys).items()}

    def put(self, name: str, value: Value) -> Value:
        self.put_many({name: value})
        return value

    def put_many(self, values: Mapping[str, Value]) -> None:
        cache.set_many({f"{self.prefix}:{name}": value for name, value in values.items()}, self.seconds)

    def drop(self, name: str) -> None:
        cache.delete(f"{self.prefix}:{name}")
