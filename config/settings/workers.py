"""Celery. Every task is safe to lose or to repeat: the next tick asks for whatever is still undone."""

import os
from ipaddress import ip_network

from config.settings.base import REDIS_URL, env

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
# With ack_emulation, a worker notes each task in Redis as it takes it, and exits if Redis is too full for that.
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 5, "socket_connect_timeout": 2, "ack_emulation": False}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "jobs"
CELERY_TASK_ROUTES = {"leaderboard.tasks.publish": {"queue": "publish"}}
# A task that can run for long needs a lane, or others may wait behind it. config/workers/lanes.py sizes the lanes.
CELERY_TASK_ANNOTATIONS = {
    "leaderboard.tasks.apply_part": {"lane": "long"},
    "leaderboard.tasks.audit": {"lane": "long"},
    "leaderboard.tasks.rebuild_index": {"lane": "long"},
    "leaderboard.tasks.sweep": {"lane": "long"},
    "leaderboard.tasks.verify_season": {"lane": "long"},
    "leaderboard.uploads.tasks.run_next": {"lane": "long"},
    "leaderboard.tasks.finalize": {"lane": "close"},
    "leaderboard.tasks.adopt_regions": {"lane": "regions"},
    "config.tasks.finish_global_corrections": {"lane": "regions"},
}
CELERY_WORKER_CONCURRENCY = max(8, os.cpu_count() or 1)  # For a plain `celery worker`: enough for every lane.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # There are none; unset, Celery warns at length.
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_DB_REUSE_MAX = 100_000
CELERY_BEAT_SCHEDULE = {
    name: {"task": task, "schedule": seconds, "options": {"queue": queue, "expires": max(seconds, 3)}}
    for name, task, seconds, queue in [
        ("tick", "leaderboard.tasks.tick", 1, "publish"),
        ("calendar", "leaderboard.tasks.follow_calendar", 1, "publish"),
        ("caches", "config.tasks.refresh_caches", 1, "publish"),
        ("webhooks", "config.tasks.send_webhooks", 1, "jobs"),
        ("uploads", "leaderboard.uploads.tasks.run_next", 2, "jobs"),
        ("regions", "leaderboard.tasks.adopt_regions", 5, "jobs"),
        ("global corrections", "config.tasks.finish_global_corrections", 5, "jobs"),
        ("audit", "leaderboard.tasks.audit", 60, "jobs"),
        ("sweep", "leaderboard.tasks.sweep", 600, "jobs"),
    ]
}

RANKBOOK_WEBHOOK_TIMEOUT_SECONDS = env.float("RANKBOOK_WEBHOOK_TIMEOUT_SECONDS", 15.0)
RANKBOOK_WEBHOOK_NETWORKS = [
    ip_network(network.strip(), strict=False) for network in env.list("RANKBOOK_WEBHOOK_NETWORKS", default=[])
]
