import base64
import secrets
import uuid
from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone

from seasons.audit import EVENT_KINDS
from seasons.common import values
from seasons.models import Event

MAX_HISTORY = 100


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def every_event() -> list[str]:
    return list(EVENT_KINDS)


class Webhook(models.Model):
    name = models.CharField(max_length=100, unique=True, help_text="What receives it, such as rewards.")
    url = models.CharField("URL", max_length=2000, help_text="Each event is sent here as a POST.")
    events = models.JSONField(default=every_event)
    active = models.BooleanField(default=True, help_text="While this is off, its events wait.")
    secret = models.TextField(default=new_secret, editable=False)
    old_secret = models.TextField(blank=True, editable=False)  # Several are separated by spaces.
    old_secret_until = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.name

    def old_secrets(self, now: datetime) -> list[str]:
        """The replaced secrets that still sign, oldest first."""
        return self.old_secret.split() if self.old_secret_until and now < self.old_secret_until else []


class Delivery(models.Model):
    """One event on its way to one webhook."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        DISMISSED = "dismissed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, db_index=False, related_name="deliveries")
    event = models.ForeignKey(Event, models.PROTECT, db_index=False, related_name="+")
    # Receivers drop repeats by it, and a row's id can come round again after a restore.
    message_id = models.UUIDField("webhook-id", default=uuid.uuid4, unique=True)
    state = models.TextField(choices=State.choices, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    attempts_before_resend = models.PositiveIntegerField(default=0, db_default=0)
    first_attempt_at = models.DateTimeField(null=True)  # The first since the last resend.
    last_attempt_at = models.DateTimeField(null=True)
    next_attempt_at = models.DateTimeField(null=True)
    last_outcome = models.TextField(blank=True)
    history = models.JSONField(default=list, db_default=[])

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(name="delivery_once", fields=["webhook", "event"])]
        indexes = [
            models.Index(
                name="delivery_due", fields=["webhook", "next_attempt_at", "id"], condition=Q(state="pending")
            ),
            models.Index(name="delivery_undelivered", fields=["event"], condition=Q(state__in=["pending", "failed"])),
        ]

    def __str__(self) -> str:
        return f"{self.event.kind} to {self.webhook}"

    def add_to_history(self, text: str, at: datetime, *, attempt: int | None = None) -> None:
        """Add a line for an attempt, or for what an operator did. The caller holds the row's lock, and saves it."""
        self.history = [*self.history, {"at": values.rfc3339(at), "attempt": attempt, "text": text}][-MAX_HISTORY:]
