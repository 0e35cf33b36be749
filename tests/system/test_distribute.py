"""`rankbook distribute` on an installation that has data, and on a restored dump of a cluster."""

import subprocess

import pytest
from django.core.management import CommandError, call_command

from tests.support import citus, servers
from tests.support.client import ok, unique
from tests.support.live import LiveBoard, Service
from tests.support.stack import wait_for

PROCESSES = ("web", "publish", "jobs", "beat")
SCORES = {f"p\\{n}é": n % 9 for n in range(60)}


class Undistributed(Service):
    shards = None


def everything(service):
    found = {}
    for name in ("live", "amended", "archived"):
        board = LiveBoard(service.api, name)
        files = [board.get(f"finals/{final['revision']}/standings.csv").content for final in board.finals()]
        feed = ok(board.audit("changes", limit=1000))["changes"] if name != "archived" else None
        found[name] = (board.top(), board.finals(), files, feed)
    return found


def with_writes_stopped(service, action):
    for name in PROCESSES:
        service.kill(name)
    result = action()
    for name in PROCESSES:
        service.start(name)
    service.wait_until_ready()
    return result


@citus.needed
def test_ranks_digests_cursors_and_archives_outlive_distribution_and_a_restore(postgres_server, tmp_path):
    url = postgres_server.create_database(unique())
    with servers.redis() as redis, Undistributed(url, redis.url) as service:
        live, amended, archived = (
            service.make_season(season_id=name, grace_seconds=0, policy="sum")
            for name in ("live", "amended", "archived")
        )
        for board in (live, amended, archived):
            board.fill(SCORES)
        for board in (amended, archived):
            board.close()
        amended.correct("ban", "p\\8é")
        amended.settle()
        service.run("archive_season", "archived", tmp_path, check=True)
        before, cursor = everything(service), ok(live.audit("changes", limit=25))["next_cursor"]

        said = with_writes_stopped(service, lambda: service.run("distribute", "--shards=4", check=True).stdout)
        assert "Copied 60 entries of live." in said and "is now cut into 4 shards" in said
        assert "was already cut into 4 shards" in service.run("distribute", check=True).stdout
        assert everything(service) == before
        assert ok(live.audit("changes", cursor=cursor))["changes"] == before["live"][3][25:]
        assert citus.run(url, "SELECT count(DISTINCT lane) FROM scores_entry") == [(4,)]
        dump = with_writes_stopped(
            service, lambda: subprocess.check_output([postgres_server.bin / "pg_dump", "-Fc", url])
        )

        service.run("restore_season", tmp_path, check=True)
        for board in (live, amended, archived):
            board.correct("set_score", "p\\1é", score=99)
            wait_for(lambda board=board: board.ranks()[0] == ("p\\1é", 99, 1))
            service.run("verify_season", board.id, check=True)
        assert citus.run(url, "SELECT action FROM seasons_auditevent WHERE action LIKE 'index.%'") == []

    url = postgres_server.create_database(unique())
    subprocess.run([postgres_server.bin / "pg_restore", "--exit-on-error", f"-d{url}"], input=dump, check=True)
    with servers.redis() as redis, Service(url, redis.url) as restored:
        wait_for(lambda: LiveBoard(restored.api, "live").get("leaderboard/top").status_code == 200)
        assert everything(restored) == before
        restored.run("verify_season", "amended", check=True)


@citus.not_with("it is about a server without it")
def test_plain_postgres_is_left_as_it_is(stores, capsys):
    with pytest.raises(CommandError, match="Citus"):
        call_command("distribute")
    call_command("check_health", "database")
    assert capsys.readouterr().out == "One PostgreSQL server holds the whole ledger, and answers.\n"


@pytest.mark.parametrize("address", ["", "host:port", "host:70000", "user@host", "host/db"])
def test_a_bad_address_is_refused(stores, address):
    with pytest.raises(CommandError, match="is not HOST or HOST:PORT"):
        call_command("distribute", f"--worker={address}")
