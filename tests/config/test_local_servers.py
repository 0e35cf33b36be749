import os
import shutil
import socket
import subprocess
import sys

import psycopg
import pytest
from redis import AuthenticationError, Redis

from config.local.account import Account
from config.local.postgres import Postgres
from config.local.redis_server import RedisServer
from tests import servers
from tests.stack import CHECKOUT, clean_environment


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


def test_an_ordinary_user_can_run_both_stores():
    account = Account.unprivileged()
    # Root's own interpreter may lie where nobody else can reach it.
    python = shutil.which(f"python3.{sys.version_info.minor}", path=os.defpath) if account.other else None
    with servers.redis() as installed:
        path = f"{installed.program.parent}:{os.defpath}"
    script = (
        "import sys; sys.path[:0] = sys.argv[1:]; import os; from tests import servers\n"
        "with servers.postgres(fsync=False) as pg, servers.redis() as redis:\n"
        "    print(os.geteuid() != 0, pg.create_database('mine').endswith('/mine'), redis.running)"
    )
    packages = os.path.dirname(os.path.dirname(psycopg.__file__))
    with account.way_into(CHECKOUT) as (checkout, options):
        if account.other and (not python or subprocess.call(["test", "-r", psycopg.__file__], **options)):
            pytest.skip("this Python is closed to other users")
        output = subprocess.check_output(
            [python or sys.executable, "-c", script, checkout, packages],
            env={**clean_environment(), "PATH": path},
            cwd="/",
            text=True,
            **options,
        )
    assert output == "True True True\n"
