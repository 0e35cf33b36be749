"""The base class of all tasks. It measures `expires` on Redis's clock, bounds the queues, and runs tasks in lanes.

Celery would compare the sender's clock with the worker's, and drop every tick if the sender's were a little behind.
"""

import logging
import math
import time
from contextlib import nullcontext, suppress
from typing import Any

import celery
import psutil
from celery.signals import celeryd_after_setup
from django_redis import get_redis_connection
from redis import RedisError

from config.workers import lanes

log = logging.getLogger(__name__)

DEADLINE = "rankbook_deadline"  # a header of the message, in seconds on Redis's clock
MAX_QUEUE_LENGTH = 5000
# A task that expires sooner than this is not put back when its lane is full: the next tick asks for it again.
WORTH_POSTPONING_SECONDS = 5
LONGEST_POSTPONEMENT_SECONDS = 16

_lanes: dict[str, lanes.Lane] = {}


@celeryd_after_setup.connect
def _open_lanes(instance: Any, **_: Any) -> None:
    _lanes.update(lanes.share_out(getattr(instance, "max_concurrency", None) or instance.concurrency))


class Task(celery.Task):  # type: ignore[type-arg]
    lane = ""  # CELERY_TASK_ANNOTATIONS sets it.

    def apply_async(self, args: Any = None, kwargs: Any = None, *more: Any, **options: Any) -> Any:
        """A task that expires is safe to lose, so it is left out of a full queue."""
        seconds = options.get("expires", self.expires)
        if isinstance(seconds, int | float):
            options["expires"] = None
            queue = self.app.amqp.router.route(dict(options), self.name)["queue"].name
            with suppress(RedisError):  # Sending will report the outage.
                length, now = get_redis_connection().pipeline(transaction=False).llen(queue).time().execute()
                if length >= MAX_QUEUE_LENGTH:
                    log.warning("The queue %s is full, so repeated tasks are left out. Is its worker running?", queue)
                    return None
                options["headers"] = {**(options.get("headers") or {}), DEADLINE: _seconds(now) + seconds}
        return super().apply_async(args, kwargs, *more, **options)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.request.called_directly:
            return super().__call__(*args, **kwargs)
        if (seconds_left := self._seconds_left()) < 0:
            # A task that expired before this process was started is no sign of trouble.
            level = logging.WARNING if -seconds_left < time.time() - psutil.Process().create_time() else logging.INFO
            log.log(level, "%s waited too long in its queue, and was dropped.", self.name)
            return None
        lane = _lanes.get(self.lane)
        with lane.enter() if lane else nullcontext(True) as entered:
            if entered:
                return self.run(*args, **kwargs)
        if seconds_left > WORTH_POSTPONING_SECONDS:
            self._postpone()
        return None

    def _seconds_left(self) -> float:
        if deadline := (self.request.headers or {}).get(DEADLINE):
            with suppress(RedisError):
                return float(deadline) - _seconds(get_redis_connection().time())
        return math.inf

    def _postpone(self) -> None:
        """Queue the task again with the same deadline, so that it uses no process while it waits for its lane."""
        request = self.request
        self.apply_async(
            request.args,
            request.kwargs,
            countdown=min(2**request.retries, LONGEST_POSTPONEMENT_SECONDS),
            retries=request.retries + 1,
            headers=request.headers,
            expires=None,
        )


def _seconds(redis_time: tuple[int, int]) -> float:
    return redis_time[0] + redis_time[1] / 1e6
