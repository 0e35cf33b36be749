"""What a receiver is sent, as the Standard Webhooks specification has it."""

from datetime import datetime

import msgspec
import standardwebhooks

from leaderboard.models import Delivery
from leaderboard.webhooks.http_client import WebhookRequest
from seasons.common import values
from seasons.models import Event


def body(event: Event) -> bytes:
    return msgspec.json.encode({"type": event.kind, "timestamp": values.rfc3339(event.at), "data": event.payload})


def signed(delivery: Delivery, now: datetime) -> WebhookRequest:
    webhook, message_id, content = delivery.webhook, str(delivery.message_id), body(delivery.event)
    secrets = [webhook.secret, *webhook.old_secrets(now)]
    signatures = (standardwebhooks.Webhook(secret).sign(message_id, now, content.decode()) for secret in secrets)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Rankbook",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    return WebhookRequest(webhook.url, headers, content)
