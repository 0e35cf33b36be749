import time

import psycopg

from config.http.connections import TRUSTED_SECONDS
from tests.support import live, servers
from tests.support.client import ok, unique

OTHERS = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


def test_a_connection_that_was_cut_while_idle_costs_no_request(postgres_server):
    database = postgres_server.create_database(unique("cut"))
    with servers.redis() as redis, live.Service(database, redis.url, only=["web"]) as service:
        season = service.make_season()
        for score in range(20):
            season.send("mia", score)
        with psycopg.connect(database, autocommit=True) as own:
            assert own.execute(f"SELECT pg_terminate_backend(pid, 10000) FROM {OTHERS}").fetchall()
        time.sleep(TRUSTED_SECONDS)
        assert [ok(season.apply("mia", score))["score"] for score in range(20, 40)] == list(range(20, 40))
