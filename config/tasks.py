from celery import shared_task
from django.utils import timezone

from config.access import keys, last_use
from leaderboard.players import global_corrections
from leaderboard.tasks import resilient
from leaderboard.webhooks import sending
from seasons import catalog


@shared_task
@resilient
def refresh_caches() -> None:
    catalog.renew()
    keys.renew()
    last_use.save()


@shared_task
@resilient
def send_webhooks() -> None:
    sending.send_due()


@shared_task
@resilient
def finish_global_corrections() -> None:
    global_corrections.finish_interrupted(timezone.now())
