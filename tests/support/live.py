"""Rankbook as real processes, with a client that waits for them."""

import subprocess

import httpx
import psycopg

from config.local.account import Account
from config.local.programs import postgres_bin
from tests.support import citus
from tests.support.client import Board
from tests.support.stack import Stack, wait_for


class LiveBoard(Board):
    """`publish` and `settle` wait for the workers instead of doing their job."""

    def publish(self):
        return self.wait_for_version(self.acknowledged)

    def settle(self):
        wait_for(lambda: self.get("").json().get("state") == "final")
        return self.publish()

    def wait_for_version(self, version):
        def reached():
            reply = self.get("leaderboard/top", limit=1)
            return reply.status_code == 200 and reply.json()["leaderboard_version"] >= version and reply.json()

        return wait_for(reached)["leaderboard_version"]


class Service(Stack):
    """A stack with an API key of every scope, and a client that uses it."""

    shards = citus.SHARDS  # into which a database on Citus is distributed
    _template = None  # PostgreSQL's programs, a dump of the first new database, and the key in it

    def __init__(self, database_url, redis_url, env=None, **options):
        super().__init__({"DATABASE_URL": database_url, "REDIS_URL": redis_url, **(env or {})}, **options)

    def __enter__(self):
        super().__enter__()
        self.api = self.client(self.key)
        return self

    def _prepare_database(self):
        """Only the first empty database is migrated. Later ones get a copy of it, which takes far less time."""
        url = self.env["DATABASE_URL"]
        on_citus = self._migrate and citus.is_coordinator(url)
        new = self._migrate and _is_empty(url) and not on_citus
        if new and Service._template:
            programs, dump, self.key = Service._template
            subprocess.run([programs / "pg_restore", "--single-transaction", f"-d{url}"], input=dump, check=True)
            return
        super()._prepare_database()
        if on_citus and self.shards:
            self.run("distribute", f"--shards={self.shards}", check=True)
        scopes = [f"--scope={scope}" for scope in ("read", "write", "audit", "operate")]
        self.key = self.run("create_key", "tests", *scopes, check=True).stdout.strip()
        if new:
            programs = postgres_bin(Account.unprivileged())
            Service._template = programs, subprocess.check_output([programs / "pg_dump", "-Fc", url]), self.key

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def make_season(self, **fields):
        return LiveBoard.create(self.api, **fields)


def _is_empty(database_url):
    with psycopg.connect(database_url) as connection:
        return not connection.execute("SELECT FROM pg_tables WHERE schemaname = 'public'").fetchall()
