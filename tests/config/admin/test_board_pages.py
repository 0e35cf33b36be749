"""The pages and corrections of a season with boards. Nobody in it but `ace` has played `main`."""

import html
import re

import pytest
from django.utils import timezone

from scores.corrections import disputes
from scores.models import Approval, Correction, Dispute
from tests.support.admin_client import words
from tests.support.html_forms import controls

TRACKS = {"board_id": "track-*", "order": "asc", "format": "duration", "decimals": 3, "max_score": 3_600_000}
TRACKS |= {"tiebreakers": [{"name": "lap", "order": "asc"}], "tiers": [{"name": "gold", "max_rank": 1}]}
BOARDS = [{"board_id": "wins", "policy": "sum", "name": "Victories"}, TRACKS]


def race(season, player, time, event, lap=1, **fields):
    return season.send(player, time, board_id="track-1", event_id=event, tiebreakers={"lap": lap}, **fields)


@pytest.fixture
def racing(make_season):
    season = make_season(boards=BOARDS, late_policy="review")
    race(season, "mia", 283_000, "m1", lap=45)
    race(season, "mia", 290_000, "m0", lap=47)
    season.send("mia", 1, board_id="wins", event_id="m1-win", match_id="m1")
    race(season, "zed", 284_500, "m1")
    season.fill({"ace": 7})
    return season


def made(season):
    return [
        (item.board_id, item.params.get("event_ids"))
        for item in Correction.objects.filter(season=season.row).order_by("id")
    ]


def results_field(page):
    return html.unescape(re.search(r'name="results"[^>]*>(.*?)</textarea>', page.text, re.S)[1]).split()


def test_a_season_lists_finds_and_shows_its_boards(racing, support, monkeypatch):
    path = f"season/{racing.id}/"
    page = support.read(path, board_id="track-1")
    assert "Players on track-1 2" in page and "1 mia 4:43.000 lap 45 gold" in page
    assert "A result 0:00.000 to 1:00:00.000" in page
    assert "Players wins Victories Sum of results, higher wins 1 The board" in support.read(path, boards_q="VICT")
    assert f"{racing.id} Open 1 on main" in support.read("seasons/")
    monkeypatch.setattr("config.admin.board_lists.SHOWN", 2)
    assert "lap (lower wins) 2 More boards" in support.read(path)
    assert "Players wins Victories" in support.read(path, boards_after="track-1")


@pytest.mark.parametrize("name", ["board_id", "boards_q", "boards_after", "event"])
def test_junk_about_a_board_is_never_a_server_error(racing, operator, name):
    racing.close()
    for path in ("", "player/", "player/past-rank/", "correct/", "board/", "revision/1/", "compare/"):
        query = {"id": "mia", "at": "2020-01-01T00:00", name: "\0"}
        assert operator.get(f"season/{racing.id}/{path}", **query).status_code < 500, path


def test_a_player_who_never_played_main_is_found_and_shown(racing, support):
    assert "mia" in (found := support.read("players/", q="mi", season=racing.id)) and "4:43.000 on track-1" in found
    page = support.read("players/", q="mia", season=racing.id)
    assert "track-1 1 of 2 4:43.000 lap 45 gold wins 1 of 1 1" in page
    assert "On the board track-1 Rank 1 of 2 Score 4:43.000 lap 45 Tier gold" in page
    assert "4:50.000 lap 47 4:43.000 lap 45" in page and "m1-win" in page
    assert "m1-win" not in support.read(f"season/{racing.id}/player/", id="mia", history="board")
    asked = {"id": "zed", "board_id": "track-1", "at": timezone.now().isoformat()}
    assert "Rank 2 of 2, with 4:44.500 lap 1" in support.read(f"season/{racing.id}/player/past-rank/", **asked)


def test_a_ban_names_its_reach_and_shows_on_a_board_that_was_never_played(racing, operator):
    preview = operator.preview(racing, "ban", "mia")
    assert "mia Ban on every board has a score on 2 boards" in words(preview)
    operator.confirm(preview)
    assert "Banned" in operator.read(f"season/{racing.id}/player/", id="mia", board_id="track-9")
    assert words(operator.preview(racing, "unban", "mia", reason="Sorry.")).count("A test.") == 1


def test_a_score_is_set_in_the_boards_format_with_its_tiebreakers(racing, operator):
    def preview(**typed):
        return operator.preview(racing, "set_score", "mia", **{"board_id": "track-1", "score": "56.905", **typed})

    assert "This board needs it" in words(preview())
    assert "no such board" in words(preview(board_id="kills"))
    assert "Must be from 0:00.000 to 1:00:00.000" in words(preview(score="2:08:37", tiebreaker_lap=0))
    shown = preview(tiebreaker_lap=0)
    assert "on track-1 4:43.000 lap 45 0:56.905 lap 0" in words(shown)
    racing.send("mia", 1, board_id="wins")
    race(racing, "mia", 200_000, "m2")
    again = operator.confirm(shown)
    assert "now score 3:20.000" in words(again) and made(racing) == []
    racing.send("mia", 1, board_id="wins")
    assert "Score 0:56.905 lap 0" in words(operator.confirm(again))
    assert "new_score 0:56.905" in operator.read("audit/", season=racing.id)


