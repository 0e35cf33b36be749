"""Series, on a clock that the tests set. It stays in the past, so no other test's season falls due."""

from datetime import datetime
from unittest import mock

import pytest
from django.utils import timezone

from seasons import lifecycle
from seasons.models import Series
from tests.support.client import Board, ok, unique


class Clock:
    def set(self, text):
        self.now = datetime.fromisoformat(f"{text}Z")

    def run_to(self, text):
        """As if the scheduler woke up then."""
        self.set(text)
        lifecycle.follow_calendar(self.now)


@pytest.fixture
def clock(stores):
    clock = Clock()
    clock.set("2024-03-01T10:00")
    with mock.patch.object(timezone, "now", lambda: clock.now):
        yield clock


class Recurring(Board):
    def period(self, day):
        return Board(self.api, f"{self.id}-{day}")

    def listed(self, *fields):
        seasons = ok(self.api.get("/v1/seasons", params={"series_id": self.id}))["seasons"]
        return [(s["season_id"].removeprefix(f"{self.id}-"), *(s[field] for field in fields)) for s in seasons]

    def play(self, player_id, score, at=None):
        return self.apply(player_id, score, finished_at=f"{at}:00Z" if at else timezone.now().isoformat())

    def change(self, **fields):
        return self.api.patch(f"/internal/v1/series/{self.id}", json=fields)


@pytest.fixture
def make_series(api, clock):
    made = []

    def make(cron="daily", **fields):
        made.append(unique("r"))
        ok(api.post("/internal/v1/series", json={"series_id": made[-1], "cron": cron, **fields}), 201)
        return Recurring(api, made[-1])

    yield make
    Series.objects.filter(slug__in=made).update(active=False)
