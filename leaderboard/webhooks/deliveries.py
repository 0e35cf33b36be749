"""The queue of deliveries. It is all in PostgreSQL, so neither a dead worker nor a lost Redis loses one."""

import logging
import random
from collections.abc import Collection
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import OuterRef, Subquery

from leaderboard.models import Delivery, Webhook
from leaderboard.webhooks import editing
from leaderboard.webhooks.http_client import CallRefused, Outcome
from seasons.models import Event

log = logging.getLogger(__name__)

State = Delivery.State

EVENTS_AT_ONCE = 1000
LONGEST_PAUSE_SECONDS = 3600
JITTER = 0.2  # A pause is shortened by up to this share, so that what failed together is not retried together.
RETRIED_FOR = timedelta(days=1)
CLAIM_MARGIN_SECONDS = 5
NO_OUTCOME = "No outcome is recorded: the call is under way, or its worker stopped."


@transaction.atomic
def fan_out(now: datetime) -> int:
    """Give new events a delivery for each webhook that wants them. Says how many events there were."""
    waiting = Event.objects.filter(dispatched=False).order_by("id").select_for_update(skip_locked=True)
    events = dict(waiting.values_list("id", "kind")[:EVENTS_AT_ONCE])
    if events:
        webhooks = list(Webhook.objects.all())
        Delivery.objects.bulk_create(
            Delivery(webhook=webhook, event_id=event_id, next_attempt_at=now)
            for event_id, kind in events.items()
            for webhook in webhooks
            if kind in webhook.events
        )
        Event.objects.filter(pk__in=events).update(dispatched=True)
    return len(events)


@transaction.atomic
def claim(now: datetime, *, busy: Collection[int] = (), limit: int) -> list[Delivery]:
    """The delivery that has waited longest for each webhook but the `busy` ones.

    Each falls due again just after its call must have ended, which is how one whose worker died is taken up.
    """
    due = Delivery.objects.filter(state=State.PENDING, next_attempt_at__lte=now).order_by("next_attempt_at", "id")
    first = Subquery(due.filter(webhook=OuterRef("pk")).values("pk")[:1])
    heads = Webhook.objects.filter(active=True).exclude(pk__in=busy).annotate(head=first).values_list("head", flat=True)
    free = due.filter(pk__in=list(heads)).select_for_update(of=["self"], skip_locked=True)
    claimed = list(free.select_related("webhook", "event")[:limit])
    lapse = timedelta(seconds=settings.RANKBOOK_WEBHOOK_TIMEOUT_SECONDS + CLAIM_MARGIN_SECONDS)
    for delivery in claimed:
        delivery.attempts += 1
        delivery.first_attempt_at = delivery.first_attempt_at or now
        delivery.last_attempt_at, delivery.next_attempt_at = now, now + lapse
        delivery.add_to_history(NO_OUTCOME, now, attempt=delivery.attempts)
        delivery.save(update_fields=["attempts", "first_attempt_at", "last_attempt_at", "next_attempt_at", "history"])
    return claimed


@transaction.atomic
def settle(delivery: Delivery, outcome: Outcome, now: datetime) -> None:
    """Record how a claimed delivery's call went."""
    assert delivery.first_attempt_at
    text = outcome.text
    gone, retry_after = (outcome.gone, outcome.retry_after) if isinstance(outcome, CallRefused) else (False, 0)
    not_before = now + timedelta(seconds=min(retry_after, LONGEST_PAUSE_SECONDS))
    if outcome.delivered:
        state, again_at = State.DELIVERED, None
    elif gone and editing.switch_off_gone(delivery.webhook):
        state, again_at = State.PENDING, now
        text += " The receiver asked for no more calls, so the webhook was switched off."
    elif now - delivery.first_attempt_at >= RETRIED_FOR:
        state, again_at = State.FAILED, None
        log.error("Gave up delivering %s: %s", delivery, text)
    else:
        state, again_at = (
            State.PENDING,
            max(not_before, now + _pause(delivery.attempts - delivery.attempts_before_resend)),
        )
    _record_outcome(delivery, text)
    # A resend, a dismissal or a later claim has moved the time on, and must not be undone by this older call.
    still_ours = Delivery.objects.filter(pk=delivery.pk, next_attempt_at=delivery.next_attempt_at)
    if still_ours.update(state=state, next_attempt_at=again_at, last_outcome=text) and retry_after:
        waiting = Delivery.objects.filter(webhook=delivery.webhook_id, state=State.PENDING)
        waiting.filter(next_attempt_at__lt=not_before).update(next_attempt_at=not_before)


def _record_outcome(claimed: Delivery, text: str) -> None:
    """Complete the attempt's line in the history, which may have grown since the claim."""
    row = Delivery.objects.filter(pk=claimed.pk)
    if history := row.select_for_update().values_list("history", flat=True).first():
        row.update(history=[line | {"text": text} if line["attempt"] == claimed.attempts else line for line in history])


def _pause(attempts: int) -> timedelta:
    return timedelta(seconds=min(2**attempts, LONGEST_PAUSE_SECONDS) * random.uniform(1 - JITTER, 1))
