"""Reaching any board, any place on it and any player, by the links that the pages give."""

import html
import re
from unittest import mock

import pytest
from django.db import OperationalError

from leaderboard.pages import amendment, directory
from tests.leaderboard.pages.test_page import Page, name
from tests.support.client import Board, ok, unique


@pytest.fixture
def season(make_season):
    return make_season(public=True, tiers=[{"name": "gold", "max_rank": 2}])


@pytest.fixture
def visit(anonymous):
    return lambda season, query="": Page(anonymous.get(f"/boards/{season.id}/{query}", follow_redirects=True))


def link(page, element_id):
    found = re.search(rf'<a id="{element_id}"[^>]* href="([^"]*)"', page.reply.text)
    return found and html.unescape(found[1])


def follow(visit, season, query, element_id):
    pages = [visit(season, query)]
    while query := link(pages[-1], element_id):
        pages.append(visit(season, query))
    return pages


def listed(anonymous, list_name):
    """Every id of one list, page by page."""
    query, pages = f"?list={list_name}", []
    while query:
        text = anonymous.get(f"/boards/{query}").text
        pages.append(re.findall(r'<li><a href="/boards/([^/]+)/"', text))
        query = html.unescape("".join(re.findall(r'rel="next" href="([^"]*)"', text)))
    assert max(map(len, pages)) <= directory.PAGE_SIZE
    return [slug for page in pages for slug in page]


def make_series(api, **fields):
    series = Board(api, unique("r"))
    ok(api.post("/internal/v1/series", json={"series_id": series.id, "cron": "daily", **fields}), 201)
    return series


def test_the_front_page_lists_every_public_season_and_no_other(anonymous, make_season, monkeypatch):
    monkeypatch.setattr(directory, "PAGE_SIZE", 3)
    live, private, ended = [make_season(public=True) for _ in range(4)], make_season(), make_season(public=True)
    ended.close()
    ok(live[-1].edit(name="<b>Cup</b>"))
    front = anonymous.get("/", follow_redirects=True)
    assert front.url.path == "/boards/" and "&lt;b&gt;Cup&lt;/b&gt;" in front.text
    assert "default-src 'none'" in front.headers["Content-Security-Policy"] and "Set-Cookie" not in front.headers
    current, past = listed(anonymous, "current"), listed(anonymous, "ended")
    assert (current[:4], past[0]) == ([season.id for season in live[::-1]], ended.id)
    assert len({*current, *past}) == len(current + past) and private.id not in current + past


def test_a_series_is_listed_once_and_only_if_its_page_opens(api, anonymous):
    shown, private, hidden = make_series(api, public=True), make_series(api), make_series(api, public=True)
    ok(Board(api, ok(hidden.get(""))["season_id"]).edit(public=False))
    series = listed(anonymous, "series")
    assert series[0] == shown.id and not {private.id, hidden.id} & set(series)
    assert ok(shown.get(""))["season_id"] not in listed(anonymous, "current")


@pytest.mark.parametrize("query", ["?list=private", "?list=ended&before=x", "?list=ended&before=" + "9" * 30])
def test_a_bad_address_of_the_list_is_explained(anonymous, query):
    page = Page(anonymous.get(f"/boards/{query}"))
    assert page.status == 400 and "That address does not work" in page.text


def test_the_list_does_not_claim_to_be_empty_while_the_database_is_down(anonymous):
    with mock.patch.object(directory, "listings", side_effect=OperationalError):
        page = Page(anonymous.get("/boards/"))
    assert page.status == 503 and "right back" in page.text


def test_each_of_500_tied_players_is_reached_by_next_and_by_previous(season, visit):
    players = [f"t{number:03}" for number in range(500)]
    season.fill(dict.fromkeys(players, 7))
    for step in (season.publish, season.close):
        step()
        forward = follow(visit, season, "?top=100", "next")
        assert [row for page in forward for row in page.ranks] == [(player, "=1") for player in players]
        back = follow(visit, season, "?top=100&from_position=401", "previous")
        assert [page.players for page in back[::-1]] == [page.players for page in forward]
        page = visit(season, "?from_position=333")
        assert page.players == players[332:357] and "333 to 357 of 500" in page.text
        assert visit(season, link(visit(season, "?player=t200"), "next")).players[0] == "t206"


