"""The screens of seasons and series say what will happen, and do what they said."""

import re
from datetime import timedelta

import psycopg
import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from seasons import locks
from seasons.models import AuditEvent, Event, Season, Series
from tests.support.admin_client import AdminClient, words
from tests.support.client import code, ok, unique
from tests.support.html_forms import controls, submit

GOLD = {"name": "gold", "max_rank": 10}


@pytest.fixture
def operator(clock, settings):
    settings.SESSION_COOKIE_AGE = 100 * 86_400  # The tests move the clock by days.
    return AdminClient("Operator")


def edit_page(operator, season):
    return operator.get(f"season/{season.id}/edit/")


def follow(operator, page, text):
    return operator.client.get(re.search(rf'href="([^"]*)">{text}', page.text)[1].replace("&amp;", "&"))


# Edits that come too late.


@pytest.mark.parametrize("field", ["starts_at", "ends_at"])
def test_a_time_that_passed_while_its_form_was_open_is_not_reported_as_moved(operator, make_season, clock, field):
    season = make_season(**{field: "2024-03-01T10:01:00Z"})
    opened = edit_page(operator, season)
    clock.run_to("2024-03-01T10:02")
    asked = submit(operator, opened, name="Mine", **{field: "2024-03-09T10:00"})
    assert "Nothing was saved" in words(asked) and "can no longer be changed to 2024-03-09T10:00" in words(asked)
    assert season.row.name == season.id
    assert "is saved" in words(submit(operator, asked))
    assert (season.row.name, getattr(season.row, field).day) == ("Mine", 1)


def test_a_close_just_before_the_edit_takes_the_lock_is_noticed(operator, make_season, monkeypatch):
    season = make_season(tiers=[GOLD], grace_seconds=0)
    opened, for_changing = edit_page(operator, season), locks.for_changing

    def fixed_meanwhile(row):
        Season.objects.filter(pk=row.pk).update(state="closing", cutoff_at=timezone.now(), high_water=1)
        return for_changing(row)

    monkeypatch.setattr(locks, "for_changing", fixed_meanwhile)
    assert "tiers can no longer be changed" in words(submit(operator, opened, **{"tiers-0-max_rank": 3}))
    assert season.row.tiers == [GOLD]


def test_a_close_does_not_stop_an_edit_that_it_has_no_bearing_on(operator, make_season):
    season = make_season(tiers=[GOLD], ends_at="2024-04-01T00:00:00.5Z", grace_seconds=0)
    opened = edit_page(operator, season)
    season.close()
    assert "is saved" in words(submit(operator, opened, name="Mine"))
    assert "Nothing was changed" in words(submit(operator, edit_page(operator, season)))


def test_tiers_that_are_saved_after_the_final_are_refused(operator, make_season):
    season = make_season(tiers=[GOLD], grace_seconds=0)
    opened = edit_page(operator, season)
    season.close()
    assert "Its tiers can no longer be changed" in words(submit(operator, opened, **{"tiers-0-max_rank": 3}))
    assert season.row.tiers == [GOLD]


def test_sending_a_stale_form_again_keeps_the_tiers_that_somebody_else_set(operator, make_season):
    season = make_season(tiers=[GOLD])
    opened, theirs = edit_page(operator, season), [{"name": "a", "max_rank": 1}, {"name": "b", "top_percent": 2.5}]
    ok(season.edit(tiers=theirs, public=True))
    asked = submit(operator, opened, name="Mine")
    assert "changed after you opened it" in words(asked)
    assert "is saved" in words(submit(operator, asked))
    assert (season.row.name, season.row.tiers, season.row.public) == ("Mine", theirs, True)


def test_a_final_season_shows_its_finals_own_rules_and_offers_no_edit_of_them(operator, make_season, clock):
    season = make_season(tiers=[GOLD], max_score=500)
    season.close()
    for highest in (7, 8):
        ok(season.edit(max_score=highest))
    Season.objects.filter(slug=season.id).update(tiers=[{"name": "tin", "max_rank": 1}])  # As the release allowed.
    page, form = operator.read(f"season/{season.id}/"), edit_page(operator, season)
    assert "A result 0 to 500 Changed after the final" in page and 'value="500"' in form.text
    assert all("gold Top 10" in text and " tin " not in text for text in (page, words(form)))
    assert controls(form).keys() == {"csrfmiddlewaretoken", "shown", "name", "late_policy", "next_season_id"}


