from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from tests.support.client import code, ok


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
