"""Sends what is due. However many receivers hang, only one worker process is kept busy."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from django.utils import timezone

from leaderboard.jobs.leases import lease
from leaderboard.models import Delivery
from leaderboard.webhooks import deliveries, http_client, messages
from leaderboard.webhooks.http_client import Outcome

CALLS_AT_ONCE = 32
LOOK_AGAIN_SECONDS = 0.5
TURN_SECONDS = 60


def send_due() -> None:
    """One call at a time to each webhook, so a slow one holds up only itself. Returns when nothing is due."""
    with lease("webhooks") as held, ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        calls: dict[Future[Outcome], Delivery] = {}
        turn_ends = time.monotonic() + TURN_SECONDS
        while held:
            if time.monotonic() < turn_ends:
                calls |= _start(pool, [delivery.webhook_id for delivery in calls.values()])
            if not calls:
                return
            for call in wait(calls, LOOK_AGAIN_SECONDS, FIRST_COMPLETED).done:
                deliveries.settle(calls.pop(call), call.result(), timezone.now())


def _start(pool: ThreadPoolExecutor, busy: list[int]) -> dict[Future[Outcome], Delivery]:
    while deliveries.fan_out(timezone.now()) == deliveries.EVENTS_AT_ONCE:
        pass
    now = timezone.now()
    claimed = deliveries.claim(now, busy=busy, limit=CALLS_AT_ONCE - len(busy))
    return {pool.submit(http_client.post, messages.signed(delivery, now)): delivery for delivery in claimed}