def test_an_edit_of_a_busy_season_says_that_nothing_was_changed(operator, season):
    with psycopg.connect(settings.DATABASE_URL) as writer:
        psycopg.ClientCursor(writer).execute(locks.SHARED, {"season": season.row.pk})
        assert "busy with a long write" in words(submit(operator, edit_page(operator, season), name="Mine"))
        assert "busy with a long write" in operator.read(f"season/{season.id}/close/")


# Confirmations.


def test_a_start_in_the_past_is_confirmed(operator, make_season):
    slug, later = unique(), make_season(starts_at="2025-01-01T00:00:00Z")
    for opened, typed in [(operator.get("seasons/new/"), {"season_id": slug}), (edit_page(operator, later), {})]:
        asked = submit(operator, opened, starts_at="2023-01-01T00:00", **typed)
        assert "Its start, 2023-01-01 00:00:00 UTC, has passed" in words(asked)
        made = Season.objects.filter(slug=typed.get("season_id", later.id), state="open")
        assert not made.exists()
        asked = submit(operator, asked, starts_at="2022-01-01T00:00")
        assert not made.exists()
        assert "is saved" in words(submit(operator, asked)) and made.get().starts_at.year == 2022


@pytest.mark.parametrize(
    ("rules", "typed", "told"),
    [
        ({"finalize": "manual", "grace_seconds": 0}, {"finalize": "auto"}, "is made at once"),
        ({"finalize": "manual"}, {"finalize": "auto"}, "is made at 2024-03-01 10:01:00 UTC, without waiting"),
        ({}, {"grace_seconds": 0}, "is made at once"),
    ],
)
def test_an_edit_that_releases_the_final_is_confirmed(operator, make_season, clock, rules, typed, told):
    season = make_season(**rules)
    ok(season.post(":close"), 202)
    asked = submit(operator, edit_page(operator, season), **typed)
    season.settle()
    assert told in words(asked) and season.row.state == "closing"
    submit(operator, asked)
    season.settle(clock.now + timedelta(seconds=season.row.grace_seconds))
    assert season.row.state == "final"


def test_closing_a_scheduled_season_says_that_it_never_opens(operator, make_season):
    season = make_season(starts_at="2025-01-01T00:00:00Z")
    page = operator.read(f"season/{season.id}/close/")
    assert "before its start at 2025-01-01 00:00:00 UTC, so it never opens" in page


def test_an_early_close_names_the_period_that_it_uses_up_and_its_preview_leaves_no_trace(operator, make_series, clock):
    series = make_series(late_policy="next_season")
    before = series.listed("state", "starts_at"), AuditEvent.objects.count(), Event.objects.count()
    opened = operator.get(f"season/{series.id}-2024-03-01/close/")
    assert f"{series.id}-2024-03-02 opens at once, instead of at 2024-03-02 00:00:00 UTC. This uses up" in words(opened)
    assert f"forwarded to {series.id}-2024-03-02" in words(opened) and "2024-03-03 is scheduled" in words(opened)
    assert (series.listed("state", "starts_at"), AuditEvent.objects.count(), Event.objects.count()) == before
    assert ok(series.get(""))["state"] == "open"
    clock.set("2024-03-01T10:05")
    submit(operator, opened)
    assert [state for _, state in series.listed("state")] == ["closing", "open", "scheduled"]


def test_closing_the_last_period_of_a_stopped_series_promises_no_next_season(operator, make_series, clock):
    series = make_series(late_policy="next_season")
    ok(series.change(active=False))
    clock.run_to("2024-03-02T10:00")
    opened = operator.get(f"season/{series.id}-2024-03-02/close/")
    assert "held for an operator, because" in words(opened) and "no season follows this one" in words(opened)
    assert "forwarded" not in words(opened) and "opens at once" not in words(opened)
    submit(operator, opened)
    assert ok(series.play("A", 1))["outcome"] == "held"


