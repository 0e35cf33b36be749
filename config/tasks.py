from celery import shared_task

from config.access import keys
from leaderboard.tasks import resilient
from seasons import catalog


@shared_task
@resilient
def refresh_caches() -> None:
    catalog.renew()
    keys.renew()
