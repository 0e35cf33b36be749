"""Setting a league and a limit of attempts in the admin's forms."""

import pytest

from seasons.models import Season, Series
from tests.support.admin_client import words
from tests.support.client import ok, unique
from tests.support.html_forms import controls, submit

TYPED = {
    "divisions": "bronze\r\n silver\r\n\r\ngold : Relegate 10",
    "cohort_size": "30",
    "promote": "7",
    "relegate": "0",
}
STORED = {"divisions": ["bronze", "silver", {"name": "gold", "relegate": 10}], "board_id": "main"}
STORED |= {"cohort_size": 30, "promote": 7, "relegate": 0}


def make_series(api, **fields):
    slug = unique()
    ok(api.post("/internal/v1/series", json={"series_id": slug, "cron": "monthly", **fields}), 201)
    return slug


def leagues_of(slug):
    return [period.league for period in Series.objects.get(slug=slug).seasons.order_by("id")]


def test_a_new_series_hands_its_league_and_attempts_to_its_seasons(operator):
    slug = unique()
    submit(operator, operator.get("series/new/"), series_id=slug, max_attempts="3", **TYPED)
    assert leagues_of(slug) == [STORED, STORED]
    assert {period.max_attempts for period in Season.objects.filter(series__slug=slug)} == {3}
    assert "Nothing was changed" in words(submit(operator, operator.get(f"series/{slug}/edit/")))
    period = Season.objects.filter(series__slug=slug).earliest("id")
    page = operator.get(f"season/{period.slug}/edit/")
    assert "promote" not in controls(page) and "Nothing was changed" in words(submit(operator, page))
    assert "Attempts 3 for each player" in operator.read(f"season/{period.slug}/")


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ({"divisions": "bronze, silver, gold"}, "is not one division"),
        ({"divisions": "gold: 3"}, "is not one division"),
        ({"divisions": "gold: promote 999"}, "a number is above 200"),
        ({"divisions": "gold\ngold"}, "a name of its own"),
        ({"divisions": ": promote 1"}, "Must be 1 to"),
        ({"divisions": "\n".join(map(str, range(21)))}, "at most 20 divisions"),
        ({"divisions": ""}, "Name the divisions"),
        ({"promote": ""}, "A league needs this number"),
        ({"promote": "21"}, "21 go up and 10 go down, but a cohort has 30"),
        ({"max_attempts": "1001"}, "less than or equal to 1000"),
    ],
)
def test_a_league_that_cannot_work_is_refused_with_the_reason(operator, typed, told):
    slug = unique()
    assert told in words(submit(operator, operator.get("seasons/new/"), season_id=slug, **TYPED | typed))
    assert not Season.objects.filter(slug=slug).exists()


def test_a_league_goes_on_a_board_until_the_first_result(make_season, operator):
    season = make_season(boards=[{"board_id": "wins"}])
    path = f"season/{season.id}/edit/"
    assert "no board 'kills'" in words(submit(operator, operator.get(path), league_board="kills", **TYPED))
    submit(operator, operator.get(path), league_board="wins", **TYPED)
    submit(operator, operator.get(f"season/{season.id}/board/", board_id="wins"), max_attempts="2")
    early = operator.get(path)
    season.send("mia", 1, board_id="wins")
    assert "The season has results. “Divisions” can no longer" in words(submit(operator, early, divisions="one"))
    assert "The season is saved" in words(submit(operator, early, name="Renamed"))
    assert season.row.league == STORED | {"board_id": "wins"}
    assert season.row.boards == [{"board_id": "wins", "max_attempts": 2}]


def test_a_series_league_changes_for_later_seasons_only_and_loses_no_division(api, operator):
    slug = make_series(api)
    path = f"series/{slug}/edit/"
    asked = submit(operator, operator.get(path), apply_to_running="on", **TYPED)
    assert "cannot be removed or renamed: bronze, silver, gold" in words(asked) and leagues_of(slug) == [None, None]
    saved = words(submit(operator, asked))
    assert "keeps its old “League”" in saved and "Edit that season" not in saved
    assert "lacks 'gold'" in words(submit(operator, operator.get(path), divisions="bronze\nsilver"))
    assert leagues_of(slug) == [None, STORED]
    asked = submit(operator, operator.get(path), divisions="")
    assert "nobody's move is applied" in words(asked)
    submit(operator, asked)
    assert leagues_of(slug) == [None, None]


def test_a_stale_form_keeps_divisions_that_somebody_else_set_whatever_their_names(api, operator):
    slug = make_series(api, league=STORED)
    page = operator.get(f"series/{slug}/edit/")
    changed = STORED | {"divisions": [*STORED["divisions"], "gods: a, b"]}
    ok(api.patch(f"/internal/v1/series/{slug}", json={"league": changed}))
    asked = submit(operator, page, promote="5")
    assert "Divisions: now" in words(asked)
    submit(operator, asked)
    assert leagues_of(slug) == [STORED, changed | {"promote": 5}]
