"""Changes to webhooks. Each is audited, and no secret enters the audit trail."""

import logging
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from leaderboard.models import Delivery, Webhook
from leaderboard.models.webhooks import new_secret
from leaderboard.webhooks import addresses, failures
from seasons import audit
from seasons.common.errors import Problem
from seasons.models import Event

log = logging.getLogger(__name__)

OLD_SECRET_SIGNS_FOR = timedelta(days=1)
MAX_OLD_SECRETS = 5
MAX_DELIVERIES_AT_ONCE = 1000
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


def secrets_kept(webhook: Webhook, now: datetime) -> list[str]:
    """The secrets that go on signing after a replacement. The receiver may hold any of them, so none is dropped."""
    kept = [*webhook.old_secrets(now), webhook.secret]
    if len(kept) > MAX_OLD_SECRETS:
        until = f"{webhook.old_secret_until:%Y-%m-%d %H:%M} UTC"
        raise Problem("too_many_secrets", f"{MAX_OLD_SECRETS} old secrets still sign. Try again after {until}.")
    return kept


@transaction.atomic
def replace_secret(webhook: Webhook, *, actor: str, now: datetime) -> None:
    """For a while the old secrets sign too, so the receiver can change over without missing an event."""
    webhook.refresh_from_db(from_queryset=Webhook.objects.select_for_update(no_key=True))
    webhook.old_secret, webhook.old_secret_until = " ".join(secrets_kept(webhook, now)), now + OLD_SECRET_SIGNS_FOR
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
    resent = _locked(Delivery.objects.all(), chosen)
    for delivery in resent:
        if delivery.state == Delivery.State.DELIVERED:
            delivery.last_outcome = ""  # A pending delivery that has an outcome counts as failing.
        delivery.state, delivery.next_attempt_at = Delivery.State.PENDING, now
        delivery.attempts_before_resend, delivery.first_attempt_at = delivery.attempts, None
        delivery.add_to_history(f"Resent by {actor}.", now)
    _store(resent, "webhook.resent", actor)


@transaction.atomic
def dismiss(chosen: Iterable[Delivery], *, reason: str, actor: str, now: datetime) -> int:
    """Stop sending and reporting those of them that are failing, until a resend. Says how many that was."""
    dismissed = _locked(failures.failing(), chosen)
    for delivery in dismissed:
        delivery.state, delivery.next_attempt_at = Delivery.State.DISMISSED, None
        delivery.add_to_history(f"Dismissed by {actor}: {reason}", now)
    _store(dismissed, "webhook.dismissed", actor, reason=reason)
    return len(dismissed)


def _locked(rows: QuerySet[Delivery], chosen: Iterable[Delivery]) -> list[Delivery]:
    rows = rows.filter(pk__in=[delivery.pk for delivery in chosen]).select_related("webhook", "event")
    return list(rows.select_for_update(of=["self"]).order_by("id"))


def _store(changed: list[Delivery], action: str, actor: str, **details: str) -> None:
    fields = ["state", "attempts_before_resend", "first_attempt_at", "next_attempt_at", "last_outcome", "history"]
    for delivery in changed:
        delivery.save(update_fields=fields)
        about = {"webhook": delivery.webhook.name, "event": delivery.event.kind, "message_id": str(delivery.message_id)}
        audit.record(action, actor=actor, season=None, player_id="", **about, **details)
