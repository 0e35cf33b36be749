"""Boundaries are given in UTC, worked out by hand from each zone's rules."""

from datetime import datetime, timedelta

import pytest

from seasons.periods import Calendar

BOUNDARIES = {
    "daily": ("daily", "UTC", "2026-12-30T00:00 2026-12-31T00:00 2027-01-01T00:00"),
    "weekly from Monday": ("weekly", "Asia/Tokyo", "2026-01-04T15:00 2026-01-11T15:00 2026-01-18T15:00"),
    "monthly": ("@Monthly", "America/New_York", "2028-02-01T05:00 2028-03-01T05:00 2028-04-01T04:00"),
    "last Friday": ("0 18 * * 5L", "Asia/Kolkata", "2026-01-30T12:30 2026-02-27T12:30 2026-03-27T12:30"),
    "quarterly": ("0 0 1 */3 *", "UTC", "2026-07-01T00:00 2026-10-01T00:00 2027-01-01T00:00"),
    "leap day": ("0 0 29 2 *", "UTC", "2024-02-29T00:00 2028-02-29T00:00 2032-02-29T00:00"),
    "a day of 23 hours": ("daily", "Europe/Berlin", "2026-03-27T23:00 2026-03-28T23:00 2026-03-29T22:00"),
    "a day of 25 hours": ("daily", "Europe/Berlin", "2026-10-23T22:00 2026-10-24T22:00 2026-10-25T23:00"),
    "skipped hour": ("30 2 * * *", "Europe/Berlin", "2026-03-28T01:30 2026-03-29T01:00 2026-03-30T00:30"),
    "repeated hour": ("30 2 * * *", "Europe/Berlin", "2026-10-24T00:30 2026-10-25T00:30 2026-10-26T01:30"),
    "repeated, as a step": ("*/60 2 * * 0", "Europe/Berlin", "2026-10-18T00:00 2026-10-25T00:00 2026-11-01T01:00"),
    "skipped midnight": ("daily", "America/Santiago", "2026-09-05T04:00 2026-09-06T04:00 2026-09-07T03:00"),
    "repeated midnight": ("daily", "America/Havana", "2026-10-31T04:00 2026-11-01T04:00 2026-11-02T05:00"),
    "half an hour back": ("45 1 * * *", "Australia/Lord_Howe", "2026-04-03T14:45 2026-04-04T14:45 2026-04-05T15:15"),
}


@pytest.mark.parametrize(("cron", "zone", "spelled"), BOUNDARIES.values(), ids=BOUNDARIES)
def test_every_moment_lies_in_the_period_that_the_local_clock_gives(cron, zone, spelled):
    calendar = Calendar(cron, zone)
    first, second, third = (datetime.fromisoformat(f"{text}Z") for text in spelled.split())
    assert (calendar.end_of(first), calendar.end_of(second)) == (second, third)
    assert calendar.start_of(second - timedelta(microseconds=1)) == first
    for minutes in range(-180, 181, 5):
        assert calendar.start_of(second + timedelta(minutes=minutes)) == (first if minutes < 0 else second)


def test_a_period_is_named_after_its_local_day():
    assert Calendar("daily", "Pacific/Auckland").day_of(datetime.fromisoformat("2026-12-31T11:00Z")) == "2027-01-01"
