"""The board page as the server renders it. tests/system/test_page_in_browser.py drives it."""

import html
import re
from datetime import timedelta
from unittest import mock

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from leaderboard.index import pointer
from leaderboard.pages import content
from leaderboard.reads import snapshots
from seasons.models import Series
from tests.support.client import Board, ok, unique

MOST = 2**53 - 1


class Page:
    def __init__(self, reply):
        self.reply, self.status = reply, reply.status_code
        self.text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", reply.text)).split())
        found = re.findall(r'data-player="([^"]*)".*?class="rank">(.*?)</(?:td|span)>', reply.text, re.S)
        self.ranks = [(html.unescape(player), re.sub(r"<[^>]*>", "", rank)) for player, rank in found]
        self.players = [player for player, _ in self.ranks]
        self.state = next(iter(re.findall(r'id="state"[^>]*>([^<]*)', reply.text)), None)
        self.regions = re.findall(r'<option value="([^"]+)"', reply.text)


@pytest.fixture
def season(make_season):
    return make_season(public=True, name="Winter Cup", tiers=[{"name": "gold", "max_rank": 2}])


@pytest.fixture
def visit(anonymous):
    return lambda season, **query: Page(anonymous.get(f"/boards/{season.id}/", params=query, follow_redirects=True))


def name(api, names):
    players = [{"player_id": player, "display_name": text} for player, text in names.items()]
    ok(api.post("/internal/v1/players:batchUpsert", json={"players": players}))


def test_a_private_season_looks_the_same_as_none(api, season, visit):
    season.fill({"A": 1})
    assert visit(season).status == 200
    ok(season.edit(public=False))
    private, missing = visit(season, q="A"), visit(Board(api, "no such"))
    assert (private.status, private.reply.text) == (404, missing.reply.text)


def test_the_page_allows_only_its_own_scripts_sets_no_cookie_and_can_be_revalidated(anonymous, season, visit):
    headers = visit(season).reply.headers
    assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self'; style-src 'self';")
    assert "Set-Cookie" not in headers and "cookie" not in headers["Vary"].lower()
    assert anonymous.get(f"/boards/{season.id}/", headers={"If-None-Match": headers["ETag"]}).status_code == 304


def test_a_shared_rank_is_marked_even_when_the_other_holder_is_not_shown(season, visit):
    season.fill({f"t{n:02}": 100 - n for n in range(30)} | {"t01": 100, "t25": 76})
    for step in (season.publish, season.close):
        step()
        ranks = visit(season).ranks
        assert ranks[:3] + ranks[23:] == [("t00", "=1"), ("t01", "=1"), ("t02", "3"), ("t23", "24"), ("t24", "=25")]
        assert len(visit(season, top=100).ranks) == 30
        assert visit(season, player="t06").ranks[:2] == [("t01", "=1"), ("t02", "3")]
        assert visit(season, player="t19").ranks[-1] == ("t24", "=25")


def test_a_region_has_its_own_ranks_and_the_worlds_tiers(season, visit):
    for player, score, region in (("A", 40, "FR"), ("B", 30, "EU & more"), ("C", 20, "EU & more"), ("D", 10, None)):
        season.send(player, score, region=region)
    for step in (season.publish, season.close):
        step()
        page = visit(season, region="EU & more")
        assert (page.ranks, page.regions) == ([("B", "1"), ("C", "2")], ["EU &amp; more", "FR"])
        card = visit(season, region="EU & more", player="C").text
        assert "C EU & more Rank in EU & more#2 Score20 Of 2Top 100% World rank#3" in card
        assert "B goldEU & more Rank in" in visit(season, region="EU & more", player="B").text
        assert "Nobody" in visit(season, region="Atlantis").text


@pytest.mark.parametrize(
    ("rank", "total", "shown"),
    [(32, 1000, "3.2"), (3201, 100_000, "3.3"), (1, 50_000_000, "0.000002"), (1, 10, "10"), (7, 7, "100")],
)
def test_the_top_share_is_rounded_up_to_two_digits(rank, total, shown):
    assert content.top_percent(rank, total) == shown


def test_a_search_finds_only_those_ranked_on_that_board(api, make_season, season, visit):
    tag = unique("É")
    one, two, banned, waiting, *private = (unique("p") for _ in range(40))
    name(api, {one: f"{tag} One", two: f"{tag} Two", banned: f"{tag} Ban", waiting: f"{tag} Wait"})
    name(api, dict.fromkeys(private, f"{tag} A secret"))
    make_season().fill(dict.fromkeys(private, 1))
    season.send(one, 5, region="DE")
    season.correct("ban", banned)
    season.fill({two: 9, banned: 9})
    season.send(waiting, 1)
    assert visit(season, q=tag).players == [two, one]
    season.correct("ban", waiting)
    for step in (season.publish, season.close):
        step()
        assert visit(season, q=f" {tag.lower()} ").ranks == [(two, "1"), (one, "2")]
        for query in ({"q": f"{tag} o"}, {"q": one}, {"q": tag, "region": "DE"}):
            page = visit(season, **query)
            assert one in page.players and ("player" in page.reply.url.params) == (query["q"] == one)
        for query in ({"q": f"{tag} A"}, {"q": private[0]}, {"player": private[0]}, {"q": "%"}, {"q": f"{tag}x"}):
            page = visit(season, **query)
            assert "No player found" in page.text and "secret" not in page.text


