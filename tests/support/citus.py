"""Citus for the tests: a running cluster that the environment names, or one that a test starts in order to break it."""

import os
import secrets
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

from config.local.account import Account
from config.local.ports import LOOPBACK
from config.local.programs import postgres_bin
from tests.support import servers

VARIABLE = "TEST_CITUS_URL"
URL = os.environ.get(VARIABLE)
SHARDS = 4
LOCKS = "citus_locks" if URL else "pg_locks"  # those of every server
needed = pytest.mark.skipif(not URL, reason=f"it needs Citus, and {VARIABLE} is not set")

SETTINGS = {
    "shared_preload_libraries": "citus",
    "citus.enable_statistics_collection": "off",
    "citus.recover_2pc_interval": "1s",
    "citus.node_conninfo": "sslmode=disable",
    "citus.local_hostname": LOOPBACK,
    "wal_level": "logical",
    "shared_buffers": "512MB",
}


def not_with(reason):
    return pytest.mark.skipif(bool(URL), reason=f"it cannot happen on Citus: {reason}")


def run(url, statement, *params):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, params or None)
        return None if cursor.rownumber is None else cursor.fetchall()


class Cluster:
    """It stands in for a PostgreSQL server of tests.support.servers. Each database has all the workers."""

    def __init__(self, url, workers=None):
        self.server, found = url.rpartition("/")[0], urlsplit(url)
        self.host, self.port, self.password = found.hostname, found.port, found.password
        self.login = self.server.rpartition("@")[0]
        self.workers = workers or run(url, "SELECT nodename, nodeport FROM pg_dist_node WHERE groupid > 0")
        self.bin = postgres_bin(Account.unprivileged())
        self.prefix, self.databases = f"test_{secrets.token_hex(3)}_", []

    def on_every_node(self, database, statement):
        for host, port in [(self.host, self.port), *self.workers]:
            run(f"{self.login}@{host}:{port}/{database}", statement)

    def create_database(self, name, workers=None):
        self.databases.append(name := self.prefix + name)
        self.on_every_node("postgres", f'CREATE DATABASE "{name}"')
        self.on_every_node(name, "CREATE EXTENSION citus")
        url = f"{self.server}/{name}"
        run(url, "SELECT citus_set_coordinator_host(%s, %s)", self.host, self.port)
        for worker in self.workers[:workers]:
            run(url, "SELECT citus_add_node(%s, %s)", *worker)
        return url

    def drop_databases(self):
        for name in self.databases:
            self.on_every_node("postgres", f'DROP DATABASE "{name}" WITH (FORCE)')


@contextmanager
def named_cluster():
    cluster = Cluster(URL)
    try:
        cluster.url = cluster.create_database("shared")
        yield cluster
    finally:
        cluster.drop_databases()


@contextmanager
def own_cluster(workers=2, *, fsync=True, settings=None):
    """It needs Citus in the local PostgreSQL. `nodes` has the servers, the coordinator first."""
    password = secrets.token_hex(24)
    own = {**SETTINGS, **(settings or {})}
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(servers.postgres(fsync=fsync, extra_config=own, password=password))
            for _ in range(1 + workers)
        ]
        cluster = Cluster(nodes[0].url, [(LOOPBACK, node.port) for node in nodes[1:]])
        cluster.nodes = nodes
        yield cluster


def is_coordinator(url):
    return bool(run(url, "SELECT FROM pg_extension WHERE extname = 'citus'"))
