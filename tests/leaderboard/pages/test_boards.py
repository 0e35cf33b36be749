"""The page of a season that has many boards."""

import html
import re
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.db import OperationalError

from leaderboard.pages import picker
from tests.leaderboard.pages.test_page import Page, name
from tests.support.client import unique

TRACKS = {
    "board_id": "track-*",
    "order": "asc",
    "format": "duration",
    "decimals": 3,
    "tiebreakers": [{"name": "lap", "order": "asc"}],
    "show_metadata": True,
    "tiers": [{"name": "gold", "score": 61_000}],
}
WINS = {"board_id": "wins", "name": "Victories <b>", "policy": "sum"}
MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def visit(anonymous):
    return lambda season, **query: Page(anonymous.get(f"/boards/{season.id}/", params=query, follow_redirects=True))


def lap(player_id, score, number=1, board_id="track-1", **fields):
    return {"player_id": player_id, "score": score, "board_id": board_id, "tiebreakers": {"lap": number}, **fields}


@pytest.fixture
def racing(make_season):
    season = make_season(public=True, boards=[TRACKS, WINS, {"board_id": "k*", "name": "Drift zone"}])
    season.send_batch(
        [
            lap("mia", 60_000, 3, region="DE", metadata={"car": "Comet", MARKUP: [MARKUP]}),
            lap("zed", 60_000, 2, region="FR"),
            lap("abe", 283_000, region="DE"),
            lap("kim", 290_000, 4, metadata={"car": "Orca"}),
            {"player_id": "mia", "score": 1200, "board_id": "wins", "metadata": {"secret": "unlisted"}},
            {"player_id": "joe", "score": 7, "board_id": "wins", "region": "JP"},
        ]
    )
    season.publish()
    return season


def choices(page):
    return re.findall(r'id="choice-([^"]+)"', page.reply.text)


def followed(page, link_id):
    (link,) = re.findall(rf'id="{link_id}"[^>]*href="([^"]*)"', page.reply.text)
    return dict(parse_qsl(urlsplit(html.unescape(link)).query, keep_blank_values=True))


def test_a_board_shows_its_own_times_tiebreakers_tiers_regions_and_metadata(racing, visit):
    for step in (racing.publish, racing.close):
        step()
        page = visit(racing, board_id="track-1")
        assert (page.ranks, page.regions) == ([("zed", "1"), ("mia", "2"), ("abe", "3"), ("kim", "4")], ["DE", "FR"])
        assert "lower wins Ties go to the lower lap" in page.text and "mia 1:00.000 goldDE lap 3car Comet" in page.text
        assert "Scorelap 4 kimlap 4car Orca 4:50.000 4" in page.text
        assert "gold1:01.000 or less" in page.text and "Most common: 1:00.000 to 1:09.999" in page.text
        assert MARKUP in page.text and MARKUP not in page.reply.text and "<b>" not in page.reply.text
        wins = visit(racing, board_id="wins")
        assert (wins.players, wins.regions) == (["mia", "joe"], ["DE", "JP"])
        assert "All results add up" in wins.text and "1,200" in wins.text and "unlisted" not in wins.text


def test_every_link_and_form_keeps_the_board(racing, visit):
    racing.send_batch(lap(f"p{n}", 70_000 + n, region="DE") for n in range(60))
    racing.publish()
    for query in ({}, {"from_position": 30}, {"q": "p"}, {"q": "x"}, {"player": "zed"}, {"player": "nobody"}):
        text = visit(racing, board_id="track-1", region="DE", **query).reply.text
        standings = re.search(r"(?s)<main.*</main>", text)[0]
        links, forms = re.findall(r'href="([^"]*)"', standings), re.findall(r"(?s)<form.*?</form>", text)
        assert links and all("board_id=track-1" in link for link in links)
        assert len(forms) >= 3 and all('name="board_id" value="track-1"' in form for form in forms)
    assert visit(racing, board_id="wins", q="joe").reply.url.query == b"board_id=wins&player=joe"


def test_a_search_finds_only_that_boards_players(api, racing, visit):
    tag, driver, others = unique("n"), unique("z"), [unique("a") for _ in range(21)]
    name(api, dict.fromkeys([driver, *others], tag))
    racing.send_batch([lap(driver, 1), *({"player_id": other, "score": 1, "board_id": "wins"} for other in others)])
    for step in (racing.publish, racing.close):
        step()
        assert visit(racing, board_id="track-1", q=tag).players == [driver]


