"""PostgreSQL's host vanishes, or its server stops taking writes."""

import os
import socket
from contextlib import closing, contextmanager

import psycopg
import pytest
from django.core.management import CommandError, call_command
from django.db import DEFAULT_DB_ALIAS, OperationalError, close_old_connections, connection, connections, transaction

from config.local.ports import LOOPBACK
from config.settings.addresses import database_settings
from seasons.common import raw_sql
from tests.support import servers
from tests.support.admin_client import AdminClient
from tests.support.client import code, ok


def connect(url):
    wrapper = type(connections[DEFAULT_DB_ALIAS])
    return closing(wrapper({**connection.settings_dict, **database_settings(url)}))


@pytest.mark.parametrize(("query", "expected"), [("", [1, 5, 2, 3]), ("?keepalives_idle=60", [1, 60, 2, 3])])
def test_a_silent_server_is_probed_within_seconds_unless_the_url_says_otherwise(
    stores, postgres_server, query, expected
):
    with connect(postgres_server.url + query) as database:
        database.ensure_connection()
        with socket.socket(fileno=os.dup(database.connection.fileno())) as own:
            timers = (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT)
            found = [own.getsockopt(socket.IPPROTO_TCP, timer) for timer in timers]
            assert [own.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE), *found] == expected


@contextmanager
def read_only(server):
    """This thread's connection is to a server that takes no writes. One made after the block is to one that does."""
    with psycopg.connect(server.url, autocommit=True) as own:
        own.execute(f"ALTER DATABASE {own.info.dbname} SET default_transaction_read_only = on")
        try:
            connection.close()
            connection.ensure_connection()
            yield
        finally:
            own.execute(f"ALTER DATABASE {own.info.dbname} RESET default_transaction_read_only")


@pytest.fixture
def replaced_afterwards(stores):
    yield
    connection.close()


def copy_in():
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.cursor.copy("COPY auth_group FROM STDIN"),
    ):
        pass


def in_a_transaction():
    with transaction.atomic():
        raw_sql.results("SELECT 1; DELETE FROM auth_group WHERE false; SELECT 2")


@pytest.mark.parametrize("write", [copy_in, in_a_transaction])
def test_a_refused_write_is_an_outage_and_the_next_has_a_new_connection(replaced_afterwards, postgres_server, write):
    with read_only(postgres_server), pytest.raises(OperationalError, match="read-only"):
        write()
    write()


def test_a_connection_that_only_reads_leaves_a_read_only_server_too(replaced_afterwards, postgres_server):
    with read_only(postgres_server):
        assert raw_sql.rows("SHOW transaction_read_only") == [("on",)]
    close_old_connections()
    assert raw_sql.rows("SHOW transaction_read_only") == [("off",)]


def test_a_command_says_that_the_server_is_read_only(replaced_afterwards, postgres_server):
    with read_only(postgres_server), pytest.raises(CommandError, match="PostgreSQL is read-only"):
        call_command("create_key", "refused", "--scope=read")


def test_a_read_only_server_gives_503_for_writes_and_still_serves_live_and_final_ranks(
    replaced_afterwards, postgres_server, make_season
):
    live, ended = make_season(), make_season()
    for season in (live, ended):
        season.fill({"mia": 5})
    ended.close()
    with read_only(postgres_server):
        assert code(live.apply("mia", 7)) == (503, "database_unavailable")
        assert live.ranks() == ended.ranks() == [("mia", 5, 1)]
    close_old_connections()
    assert ok(live.apply("mia", 7))["score"] == 7


def test_the_admin_reports_a_read_only_server_as_an_outage(replaced_afterwards, postgres_server, season):
    operator = AdminClient("Operator")
    operator.client.raise_request_exception = False
    with read_only(postgres_server):
        reply = operator.post(f"season/{season.id}/close/")
    assert (reply.status_code, "takes no writes" in reply.text) == (503, True)


def test_of_several_hosts_only_a_writable_one_is_used(stores, postgres_server):
    with servers.postgres(fsync=False) as standby:
        with psycopg.connect(standby.url, autocommit=True) as own:
            own.execute(f"ALTER ROLE rankbook PASSWORD '{postgres_server.password}'")
        standby.stop()
        (standby.data / "standby.signal").touch()
        standby.start()
        with connect(postgres_server.url.replace("@", f"@{LOOPBACK}:{standby.port},")) as database:
            database.ensure_connection()
            assert database.connection.info.port == postgres_server.port
