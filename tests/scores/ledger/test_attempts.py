from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.utils import timezone

from tests.support.client import Board, code, ok
from tests.support.leagues import first_period


def test_a_retry_is_no_attempt_and_a_revoke_gives_none_back(make_season):
    season = make_season(max_attempts=2, boards=[{"board_id": "free"}, {"board_id": "t*", "max_attempts": 1}])
    first = season.send("mia", 1, event_id="a")
    assert code(season.apply("mia", -1)) == (400, "invalid")
    assert (first["attempts_left"], season.send("mia", 2)["attempts_left"]) == (1, 0)
    season.correct("revoke", "mia", event_ids=["a"])
    assert code(season.apply("mia", 3)) == (409, "attempts_used")
    assert season.send("mia", 1, event_id="a") == first | {"duplicate": True}
    replies = season.send_batch({"player_id": "mia", "score": 1, "board_id": b} for b in ("t1", "t1", "t2", "free"))
    assert [reply.get("attempts_left", reply.get("code")) for reply in replies] == [0, "attempts_used", 0, None]
    assert "attempts_used" in [item["code"] for item in ok(season.audit("players/mia/history"))["entries"]]


def test_the_count_holds_when_results_arrive_together(make_season):
    season = make_season(max_attempts=3, policy="sum")
    season.send("first", 0)

    def send(number):
        reply = season.apply(f"p{number // 8}", 1).json()
        connection.close()
        return reply.get("attempts_left", -1)

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(send, range(24))) == [-1] * 15 + [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_a_held_result_is_not_accepted_past_the_limit(make_season):
    season = make_season(max_attempts=1, late_policy="review")
    season.send("mia", 1)
    season.close()
    assert season.send("mia", 2)["attempts_left"] == 0
    held = ok(season.audit("held"))["held"][0]["id"]
    assert code(season.post(f"held/{held}:accept", {"approved_by": "live-ops"})) == (409, "attempts_used")


def test_each_period_counts_afresh_and_a_retry_after_the_turn_gets_its_first_reply(api):
    first = first_period(api, None, max_attempts=1)
    series, sent = Board(api, first.row.series.slug), {"event_id": "a", "finished_at": timezone.now().isoformat()}
    reply = series.send("mia", 1, **sent)
    first.turn()
    assert series.send("mia", 1, **sent) == reply | {"duplicate": True, "attempts_left": 0}
    assert series.send("mia", 1, finished_at=timezone.now().isoformat())["attempts_left"] == 0


def test_a_match_with_a_player_out_of_attempts_uses_none_of_the_others(make_season):
    season = make_season(max_attempts=1)
    season.send("mia", 1)
    results = [{"event_id": "m", "player_id": player, "score": 2} for player in ("abe", "mia")]
    reply = season.post("scores:batchApply", {"atomic": True, "results": results})
    assert [item["code"] for item in reply.json()["results"]] == ["batch_rejected", "attempts_used"]
    assert season.send("abe", 2)["attempts_left"] == 0
