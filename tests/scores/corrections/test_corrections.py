from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from scores.corrections import approvals, batches, held_results
from scores.corrections.parsing import Justification
from scores.models import LateResult, SeriesBan
from seasons import series
from seasons.models import AuditEvent, Event
from tests.support.client import Board, code, ok, unique

INVALID = (400, "invalid")


def at(minute):
    return f"2020-01-01T12:{minute:02}:00Z"


def batch(season, *corrections, **options):
    return season.post(
        "corrections:batchApply", {"corrections": [{"reason": "R.", **c} for c in corrections], **options}
    )


def ranks(season, **query):
    season.publish()
    return season.ranks(**query)


@pytest.mark.parametrize(("policy", "before", "after"), [("best", 90, 30), ("latest", 90, 10), ("sum", 130, 40)])
def test_a_revoke_falls_back_to_what_the_other_results_give(make_season, policy, before, after):
    season = make_season(policy=policy)
    for minute, score in enumerate([30, 10, 90]):
        season.send("mia", score, event_id=f"m{score}", finished_at=at(minute))
    made = season.correct("revoke", "mia", event_ids=["m90"])
    assert (made["old_score"], made["new_score"], ranks(season)) == (before, after, [("mia", after, 1)])
    assert season.send("mia", 90, event_id="m90", finished_at=at(2))["duplicate"]
    season.correct("revoke", "mia", event_ids=["m30", "m10", "m90"])
    assert ranks(season) == []


def test_a_set_score_replaces_the_past_and_later_results_fold_over_it(make_season):
    season = make_season(policy="sum")
    season.send("mia", 500, event_id="old")
    season.correct("set_score", "mia", score=20, achieved_at=at(1))
    season.publish()
    assert season.rank("mia")["achieved_at"] == at(1)
    season.send("mia", 5)
    season.correct("revoke", "mia", event_ids=["old"])
    assert ranks(season) == [("mia", 25, 1)]


def test_a_banned_players_results_are_kept_for_the_unban(season):
    season.send("mia", 5, region="eu")
    season.correct("ban", "mia")
    season.send("mia", 8)
    assert ranks(season) == season.ranks(region="eu") == []
    season.correct("unban", "mia")
    assert ranks(season) == season.ranks(region="eu") == [("mia", 8, 1)]


def test_only_a_correction_moves_a_player_to_another_region(season):
    season.send("mia", 5, region="eu")
    season.correct("set_region", "mia", region="na")
    season.send("mia", 6, region="eu")
    assert (ranks(season, region="na"), season.ranks(region="eu")) == ([("mia", 6, 1)], [])


def test_a_ban_for_the_whole_series_reaches_later_seasons_until_it_is_lifted(api):
    name = unique()
    ok(api.post("/internal/v1/series", json={"series_id": name, "cron": "monthly"}), 201)
    first = Board(api, ok(api.get(f"/v1/seasons/{name}"))["season_id"])
    first.correct("ban", "bot", whole_series=True)
    first.close()
    second = Board(api, ok(api.get(f"/v1/seasons/{name}"))["season_id"])
    second.fill({"bot": 9, "mia": 1})
    assert second.id != first.id and second.ranks() == [("mia", 1, 1)]
    second.correct("unban", "bot", whole_series=True)
    assert ranks(second) == [("bot", 9, 1), ("mia", 1, 2)]


def test_a_repeat_gives_the_first_reply_and_another_use_of_its_id_is_refused(season):
    first = season.correct("set_score", "mia", score=5, correction_id="case/7 ü")
    again = ok(season.request_correction("set_score", "mia", score=5, correction_id="case/7 ü"))
    assert again == {**first, "duplicate": True}
    assert ok(season.audit("corrections/case/7 ü")) == first
    other = season.request_correction("set_score", "mia", score=6, correction_id="case/7 ü")
    assert code(other) == (409, "correction_conflict")
    assert code(season.audit("corrections/none")) == (404, "correction_not_found")


def test_one_correction_sent_six_times_at_once_is_made_once(season):
    def send(_):
        try:
            return season.request_correction("ban", "new", correction_id="once").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(send, range(6))) == [200] * 5 + [201]
    assert len(ok(season.audit("players/new/history"))["entries"]) == 1


def test_each_bad_correction_is_refused_with_the_name_of_its_field(season):
    season.send("mia", 5)
    for kind, fields, field in [
        ("ban", {"reason": " "}, "reason"),
        ("ban", {"reason": "a\x00b"}, "reason"),
        ("ban", {"evidence": "x" * 10_001}, "evidence"),
        ("ban", {"score": 1}, "score"),
        ("ban", {"whole_series": True}, "whole_series"),
        ("delete", {}, "kind"),
        ("accept_held", {}, "kind"),
        ("revoke", {}, "event_ids"),
        ("revoke", {"event_ids": []}, "event_ids"),
        ("revoke", {"event_ids": ["unknown"]}, "event_ids"),
        ("set_score", {"score": 0.5}, "score"),
        ("set_score", {"score": -1}, "score"),
        ("set_score", {"score": 1, "achieved_at": "2999-01-01T00:00:00Z"}, "achieved_at"),
        ("set_region", {"region": " eu"}, "region"),
    ]:
        reply = season.request_correction(kind, "mia", **fields)
        assert code(reply) == INVALID and reply.json()["detail"].startswith(field), (kind, fields)
    assert len(ok(season.audit("players/mia/history"))["entries"]) == 1


