"""Rankbook as real processes, with a client that waits for them."""

import httpx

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
    def __init__(self, database_url, redis_url, env=None, **options):
        super().__init__({"DATABASE_URL": database_url, "REDIS_URL": redis_url, **(env or {})}, **options)

    def __enter__(self):
        super().__enter__()
        scopes = [f"--scope={scope}" for scope in ("read", "write", "audit", "operate")]
        self.key = self.run("create_key", "tests", *scopes, check=True).stdout.strip()
        self.api = self.client(self.key)
        return self

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def make_season(self, **fields):
        return LiveBoard.create(self.api, **fields)
