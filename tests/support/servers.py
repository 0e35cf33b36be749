"""Real, throwaway PostgreSQL and Redis servers.

Each has `url`, `port`, `password`, `pid` and `log`; `stop()` and `kill()`; and `start()`, which
brings it back at the same address. Redis keeps its keys over `stop()` and loses them at `kill()`.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from config.local.postgres import Postgres
from config.local.redis_server import RedisServer


def postgres(*, fsync=True, extra_config=None):
    settings = {"fsync": "on" if fsync else "off", **(extra_config or {})}
    return _running(lambda folder: Postgres(folder, settings))


def redis(*, extra_config=None, program="redis-server", password=None):
    """The nodes of a cluster need one `password` between them."""
    return _running(lambda folder: RedisServer(folder, extra_config, program=program, password=password))


@contextmanager
def _running(make):
    with tempfile.TemporaryDirectory(prefix="rankbook-test-") as folder:
        server = make(Path(folder))
        try:
            server.start()
            yield server
        finally:
            # Not killed, which would leave PostgreSQL's shared memory allocated.
            server.stop()
