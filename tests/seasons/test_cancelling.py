"""Stopping a series: one that is made inactive, and cancelling the period that is already scheduled."""

import threading
from contextlib import suppress
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from leaderboard import closing
from scores.models import Entry, LateResult
from seasons.models import Event, Series
from seasons.series import by_start
from tests.support.client import code, ok


@pytest.fixture
def stopped(make_series):
    """A stopped daily series that forwards late results, and its scheduled period."""
    series = make_series(late_policy="next_season", finalize="manual")
    ok(series.change(active=False))
    return series, series.period("2024-03-02")


def test_a_series_that_is_made_inactive_has_no_period_until_it_is_switched_on(make_series, clock):
    series = make_series(active=False, public=True)
    clock.run_to("2024-03-03T10:00")
    assert series.listed() == []
    assert code(series.play("A", 1)) == (409, "season_not_open")
    assert code(series.get("leaderboard/top")) == code(series.post(":close")) == (404, "season_not_found")
    assert series.api.get(f"/boards/{series.id}/").status_code == 404
    ok(series.change(active=True))
    assert series.listed("state") == [("2024-03-03", "open"), ("2024-03-04", "scheduled")]
    assert ok(series.play("A", 1))["season_id"] == ok(series.get(""))["season_id"]


def test_a_cancelled_period_ends_in_an_empty_final_without_waiting(stopped):
    series, period = stopped
    assert ok(period.post(":cancel"), 202) == ok(period.post(":cancel"), 202) == ok(period.post(":close"), 202)
    period.settle()
    assert series.listed("state", "cancelled") == [("2024-03-01", "open", False), ("2024-03-02", "final", True)]
    assert [final["total_players"] for final in period.finals()] == [0]
    assert Event.objects.get(kind="season.finalized", payload__season_id=period.id).payload["cancelled"]


def test_only_the_empty_scheduled_period_of_a_stopped_series_can_be_cancelled(make_series, make_season, clock):
    series = make_series()
    period = series.period("2024-03-02")
    assert code(make_season(starts_at="2999-01-01T00:00:00Z").post(":cancel")) == (409, "not_a_period")
    assert code(period.post(":cancel")) == (409, "series_active")
    ok(series.change(active=False))
    assert code(series.post(":cancel")) == (409, "season_started")
    clock.set("2024-03-01T23:59")
    assert ok(series.play("A", 1, at="2024-03-02T00:01"))["season_id"] == period.id
    assert code(period.post(":cancel")) == (409, "season_has_results")
    clock.set("2024-03-02T00:00")  # The scheduler has not opened it yet.
    assert code(period.post(":cancel")) == (409, "season_started")


@pytest.mark.parametrize("finalized", [False, True])
def test_no_result_reaches_a_cancelled_period(stopped, clock, finalized):
    series, period = stopped
    ok(period.post(":cancel"), 202)
    if finalized:
        period.settle()
    assert code(period.edit(late_policy="review")) == (409, "season_closed")
    clock.run_to("2024-03-02T00:05")
    assert code(series.play("A", 1)) == code(period.apply("A", 1)) == (409, "season_closed")
    assert ok(series.play("A", 1, at="2024-03-01T23:00"))["outcome"] == "held"
    assert code(period.request_correction("set_score", "A", score=5)) == (409, "season_closed")
    series.correct("ban", "A", whole_series=True)
    assert not Entry.objects.filter(season=period.row).exists()
    assert not LateResult.objects.filter(season=period.row).exists()
    assert ok(series.get(""))["season_id"].endswith("2024-03-01")


def test_a_result_that_races_the_cancellation_is_refused(stopped, clock, monkeypatch):
    series, period = stopped
    clock.set("2024-03-01T23:59")
    replies, has_results = [], closing._has_results

    def send():
        replies.append(series.play("A", 1, at="2024-03-02T00:01"))
        connection.close()

    def look_and_let_a_writer_try(season):
        found = has_results(season)
        writer.start()
        writer.join(0.5)
        return found

    writer = threading.Thread(target=send)
    monkeypatch.setattr(closing, "_has_results", look_and_let_a_writer_try)
    closing.cancel(period.row, actor="tests", now=timezone.now())
    writer.join()
    assert code(replies[0]) == (409, "season_closed")


def test_closing_the_period_before_does_not_open_a_cancelled_one(stopped):
    series, period = stopped
    ok(period.post(":cancel"), 202)
    ok(series.post(":close"), 202)
    assert (period.row.state, period.row.starts_at.day) == ("closing", 2)


@pytest.mark.parametrize(
    ("resumed", "day", "start"),
    [
        ("2024-03-01T12:00", "2024-03-03", "2024-03-02T00:00:00Z"),
        ("2024-03-02T12:00", "2024-03-03", "2024-03-02T12:00:00Z"),
        ("2024-03-03T12:00", "2024-03-03", "2024-03-03T00:00:00Z"),
        ("2024-03-07T12:00", "2024-03-07", "2024-03-07T00:00:00Z"),
    ],
)
def test_a_series_goes_on_past_a_cancelled_period(stopped, clock, resumed, day, start):
    series, period = stopped
    ok(period.post(":cancel"), 202)
    clock.run_to(resumed)
    ok(series.change(active=True))
    first, following = series.period("2024-03-01"), series.period(day)
    assert series.listed("starts_at", "previous_season_id")[2] == (day, start, first.id)
    assert ok(first.get(""))["next_season_id"] == following.id
    clock.run_to(f"{day}T13:00")
    assert ok(series.play("A", 1))["season_id"] == ok(series.get(""))["season_id"] == following.id
    assert series.listed("state")[-1][1] == "scheduled"


def test_an_import_finds_the_period_that_took_over_a_cancelled_ones_time(stopped, clock, tmp_path):
    series, period = stopped
    ok(period.post(":cancel"), 202)
    ok(series.change(active=True))
    for moment, day in [("10:00", "01"), ("12:00", "03"), ("12:01", "04")]:  # The first of these opens 03-03.
        clock.set(f"2024-03-01T{moment}")
        ok(series.period(f"2024-03-{day}").edit(grace_seconds=86_400))
        ok(series.period(f"2024-03-{day}").post(":close"), 202)
    starts = [each.starts_at for each in by_start(Series.objects.get(slug=series.id))]
    assert starts == sorted(starts)
    (tmp_path / "rows.csv").write_text("player_id,score,finished_at\nA,1,2024-03-01T11:00:00Z\n")
    call_command("import_scores", series.id, str(tmp_path / "rows.csv"), stdout=StringIO(), stderr=StringIO())
    assert Entry.objects.filter(season=series.period("2024-03-03").row).count() == 1


def test_an_import_into_a_series_without_periods_is_refused(make_series, tmp_path):
    (tmp_path / "rows.csv").write_text("player_id,score,finished_at\nA,1,2024-03-01T09:00:00Z\n")
    told = StringIO()
    with suppress(CommandError, SystemExit):
        call_command(
            "import_scores", make_series(active=False).id, str(tmp_path / "rows.csv"), stdout=told, stderr=told
        )
    assert "first season" in told.getvalue()


def test_a_cancelled_period_can_be_archived_and_restored(stopped, tmp_path):
    _, period = stopped
    ok(period.post(":cancel"), 202)
    period.settle()
    call_command("archive_season", period.id, str(tmp_path / "archive"))
    call_command("restore_season", str(tmp_path / "archive"))
    assert (period.row.cancelled, period.row.archived_at, len(period.finals())) == (True, None, 1)
