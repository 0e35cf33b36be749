"""Real, throwaway PostgreSQL and Redis servers.

Each has `url`, `port`, `password`, `pid` and `log`; `stop()` and `kill()`; and `start()`, which
brings it back at the same address. Redis keeps its keys over `stop()` and loses them at `kill()`.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg import sql

from config.local.postgres import Postgres
from config.local.redis_server import RedisServer


class PostgresForTests(Postgres):
    def __init__(self, folder, settings, password=None):
        super().__init__(folder, settings)
        if password:
            self.password = self.environment["PGPASSWORD"] = password

    def create_database(self, name):
        """Make an empty database, and give its URL."""
        server = self.url.rpartition("/")[0]
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return f"{server}/{name}"


def postgres(*, fsync=True, extra_config=None, password=None):
    """The nodes of a Citus cluster need one `password` between them."""
    settings = {"fsync": "on" if fsync else "off", **(extra_config or {})}
    return _running(lambda folder: PostgresForTests(folder, settings, password))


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