def test_one_match_is_revoked_on_every_board_in_one_version(racing, operator):
    assert "no such result on the board main" in words(operator.preview(racing, "revoke", "mia", results="m1"))
    form = operator.get(f"season/{racing.id}/correct/", id="mia", event="wins/m1-win", whole_matches="yes")
    assert results_field(form) == ["m1"] and "all_boards" in controls(form)
    preview = operator.preview(racing, "revoke", "mia\nzed", results="m1", all_boards="on")
    assert "3 corrections recorded" in words(operator.confirm(preview))
    assert "already sent" in words(operator.confirm(preview))
    assert made(racing) == [("track-1", ["m1"]), ("wins", ["m1-win"]), ("track-1", ["m1"])]
    assert len(set(Correction.objects.filter(season=racing.row).values_list("epoch"))) == 1
    racing.publish()
    assert (racing.ranks(board_id="track-1"), racing.ranks(board_id="wins")) == ([("mia", 290_000, 1)], [])


def test_only_the_ticked_results_are_revoked_and_the_preview_names_the_rest(racing, operator):
    racing.send("mia", 1, board_id="wins", event_id="m0")
    form = operator.get(f"season/{racing.id}/correct/", id="mia", kind="revoke", event=["wins/m0", "track-1/m1"])
    preview = operator.preview(racing, "revoke", "mia", results="\n".join(results_field(form)), all_boards="on")
    assert "goes on counting on 1 other board: track-1" in words(preview)
    operator.confirm(preview)
    assert made(racing) == [("track-1", ["m1"]), ("wins", ["m0"])]


def test_revoking_everything_asks_again_after_a_result_on_a_new_board(racing, operator):
    preview = operator.preview(racing, "revoke", "zed", all_results="on", all_boards="on")
    racing.send("zed", 1, board_id="wins")
    again = operator.confirm(preview)
    assert "changed after your preview" in words(again) and made(racing) == []
    assert "2 corrections recorded" in words(operator.confirm(again))


def test_a_result_is_revoked_on_each_of_its_boards_in_another_season(make_season, operator):
    daily, weekly = make_season(boards=BOARDS), make_season(boards=BOARDS)
    for season in (daily, weekly):
        race(season, "kim", 1000, daily.id)
        season.send("kim", 1, board_id="wins", event_id=daily.id)
    weekly.send("kim", 1, event_id=daily.id)
    operator.send(
        operator.preview(daily, "revoke", "kim", results=daily.id, board_id="wins"), confirm="y", also=weekly.id
    )
    assert [board for board, _ in made(weekly)] == ["wins", "main"]


def test_a_dispute_over_two_boards_amends_the_final_and_the_comparison_names_them(racing, operator, second):
    racing.close()
    operator.post(f"season/{racing.id}/dispute/", player_id="mia", event_ids="track-1/m1\nm1-win", reason="Cut.")
    dispute = Dispute.objects.get(season=racing.row)
    assert "m1 scored 4:43.000 on track-1" in operator.read(f"disputes/{dispute.pk}/")
    approval = disputes.uphold(dispute, actor=operator.name, now=timezone.now())
    waiting = operator.preview(racing, "revoke", "mia\nzed", results="m1", all_boards="on")
    assert "1 correction, 2 left out" in words(waiting) and "mia on wins This already waits" in words(waiting)
    page = second.get(f"approvals/{approval.pk}/")
    assert "on track-1 4:43.000 lap 45 4:50.000 lap 47" in words(page)
    second.send(page)
    assert Approval.objects.get(pk=approval.pk).state == "approved"
    assert operator.read(f"disputes/{dispute.pk}/").count("Revoke m1") == 2
    racing.settle()
    compared = operator.read(f"season/{racing.id}/compare/")
    assert "Boards that changed track-1 wins" in compared
    assert "mia Loses gold → – 1 → 2 4:43.000 lap 45 → 4:50.000 lap 47" in compared
    revision = operator.read(f"season/{racing.id}/revision/2/", board_id="track-1")
    assert "3 standings on 2 boards" in revision and "2 players" in revision and "1 zed 4:44.500 lap 1" in revision
    assert "Revision 1 1 4:43.000 lap 45 gold Revision 2 2" in operator.read(f"season/{racing.id}/player/", id="mia")


def test_held_and_refused_results_name_their_board(racing, support):
    assert racing.apply("mia", 4_000_000, board_id="track-2", event_id="slow", tiebreakers={"lap": 1}).is_error
    assert "slow on track-2 1:06:40.000" in support.read("refusals/", season=racing.id, board_id="track-2")
    racing.close()
    race(racing, "mia", 100_000, "late", lap=3)
    assert "late on track-1 1:40.000 lap 3 4:43.000" in support.read("held/", season=racing.id)
