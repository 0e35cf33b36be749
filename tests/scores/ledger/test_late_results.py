from datetime import datetime, timedelta

from scores.ledger import submission
from tests.support.client import code, ok, unique
from tests.support.factories import ResultFactory, at, from_now


def closing(make_season, **rules):
    """A season that has just been cut off, and its cutoff."""
    board = make_season(**{"grace_seconds": 3600, **rules})
    return board, ok(board.post(":close"), 202)["cutoff_at"]


def test_the_grace_period_takes_what_finished_before_the_cutoff_instant(make_season):
    board, cutoff = closing(make_season)
    just_before = (datetime.fromisoformat(cutoff) - timedelta(microseconds=1)).isoformat()
    assert board.send("mia", 1, finished_at=just_before)["outcome"] == "accepted"
    assert code(board.apply("zed", 1, finished_at=cutoff)) == (409, "season_closed")
    assert code(board.apply("zed", 1)) == (409, "season_closed")


def test_nothing_is_taken_once_the_grace_period_is_over(make_season):
    board, cutoff = closing(make_season)
    over = datetime.fromisoformat(cutoff) + timedelta(hours=1)
    outcomes = [
        submission.submit_raw(board.id, [ResultFactory()], now=now)[0] for now in (over - timedelta(seconds=1), over)
    ]
    assert (outcomes[0].outcome, outcomes[1].code) == ("accepted", "season_closed")


def test_the_end_holds_before_the_scheduler_has_closed_the_season(make_season):
    board = make_season(ends_at=at(0))
    assert code(board.apply("mia", 1)) == (409, "season_closed")


def test_a_held_result_counts_only_once_an_operator_accepts_it(make_season):
    board, _ = closing(make_season, late_policy="review")
    held = board.send("mia", 7, event_id="m1")
    assert [held[f] for f in ("outcome", "score", "score_version", "visible_from_version")] == [
        "held",
        None,
        None,
        None,
    ]
    assert board.send("mia", 7, event_id="m1") == {**held, "duplicate": True}
    assert code(board.apply("mia", 8, event_id="m1")) == (409, "event_conflict")
    board.publish()
    assert board.ranks() == []
    (waiting,) = ok(board.audit("held"))["held"]
    ok(board.post(f"held/{waiting['id']}:accept", {"reason": "The server was cut off.", "requested_by": "support"}))
    board.publish()
    assert board.ranks() == [("mia", 7, 1)]


def test_a_late_result_is_forwarded_once_to_the_next_season(make_season):
    following = make_season(policy="sum")
    board, _ = closing(make_season, policy="sum", late_policy="next_season", next_season_id=following.id)
    first = board.send("mia", 7, event_id="m1")
    assert (first["outcome"], first["season_id"], first["score"]) == ("forwarded", following.id, 7)
    assert board.send("mia", 7, event_id="m1") == {**first, "duplicate": True}
    assert following.send("mia", 7, event_id="m1")["duplicate"]
    board.publish(), following.publish()
    assert (board.ranks(), following.ranks()) == ([], [("mia", 7, 1)])


def test_what_the_next_season_cannot_take_is_held(make_season):
    strict, unstarted = make_season(max_score=5), make_season(starts_at=from_now(3600))
    for following, result in (
        (strict.id, {"score": 7}),
        (strict.id, {"best_score": 1, "score_version": 1}),
        (unstarted.id, {"score": 7}),
        ("not-created-yet", {"score": 7}),
    ):
        board, _ = closing(make_season, late_policy="next_season", next_season_id=following)
        assert board.send("mia", **result)["outcome"] == "held"


def test_a_held_best_score_cannot_bring_a_revoked_one_back(make_season):
    board, _ = closing(make_season, late_policy="review")
    board.send("mia", best_score=10, score_version=1, finished_at=at(0))
    board.send("mia", best_score=9999, score_version=2, finished_at=at(1), event_id="cheat")
    board.send("mia", best_score=9999, score_version=3)
    correction = board.correct("revoke", "mia", event_ids=["cheat"])["correction_id"]
    board.send("mia", best_score=9999, score_version=4)
    board.send("mia", best_score=20, score_version=5, after_correction_id=correction)
    *unseen, seen = ok(board.audit("held"))["held"]
    assert [code(board.post(f"held/{late['id']}:accept")) for late in unseen] == [(409, "correction_unseen")] * 2
    ok(board.post(f"held/{seen['id']}:accept"))
    board.publish()
    assert board.ranks() == [("mia", 20, 1)]
    assert ok(board.audit("held"))["held"] == unseen


def test_a_next_season_id_that_names_a_series_forwards_into_its_current_period(api, make_season):
    series_id = ok(api.post("/internal/v1/series", json={"series_id": unique(), "cron": "monthly"}), 201)["series_id"]
    current = ok(api.get(f"/v1/seasons/{series_id}"))["season_id"]
    board, _ = closing(make_season, late_policy="next_season", next_season_id=series_id)
    replies = [board.send("mia", 7, event_id="m1") for _ in range(2)]
    assert [(r["outcome"], r["season_id"], r["duplicate"]) for r in replies] == [
        ("forwarded", current, False),
        ("forwarded", current, True),
    ]
