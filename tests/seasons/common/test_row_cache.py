"""Cached rows while PostgreSQL or Redis is down."""

import time
from contextlib import contextmanager
from unittest import mock

import msgspec
import pytest
from django.core.cache import cache
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django_redis import get_redis_connection

from config import tasks
from config.access import keys
from config.access.models import ApiKey
from seasons import catalog
from seasons.common import row_cache
from seasons.common.row_cache import RowCache
from seasons.models import Season, Series
from tests.support.client import unique


@pytest.fixture
def load(stores, monkeypatch):
    monkeypatch.setattr(row_cache, "TRUSTED_SECONDS", 0)
    return mock.Mock(return_value="granted")


def test_an_overdue_shared_copy_goes_on_serving(load):
    known = RowCache(unique(), load)
    known.get("key")
    load.side_effect = OperationalError
    assert known.get("key") == "granted"


def test_a_key_that_another_process_revoked_does_not_come_back(load):
    prefix = unique()
    here, elsewhere = RowCache(prefix, load), RowCache(prefix, lambda _: None)
    here.get("key")
    elsewhere.reload("key")
    load.side_effect = OperationalError
    with pytest.raises(OperationalError):
        here.get("key")


def test_a_silent_cache_is_waited_for_once_and_not_by_every_request(load, monkeypatch):
    monkeypatch.setattr(row_cache, "AVOIDED_SECONDS", 600)
    known = RowCache(unique(), load)
    with mock.patch.object(row_cache, "cache") as silent:
        silent.get_many.side_effect = lambda _: time.sleep(0.5) or {}
        assert [known.get("key") for _ in range(3)] == ["granted"] * 3
        load.return_value = None
        assert known.get("key") is None
    assert len(silent.mock_calls) == 1


def refuse(*statement):
    raise OperationalError


def postgres_down():
    return connection.execute_wrapper(refuse)


def empty_the_cache():
    redis = get_redis_connection()
    for pattern in ("rankbook:*:key.*", "rankbook:*:season.*"):
        for name in redis.keys(pattern):
            redis.delete(name)


@contextmanager
def revoked_after_its_row_is_read(row):
    """Another process revokes the key just after this one has read its row."""
    pending = [row]

    def revoke_once(execute, sql, *rest):
        result = execute(sql, *rest)
        if '"scopes"' in sql and pending:
            keys.revoke(pending.pop(), actor="tests", now=timezone.now())
        return result

    with connection.execute_wrapper(revoke_once):
        yield
    assert not pending


@pytest.mark.parametrize("slow_process", ["request", "renewal"])
def test_a_key_that_is_revoked_while_it_is_being_cached_does_not_come_back(load, slow_process):
    row, key = keys.create(unique(), ["read"], actor="tests")
    empty_the_cache()
    with revoked_after_its_row_is_read(row):
        keys.check(key) if slow_process == "request" else keys.renew()
    with postgres_down(), pytest.raises(OperationalError):
        keys.check(key)


def test_a_revocation_that_redis_missed_reaches_it_with_the_next_renewal(load):
    row, key = keys.create(unique(), ["read"], actor="tests")
    assert keys.check(key)
    ApiKey.objects.filter(pk=row.pk).update(revoked_at=timezone.now())
    tasks.refresh_caches()
    with postgres_down(), pytest.raises(OperationalError):
        keys.check(key)


def test_a_change_that_was_not_announced_gets_through_once_the_copy_is_overdue(load, season):
    Season.objects.filter(slug=season.id).update(name="Renamed")
    assert catalog.find(season.id).name == "Renamed"


def test_idle_seasons_and_keys_are_neither_loaded_nor_stored_again(season):
    keys.create(unique(), ["read"], actor="tests")
    empty_the_cache()
    tasks.refresh_caches()
    copies = cache.get_many(cache.keys("*:copy:*"))  # Each holds the time at which it was stored.
    with CaptureQueriesContext(connection) as queries:
        tasks.refresh_caches()
    assert len(copies) >= 2 and cache.get_many(copies) == copies
    assert not [query for query in queries if "seasons_" in query["sql"]]


def test_after_redis_is_emptied_what_nobody_has_asked_for_is_still_served_whole_without_postgres(load, api, season):
    series_id, tiers = unique(), [{"name": "gold", "top_percent": 0.5}]
    assert api.post("/internal/v1/series", json={"series_id": series_id, "cron": "daily", "tiers": tiers}).is_success
    _, key = keys.create("reader", ["read"], actor="tests")
    series = Series.objects.get(slug=series_id)
    period = series.seasons.latest("id")
    empty_the_cache()
    tasks.refresh_caches()

    def fields(row):
        return [getattr(row, field.attname) for field in row._meta.fields]

    with postgres_down():
        assert keys.check(key).scopes == frozenset({"read"})
        assert catalog.find(season.id).series is None
        assert fields(catalog.find(period.slug)) == fields(catalog.find(series_id).recent[0]) == fields(period)
        assert fields(catalog.find(period.slug).series) == fields(catalog.resolve(series_id)) == fields(series)
    redis = get_redis_connection()
    (name,) = redis.keys(f"*season.*:{period.slug}")
    assert msgspec.msgpack.decode(redis.get(name))


def test_an_unknown_key_leaves_nothing_in_redis(stores):
    before = get_redis_connection().keys("rankbook:*:key.*")
    assert keys.check(unique()) is None
    assert set(get_redis_connection().keys("rankbook:*:key.*")) <= set(before)
