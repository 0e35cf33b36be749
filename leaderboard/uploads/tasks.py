from celery import shared_task

from leaderboard.tasks import resilient
from leaderboard.uploads import jobs


@shared_task
@resilient
def run_next() -> None:
    jobs.run_next()
