"""Setting formats, tie-breakers and boards in the forms of a season, a series and a board."""

import pytest

from seasons.models import Season, Series
from tests.support.admin_client import words
from tests.support.client import ok, unique
from tests.support.html_forms import controls, submit

TRACKS = {"board_id": "track-*", "order": "asc", "format": "duration", "decimals": 3, "max_score": 3_600_000}
LAP = {"tiebreakers_0": "lap", "tiebreakers_1": "asc"}


def test_a_new_season_takes_a_format_tiebreakers_and_boards(operator):
    slug = unique()
    typed = {"format": "duration", "decimals": "3", "max_score": "1:00:00", "tiers-0-name": "gold", **LAP}
    typed |= {"tiers-0-score": "56.905", "has_boards": "on", "show_metadata": "on"}
    assert "saved" in words(submit(operator, operator.get("seasons/new/"), season_id=slug, **typed))
    row = Season.objects.get(slug=slug)
    assert (row.format, row.decimals, row.max_score, row.show_metadata) == ("duration", 3, 3_600_000, True)
    assert (row.tiebreakers, row.boards) == ([{"name": "lap", "order": "asc"}], [])
    assert row.tiers == [{"name": "gold", "score": 56_905}]
    page = operator.get(f"season/{slug}/edit/")
    assert (controls(page)["max_score"], controls(page)["tiers-0-score"]) == ("1:00:00.000", "0:56.905")
    assert "Nothing was changed" in words(submit(operator, page))


def test_a_season_that_uses_none_of_it_is_stored_plain_and_cannot_gain_a_board(operator):
    slug = unique()
    submit(operator, operator.get("seasons/new/"), season_id=slug)
    row = Season.objects.get(slug=slug)
    assert (row.is_plain, row.format, row.decimals) == (True, None, None)
    assert "created without boards" in operator.read(f"season/{slug}/board/")


@pytest.mark.parametrize("typed", [{"decimals": "2"}, LAP], ids=["decimals", "tiebreakers"])
def test_a_first_result_settles_the_format_even_for_a_form_that_was_open(season, operator, typed):
    page = operator.get(f"season/{season.id}/edit/")
    season.send("mia", 1)
    assert "Nothing was saved. The season has results." in words(submit(operator, page, **typed))
    assert (season.row.decimals, season.row.tiebreakers) == (None, [])
    assert "format" not in controls(operator.get(f"season/{season.id}/edit/"))


def test_a_format_that_somebody_else_set_does_not_rescale_the_range(season, operator):
    page = operator.get(f"season/{season.id}/edit/")
    ok(season.edit(decimals=2, tiebreakers=[{"name": "lap"}]))
    asked = submit(operator, page, name="Renamed")
    assert "Decimals: now 2" in words(asked) and controls(asked)["max_score"] == "10000.00"
    submit(operator, asked)
    row = season.row
    assert (row.name, row.decimals, row.max_score, len(row.tiebreakers)) == ("Renamed", 2, 1_000_000, 1)


def test_a_board_is_added_after_a_confirmation_and_only_once(make_season, operator):
    season = make_season(boards=[])
    page = operator.get(f"season/{season.id}/board/")
    ok(season.edit(boards=[{"board_id": "wins"}]))
    typed = {"board_id": "track-*", "order": "asc", "format": "duration", "decimals": "3", "max_score": "1:00:00"}
    asked = submit(operator, page, **typed)
    assert "can never be removed" in words(asked) and len(season.row.boards) == 1
    assert "The board track-* is saved" in words(submit(operator, asked))
    assert season.row.boards == [{"board_id": "wins"}, TRACKS]
    assert "already listed" in words(submit(operator, asked))


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ({"board_id": "main"}, "has the season's own rules"),
        ({"board_id": "a b"}, "Use 1 to 64 letters"),
        ({"min_score": "5", "max_score": "4"}, "Must not be above"),
        ({"decimals": "1", "max_score": "1.25"}, "never rounded"),
        ({"decimals": "9"}, "Select a valid choice"),
        ({**LAP, "tiebreakers_2": "lap"}, "a name of its own"),
    ],
)
def test_a_board_that_cannot_be_saved_says_why(make_season, operator, typed, told):
    season = make_season(boards=[])
    assert told in words(submit(operator, operator.get(f"season/{season.id}/board/"), **{"board_id": "b", **typed}))
    assert season.row.boards == []


def test_a_played_pattern_keeps_its_ranking_and_a_stale_edit_asks_again(make_season, operator):
    season = make_season(boards=[TRACKS])
    early = operator.get(f"season/{season.id}/board/", board_id="track-*")
    season.send("mia", 5, board_id="track-1")
    assert "The board track-1 has results. “Order” can no longer" in words(submit(operator, early, order="desc"))
    page = operator.get(f"season/{season.id}/board/", board_id="track-*")
    assert not {"order", "format", "tiebreakers_0"} & controls(page).keys()
    ok(season.edit(boards=[{**TRACKS, "name": "Tracks"}]))
    asked = submit(operator, page, max_score="2:00.5")
    assert "Name: now Tracks" in words(asked)
    submit(operator, asked)
    assert season.row.boards == [{**TRACKS, "name": "Tracks", "max_score": 120_500}]


@pytest.mark.parametrize("also", [None, "on"])
def test_a_series_board_reaches_the_running_season_only_if_asked(api, operator, also):
    slug = unique()
    ok(api.post("/internal/v1/series", json={"series_id": slug, "cron": "monthly", "boards": []}), 201)
    asked = submit(operator, operator.get(f"series/{slug}/board/"), board_id="wins", apply_to_running=also)
    assert ("stays as it was" in words(submit(operator, asked))) == (not also)
    running, scheduled = Series.objects.get(slug=slug).seasons.order_by("id")
    assert (running.boards, scheduled.boards) == ([{"board_id": "wins"}] * bool(also), [{"board_id": "wins"}])


def test_a_series_gains_boards_for_its_later_seasons_after_a_confirmation(api, operator):
    slug = unique()
    ok(api.post("/internal/v1/series", json={"series_id": slug, "cron": "monthly"}), 201)
    asked = submit(operator, operator.get(f"series/{slug}/edit/"), has_boards="on")
    assert "has boards for good" in words(asked)
    assert "Edit that season" not in words(submit(operator, asked))
    assert [period.boards for period in Series.objects.get(slug=slug).seasons.order_by("id")] == [None, []]
