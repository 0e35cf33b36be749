import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from scores.ledger import submission
from scores.models import Entry
from seasons.common.values import MAX_INTEGER
from tests.support.client import code, ok
from tests.support.factories import ResultFactory, at


def test_a_reply_gives_the_standing_and_the_version_that_will_show_it(season):
    first = season.send("mia", 1200)
    assert first == {
        "board_id": "main",
        "outcome": "accepted",
        "duplicate": False,
        "changed": True,
        "season_id": season.id,
        "player_id": "mia",
        "score": 1200,
        "score_version": 1,
        "visible_from_version": 1,
        "region": None,
    }
    assert season.publish() == 1
    assert season.send("mia", 5) == {**first, "changed": False, "score_version": 2, "visible_from_version": 2}


def test_a_reply_names_the_region_that_the_player_is_ranked_in(season):
    first = season.send("mia", 1, event_id="m1", region="DE")
    best = season.send("mia", best_score=7, score_version=5, region="FR")
    assert first["region"] == best["region"] == "DE"
    season.correct("set_region", "mia", region="SE")
    assert season.send("mia", 1, event_id="m1", region="DE") == {**first, "duplicate": True}
    assert season.send("mia", best_score=7, score_version=5) == {**best, "duplicate": True}
    assert season.send("mia", 2, region="DE")["region"] == "SE"


def test_a_retry_gives_the_first_reply_even_after_the_close(make_season):
    board = make_season(policy="sum")
    first = board.send("mia", 10, event_id="m1")
    board.fill({"mia": 5})
    assert board.send("mia", 10, event_id="m1") == {**first, "duplicate": True}
    board.close()
    assert board.send("mia", 10, event_id="m1") == {**first, "duplicate": True}
    assert board.ranks() == [("mia", 15, 1)]


def test_one_event_id_serves_all_the_players_of_a_match(season):
    replies = season.send_batch([ResultFactory(event_id="m1") for _ in range(3)])
    assert [(reply["outcome"], reply["duplicate"]) for reply in replies] == [("accepted", False)] * 3


@pytest.mark.parametrize("change", [{"score": 11}, {"match_id": "other"}, {"finished_at": at(2)}])
def test_a_known_event_id_with_other_facts_is_a_conflict(season, change):
    sent = ResultFactory(score=10, match_id="m", finished_at=at(1))
    season.send(**sent)
    reply = season.apply(**{**sent, **change})
    assert code(reply) == (409, "event_conflict")
    assert next(iter(change)) in reply.json()["detail"]


def test_a_time_counts_as_a_difference_only_if_both_sent_one(season):
    season.send("mia", 10, event_id="m1", finished_at="2025-06-01T14:00:00+02:00")
    assert season.send("mia", 10, event_id="m1")["duplicate"]
    assert season.send("mia", 10, event_id="m1", finished_at=at(0))["duplicate"]


def test_an_integer_id_is_taken_as_its_digits(season):
    season.send(76561198000000001, 10, event_id=7)
    assert season.send("76561198000000001", 10, event_id="7")["duplicate"]


def test_a_refusal_does_not_use_up_its_event_id(make_season):
    board = make_season(starts_at=at(10))
    assert code(board.apply("mia", 1, event_id="m1", finished_at=at(9))) == (409, "season_not_open")
    assert not board.send("mia", 1, event_id="m1", finished_at=at(10))["duplicate"]


def test_a_sum_may_pass_the_limit_of_one_result_but_not_the_largest_integer(make_season):
    board = make_season(policy="sum", max_score=MAX_INTEGER - 1)
    board.send("mia", MAX_INTEGER - 1)
    assert board.send("mia", 1)["score"] == MAX_INTEGER
    assert code(board.apply("mia", 1)) == (400, "invalid")


def test_a_best_score_only_ever_improves_and_its_version_only_grows(season):
    first = season.send("mia", best_score=100, score_version=5)
    assert (first["score"], first["score_version"]) == (100, 5)
    assert season.send("mia", best_score=100, score_version=5) == {**first, "duplicate": True}
    for version, refusal in ((4, "stale_version"), (5, "version_conflict")):
        reply = season.apply("mia", best_score=200, score_version=version)
        assert code(reply) == (409, refusal)
        assert [reply.json()[field] for field in ("score", "score_version", "correction_id")] == [100, 5, None]
    lower = season.send("mia", best_score=50, score_version=6)
    assert (lower["score"], lower["changed"], lower["score_version"]) == (100, False, 6)


def test_a_best_score_cannot_bring_a_revoked_one_back(season):
    season.send("mia", best_score=10, score_version=1)
    season.send("mia", best_score=9999, score_version=2, event_id="cheat")
    correction = season.correct("revoke", "mia", event_ids=["cheat"])["correction_id"]
    reply = season.apply("mia", best_score=9999, score_version=9)
    assert code(reply) == (409, "correction_unseen")
    assert [reply.json()[field] for field in ("score", "score_version", "correction_id")] == [10, 3, correction]
    assert season.send("mia", best_score=20, score_version=4, after_correction_id=correction)["score"] == 20


def test_a_best_score_needs_a_best_season(make_season):
    assert code(make_season(policy="sum").apply("mia", best_score=1, score_version=1)) == (400, "invalid")


def test_a_batch_is_answered_as_if_sent_one_by_one(make_season):
    good = ResultFactory(player_id="mia", score=10)
    results = [
        good,
        {**good, "score": 0.5},
        good,
        {**good, "score": 11},
        ResultFactory(player_id="mia", score=20),
        {"event_id": "b1", "player_id": "mia", "best_score": 30, "score_version": 1},
        {"event_id": "b2", "player_id": "mia", "best_score": 30, "score_version": 7},
        "not an object",
    ]
    together, apart = make_season(), make_season()
    replies = ok(together.post("scores:batchApply", {"results": results}))["results"]
    outcomes = ["accepted", "invalid", "accepted", "event_conflict", "accepted", "stale_version", "accepted", "invalid"]
    assert [reply.get("code", reply["outcome"]) for reply in replies] == outcomes
    for result, reply in zip(results, replies, strict=True):
        alone = apart.post("scores:apply", result).json()
        shared = reply.keys() - {"season_id", "outcome"}
        assert {field: alone[field] for field in shared} == {field: reply[field] for field in shared}
    assert Entry.objects.filter(season=together.row).count() == 3


def test_a_batch_of_a_thousand_runs_as_many_statements_as_one_of_a_hundred(season):
    def statements(size):
        results = ResultFactory.build_batch(size)
        season.send_batch([{**result, "event_id": "earlier"} for result in results[::2]])
        with CaptureQueriesContext(connection) as captured:
            season.send_batch(results)
        own = [query["sql"] for query in captured if "pg_advisory" in query["sql"] or "scores_" in query["sql"]]
        return len(own), sum(sql.count(";") for sql in own)

    few = statements(100)  # enough to meet every lane
    assert few[0] > 0
    assert statements(1000) == few


def test_results_that_are_submitted_inside_a_transaction_are_rolled_back_with_it(season):
    season.send("mia", 1)
    with transaction.atomic():
        submission.submit_raw(season.id, [{"event_id": "e", "player_id": "mia", "score": 9}], now=timezone.now())
        transaction.set_rollback(True)
    season.publish()
    assert season.ranks() == [("mia", 1, 1)]