def test_a_close_asks_again_if_its_consequences_have_changed(operator, make_series):
    series = make_series()
    opened = operator.get(f"season/{series.id}-2024-03-01/close/")
    ok(series.change(active=False))
    ok(series.period("2024-03-02").post(":cancel"), 202)
    asked = submit(operator, opened)
    assert "no season follows" in words(asked) and series.listed("state")[0][1] == "open"
    submit(operator, asked)
    assert series.listed("state")[0][1] == "closing"


# Series.


def test_a_series_saved_with_active_off_opens_nothing_until_that_is_confirmed(operator):
    slug = unique()
    assert "is saved" in words(submit(operator, operator.get("series/new/"), series_id=slug, active=None))
    asked = submit(operator, operator.get(f"series/{slug}/edit/"), active="on")
    assert f"{slug}-2024-02-26 opens at once" in words(asked) and not Season.objects.filter(series__slug=slug).exists()
    submit(operator, asked)
    assert Season.objects.filter(series__slug=slug).count() == 2
    Series.objects.filter(slug=slug).update(active=False)


def test_an_operator_stops_a_series_and_cancels_its_scheduled_period(operator, make_series):
    series = make_series()
    period = series.period("2024-03-02")
    assert "Cancel season" not in operator.read(f"season/{period.id}/")
    assert "The series is active" in operator.read(f"season/{period.id}/close/?cancel")
    listed = submit(operator, operator.get(f"series/{series.id}/edit/"), active=None)
    assert f"{period.id} is already scheduled, and still opens unless you cancel it" in words(listed)
    opened = follow(operator, listed, "Cancel it")
    assert "empty final" in words(opened) and not period.row.cancelled
    assert "was cancelled before it started" in words(submit(operator, opened))
    assert "nothing more to cancel" in words(submit(operator, opened))
    period.settle()
    page = operator.read(f"season/{period.id}/")
    assert "Final Cancelled" in page and "Correct scores" not in page


def test_a_cancel_page_that_is_sent_after_the_start_changes_nothing(operator, make_series, clock):
    series = make_series()
    ok(series.change(active=False))
    opened = operator.get(f"season/{series.id}-2024-03-02/close/?cancel")
    clock.run_to("2024-03-02T00:00")
    assert "has started, so it cannot be cancelled" in words(submit(operator, opened))
    assert series.listed("state")[1][1] == "open"


def test_a_series_edit_reaches_the_running_period_only_when_asked(operator, make_series):
    series = make_series(public=True)
    page = f"series/{series.id}/edit/"
    assert f"{series.id}-2024-03-01, keeps its old “Name”" in words(submit(operator, operator.get(page), name="Cup"))
    assert "keeps its old" not in words(submit(operator, operator.get(page), public=None, apply_to_running="on"))
    ok(series.change(max_score=5, apply_to_running=True))
    assert series.listed("name", "public", "max_score") == [
        ("2024-03-01", f"{series.id} 2024-03-01", False, 5),
        ("2024-03-02", "Cup 2024-03-02", False, 5),
    ]


def test_an_edit_for_the_running_period_asks_again_if_the_series_has_turned(operator, make_series, clock):
    series = make_series(public=True)
    opened = operator.get(f"series/{series.id}/edit/")
    clock.run_to("2024-03-02T00:00")
    asked = submit(operator, opened, public=None, apply_to_running="on")
    assert f"The running season: now {series.id}-2024-03-02" in words(asked)
    submit(operator, asked)
    assert [public for _, public in series.listed("public")] == [True, False, False]


@pytest.mark.parametrize(("eve", "day", "hours"), [("2024-03-30", "2024-03-31", 23), ("2024-10-26", "2024-10-27", 25)])
def test_a_series_runs_across_a_change_of_summer_time(clock, make_series, eve, day, hours):
    clock.set(f"{eve}T12:00")
    series = make_series(timezone="Europe/Berlin")
    period = series.period(day)
    start, end = period.row.starts_at, period.row.ends_at
    assert end - start == timedelta(hours=hours)
    second = timedelta(seconds=1)
    for player, moment in [("before", start - second), ("first", start), ("last", end - second), ("after", end)]:
        clock.run_to(f"{moment:%Y-%m-%dT%H:%M:%S}")
        ok(series.play(player, 1))
    period.settle(end + timedelta(minutes=1))
    assert period.ranks() == [("first", 1, 1), ("last", 1, 1)]
    page = AdminClient("Support").read(f"season/{period.id}/")
    assert f"Starts {start:%Y-%m-%d %H:%M:%S} Cutoff {end:%Y-%m-%d %H:%M:%S}" in page and "Revision 1" in page


