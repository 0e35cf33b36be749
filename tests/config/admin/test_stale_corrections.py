"""A correction does what its preview showed, and each message says what that request did."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from config.admin.forms.corrections import CorrectionForm
from scores.corrections import approvals, disputes, parsing
from scores.models import Approval, Correction, Dispute, StandingRow
from seasons.common import raw_sql
from seasons.common.errors import Problem
from tests.support import citus
from tests.support.admin_client import words
from tests.support.client import Board, ok, unique
from tests.support.stack import wait_for

REPLACING = [("revoke", {"all_results": "on"}, None), ("set_score", {"score": 7}, 7)]


def corrected(season):
    return list(Correction.objects.filter(season=season.row).order_by("id").values_list("kind", "player_id"))


def score(season, player):
    return StandingRow.objects.get(season=season.row, player_id=player).score


def approval_path(season):
    return f"approvals/{Approval.objects.filter(season=season.row).latest('id').pk}/"


def open_dispute(season, player, **fields):
    return disputes.open_dispute(season.row, player, reason="Odd.", actor="support", now=timezone.now(), **fields)


@pytest.mark.parametrize("arrives", [90_000, 1])
@pytest.mark.parametrize(("kind", "fields", "outcome"), REPLACING)
def test_a_new_result_asks_again_for_that_player_only(season, operator, kind, fields, outcome, arrives):
    season.fill({"busy": 5406, "idle": 10})
    preview = operator.preview(season, kind, "busy\nidle", reason="Typed once.", **fields)
    season.send("busy", arrives)
    again = operator.confirm(preview)
    page, best = words(again), max(5406, arrives)
    assert "1 correction recorded" in page and f"Player busy: now score {best:,}" in page
    assert "Typed once." in page and "idle" not in page
    assert (corrected(season), score(season, "busy")) == ([(kind, "idle")], best)
    assert "1 correction recorded" in words(operator.confirm(again))
    assert (score(season, "busy"), score(season, "idle")) == (outcome, outcome)


@pytest.mark.parametrize(
    ("kind", "fields"), [("ban", {}), ("set_region", {"region": "eu"}), ("revoke", {"results": "hack"})]
)
def test_a_cheat_who_keeps_playing_can_still_be_corrected(season, operator, kind, fields):
    season.send("cheat", 5406, event_id="hack")
    preview = operator.preview(season, kind, "cheat", **fields)
    season.send("cheat", 90_000)
    assert "1 correction recorded" in words(operator.confirm(preview))
    assert corrected(season) == [(kind, "cheat")]


@pytest.mark.parametrize("known", [True, False])
def test_no_result_slips_in_between_the_check_and_the_write(season, operator, monkeypatch, known):
    season.fill({"mia" if known else "other": 5})
    preview = operator.preview(season, "set_score", "mia", score=7, allow_unknown="on")
    sort_out, sending = CorrectionForm.sort_out, []

    def send():
        try:
            season.send("mia", 90_000)
        finally:
            connection.close()

    def check_then_meet_a_result(*arguments, **by):
        checked = sort_out(*arguments, **by)
        sending.append(pool.submit(send))
        wait_for(lambda: sending[0].done() or raw_sql.rows(f"SELECT 1 FROM {citus.LOCKS} WHERE NOT granted"))
        return checked

    monkeypatch.setattr(CorrectionForm, "sort_out", check_then_meet_a_result)
    with ThreadPoolExecutor(1) as pool:
        operator.confirm(preview)
        sending[0].result()
    assert (corrected(season), score(season, "mia")) == ([("set_score", "mia")], 90_000)


def test_a_team_of_one_is_asked_again_when_a_correction_has_become_an_amendment(season, operator, settings):
    settings.RANKBOOK_SECOND_APPROVER = False
    season.fill({"bot": 9})
    preview = operator.preview(season, "ban", "bot")
    season.close()
    again = operator.confirm(preview)
    assert "This makes a new revision" in words(again) and corrected(season) == []
    assert "1 correction recorded" in words(operator.confirm(again))


def test_a_ban_sent_again_after_an_unban_says_that_it_did_nothing(season, operator):
    season.fill({"mia": 9})
    preview = operator.preview(season, "ban", "mia")
    operator.confirm(preview)
    season.correct("unban", "mia")
    page = words(operator.confirm(preview))
    assert "Nothing was written for mia. This form was already sent." in page and "correction recorded" not in page
    assert corrected(season) == [("ban", "mia"), ("unban", "mia")]


def test_a_ban_that_another_operator_made_meanwhile_is_not_made_twice(season, operator):
    season.fill({"a": 9, "b": 8})
    preview = operator.preview(season, "ban", "a\nb")
    season.correct("ban", "a")
    assert "1 correction recorded. Nothing was written for a. Already banned." in words(operator.confirm(preview))
    assert corrected(season) == [("ban", "a"), ("ban", "b")]


def test_an_unban_shows_each_ban_and_does_not_lift_a_newer_one(season, operator):
    season.fill({"cheat": 9, "fair": 8})
    season.correct("ban", "cheat", reason="An aimbot.")
    season.correct("ban", "fair", reason="A wrong list.")
    preview = operator.preview(season, "unban", "cheat\nfair")
    assert f"cheat Unban unranked 9 An aimbot. {timezone.now().year}-" in words(preview)
    season.correct("ban", "fair", reason="Caught since.")
    assert "Caught since." in words(operator.confirm(preview))
    assert corrected(season)[3:] == [("unban", "cheat")]


def test_a_correction_that_waits_for_approval_is_not_asked_for_twice(season, operator, second):
    season.fill({"bot": 90, "fair": 5})
    season.close()
    early = second.preview(season, "ban", "bot")
    operator.confirm(operator.preview(season, "ban", "bot"))
    (waiting,) = approvals.waiting(season.row, ["bot"])
    for reply in (second.confirm(early), second.preview(season, "ban", "bot\nfair")):
        assert f"already waits as approval {waiting.approval.pk}" in words(reply)
    by = {"actor": "script", "now": timezone.now()}
    with pytest.raises(Problem, match="already waits"):
        approvals.submit(
            season.row, [parsing.correction({"kind": "ban", "player_id": "bot", "reason": "?"}, **by)], **by
        )
    assert Approval.objects.filter(season=season.row).count() == 1
    assert approvals.waiting(season.row, ["fair"]) == []


def test_a_second_approve_or_decline_says_that_it_did_nothing(season, operator, second):
    season.fill({"bot": 90})
    season.close()
    operator.confirm(operator.preview(season, "ban", "bot"))
    opened = second.get(approval_path(season))
    assert "A new revision of the final follows" in words(second.send(opened))
    for reply in (second.send(opened), second.post(f"{approval_path(season)}decline/", reason="No.")):
        assert f"already approved by {second.name}. Nothing more" in words(reply) and "follows" not in words(reply)


def test_an_approval_asks_again_if_its_scores_have_changed(season, operator, second):
    season.fill({"mia": 90})
    season.close()
    operator.confirm(operator.preview(season, "set_score", "mia", score=10))
    opened = second.get(approval_path(season))
    season.correct("set_score", "mia", score=5)
    again = second.send(opened)
    assert "Player mia: now 5 to 10 (was 90 to 10)" in words(again) and score(season, "mia") == 5
    second.send(again)
    assert score(season, "mia") == 10


def test_no_approval_makes_a_revision_that_changes_nothing(season, operator, second):
    season.send("mia", 1, event_id="weak")
    season.fill({"bot": 90, "mia": 50})
    season.close()
    needless = operator.preview(season, "revoke", "mia", results="weak")
    for reply in (needless, operator.confirm(needless)):
        assert "would change no line of the final" in words(reply)
    operator.confirm(operator.preview(season, "ban", "bot"))
    season.correct("ban", "bot")
    season.settle()
    assert "would change no line of the final" in words(second.post(approval_path(season)))
    season.settle()
    assert len(season.finals()) == 2
    assert Approval.objects.get(season=season.row).state == "waiting"


def test_a_dispute_whose_correction_is_not_needed_is_upheld_without_a_revision(season, second):
    season.fill({"bot": 90})
    season.correct("ban", "bot")
    season.close()
    dispute = open_dispute(season, "bot")
    disputes.uphold(dispute, actor="operator", now=timezone.now())
    assert "the final stays as it is" in words(second.post(approval_path(season)))
    season.settle()
    assert (len(season.finals()), Dispute.objects.get(pk=dispute.pk).state) == (1, "upheld")
    assert "no correction was recorded" in second.read(f"disputes/{dispute.pk}/")


def test_upholding_a_complaint_preselects_no_correction(season, operator):
    dispute = open_dispute(season, "lost")
    opened = operator.get(f"season/{season.id}/correct/", dispute=dispute.pk)
    assert [choice for choice in opened.context["form"]["kind"] if choice.data["selected"]] == []


def test_a_declined_uphold_stays_on_its_dispute_and_a_second_rejection_does_nothing(season, second, support):
    season.fill({"bot": 90})
    season.close()
    dispute = open_dispute(season, "bot")
    disputes.uphold(dispute, actor="operator", now=timezone.now())
    second.post(f"{approval_path(season)}decline/", reason="Not proven.")
    assert f"Uphold declined Not proven. by {second.name} at" in support.read(f"disputes/{dispute.pk}/")
    replies = [words(second.post(f"disputes/{dispute.pk}/reject/", reason="Fair.")) for _ in range(2)]
    assert ["The dispute is rejected" in page for page in replies] == [True, False]
    assert "Nothing more was done" in replies[1]


@pytest.mark.parametrize("ticked", [True, False])
def test_a_revoke_shows_where_else_the_result_counts_and_offers_it_there(make_season, operator, ticked):
    daily, weekly, unrelated, event = make_season(), make_season(), make_season(), unique("e")
    for season in (daily, weekly):
        season.send("cheat", 10)
        season.send("cheat", 900, event_id=event)
    unrelated.send("fair", 900, event_id=event)
    preview = operator.preview(daily, "revoke", "cheat", results=event)
    assert f"Revoke it in {weekly.id} too" in words(preview) and unrelated.id not in words(preview)
    page = words(operator.send(preview, confirm="yes", also=[weekly.id] if ticked else []))
    assert (f"In {weekly.id}: 1 correction recorded" in page) is ticked
    assert (score(daily, "cheat"), score(weekly, "cheat")) == (10, 10 if ticked else 900)
    if ticked:
        assert "Revoke it in" not in words(operator.preview(weekly, "revoke", "cheat", all_results="on"))


def test_a_revoke_in_another_season_s_final_waits_for_approval(make_season, operator):
    live, ended, event = make_season(), make_season(), unique("e")
    for season in (live, ended):
        season.send("cheat", 900, event_id=event)
    ended.close()
    preview = operator.preview(live, "revoke", "cheat", results=event)
    assert f"In {ended.id}: 1 correction sent for approval" in words(operator.send(preview, confirm="y", also=ended.id))
    assert (score(live, "cheat"), score(ended, "cheat")) == (None, 900)


def test_a_ticked_season_in_which_the_result_was_revoked_meanwhile_is_reported(make_season, operator):
    daily, weekly, event = make_season(), make_season(), unique("e")
    for season in (daily, weekly):
        season.send("cheat", 900, event_id=event)
    preview = operator.preview(daily, "revoke", "cheat", results=event)
    weekly.correct("revoke", "cheat", event_ids=[event])
    assert f"Nothing was revoked in {weekly.id}" in words(operator.send(preview, confirm="yes", also=weekly.id))
    assert corrected(daily) == corrected(weekly) == [("revoke", "cheat")]


def test_a_team_of_one_amends_no_other_final_that_its_preview_did_not_show(make_season, operator, settings):
    settings.RANKBOOK_SECOND_APPROVER = False
    daily, weekly, monthly, event = make_season(), make_season(), make_season(), unique("e")
    for season in (daily, weekly, monthly):
        season.send("cheat", 900, event_id=event)
    monthly.close()
    preview = operator.preview(daily, "revoke", "cheat", results=event)
    weekly.close()
    page = words(operator.send(preview, confirm="yes", also=[weekly.id, monthly.id]))
    assert f"Nothing was revoked in {weekly.id}. Its final was made after your preview." in page
    assert corrected(weekly) == [] and corrected(daily) == corrected(monthly) == [("revoke", "cheat")]


def test_a_series_ban_is_lifted_in_a_period_that_only_inherits_it(api, operator):
    series = unique()
    ok(api.post("/internal/v1/series", json={"series_id": series, "cron": "monthly"}), 201)
    current = Board(api, series)
    current.correct("ban", "cheat", whole_series=True, reason="An aimbot.")
    for _ in range(2):
        ok(Board(api, ok(current.get(""))["season_id"]).post(":close"), 202)
    later = Board(api, ok(current.get(""))["season_id"])
    assert not StandingRow.objects.filter(season=later.row).exists()
    preview = operator.preview(later, "unban", "cheat", whole_series="on")
    assert "An aimbot." in words(preview)
    operator.confirm(preview)
    later.send("cheat", 5)
    later.publish()
    assert later.ranks() == [("cheat", 5, 1)]


def test_an_invalid_value_in_another_kind_s_field_is_ignored(season, operator):
    season.fill({"bot": 9})
    preview = operator.preview(season, "ban", "bot", score="9" * 30, achieved_at="0001-01-01T00:00", results="\0")
    assert "1 correction recorded" in words(operator.confirm(preview))
