"""The command lines of Rankbook's own processes."""

import os
import sys
from pathlib import Path

CODE_ROOT = Path(__file__).resolve().parents[2]
"""Where to run them: Celery and granian look for `config` in the working directory first."""

NAMES = ("web", "publish", "jobs", "beat")
THREADS_PER_WEB_WORKER = 12  # in the pools of config/front/application.py, each with a connection to PostgreSQL
_MOST_DEFAULT_WEB_WORKERS = 8
_PROCESSES = 3
_JOBS_PROCESSES = 8  # Slow tasks may take six of them: see config/workers/lanes.py.

# Celery's warning is about pickled messages, which Rankbook does not accept.
_CELERY = [
    *(sys.executable, "-W", "ignore:You're running the worker with superuser privileges"),
    *("-m", "celery", "--app=config.celery", "--quiet"),
]


def rankbook(*arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", "config", *arguments]


def services(*, host: str, port: int, workers: int) -> dict[str, list[str]]:
    """Everything that has to run beside the stores, by name."""
    return {
        "web": web(host=host, port=port, workers=workers),
        "publish": worker("publish"),
        "jobs": worker("jobs"),
        "beat": beat(),
    }


def web(*, host: str, port: int, workers: int) -> list[str]:
    return [
        *(sys.executable, "-m", "granian", "--interface=asginl", "--loop=uvloop", "--no-ws", "--log-level=error"),
        # A body over HTTP/2 may come with no sign of its length, and Django would take it for an empty one.
        "--http=1",
        f"--host={host}",
        f"--port={port}",
        f"--workers={workers}",
        # These count connections, idle and waiting ones too. The front bounds the work.
        "--backpressure=32768",
        "--backlog=8192",
        "--respawn-failed-workers",
        "--workers-kill-timeout=15",  # A write may wait 10 s for its season's lock.
        "config.asgi:application",
    ]


def worker(queue: str) -> list[str]:
    return [
        *(*_CELERY, "worker", f"--queues={queue}", f"--hostname={queue}@%h", "--loglevel=WARNING"),
        *(
            "--pool=prefork",
            f"--concurrency={_JOBS_PROCESSES if queue == 'jobs' else _PROCESSES}",
            "--prefetch-multiplier=1",
        ),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
    ]


def beat() -> list[str]:
    """It keeps no schedule file, which a crash could leave damaged."""
    return [*_CELERY, "beat", "--scheduler=celery.beat:Scheduler", "--loglevel=WARNING"]


def default_web_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MOST_DEFAULT_WEB_WORKERS)
