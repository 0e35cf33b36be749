from ipaddress import ip_network

import pytest
from django.utils import timezone

from config.local.ports import LOOPBACK
from leaderboard.models import Webhook
from leaderboard.webhooks import deliveries, editing
from tests.support.client import unique
from tests.support.receiver import Receiver


@pytest.fixture(autouse=True)
def loopback_is_allowed(settings):
    settings.RANKBOOK_WEBHOOK_NETWORKS = [ip_network(LOOPBACK)]


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


@pytest.fixture
def make_webhook(stores):
    """With no other test's webhooks or events about."""
    Webhook.objects.all().delete()
    while deliveries.fan_out(timezone.now()):
        pass
    yield lambda url, **fields: editing.save(Webhook(**{"name": unique(), "url": url, **fields}), actor="tests")
    Webhook.objects.all().delete()


@pytest.fixture
def webhook(make_webhook, receiver):
    return make_webhook(receiver.url)
