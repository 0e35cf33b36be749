"""A delivery that fails is shown until it is delivered or dismissed, and keeps its history."""

from datetime import timedelta

import pytest
from django.utils import timezone

from config.admin import pending_work
from leaderboard.models import Delivery
from leaderboard.models.webhooks import MAX_HISTORY
from leaderboard.webhooks import deliveries, editing, sending
from leaderboard.webhooks.http_client import Outcome
from seasons.models import AuditEvent
from tests.support.admin_client import AdminClient, words

DELIVERIES = "leaderboard/delivery/"


@pytest.fixture
def operator(stores):
    return AdminClient("Operator")


@pytest.fixture
def final(make_webhook, receiver, season):
    """The delivery of a season's final, not yet tried."""
    webhook = make_webhook(receiver.url, name="rewards", events=["season.finalized"])
    season.close()
    deliveries.fan_out(timezone.now())
    return webhook.deliveries.get()


def fail(delivery, after=timedelta()):
    delivery.refresh_from_db()
    now = delivery.next_attempt_at + after
    deliveries.settle(*deliveries.claim(now, limit=9), Outcome(False, "HTTP 500."), now)
    delivery.refresh_from_db()


def give_up(delivery):
    fail(delivery)
    fail(delivery, deliveries.RETRIED_FOR)
    assert delivery.state == "failed"


def counted(api):
    prefix = "rankbook_webhook_failing_deliveries"
    return [line.removeprefix(prefix) for line in api.get("/metrics").text.splitlines() if line.startswith(prefix)]


def one(cause):
    return [f'{{cause="{cause}",event="season.finalized",webhook="rewards"}} 1.0']


def badge(operator):
    items = (item for group in operator.get("").context["sidebar_navigation"] for item in group["items"])
    return next(item["badge"] for item in items if item["title"] == "Deliveries")


def test_a_failure_is_counted_until_a_resend_has_been_delivered(final, operator, api, season, make_season):
    assert (counted(api), badge(operator)) == ([], "")
    fail(final)
    assert (counted(api), badge(operator)) == (one("retrying"), 1)
    fail(final, deliveries.RETRIED_FOR)
    assert (counted(api), badge(operator)) == (one("failed"), 1)
    assert [list(pending_work.failing_deliveries(board.row)) for board in (season, make_season())] == [[final], []]
    assert operator.get(DELIVERIES, state__exact="failing", q=season.id).context["page"].rows == [final]

    operator.post(f"{DELIVERIES}{final.pk}/resend/")
    assert counted(api) == one("retrying")
    sending.send_due()
    assert (counted(api), badge(operator)) == ([], "")
    operator.post(f"{DELIVERIES}{final.pk}/resend/")
    assert counted(api) == []


def test_home_and_the_season_show_a_failing_final_until_it_is_delivered(final, operator, season):
    def shown(text):
        return [f"season.finalized to rewards {text}" in operator.read(path) for path in ("", f"season/{season.id}/")]

    fail(final)
    assert shown("is failing") == [True, True]
    fail(final, deliveries.RETRIED_FOR)
    assert shown("has failed for good") == [True, True]
    assert "Nothing is waiting" not in operator.read("")
    editing.resend([final], actor="tests", now=timezone.now())
    sending.send_due()
    assert shown("") == [False, False]


def test_an_event_is_still_counted_after_its_receiver_has_switched_the_webhook_off(final, receiver, api):
    receiver.usually = 410
    sending.send_due()
    assert counted(api) == one("switched_off")


def test_a_dismissal_needs_a_reason_is_on_the_record_and_is_undone_by_a_resend(final, operator, api, receiver, season):
    fail(final)
    asked = operator.get(f"{DELIVERIES}dismiss/", q=final.message_id)
    assert f"season.finalized to rewards, for {season.id}: 1" in words(asked)
    assert "is required" in words(operator.send(asked, reason=""))
    assert "Dismissed: 1." in words(operator.send(asked, reason="Paid by hand."))
    assert "nothing was dismissed" in words(operator.send(asked, reason="Paid by hand."))

    assert AuditEvent.objects.get(actor=operator.name, action="webhook.dismissed").details["reason"] == "Paid by hand."
    assert f"Dismissed by {operator.name}: Paid by hand." in operator.read(f"{DELIVERIES}{final.pk}/change/")
    assert (counted(api), deliveries.claim(timezone.now() + timedelta(days=9), limit=9)) == ([], [])
    operator.post(f"{DELIVERIES}{final.pk}/resend/")
    sending.send_due()
    assert len(receiver.accepted) == 1


def test_a_failure_that_came_after_the_confirmation_was_shown_is_not_dismissed_unseen(final, operator):
    fail(final)
    asked = operator.get(f"{DELIVERIES}dismiss/")
    fail(editing.send_test(final.webhook, actor="tests", now=timezone.now() - timedelta(hours=1)))
    again = operator.send(asked, reason="Paid by hand.")
    assert "webhook.test to rewards: 1" in words(again)
    assert pending_work.failing_deliveries().count() == 2
    assert "Dismissed: 2." in words(operator.send(again, reason="Paid by hand."))


def test_a_resend_keeps_the_count_and_the_history_but_starts_the_pauses_again(final, operator):
    give_up(final)
    operator.post(f"{DELIVERIES}{final.pk}/resend/")
    fail(final)
    assert (final.state, final.attempts) == ("pending", 3)
    assert final.next_attempt_at - final.last_attempt_at <= timedelta(seconds=2)
    lines = [(line["attempt"], line["text"]) for line in final.history]
    assert lines == [(1, "HTTP 500."), (2, "HTTP 500."), (None, f"Resent by {operator.name}."), (3, "HTTP 500.")]
    shown = operator.read(f"{DELIVERIES}{final.pk}/change/")
    assert [text for text in ("Attempts 3", "1 HTTP 500.", "3 HTTP 500.", "Resent by") if text not in shown] == []


def test_the_history_is_bounded_and_says_what_it_left_out(final, operator):
    give_up(final)
    for _ in range(MAX_HISTORY):
        editing.resend([final], actor="tests", now=timezone.now())
    fail(final)
    assert (len(final.history), final.history[-1]["attempt"]) == (MAX_HISTORY, 3)
    assert "Earlier attempts that are not kept: 2." in operator.read(f"{DELIVERIES}{final.pk}/change/")


def test_an_attempt_whose_worker_froze_has_no_outcome_until_its_late_word(final):
    (frozen,) = deliveries.claim(timezone.now(), limit=9)
    fail(final)
    assert [line["text"] for line in final.history] == [deliveries.NO_OUTCOME, "HTTP 500."]
    deliveries.settle(frozen, Outcome(False, "HTTP 502."), timezone.now())
    final.refresh_from_db()
    assert [line["text"] for line in final.history] == ["HTTP 502.", "HTTP 500."]


def test_resending_all_pages_is_bounded_and_goes_on_with_the_rest(webhook, operator, monkeypatch):
    monkeypatch.setattr(editing, "MAX_DELIVERIES_AT_ONCE", 2)
    for _ in range(4):
        editing.send_test(webhook, actor="tests", now=timezone.now())
    sending.send_due()
    for queued in (2, 4):
        assert "Queued to be sent again: 2. More deliveries match" in words(operator.post(DELIVERIES, all_pages="on"))
        assert Delivery.objects.filter(state="pending").count() == queued
