from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db import connection, transaction
from django.utils import timezone
from django.utils.http import http_date
from standardwebhooks import WebhookVerificationError

from leaderboard.models.webhooks import new_secret
from leaderboard.webhooks import deliveries, editing, http_client, messages, sending
from leaderboard.webhooks.http_client import Outcome
from seasons import lifecycle
from seasons.models import AuditEvent
from tests.support import examples
from tests.support.client import ok
from tests.support.receiver import Call, Receiver
from tests.support.stack import wait_for

REFUSED = Outcome(False, "HTTP 500.")


def test_a_seasons_events_arrive_in_order_signed_and_once(webhook, receiver, season):
    season.fill({"mia": 30, "玩家": 20})
    season.close()
    for status in (201, 200):
        ok(season.request_correction("ban", "玩家", correction_id="case-1"), status)
    season.settle()
    sending.send_due()
    sending.send_due()

    events = [call.verified(webhook.secret) for call in receiver.calls]
    kinds = ["season.closing", "season.finalized", "correction.applied", "season.amended"]
    assert [(event["type"], event["data"]["season_id"]) for event in events] == [(kind, season.id) for kind in kinds]
    assert [events[n]["data"]["sha256"] for n in (1, 3)] == [final["sha256"] for final in season.finals()]
    assert [events[2]["data"][field] for field in ("player_id", "old_score", "new_score")] == ["玩家", 20, None]
    with pytest.raises(WebhookVerificationError):
        receiver.calls[0].verified(new_secret())


def test_what_did_not_happen_is_not_announced(webhook, receiver, season):
    ban = {"kind": "ban", "player_id": "mia", "reason": "A test."}
    ok(season.post("corrections:batchApply", {"corrections": [ban], "dry_run": True}))
    with transaction.atomic():
        lifecycle.close(season.row, actor="tests", now=timezone.now())
        transaction.set_rollback(True)
    sending.send_due()
    assert receiver.calls == []


def test_a_webhook_gets_only_its_events_and_they_wait_while_it_is_off(make_webhook, receiver, season):
    webhook = make_webhook(receiver.url, events=["season.finalized"], active=False)
    season.close()
    sending.send_due()
    assert receiver.calls == []
    webhook.active = True
    editing.save(webhook, actor="tests")
    sending.send_due()
    assert [call.event["type"] for call in receiver.calls] == ["season.finalized"]


def test_a_delivery_is_retried_with_back_off_for_a_day_and_then_by_a_resend(webhook, receiver):
    delivery, times = editing.send_test(webhook, actor="tests", now=timezone.now() - timedelta(days=9)), []
    while now := delivery.next_attempt_at:
        assert deliveries.claim(now - timedelta(milliseconds=1), limit=9) == []
        deliveries.settle(*deliveries.claim(now, limit=9), REFUSED, now)
        delivery.refresh_from_db()
        times.append(now)

    pauses = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    assert all(0.8 <= pause / min(2**n, 3600) <= 1 for n, pause in enumerate(pauses, 1))
    assert len(set(pauses[12:])) > 10
    assert times[-1] - times[0] >= timedelta(days=1)
    assert (delivery.state, delivery.last_outcome) == ("failed", "HTTP 500.")

    editing.resend([delivery], actor="tests", now=timezone.now())
    sending.send_due()
    delivery.refresh_from_db()
    assert (delivery.state, [call.id for call in receiver.calls]) == ("delivered", [str(delivery.message_id)])


def test_a_delivery_whose_worker_froze_is_taken_up_and_the_late_word_is_ignored(webhook):
    delivery = editing.send_test(webhook, actor="tests", now=(now := timezone.now()))
    (frozen,) = deliveries.claim(now, limit=9)
    assert deliveries.claim(now + timedelta(seconds=15), limit=9) == []
    deliveries.settle(*deliveries.claim(now + timedelta(seconds=20), limit=9), Outcome(True, "HTTP 200."), now)
    deliveries.settle(frozen, REFUSED, now)
    delivery.refresh_from_db()
    assert (delivery.state, delivery.attempts) == ("delivered", 2)


