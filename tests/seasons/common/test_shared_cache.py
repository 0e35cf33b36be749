"""The cache in Redis holds msgpack, and gives values their types back."""

import pickle
from datetime import UTC, datetime

import msgspec
from django_redis import get_redis_connection

from leaderboard.pages.related import Related, SeasonLink
from seasons.common.shared_cache import SharedCache
from tests.support.client import unique


def test_a_value_is_stored_as_msgpack_and_comes_back_with_its_type(stores):
    cache, link = SharedCache(unique(), Related, 60), SeasonLink("cup", "Cup", datetime(2027, 1, 2, tzinfo=UTC))
    cache.put("a", Related([link], None))
    assert cache.get("a").earlier[0].cutoff_at == link.cutoff_at
    stored = get_redis_connection().get(f"rankbook:2:{cache.prefix}:a")
    assert msgspec.msgpack.decode(stored) == [[list(link)], None]
    cache.drop("a")
    assert cache.get("a") is None


def test_a_pickle_of_the_first_release_is_not_read(stores):
    cache = SharedCache(unique(), list[str], 60)
    get_redis_connection().set(f"rankbook:1:{cache.prefix}:a", pickle.dumps(["EU"]), ex=60)
    assert cache.get("a") is None
