"""Changes to webhooks. Each is audited, and no secret enters the audit trail."""

import logging
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction

from leaderboard.models import Delivery, Webhook
from leaderboard.models.webhooks import new_secret
from leaderboard.webhooks import addresses
from seasons import audit
from seasons.models import Event

log = logging.getLogger(__name__)

OLD_SECRET_SIGNS_FOR = timedelta(days=1)
TEST_EVENT = "webhook.test"
SETTINGS = ("name", "url", "events", "active")


@transaction.atomic
def save(webhook: Webhook, *, actor: str) -> Webhook:
    host, new = addresses.check_url(webhook.url).host, webhook.pk is None
    webhook.save(update_fields=None if new else SETTINGS)
    audit.record(
        "webhook.created" if new else "webhook.changed",
        actor=actor,
        webhook=webhook.name,
        host=host,  # The rest of a URL often holds a token.
        events=webhook.events,
        active=webhook.active,
    )
    return webhook


@transaction.atomic
def switch_off_gone(webhook: Webhook) -> bool:
    """For a receiver that answered 410. False if an operator has switched it off or changed its URL meanwhile."""
    if not Webhook.objects.filter(pk=webhook.pk, url=webhook.url, active=True).update(active=False):
        return False
    audit.record("webhook.switched_off", actor=audit.SYSTEM, webhook=webhook.name, reason="Its receiver answered 410.")
    log.error("The webhook %s was switched off, because its receiver answered 410.", webhook)
    return True


@transaction.atomic
def delete(webhook: Webhook, *, actor: str) -> None:
    unsent = webhook.deliveries.exclude(state=Delivery.State.DELIVERED).count()
    audit.record("webhook.deleted", actor=actor, webhook=webhook.name, undelivered=unsent)
    webhook.delete()


@transaction.atomic
def replace_secret(webhook: Webhook, *, actor: str, now: datetime) -> None:
    """For a while both secrets sign, so the receiver can change over without missing an event."""
    webhook.old_secret, webhook.old_secret_until = webhook.secret, now + OLD_SECRET_SIGNS_FOR
    webhook.secret = new_secret()
    webhook.save(update_fields=["secret", "old_secret", "old_secret_until"])
    audit.record("webhook.secret_replaced", actor=actor, webhook=webhook.name)


@transaction.atomic
def send_test(webhook: Webhook, *, actor: str, now: datetime) -> Delivery:
    event = Event.objects.create(kind=TEST_EVENT, payload={"webhook": webhook.name}, at=now, dispatched=True)
    audit.record("webhook.tested", actor=actor, webhook=webhook.name)
    return Delivery.objects.create(webhook=webhook, event=event, next_attempt_at=now)


@transaction.atomic
def resend(chosen: Iterable[Delivery], *, actor: str, now: datetime) -> None:
    """Send them again now, under the same webhook-id, with a new day of retries."""
    for delivery in chosen:
        again = Delivery.objects.filter(pk=delivery.pk)
        again.update(state=Delivery.State.PENDING, attempts=0, first_attempt_at=None, next_attempt_at=now)
        audit.record(
            "webhook.resent",
            actor=actor,
            webhook=delivery.webhook.name,
            event=delivery.event.kind,
            message_id=delivery.message_id,
        )
