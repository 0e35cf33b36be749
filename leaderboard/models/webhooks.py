import base64
import secrets
import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from seasons.audit import EVENT_KINDS
from seasons.models import Event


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
    old_secret = models.TextField(blank=True, editable=False)
    old_secret_until = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.name


class Delivery(models.Model):
    """One event on its way to one webhook."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, db_index=False, related_name="deliveries")
    event = models.ForeignKey(Event, models.PROTECT, db_index=False, related_name="+")
    # Receivers drop repeats by it, and a row's id can come round again after a restore.
    message_id = models.UUIDField("webhook-id", default=uuid.uuid4, unique=True)
    state = models.TextField(choices=State.choices, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    first_attempt_at = models.DateTimeField(null=True)
    last_attempt_at = models.DateTimeField(null=True)
    next_attempt_at = models.DateTimeField(null=True)
    last_outcome = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(name="delivery_once", fields=["webhook", "event"])]
        indexes = [
            models.Index(name="delivery_due", fields=["webhook", "next_attempt_at", "id"], condition=Q(state="pending"))
        ]

    def __str__(self) -> str:
        return f"{self.event.kind} to {self.webhook}"
