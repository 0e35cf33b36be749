import os
import socket
import subprocess
import sys

import psycopg
import pytest
from redis import AuthenticationError, Redis

from config.local.account import Account
from config.local.postgres import Postgres
from config.local.programs import postgres_bin, redis_program
from config.local.redis_server import RedisServer
from tests.support import servers
from tests.support.stack import clean_environment


def query(url, statement):
    with psycopg.connect(url) as connection:
        return connection.execute(statement).fetchone()[0]


def test_postgres_keeps_commits_over_a_kill_even_in_a_closed_folder_with_an_awkward_name(tmp_path):
    tmp_path.chmod(0o700)
    server = Postgres(tmp_path / ("it's a lông name " * 10))
    try:
        server.start()
        with psycopg.connect(server.url) as connection:
            connection.execute("CREATE TABLE kept AS SELECT upper('é') AS letter")
        server.kill()
        server.start()
        assert query(server.url, "SELECT letter FROM kept") == "É"
        assert query(server.url, "SHOW fsync") == "on"
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(server.url.replace(server.password, "guess"))
    finally:
        server.stop()


def test_a_database_is_run_by_the_major_version_that_made_it(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    (data / "PG_VERSION").write_text("18\n")
    assert "(PostgreSQL) 18" in subprocess.check_output([Postgres(tmp_path).bin / "postgres", "-V"], text=True)


def test_redis_wants_its_password_and_keeps_keys_over_a_stop_but_no_old_ones_over_a_crash():
    with servers.redis() as server:
        with pytest.raises(AuthenticationError):
            Redis.from_url(f"redis://127.0.0.1:{server.port}").ping()
        Redis.from_url(server.url).set("key", "kept")
        server.stop()
        server.start()
        assert Redis.from_url(server.url).get("key") == b"kept"
        server.kill()
        server.start()
        assert Redis.from_url(server.url).get("key") is None


def test_redis_starts_empty_from_a_damaged_snapshot():
    with servers.redis() as server:
        server.stop()
        (server.folder / "dump.rdb").write_bytes(b"damaged")
        server.start()
        assert Redis.from_url(server.url).dbsize() == 0


def test_a_store_keeps_its_address_until_somebody_takes_its_port(tmp_path):
    first = RedisServer(tmp_path)
    assert RedisServer(tmp_path).url == first.url
    with socket.create_server(("127.0.0.1", first.port)):
        moved = RedisServer(tmp_path)
    assert moved.port != first.port
    assert moved.password == first.password


# Root gives up its rights only after the imports: its interpreter may be closed to other users.
AS_AN_ORDINARY_USER = """
import encodings.idna, os, pwd
from tests.support import servers
if os.geteuid() == 0:
    os.setuid(pwd.getpwnam("nobody").pw_uid)
with servers.postgres(fsync=False) as postgres, servers.redis() as redis:
    print(os.geteuid() != 0, postgres.create_database("mine").endswith("/mine"), redis.running)
"""


def test_an_ordinary_user_can_run_both_stores():
    folders = [postgres_bin(Account.unprivileged()), redis_program().parent, os.defpath]
    env = {**clean_environment(), "PATH": os.pathsep.join(map(str, folders))}
    output = subprocess.check_output([sys.executable, "-c", AS_AN_ORDINARY_USER], env=env, cwd="/", text=True)
    assert output == "True True True\n"
