"""How tasks are queued, and how a real worker of the `jobs` queue shares out its processes."""

import os
import signal
from datetime import timedelta
from unittest import mock

import pytest
from django.utils import timezone
from redis import Redis

from config import celery_app
from config.tasks import send_webhooks
from leaderboard import tasks
from leaderboard.uploads.tasks import run_next
from tests.support.stack import Stack, wait_for


@pytest.fixture
def redis(stores, redis_server):
    with Redis.from_url(redis_server.url, decode_responses=True) as client:
        client.delete("jobs", "started", "go", "busy", "nobody")
        yield client
        wait_for(lambda: not client.exists("busy"))
        client.delete("jobs", "started", "go", "busy", "nobody")


@pytest.fixture(scope="module")
def worker(django_db_setup, postgres_server, redis_server):
    env = {"DATABASE_URL": postgres_server.url, "REDIS_URL": redis_server.url}
    with Redis.from_url(redis_server.url) as client, Stack(env, only=[], migrate=False) as stack:
        client.delete("jobs")
        stack.commands["jobs"] += ["--include=tests.config.busy_tasks"]
        stack.start("jobs")
        send_webhooks.delay()
        wait_for(lambda: client.exists("started"))
        yield stack


def started(redis, name):
    return redis.lrange("started", 0, -1).count(name)


def webhooks_are_sent(redis):
    before = started(redis, "webhooks")
    send_webhooks.delay()
    return wait_for(lambda: started(redis, "webhooks") > before, seconds=20)


def test_a_task_is_run_although_its_senders_clock_is_behind(worker, redis):
    behind = timezone.now() - timedelta(hours=1)
    with mock.patch.object(celery_app, "now", return_value=behind), mock.patch("time.time", behind.timestamp):
        send_webhooks.apply_async(expires=30)
        tasks.finalize.apply_async((1,), queue="nobody")  # Its `expires` is declared on the task.
    wait_for(lambda: started(redis, "webhooks"), seconds=20)
    assert '"expires": null' in redis.lpop("nobody")


def test_a_task_that_has_waited_too_long_is_dropped_and_the_log_says_so(worker, redis):
    tasks.finalize.apply_async((1,), expires=1e-6)
    wait_for(lambda: "leaderboard.tasks.finalize waited too long" in worker.log("jobs"), seconds=20)
    assert not started(redis, "close")


def test_closes_and_webhooks_do_not_wait_behind_long_work_and_no_check_is_lost(worker, redis):
    try:
        run_next.delay()
        tasks.rebuild_index.apply_async((1,), expires=60)
        wait_for(lambda: redis.llen("started") == 2)
        for season_id in range(10):
            tasks.verify_season.delay(season_id)
        for season_id in range(10):
            tasks.finalize.apply_async((season_id,), expires=60)
        wait_for(lambda: started(redis, "close") == 2, seconds=20)
        assert webhooks_are_sent(redis)
        wait_for(lambda: redis.llen("jobs") == 0, seconds=20)  # The health check goes by this length.
        assert (started(redis, "check"), started(redis, "close")) == (1, 2)
    finally:
        redis.set("go", 1)
    wait_for(lambda: started(redis, "check") == started(redis, "close") == 10)


def test_a_process_that_is_killed_gives_up_its_place(worker, redis):
    try:
        for season_id in range(3):
            tasks.verify_season.delay(season_id)
        wait_for(lambda: started(redis, "check") == 3)
        for pid in redis.smembers("busy"):
            os.kill(int(pid), signal.SIGKILL)
            redis.srem("busy", pid)
        tasks.verify_season.delay(4)
        wait_for(lambda: started(redis, "check") == 4, seconds=60)
    finally:
        redis.set("go", 1)


def test_a_queue_that_nobody_serves_stops_growing(redis, monkeypatch):
    monkeypatch.setattr("config.workers.task.MAX_QUEUE_LENGTH", 5)
    for _ in range(9):
        tasks.finalize.apply_async((1,), queue="nobody")
    tasks.verify_season.apply_async((1,), queue="nobody")  # It is asked for only once, so it is always queued.
    assert redis.llen("nobody") == 6
