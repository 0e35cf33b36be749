"""Faults that other leaderboards have had. Each right value is asked of every route, live and final."""

import csv
import io

import pytest

from seasons.common.values import MAX_INTEGER
from tests.support.client import code, ok, player_path
from tests.support.factories import at


def check_every_route(board, expected):
    ids = [player for player, *_ in expected]

    def brief(members):
        return [(member["player_id"], member["score"], member["rank"]) for member in members]

    assert board.ranks(limit=2) == expected
    assert brief(map(board.rank, ids)) == expected
    assert brief(board.lookup(ids)) == expected
    for place, player in enumerate(ids):
        assert brief(board.neighbors(player, radius=1)) == expected[max(0, place - 1) : place + 2]
    assert brief(board.friends(ids[0], ids)) == expected


def check(board, expected):
    version = board.publish()
    check_every_route(board, expected)
    for player, score, rank in expected:
        past = ok(board.audit(f"{player_path(player)}/rank", version=version))
        assert (past["score"], past["rank"]) == (score, rank)
    board.close()
    check_every_route(board, expected)
    lines = csv.DictReader(io.StringIO(board.get("finals/1/standings.csv").text))
    assert [(line["player_id"], int(line["score"]), int(line["rank"])) for line in lines] == expected


def test_time_decides_a_tie_where_the_season_says_so(make_season):
    board = make_season(ties="first_to_reach")
    for player, minute in (("abe", 3), ("mia", 1), ("zed", 2)):
        board.send(player, 50, finished_at=at(minute))
    check(board, [("mia", 50, 1), ("zed", 50, 2), ("abe", 50, 3)])


def test_tied_players_share_a_rank_where_lower_wins(make_season):
    board = make_season(order="asc")
    board.fill({"A": 10, "B": 20, "C": 20, "D": 20})
    check(board, [("A", 10, 1), ("B", 20, 2), ("C", 20, 2), ("D", 20, 2)])


def test_a_window_near_the_top_keeps_the_leader(season):
    season.fill({"A": 50, "B": 40, "C": 30, "D": 20})
    assert [member["player_id"] for member in season.neighbors("B", radius=2)] == ["A", "B", "C", "D"]


def test_tied_players_appear_once_across_pages_while_writes_go_on(season):
    season.fill(dict.fromkeys("abcdefg", 5))
    pages = [ok(season.get("leaderboard/top", limit=3))]
    while pages[-1]["next_cursor"]:
        season.fill({"g": 6 + len(pages), f"new{len(pages)}": 5})
        pages.append(ok(season.get("leaderboard/top", limit=3, cursor=pages[-1]["next_cursor"])))
    found = [[(member["player_id"], member["rank"]) for member in page["members"]] for page in pages]
    assert found == [[(player, 1) for player in part] for part in ("abc", "def", "g")]


def test_zero_is_a_score(season):
    season.fill({"A": 0, "B": 0})
    check(season, [("A", 0, 1), ("B", 0, 1)])


def test_negative_scores_rank_below_zero(make_season):
    board = make_season(min_score=-MAX_INTEGER)
    board.fill({"A": 5, "B": 0, "C": -3, "D": -MAX_INTEGER})
    check(board, [("A", 5, 1), ("B", 0, 2), ("C", -3, 3), ("D", -MAX_INTEGER, 4)])


def test_the_largest_integers_stay_apart(make_season):
    board = make_season(max_score=MAX_INTEGER)
    board.fill({"zed": MAX_INTEGER - 1, "abe": MAX_INTEGER})
    assert code(board.apply("mia", 2**53 + 1)) == (400, "invalid")
    check(board, [("abe", MAX_INTEGER, 1), ("zed", MAX_INTEGER - 1, 2)])


def test_ids_with_punctuation_are_found_by_their_urls(season):
    ids = ["[x]y", "a.b", "steam:76561198", "Kim#1234", "auth0|7", "玩家", "50%2F", 'a "b",c', "a?b=c", "a\\b", "NULL"]
    season.fill({player: 100 - place for place, player in enumerate(ids)})
    assert code(season.apply("a/b", 1)) == (400, "invalid")
    check(season, [(player, 100 - place, place + 1) for place, player in enumerate(ids)])


def test_ids_are_ordered_by_bytes_and_keep_their_case(season):
    ids = ["007", "7", "Kim", "Z", "_", "a", "a b", "kim", "é", "ｚ", "😀"]
    season.fill(dict.fromkeys(reversed(ids), 1))
    check(season, [(player, 1, 1) for player in ids])


@pytest.mark.parametrize("arrival", [1, -1])
def test_the_latest_result_wins_whichever_arrives_first(make_season, arrival):
    board = make_season(policy="latest")
    for score, minute in [(30, 0), (10, 1)][::arrival]:
        board.send("A", score, finished_at=at(minute))
    check(board, [("A", 10, 1)])


def test_a_revoked_score_leaves_the_total(make_season):
    board = make_season(policy="sum")
    board.fill({"A": 10, "B": 30})
    board.send("A", 90, event_id="cheat")
    board.correct("revoke", "A", event_ids=["cheat"])
    check(board, [("B", 30, 1), ("A", 10, 2)])


def test_the_best_result_keeps_its_own_time(make_season):
    board = make_season(ties="first_to_reach")
    board.send("A", 100, finished_at=at(5))
    board.send("A", 50, finished_at=at(1))
    board.publish()
    assert (board.rank("A")["score"], board.rank("A")["achieved_at"]) == (100, at(5))