def test_a_search_with_many_matches_says_that_there_are_more(api, season, visit):
    tag, players = unique("n"), [unique("p") for _ in range(21)]
    name(api, dict.fromkeys(players, tag))
    season.fill(dict.fromkeys(players, 1))
    page = visit(season, q=tag)
    assert len(page.players) == 20 and "More players match" in page.text


def test_ids_are_still_found_when_names_cannot_be_searched(season, visit):
    season.fill({"auth0|7": 1})
    with mock.patch("scores.players.search.raw_sql", **{"time_limit.side_effect": OperationalError}):
        assert visit(season, q="auth0|7").players == ["auth0|7"]
        assert "Names cannot be searched just now" in visit(season, q="Mia").text


def test_the_largest_scores_keep_every_digit(make_season, visit):
    season = make_season(public=True, min_score=-MOST, max_score=MOST)
    season.fill({"abe": MOST, "zed": MOST - 1, "low": -MOST})
    page = visit(season)
    assert re.search("abe 9,007,199,254,740,991 .* zed 9,007,199,254,740,990 .* low -9,007,199,254,740,991", page.text)


def test_the_page_says_which_state_the_season_is_in(make_season, season, visit):
    later = visit(make_season(public=True, starts_at=(timezone.now() + timedelta(days=3, minutes=5)).isoformat()))
    assert later.state == "Starts soon" and "Starts in 3 days" in later.text
    assert "Nobody is ranked yet" in visit(season).text
    assert "No player found" in visit(season, q="A").text
    season.fill({"A": 2, "B": 1})
    with mock.patch.object(snapshots, "STALE_SECONDS", 3600):
        assert visit(season).state == "Live"
    with mock.patch.object(snapshots, "STALE_SECONDS", 0):
        stale = visit(season)
    assert (stale.state, stale.players) == ("Delayed", ["A", "B"]) and "newer results may be missing" in stale.text

    ok(season.post(":close"), 202)
    assert "Ranks can still change" in visit(season).text
    digest = season.close()["sha256"]
    assert visit(season).state == "Final" and digest in visit(season).text
    season.correct("ban", "A")
    with mock.patch.object(snapshots, "STALE_SECONDS", 0):
        assert "A correction is on its way" in visit(season).text
    season.settle()
    amended = visit(season)
    assert (amended.state, amended.players) == ("Final, amended", ["B"])
    assert f"/v1/seasons/{season.id}/finals/2/standings.csv" in amended.reply.text


def test_a_lost_index_shows_no_ranks_and_keeps_trying(season, visit):
    season.fill({"A": 1})
    with mock.patch.object(pointer, "read", return_value=None):
        page = visit(season)
    assert (page.status, page.state, page.players) == (503, "Unavailable", [])
    assert 'data-refresh="2"' in page.reply.text and "Winter Cup" in page.text


@pytest.mark.parametrize("query", [{"q": "a\0"}, {"q": "a" * 129}, {"region": "a\n"}, {"player": "é" * 65}])
def test_a_bad_address_is_explained(season, visit, query):
    page = visit(season, **query)
    assert page.status == 400 and "That address does not work" in page.text


def test_a_series_id_shows_its_current_season_and_links_to_the_public_earlier_ones(api, visit):
    series = Board(api, unique("r"))
    ok(api.post("/internal/v1/series", json={"series_id": series.id, "cron": "daily", "public": True}), 201)
    hidden = Board(api, ok(series.post(":close"), 202)["season_id"])
    earlier = Board(api, ok(series.get(""))["season_id"])
    ok(earlier.post(":close"), 202)
    ok(hidden.edit(public=False))
    current = Board(api, ok(series.get(""))["season_id"])
    Series.objects.filter(slug=series.id).update(active=False)
    current.fill({"A": 1})

    page = visit(series)
    assert page.players == ["A"]
    assert set(re.findall(r'href="/boards/([^/]+)/"', page.reply.text)) == {series.id, earlier.id}
    assert f'href="/boards/{current.id}/"' in visit(earlier).reply.text


def test_a_live_page_runs_no_sql_once_warm(season, visit):
    season.send("A", 1, region="DE")
    season.publish()
    with mock.patch("seasons.common.row_cache.TRUSTED_SECONDS", 3600):
        visit(season)
        with CaptureQueriesContext(connection) as queries:
            assert visit(season).players == ["A"]
    assert list(queries) == []