def test_the_picker_pages_and_searches_by_any_part_of_an_id_or_name(racing, visit, monkeypatch):
    monkeypatch.setattr(picker, "MOST", 3)
    racing.send_batch(lap("mia", 1, board_id=f"track-{track}") for track in ("Monza", "monaco", "salmon", "simon"))
    racing.send("mia", 1, board_id="k2")
    for step in (racing.publish, racing.close):
        step()
        first = visit(racing, board_id="wins")
        assert choices(first) == ["k2", "track-1"] and "Drift zone: k2 1 player" in first.text
        second = visit(racing, **followed(first, "more-boards"))
        assert (choices(second), second.players) == (["track-Monza", "track-monaco", "track-salmon"], first.players)
        assert 'class="picker" open' in second.reply.text and 'class="picker" open' not in first.reply.text
        assert choices(visit(racing, **followed(visit(racing, boards="MON"), "more-boards"))) == ["track-simon"]
        for text, found in {"za track": ["track-Monza"], "victor": ["wins"], "drift 2": ["k2"], "%": []}.items():
            assert choices(visit(racing, boards=text)) == found


def test_a_players_page_lists_their_other_boards(racing, visit):
    for step in (racing.publish, racing.close):
        step()
        page = visit(racing, board_id="wins", player="mia")
        assert "On other boards RankBoardScore 2 track-1 of 4 1:00.000" in page.text
        assert 'href="?board_id=track-1&amp;player=mia"' in page.reply.text and "place-wins" not in page.reply.text
        assert re.search("not ranked on this board.* 4 track-1", visit(racing, board_id="wins", player="kim").text)


def test_a_players_many_boards_come_in_pages(racing, visit):
    racing.send_batch(lap("joe", 1, board_id=f"track-{n}") for n in range(100, 100 + picker.MOST + 1))
    racing.publish()
    rest = visit(racing, **followed(visit(racing, board_id="wins", player="joe"), "more-ranks"))
    assert re.findall(r'id="place-([^"]+)"', rest.reply.text) == [f"track-{100 + picker.MOST}"]


def test_an_empty_main_gives_way_to_a_board_with_players(make_season, racing, visit):
    assert "Nobody is ranked yet" in visit(make_season(public=True, boards=[TRACKS])).text
    racing.send("cheat", 1, board_id="k1")
    racing.correct("ban", "cheat")
    racing.publish()
    assert visit(racing).players[0] == "zed" and 'data-board="track-1"' in visit(racing).reply.text
    assert visit(racing, player="joe").players == ["mia", "joe"]
    assert visit(racing, board_id="main").players == []
    racing.fill({"abe": 1})
    assert (visit(racing).players, choices(visit(racing))[0]) == (["abe"], "main")


def test_an_unknown_board_is_not_found_and_a_patterns_is_empty(racing, visit):
    for board_id in ("nowhere", "track-*", MARKUP):
        page = visit(racing, board_id=board_id)
        assert page.status == 404 and "no such board" in page.text
    assert "Nobody is ranked yet" in visit(racing, board_id="track-9").text
    assert {visit(racing, **{field: "a\0"}).status for field in ("board_id", "boards", "boards_after")} == {400}


def test_ranks_are_shown_when_the_metadata_cannot_be_read(racing, visit):
    with mock.patch("seasons.common.raw_sql.time_limit", side_effect=OperationalError):
        page = visit(racing, board_id="track-1")
    assert len(page.players) == 4 and "details cannot be shown just now" in page.text


def test_an_amendment_is_told_board_by_board(racing, visit):
    racing.close()
    racing.correct("set_score", "abe", board_id="track-1", score=284_500, tiebreakers={"lap": 1})
    racing.correct("set_score", "kim", board_id="track-1", score=290_000, tiebreakers={"lap": 9})
    racing.settle()
    page = visit(racing, board_id="track-1")
    assert "abe Score from 4:43.000 to 4:44.500. kim The same score, with other tie-breakers." in page.text
    assert followed(page, "changes") == {"from_revision": "1", "board_id": "track-1"}
    assert "changed on this board. Other boards that changed: track-1." in visit(racing, board_id="wins").text


def test_a_season_without_boards_has_no_picker_but_may_have_a_format(make_season, visit):
    season = make_season(public=True, decimals=2)
    season.fill({"mia": 1250})
    assert "mia 12.50" in visit(season).text and "picker" not in visit(season).reply.text
