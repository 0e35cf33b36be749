"""Celery's entry points. None is retried: whatever is left undone, the next tick asks for again."""

import logging
import random
from collections.abc import Callable
from functools import partial, wraps
from typing import ParamSpec

from celery import shared_task
from django.db import InterfaceError, OperationalError, close_old_connections
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from leaderboard import closing, deletion, index_connections
from leaderboard.index import heartbeat
from leaderboard.index.errors import IndexFailure, Unreachable
from leaderboard.jobs import leases
from leaderboard.publishing import garbage_collection, publisher, scheduler, small_versions
from leaderboard.verification import rebuild, reconciliation
from scores.ledger import refusals
from scores.players import regions
from seasons import audit as audit_trail
from seasons import lifecycle
from seasons.common.errors import Problem
from seasons.models import Season

log = logging.getLogger(__name__)

# A tick queues such a task again every second while it is due, so an old one can be dropped.
EXPIRES = 3
SEASONS_WITH_OWN_TASKS = 3
SEASONS_PER_TASK = 25

P = ParamSpec("P")


def resilient(task: Callable[P, None]) -> Callable[P, None]:
    """Replace a database connection that has broken, and report an outage in one line."""

    @wraps(task)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        close_old_connections()
        try:
            task(*args, **kwargs)
        except (OperationalError, InterfaceError, BrokerError, IndexFailure, Problem, Season.DoesNotExist) as error:
            log.warning("%s%r stopped: %s", task.__name__, args, str(error).partition("\n")[0])

    return run


@shared_task
@resilient
def tick() -> None:
    with leases.lease("tick") as held:  # Two ticks at once would each conclude that the heartbeat had lost a write.
        if not held:
            return
        due = scheduler.find_work(timezone.now())
    _queue_publishing(due.publish)
    for task, seasons in ((rebuild_index, due.rebuild), (finalize, due.finalize)):
        for season_id in seasons:
            task.delay(season_id)


def _queue_publishing(season_ids: list[int]) -> None:
    """A task costs about as much as a small version, so many seasons share one."""
    if len(season_ids) <= SEASONS_WITH_OWN_TASKS:
        for season_id in season_ids:
            publish.delay(season_id)
        return
    for start in range(0, len(season_ids), SEASONS_PER_TASK):
        publish_many.apply_async((season_ids[start : start + SEASONS_PER_TASK],), queue="publish")


@shared_task
@resilient
def follow_calendar() -> None:
    lifecycle.follow_calendar(timezone.now())


@shared_task(expires=30)
@resilient
def publish(season_id: int) -> None:
    publisher.publish(season_id, spread=partial(apply_part.delay, season_id))


@shared_task(expires=30)
@resilient
def publish_many(season_ids: list[int]) -> None:
    """A season that would hold up the others gets a task of its own. So does one that fails, to report it there."""
    left = small_versions.publish(season_ids)
    seasons = list(Season.objects.filter(pk__in=left))
    random.shuffle(seasons)  # If one season stops this worker, the next task must not reach the others after it again.
    for season in seasons:
        try:
            done = publisher.publish_if_quick(season)
        except (OperationalError, InterfaceError, Unreachable):
            raise  # A store is down, and the next tick asks again.
        except Exception:
            done = False
        if not done:
            publish.delay(season.pk)


# This is queued only once, and may have to wait behind other parts. If it runs late, its work is already done.
@shared_task(expires=600)
@resilient
def apply_part(season_id: int, version: int, part: int, parts: int) -> None:
    publisher.publish_part(season_id, version, part, parts)


@shared_task(expires=EXPIRES)
@resilient
def rebuild_index(season_id: int) -> None:
    season = Season.objects.get(pk=season_id)
    if not closing.resting(season, ["rebuild"], timezone.now()):
        rebuild.rebuild(season, actor=audit_trail.SYSTEM, only_if_wanted=True)


@shared_task(expires=EXPIRES)
@resilient
def finalize(season_id: int) -> None:
    closing.advance(season_id, now=timezone.now())


@shared_task
@resilient
def verify_season(season_id: int) -> None:
    reconciliation.check(Season.objects.get(pk=season_id), "manual")


@shared_task
@resilient
def adopt_regions() -> None:
    regions.adopt_pending()


@shared_task
@resilient
def audit() -> None:
    reconciliation.audit_due(timezone.now())


@shared_task
@resilient
def sweep() -> None:
    heartbeat.drop_token(index_connections.for_writes())
    closing.drop_superseded_rows()
    refusals.delete_expired(timezone.now())
    deletion.remove_leftovers(timezone.now())
    garbage_collection.sweep()
