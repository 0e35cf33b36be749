"""Results and corrections on a season's boards, and atomic batches."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from leaderboard.verification import reconciliation
from scores.ledger import submission
from seasons.common.values import MAX_INTEGER
from seasons.models import BoardInUse, Season
from tests.support.client import Board, code, ok, unique

LAP = [{"name": "lap", "order": "asc"}]
BOARDS = [{"board_id": "wins", "policy": "sum"}, {"board_id": "t-*", "tiebreakers": LAP}]


@pytest.fixture
def racing(make_season):
    return make_season(boards=BOARDS)


def match(*boards, player="mia", **fields):
    return [{"event_id": "m1", "player_id": player, "board_id": board, "score": 1, **fields} for board in boards]


def atomically(season, results):
    return season.post("scores:batchApply", {"results": results, "atomic": True})


def test_tiebreakers_are_compared_after_the_score_and_best_keeps_a_whole_run(racing):
    for player, score, lap in [("A", 5, 90), ("B", 5, 80), ("C", 4, 10), ("D", 5, 90), ("A", 4, -1)]:
        reply = racing.send(player, score, board_id="t-1", tiebreakers={"lap": lap})
    assert (reply["board_id"], reply["score"], reply["tiebreakers"], reply["changed"]) == ("t-1", 5, {"lap": 90}, False)
    racing.publish()
    assert racing.ranks(board_id="t-1") == [("B", 5, 1), ("A", 5, 2), ("D", 5, 2), ("C", 4, 4)]
    assert racing.rank("nobody", board_id="t-1")["tiebreakers"] is None


@pytest.mark.parametrize(
    ("board", "given"), [("t-1", None), ("t-1", {"lap": 1, "x": 1}), ("t-1", {"lap": 1.5}), ("wins", {"lap": 1})]
)
def test_exactly_the_boards_tiebreakers_are_required(racing, board, given):
    for reply in (
        racing.apply("mia", 1, board_id=board, tiebreakers=given),
        racing.request_correction("set_score", "mia", score=1, board_id=board, tiebreakers=given),
    ):
        assert code(reply) == (400, "invalid")
        assert reply.json()["detail"].startswith("tiebreakers")


def test_a_sum_of_a_tiebreaker_stays_in_range(make_season):
    season = make_season(policy="sum", tiebreakers=LAP)
    season.send("mia", 1, tiebreakers={"lap": -MAX_INTEGER})
    assert code(season.apply("mia", 1, tiebreakers={"lap": -1})) == (400, "invalid")


def test_an_event_is_known_by_its_board_and_a_retry_by_its_tiebreakers(racing):
    first = racing.send("mia", 1, event_id="e", board_id="t-1", tiebreakers={"lap": 1})
    assert not racing.send("mia", 2, event_id="e", board_id="wins")["duplicate"]
    assert racing.send("mia", 1, event_id="e", board_id="t-1", tiebreakers={"lap": 1}) == {**first, "duplicate": True}
    assert code(racing.apply("mia", 1, event_id="e", board_id="t-1", tiebreakers={"lap": 2})) == (409, "event_conflict")


def test_each_board_has_its_own_score_version(racing):
    best = {"best_score": 5, "score_version": 3, "tiebreakers": {"lap": 1}}
    assert [racing.send("mia", board_id=board, **best)["duplicate"] for board in ("t-1", "t-2", "t-1")] == [
        False,
        False,
        True,
    ]
    assert code(racing.apply("mia", board_id="t-1", **best | {"tiebreakers": {"lap": 0}})) == (409, "version_conflict")


def test_a_board_that_does_not_exist_is_refused_and_the_refusal_is_kept(racing, season):
    for either in (racing, season):
        assert code(either.apply("mia", 1, board_id="kills")) == (404, "board_not_found")
        assert [reply.get("code") for reply in either.send_batch(match("kills", "main"))] == ["board_not_found", None]
        assert code(either.request_correction("set_score", "mia", score=1, board_id="kills")) == (
            404,
            "board_not_found",
        )
        refusal = ok(either.audit("players/mia/history"))["entries"][0]
        assert (refusal["board_id"], refusal["code"]) == ("kills", "board_not_found")
    assert code(racing.request_correction("ban", "mia", board_id="wins")) == (400, "invalid")


def test_patterns_make_no_board_past_the_limit(make_season, monkeypatch):
    monkeypatch.setattr("seasons.boards.MAX_BOARDS", 5)
    season = make_season(boards=[{"board_id": "b*"}, {"board_id": "wins"}])
    season.send("first", 1)

    def send(number):
        try:
            return season.apply(f"p{number}", 1, board_id=f"b{number % 8}").json().get("code")
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        codes = list(pool.map(send, range(16)))
    assert (codes.count(None), codes.count("too_many_boards")) == (10, 6)
    season.send("mia", 1, board_id="wins")
    assert sorted(BoardInUse.objects.filter(season=season.row).values_list("number", flat=True)) == [1, 2, 3, 4, 5, 6]


def test_a_profiles_region_reaches_every_board(racing, api):
    player = unique("p")
    racing.send_batch(match("wins", "main", player=player))
    ok(api.put(f"/internal/v1/players/{player}", json={"region": "DE"}))
    racing.publish()
    assert [rank["board_id"] for rank in ok(racing.get(f"players/{player}/ranks", region="DE"))["ranks"]] == [
        "main",
        "wins",
    ]


def test_a_batch_of_bans_is_bounded(racing, monkeypatch):
    monkeypatch.setattr("scores.corrections.kinds.MAX_STANDINGS", 1)
    racing.send_batch(match("wins", "main"))
    assert "fewer" in racing.request_correction("ban", "mia").json()["detail"]


def test_bans_and_regions_hold_on_boards_that_are_first_played_at_the_same_time(make_season):
    season = make_season(boards=[{"board_id": "*"}])
    season.send("first", 1)

    def work(seed):
        pick = random.Random(seed)
        for number in range(25):
            if seed == 0:
                season.correct("ban", f"p{number}")
            else:
                season.send(f"p{number}", 1, board_id=f"b{seed}", region=pick.choice([None, "DE", "FR"]))
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    season.publish()
    assert [board["total_players"] for board in ok(season.get("boards"))["boards"]] == [1, 0, 0, 0]
    assert reconciliation.check(season.row, "check").failures == ""


def test_late_results_are_held_and_forwarded_by_board(make_season):
    following = make_season(boards=[{"board_id": "wins"}])
    season = make_season(boards=[{"board_id": "*"}], late_policy="next_season", next_season_id=following.id)
    season.close()
    replies = season.send_batch(match("wins", "a", "b"))
    assert [(r["outcome"], r["board_id"]) for r in replies] == [("forwarded", "wins"), ("held", "a"), ("held", "b")]
    held = ok(season.audit("held"))["held"][1]
    ok(season.post(f"held/{held['id']}:accept", {"approved_by": "live-ops"}))
    season.settle()
    assert (held["board_id"], season.ranks(board_id="a"), season.ranks(board_id="b")) == ("b", [], [("mia", 1, 1)])


@pytest.mark.parametrize("bad", [{"score": -1}, {"board_id": "kills"}, {"typo": 1}], ids=["range", "board", "form"])
def test_one_bad_result_rejects_its_whole_match_and_a_mended_retry_counts(racing, bad):
    known, new = match("wins"), match("wins", "main", player="zed")
    racing.send_batch(known)

    reply = atomically(racing, [*known, *new, new[0], match("main")[0] | bad])

    assert code(reply) == (409, "batch_rejected")
    outcomes = [item.get("code") or item["duplicate"] for item in reply.json()["results"]]
    assert outcomes == [True, *["batch_rejected"] * 3, "board_not_found" if "board_id" in bad else "invalid"]
    racing.publish()
    assert racing.ranks(board_id="wins") == [("mia", 1, 1)]
    history = ok(racing.audit("players/zed/history"))["entries"]
    assert [(item["code"], item["board_id"], item["score"]) for item in history] == [
        ("batch_rejected", b, None) for b in ("wins", "main")
    ]
    replies = ok(atomically(racing, known + new))["results"]
    assert [(item["duplicate"], item["visible_from_version"]) for item in replies] == [
        (True, 1),
        (False, 2),
        (False, 2),
    ]


@pytest.mark.parametrize("policy", ["reject", "review", "next_season"])
def test_a_late_match_is_rejected_under_any_policy_but_a_known_one_is_repeated(make_season, policy):
    season = make_season(boards=BOARDS, late_policy=policy, next_season_id=make_season(boards=BOARDS).id)
    ok(atomically(season, match("wins", "main")))
    season.close()
    assert [item["duplicate"] for item in ok(atomically(season, match("wins", "main")))["results"]] == [True, True]
    late = atomically(season, match("wins", "main", player="zed"))
    assert (code(late), {item["code"] for item in late.json()["results"]}) == (
        (409, "batch_rejected"),
        {"season_closed"},
    )
    assert ok(season.audit("held"))["held"] == []


def test_a_match_must_fall_in_one_period_of_a_series(api):
    name = unique()
    ok(api.post("/internal/v1/series", json={"series_id": name, "cron": "weekly", "boards": BOARDS}), 201)
    turn = Season.objects.filter(series__slug=name).earliest("id").ends_at
    before, after = ((turn + timedelta(seconds=offset)).isoformat() for offset in (-1, 1))
    split = match("wins", finished_at=before) + match("main", finished_at=after)
    outcomes = submission.submit_raw(name, split, now=turn, atomic=True)
    assert [outcome.code for outcome in outcomes] == ["season_not_open", "batch_rejected"]
    whole = match("wins", "main", finished_at=timezone.now().isoformat())
    assert len({item["season_id"] for item in ok(atomically(Board(api, name), whole))["results"]}) == 1
    assert code(atomically(Board(api, name), match("wins", player="untimed"))) == (409, "batch_rejected")