def test_a_series_that_is_resumed_after_days_skips_them(operator, make_series, clock):
    series = make_series(late_policy="next_season")
    page = f"series/{series.id}/edit/"
    submit(operator, operator.get(page), active=None)
    clock.run_to("2024-03-06T09:00")
    assert "will not be made while the series is stopped" in operator.read(f"season/{series.id}-2024-03-02/")
    assert ok(series.play("A", 1))["outcome"] == "held"
    asked = submit(operator, operator.get(page), active="on")
    assert f"{series.id}-2024-03-06 opens at once" in words(asked)
    submit(operator, asked)
    assert [day[-2:] for (day,) in series.listed()] == ["01", "02", "06", "07"]
    assert ok(series.play("B", 1))["season_id"].endswith("03-06")
    late = ok(series.play("C", 1, at="2024-03-02T12:00"))
    assert (late["outcome"], late["season_id"][-5:]) == ("forwarded", "03-06")


# A season's page, and Home.


def test_a_seasons_page_warns_of_its_rules_until_they_are_sound(operator, make_season):
    following = unique()
    season = make_season(late_policy="next_season", next_season_id=following, tiers=[{"name": "a", "top_percent": 50}])
    page = operator.read(f"season/{season.id}/")
    assert "so late results are held" in page and "not even the winner" in page
    assert "a Top 50%" in page and "larger board" not in page
    season.fill({"mia": 1})
    assert "nobody, with 1 player " in operator.read(f"season/{season.id}/")
    make_season(season_id=following), season.fill({"zed": 2})
    page = operator.read(f"season/{season.id}/")
    assert "are held" not in page and "winner" not in page and "down to rank 1" in page


@pytest.mark.parametrize("cell", [{"max_rank": 0}, {"max_rank": 2**60}, {"top_percent": -1}, {"score": 2**60}])
def test_a_bad_tier_is_refused_in_plain_words(operator, season, cell):
    typed = {f"tiers-0-{name}": value for name, value in {"name": "a", **cell}.items()}
    told = words(submit(operator, edit_page(operator, season), **typed))
    assert f"Tier 1 {next(iter(cell))}: must be" in told and "`" not in told


def test_a_seasons_page_links_its_refused_and_forwarded_results(operator, make_season):
    season = make_season(grace_seconds=0)
    ok(season.post(":close"), 202)
    assert code(season.apply("refused-player", 1)) == (409, "season_closed")
    ok(season.edit(late_policy="next_season", next_season_id=make_season().id))
    ok(season.apply("forwarded-player", 1))
    page = operator.get(f"season/{season.id}/")
    assert "refused-player" in words(follow(operator, page, "1 refused"))
    assert follow(operator, page, "1 forwarded").wsgi_request.GET["state"] == "forwarded"


def test_the_screens_follow_a_failed_close_check_until_the_final_is_made(operator, make_season, clock):
    season = make_season(grace_seconds=0, public=True)
    season.fill({"mia": 1})
    with connection.cursor() as cursor:
        cursor.execute("UPDATE scores_standing SET score = 7 WHERE season_id = %s", [season.row.pk])
    submit(operator, operator.get(f"season/{season.id}/close/"))
    season.settle()
    page, failed = operator.read(f"season/{season.id}/"), rf"Checks failed standings: [^·]*{season.id}"
    assert "nothing has become final" in page and "Final revisions" not in page and "Finalize" not in page
    assert re.search(failed, operator.read("")) and season.finals() == []
    assert "The final is being made" in words(edit_page(operator, season))
    assert "nothing more to close" in operator.read(f"season/{season.id}/close/")
    assert operator.get(f"season/{season.id}/revision/1/").status_code == 404

    season.rebuild()
    season.settle(season.row.verifications.latest("id").at + timedelta(minutes=1))
    page = operator.read(f"season/{season.id}/")
    assert "Revision 1" in page and "nothing has become final" not in page
    assert not re.search(failed, operator.read("")) and season.ranks() == [("mia", 1, 1)]