def test_a_batch_is_all_or_none_and_its_dry_run_gives_the_same_scores(season):
    season.fill({"a": 1, "b": 2})
    good = [{"kind": "set_score", "player_id": "a", "score": 7}, {"kind": "ban", "player_id": "a"}]
    assert code(batch(season, *good, {"kind": "revoke", "player_id": "b", "event_ids": ["x"]})) == INVALID
    assert code(batch(season)) == code(batch(season, *good * 501)) == INVALID
    dry = ok(batch(season, *good, dry_run=True))["corrections"]
    assert ranks(season) == [("b", 2, 1), ("a", 1, 2)]
    assert code(season.audit(f"corrections/{dry[0]['correction_id']}"))[0] == 404
    for reply in (dry, ok(batch(season, *good))["corrections"]):
        assert [(made["old_score"], made["new_score"]) for made in reply] == [(1, 7), (7, None)]
    assert ranks(season) == [("b", 2, 1)]


def test_a_final_is_amended_only_with_another_approver_and_once_for_a_batch(season):
    season.fill({"a": 1, "b": 2, "c": 3})
    season.close()
    paid_on = season.get("finals/1/standings.csv").content
    for approver in (None, " ", "Support"):
        assert code(season.request_correction("ban", "c", approved_by=approver)) == INVALID
    bans = [{"kind": "ban", "player_id": player, "approved_by": "live-ops"} for player in "bc"]
    made = ok(batch(season, *bans))["corrections"][0]
    assert made["revision"] is None
    season.settle()
    assert ok(season.audit(f"corrections/{made['correction_id']}"))["revision"] == 2
    assert (len(season.finals()), season.ranks()) == (2, [("a", 1, 1)])
    assert season.get("finals/1/standings.csv").content == paid_on


def test_a_held_result_is_decided_once_and_on_a_final_needs_an_approver(make_season):
    season = make_season(late_policy="review")
    season.close()
    season.send_batch([{"player_id": "a", "score": 1}, {"player_id": "b", "score": 2}])
    good, bad = (held["id"] for held in season.pages("held", "held", get=season.audit, limit=1))
    assert code(season.post(f"held/{good}:accept", {})) == INVALID
    assert len(ok(season.audit("held"))["held"]) == 2
    for _ in range(2):
        assert ok(season.post(f"held/{good}:accept", {"approved_by": "live-ops"}))["state"] == "accepted"
        assert ok(season.post(f"held/{bad}:reject"))["state"] == "rejected"
    assert (
        code(season.post(f"held/{good}:reject")) == code(season.post(f"held/{bad}:accept")) == (409, "already_decided")
    )
    assert code(make_season().post(f"held/{good}:accept")) == (404, "held_not_found")
    season.settle()
    assert (len(season.finals()), season.ranks(), ok(season.audit("held"))["held"]) == (2, [("a", 1, 1)], [])


def statements_of(work):
    with CaptureQueriesContext(connection) as captured:
        work()
    return len(captured)


def test_a_bulk_correction_takes_as_many_statements_for_thirty_players_as_for_two(stores):
    now = timezone.now()
    recurring = series.create(actor="test", now=now, slug=unique(), cron="daily")
    period = recurring.seasons.earliest("id")

    def ban(count):
        items = [{"kind": "ban", "player_id": unique(), "whole_series": True, "reason": "Bots."} for _ in range(count)]
        batch = batches.parse(items, actor="test", now=now)
        return statements_of(lambda: batches.apply(period, batch, actor="test", now=now))

    ban(1)  # This makes the periods' tables.
    assert ban(2) == ban(30)
    assert AuditEvent.objects.filter(season=period, action="correction.ban").count() == 33
    assert Event.objects.filter(kind="correction.applied", payload__season_id=period.slug).count() == 33
    assert SeriesBan.objects.filter(series=recurring).count() == 33


def test_accepting_thirty_held_results_takes_as_many_statements_as_two(make_season):
    board = make_season(late_policy="review", ends_at=at(0))
    board.send_batch([{"player_id": f"p{n}", "score": n} for n in range(32)])
    row = board.row
    batch = [
        held_results.acceptance(late, Justification(), actor="ann") for late in LateResult.objects.filter(season=row)
    ]

    def accept(part):
        return statements_of(lambda: approvals.submit(row, part, actor="ann", now=timezone.now()))

    assert accept(batch[:2]) == accept(batch[2:])
    board.publish()
    assert (len(board.ranks()), ok(board.audit("held"))["held"]) == (32, [])
