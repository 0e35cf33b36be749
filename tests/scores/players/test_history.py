import random

import pytest
from django.utils import timezone

from scores.ledger import activity
from seasons.common import raw_sql
from tests.support.client import code, ok, player_path

PLACE = ("score", "rank", "position", "achieved_at", "total_players", "top_percent")


def test_a_history_has_everything_in_order_with_the_standing_after_each(make_season):
    season, who = make_season(late_policy="review", tiers=[{"name": "gold", "max_rank": 1}]), "Kim#1234"
    season.send("rival", 50)
    season.send(who, 10, event_id="fair", metadata={"reason": "the sender's own"})
    season.send(who, 90, event_id="hack")
    season.apply(who, 91, event_id="hack")
    season.close()
    season.send(who, 20, event_id="late")
    season.correct("revoke", who, event_ids=["hack"], evidence="<b>")
    season.settle()
    season.correct("ban", who)
    season.settle()
    path = f"{player_path(who)}/history"
    whole = ok(season.audit(path))
    assert [(entry["kind"], entry["event_id"], entry["score"], entry["revoked"]) for entry in whole["entries"]] == [
        ("result", "fair", 10, False),
        ("result", "hack", 90, True),
        ("refusal", "hack", 90, False),
        ("held", "late", 90, False),
        ("revoke", None, 10, False),
        ("ban", None, 10, False),
    ]
    result, *_, revoke, _ = whole["entries"]
    assert result["reason"] is None
    assert (revoke["evidence"], revoke["requested_by"], revoke["approved_by"]) == ("<b>", "support", "live-ops")
    assert whole["banned"]
    assert [(place["rank"], place["tier"]) for place in whole["revisions"]] == [(1, "gold"), (2, None), (None, None)]
    assert season.pages(path, "entries", get=season.audit, limit=1) == whole["entries"]


def test_a_stranger_has_an_empty_history_and_no_past_rank(season):
    assert ok(season.audit("players/nobody/history"))["entries"] == []
    assert ok(season.audit("players/nobody/rank"))["rank"] is None


@pytest.mark.parametrize(("order", "ties"), [("desc", "shared"), ("asc", "first_to_reach")])
def test_a_past_rank_is_what_the_index_said_at_the_time(make_season, order, ties):
    season, dice, said = make_season(order=order, ties=ties, policy="latest"), random.Random(7), []
    for turn in range(4):
        season.send_batch([{"player_id": p, "score": dice.randrange(3), "region": "xy"[p < "c"]} for p in "abcde"])
        season.correct("unban" if turn % 2 else "ban", "b")
        version, moment = season.publish(), timezone.now().isoformat()
        said += [(version, moment, p, q, season.rank(p, **q)) for p in "abe" for q in ({}, {"region": "y"})]
    for version, moment, player, query, live in said:
        for when in ({"version": version}, {"at": moment}):
            then = ok(season.audit(f"players/{player}/rank", **when, **query))
            assert [then[field] for field in PLACE] == [live[field] for field in PLACE]


def test_a_past_rank_refuses_what_it_cannot_answer(season):
    version = season.fill({"mia": 1})

    def ask(**query):
        return season.audit("players/mia/rank", **query)

    assert ok(ask(at="2000-01-01T00:00:00Z"))["total_players"] == 0
    assert code(ask(version=version + 1)) == (404, "version_not_found")
    assert code(ask(at="2000-01-01T00:00:00")) == code(ask(version=1, at="2000-01-01T00:00:00Z")) == (400, "invalid")


def test_a_past_rank_that_takes_too_long_is_stopped(season, settings, monkeypatch):
    season.fill({"mia": 1})
    settings.RANKBOOK_PAST_RANK_SECONDS, load = 0.05, raw_sql.load
    monkeypatch.setattr(raw_sql, "load", lambda *name: "SELECT pg_sleep(30)" if name[1] == "past_rank" else load(*name))
    assert code(season.audit("players/mia/rank")) == (503, "query_timeout")


def test_the_write_rate_is_of_the_last_minute(season):
    season.fill(dict.fromkeys(map(str, range(120)), 1))
    now = timezone.now()
    assert (activity.rate(season.row, now), activity.rate(season.row, now + activity.WINDOW)) == (2, 0)
