"""A player's cohort on the public page."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.leaderboard.pages.test_page import Page
from tests.leaderboard.players.conftest import Player
from tests.support.client import Board, ok, player_path
from tests.support.leagues import LEAGUE, Period, first_period

SCORES = {"a": 9, "b": 9, "c": 5, "d": 4, "e": 1}


@pytest.fixture
def visit(anonymous):
    return lambda season, **query: Page(anonymous.get(f"/boards/{season.id}/", params=query, follow_redirects=True))


@pytest.fixture
def period(api):
    """Five players are in silver, and the world's leader is in bronze."""
    first = first_period(api, LEAGUE, public=True)
    for player in SCORES:
        first.correct("set_division", player, division="silver")
    first.play(SCORES | {"leader": 99})
    return first


def zones(page):
    found = re.findall(r'(?s)<tbody id="zone-(\w+)"(.*?)</tbody>', page.reply.text)
    return {move: re.findall(r'data-player="([^"]*)"', rows) for move, rows in found}


def test_a_cohort_has_its_two_zones_and_a_tie_widens_the_upper_one(period, visit):
    live = visit(period, player="e")
    period.close()
    for page in (live, visit(period, player="e")):
        assert zones(page) == {"up": ["a", "b"], "stay": ["c", "d"], "down": ["e"]}
        assert "silver Cohort 1 5th of 5, in the relegation zone" in page.text
        assert "The top player goes up. The last player goes down." in page.text
        assert "Promotion zone: up to gold =1 a #2 9" in page.text and "Relegation zone: down to bronze" in page.text
    assert zones(visit(period)) == {} and "gold 0 up, 1 down" in visit(period).text


def test_a_live_cohort_is_shown_without_sql_and_whatever_the_region(period, visit):
    period.correct("set_region", "c", region="DE")
    period.publish()
    visit(period, player="a")
    with CaptureQueriesContext(connection) as queries:
        assert zones(visit(period, player="b"))
    assert not queries.captured_queries
    assert zones(visit(period, player="c", region="DE")) == zones(visit(period, player="c"))


def test_a_pending_player_is_told_why_and_then_sees_their_new_division(period, visit):
    second = period.turn()
    second.play({"a": 1})
    page = visit(second, player="a")
    assert zones(page) == {} and "Waiting for a cohort" in page.text and "played in silver" in page.text
    period.settle()
    second.publish()
    page = visit(second, player="a")
    assert zones(page) == {"stay": ["a"]} and "gold Cohort 1" in page.text and "Last played in silver" in page.text


def test_an_amendment_says_whose_move_changed_and_a_banned_player_has_no_cohort_to_show(period, visit):
    period.close()
    period.correct("ban", "e")
    period.settle()
    page = visit(period, player="d")
    assert zones(page)["down"] == ["d"] and "d Now in the relegation zone." in page.text
    assert "The same score" not in page.text and "moved nobody who already had their next seat" in page.text
    assert zones(visit(period, player="e")) == {}


def test_only_the_leagues_board_shows_it_and_a_divisions_name_stays_text(api, visit):
    league = {**LEAGUE, "board_id": "laps", "divisions": ["<b>low", "<i>high"]}
    season = Period.create(api, public=True, league=league, boards=[{"board_id": "laps", "decimals": 2}])
    season.send_batch({"player_id": "a", "score": 1250, "board_id": board_id} for board_id in ("main", "laps"))
    season.publish()
    assert "Cohort" not in visit(season, player="a").text
    page = visit(season, player="a", board_id="laps")
    assert "up to <i>high 1 a #1 12.50" in page.text and not re.search("<[bi]>", page.reply.text)


@pytest.mark.parametrize("final", [False, True])
def test_an_erased_player_is_named_in_no_cohort(api, anonymous, visit, final):
    season, jo = Period.create(api, public=True, league=LEAGUE), Player(api)
    season.play({jo.id: 9, "amy": 5})
    if final:
        season.close()
    jo.do("erase")
    season.publish()
    page, read = visit(season, player="amy"), Board(anonymous, season.id).get("players/amy/league")
    assert jo.id.partition("@")[0] not in page.reply.text + read.text
    assert [member.get("erased") for member in ok(read)["members"]] == [True] * final + [None]
    assert ("up to silver 1 Erased player" in page.text) == final and "player=erased" not in page.reply.text
    assert zones(visit(season, player=jo.id)) == {}


@pytest.mark.parametrize(("plays_again", "placement"), [(False, "none"), (True, "seated")])
def test_a_final_does_not_give_away_the_seat_of_a_player_who_was_erased_before_it(
    api, anonymous, plays_again, placement
):
    season, jo = Period.create(api, public=True, league=LEAGUE), Player(api)
    season.play({jo.id: 9, "amy": 5})
    jo.do("erase")
    if plays_again:
        season.play({jo.id: 1})
    season.close()
    path = f"{player_path(jo.id)}/league"
    assert ok(Board(anonymous, season.id).get(path))["placement"] == placement
    assert ok(season.get(path))["placement"] == "seated"