def test_a_position_beyond_the_end_shows_the_last_places_and_says_so(season, visit):
    season.fill({f"t{number:02}": 100 - number for number in range(30)})
    page = visit(season, "?from_position=31")
    assert (page.players[0], page.players[-1], link(page, "next")) == ("t05", "t29", None)
    assert "There is no position 31. The board ends at 30." in page.text
    assert {visit(season, f"?from_position={bad}").status for bad in ("0", "-1", "x", "²", "9" * 20)} == {400}


def test_paging_and_the_player_stay_when_a_region_is_chosen(season, visit):
    season.send_batch([{"player_id": f"t{n:02}", "score": 100 - n, "region": "DE" if n else "FR"} for n in range(30)])
    season.publish()
    assert visit(season, link(visit(season, "?region=DE"), "next")).ranks[0] == ("t26", "26")
    for query in ("?player=t00", "?player=t00&region=DE"):
        assert '<input type="hidden" name="player" value="t00">' in visit(season, query).reply.text
    elsewhere = visit(season, "?player=t00&region=DE")
    assert "t00 is not ranked in DE, but is #1 in the world and plays in FR." in elsewhere.text
    assert elsewhere.players[0] == "t01"
    assert "This player is not ranked in DE" in visit(season, "?player=nobody&region=DE").text


def test_an_amended_final_says_what_changed_and_not_why(api, season, visit, monkeypatch):
    cheat, second, third, last = (unique("p") for _ in range(4))
    name(api, {cheat: "Hidden Name", third: "Third <b>"})
    season.fill({cheat: 9000, second: 30, third: 20, last: 10})
    season.close()
    assert "What changed" not in visit(season).text
    season.correct("ban", cheat, reason="Aimbot.")
    season.correct("set_score", last, score=5, achieved_at="2024-01-01T00:00:00Z")
    season.settle()
    text = visit(season).text
    changes = (
        f"{cheat} No longer ranked. Had 9,000 and gold. {last} Score from 10 to 5. Third <b> From no tier to gold."
    )
    assert f"What changed in revision 2 {changes}" in text
    assert not re.search("Aimbot|Hidden Name|support|live-ops|[Bb]an", text)

    monkeypatch.setattr(amendment, "MOST_LISTED", 1)
    season.correct("unban", cheat)
    season.settle()
    assert "revision 3 Hidden Name Now ranked, with 9,000 and gold. 1 more player changed." in visit(season).text
    season.correct("set_region", last, region="DE")
    season.settle()
    assert "revision 4 No player's score, world rank or tier changed." in visit(season).text


def test_thirty_players_of_one_name_can_be_paged_through_and_told_apart(api, season, visit):
    players = [unique("p") for _ in range(30)]
    name(api, dict.fromkeys(players, "Alex"))
    season.fill(dict.fromkeys(players, 1))
    pages = follow(visit, season, "?q=Alex", "next")
    assert len(pages) == 2 and sorted(pages[0].players + pages[1].players) == sorted(players)
    assert all(f"Alex {player}" in page.text for page in pages for player in page.players)
    assert visit(season, link(pages[1], "first")).players == pages[0].players


def test_only_an_exact_id_leads_straight_to_a_player(season, visit):
    player = unique("user")
    season.fill({player: 1})
    for text in (player[:-1], player.upper()):
        page = visit(season, f"?q={text}")
        assert page.players == [player] and "player" not in page.reply.url.params
    assert visit(season, f"?q={player}").reply.url.params["player"] == player


def test_a_cancelled_period_says_so_and_is_not_listed(api, anonymous, visit):
    series = make_series(api, public=True)
    running = Board(api, ok(series.get(""))["season_id"])
    period = Board(api, running.row.next_slug)
    ok(api.patch(f"/internal/v1/series/{series.id}", json={"active": False}))
    ok(period.post(":cancel"), 202)
    period.settle()
    page = visit(period)
    assert page.state == "Cancelled" and "Ended" not in page.text and period.finals()[0]["cancelled"]
    assert period.id not in listed(anonymous, "ended") and period.id not in visit(running).reply.text