def test_a_receiver_that_hangs_holds_up_no_other(settings, make_webhook, receiver, season):
    def send():
        sending.send_due()
        connection.close()

    settings.RANKBOOK_WEBHOOK_TIMEOUT_SECONDS = 600
    with ThreadPoolExecutor(1) as pool, Receiver("hang") as stuck:
        editing.send_test(make_webhook(stuck.url), actor="tests", now=timezone.now())
        make_webhook(receiver.url)
        sent = pool.submit(send)
        wait_for(lambda: stuck.calls)
        season.close()
        wait_for(lambda: len(receiver.calls) == 2)
        assert len(stuck.calls) == 1
        stuck.released.set()
        sent.result()


def test_a_replaced_secret_goes_on_signing_for_a_day(webhook):
    old, now = webhook.secret, timezone.now()
    delivery = editing.send_test(webhook, actor="tests", now=now)

    def call(replaced_at):
        webhook.secret = old
        editing.replace_secret(webhook, actor="tests", now=replaced_at)
        return Call(*messages.signed(delivery, now), 200)

    recent = call(now - timedelta(hours=23))
    assert recent.verified(old) == recent.verified(webhook.secret)
    later = call(now - timedelta(hours=24))
    assert later.verified(webhook.secret)
    with pytest.raises(WebhookVerificationError):
        later.verified(old)


def test_the_documented_receiver_keeps_each_event_once_and_refuses_an_altered_one(webhook, receiver):
    receive, inbox = examples.run("webhooks.md")["receive"], {}
    editing.send_test(webhook, actor="tests", now=timezone.now())
    sending.send_due()
    (call,) = receiver.calls
    bodies = (call.body.replace(b"test", b"paid"), call.body, call.body)
    assert [receive(body, call.headers, webhook.secret, inbox) for body in bodies] == [401, 204, 204]
    assert inbox == {call.id: call.event}


def test_a_receiver_that_answers_410_is_switched_off_and_its_events_wait(make_webhook):
    with Receiver(410) as receiver:
        webhook = make_webhook(receiver.url)
        for _ in range(2):
            editing.send_test(webhook, actor="tests", now=timezone.now())
        sending.send_due()
        webhook.refresh_from_db()
        assert (webhook.active, len(receiver.calls)) == (False, 1)
        assert AuditEvent.objects.get(action="webhook.switched_off", details__webhook=webhook.name).actor == "rankbook"

        webhook.active = True
        editing.save(webhook, actor="tests")
        sending.send_due()
        assert len(receiver.accepted) == 2


def test_a_410_from_a_url_that_has_been_replaced_switches_nothing_off(webhook):
    editing.send_test(webhook, actor="tests", now=(now := timezone.now()))
    (claimed,) = deliveries.claim(now, limit=9)
    webhook.url += "/new"
    editing.save(webhook, actor="tests")
    deliveries.settle(claimed, http_client.CallRefused("HTTP 410.", gone=True), now)
    webhook.refresh_from_db()
    assert webhook.active


@pytest.mark.parametrize(("header", "seconds"), [("600", 600), ("a date", 600), ("9" * 400, 3600)], ids=range(3))
def test_retry_after_holds_back_every_waiting_delivery_for_an_hour_at_most(make_webhook, header, seconds):
    now = timezone.now()
    header = http_date(now.timestamp() + seconds) if header == "a date" else header
    with Receiver(429, headers={"Retry-After": header}) as receiver:
        webhook = make_webhook(receiver.url)
        for _ in range(2):
            editing.send_test(webhook, actor="tests", now=now)
        sending.send_due()
    assert len(receiver.calls) == 1
    for delivery in webhook.deliveries.all():
        assert seconds - 1 <= (delivery.next_attempt_at - now).total_seconds() < seconds + 120


@pytest.mark.parametrize("header", ["", "soon", "-5", "nan", "²", "Sun, 06 Nov 1994 08:49:37 GMT"])
def test_a_retry_after_that_names_no_time_ahead_is_ignored(header):
    with Receiver(503, headers={"Retry-After": header}) as receiver:
        outcome = http_client.post(http_client.WebhookRequest(receiver.url, {}, b"{}"))
    assert (outcome.text, outcome.retry_after) == ("HTTP 503.", 0)
