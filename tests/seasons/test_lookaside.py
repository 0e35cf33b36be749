"""Cached rows while PostgreSQL or Redis is down."""

import time
from unittest import mock

import pytest
from django.db import OperationalError

from seasons import lookaside
from seasons.lookaside import Lookaside
from tests.client import unique


@pytest.fixture
def load(stores, monkeypatch):
    monkeypatch.setattr(lookaside, "TRUSTED_SECONDS", 0)
    return mock.Mock(return_value="granted")


def test_an_overdue_shared_copy_goes_on_serving(load):
    known = Lookaside(unique(), load)
    known.get("key")
    load.side_effect = OperationalError
    assert known.get("key") == "granted"


def test_a_key_that_another_process_revoked_does_not_come_back(load):
    prefix = unique()
    here, elsewhere = Lookaside(prefix, load), Lookaside(prefix, lambda _: None)
    here.get("key")
    elsewhere.reload("key")
    load.side_effect = OperationalError
    with pytest.raises(OperationalError):
        here.get("key")


def test_a_silent_cache_is_waited_for_once_and_not_by_every_request(load, monkeypatch):
    monkeypatch.setattr(lookaside, "AVOIDED_SECONDS", 600)
    known = Lookaside(unique(), load)
    with mock.patch.object(lookaside, "cache") as silent:
        silent.get.side_effect = lambda _: time.sleep(0.5)
        assert [known.get("key") for _ in range(3)] == ["granted"] * 3
        load.return_value = None
        assert known.get("key") is None
    assert len(silent.mock_calls) == 1
