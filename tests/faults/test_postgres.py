"""No acknowledged result is lost: PostgreSQL or the web server dies, or a dump is restored."""

import shutil
import subprocess
from contextlib import contextmanager
from copy import deepcopy

import pytest

from config.local.ports import LOOPBACK
from tests.faults.match_traffic import MatchTraffic
from tests.faults.rig import Rig
from tests.faults.traffic import Traffic
from tests.support import servers
from tests.support.client import code
from tests.support.live import LiveBoard
from tests.support.stack import wait_for

pytestmark = pytest.mark.faults
BREAKS_POSTGRES = True


def test_with_postgres_dead_writes_get_503_reads_go_on_and_nothing_acknowledged_is_lost(rig, own_postgres):
    with MatchTraffic(rig) as traffic:
        own_postgres.kill()
        try:
            reply = traffic.board.apply("p1", 1)
            assert code(reply) == (503, "database_unavailable")
            assert reply.headers["Retry-After"]
            traffic.until(lambda: traffic.keep_reading(1)[0]["stale"])  # by now every cached copy is overdue
            traffic.keep_reading()
        finally:
            own_postgres.start()
    assert traffic.refusals.keys() == {("write", "database_unavailable")}
    assert rig.repairs(traffic.board) == []


def test_after_a_failover_every_process_leaves_the_old_primary_although_it_still_answers():
    with servers.postgres(fsync=False) as old, servers.postgres(fsync=False) as new, servers.redis() as redis:
        new.stop()
        shutil.rmtree(new.data)
        with (old.data / "pg_hba.conf").open("a") as logins:
            logins.write(f"host replication all {LOOPBACK}/32 scram-sha-256\n")
        both = old.url.replace(f":{old.port}/", f":{old.port},{LOOPBACK}:{new.port}/")
        with Rig(both, redis.url) as rig, Traffic(rig) as traffic:
            rig.sql("ALTER SYSTEM SET default_transaction_read_only = on")
            rig.sql("SELECT pg_reload_conf()")
            traffic.until(lambda: traffic.refusals["write", "database_unavailable"])
            traffic.keep_reading()
            copy = [old.bin / "pg_basebackup", "--checkpoint=fast", "--no-sync", f"--dbname={old.url}", "-D", new.data]
            subprocess.run(copy, check=True)
            (new.data / "postgresql.auto.conf").unlink()
            new.start()
            traffic.flow()
            assert [name for name in rig.commands if "Traceback" in rig.log(name)] == []
    assert traffic.refusals.keys() == {("write", "database_unavailable")}


def test_a_web_server_killed_under_writes_loses_nothing_and_counts_nothing_twice(rig):
    with MatchTraffic(rig) as traffic:
        rig.kill("web")
        traffic.until(lambda: traffic.refusals["write", "no answer"])
        rig.start("web")
    assert rig.repairs(traffic.board) == []


@contextmanager
def restored(dump, redis_url):
    with servers.postgres(fsync=False) as server:
        restore = [server.bin / "pg_restore", "--exit-on-error", "--no-owner", f"--dbname={server.url}"]
        subprocess.run(restore, input=dump, check=True)
        with Rig(server.url, redis_url, migrate=False) as rig:
            yield rig


def test_a_dump_restored_beside_a_newer_or_an_empty_redis_gives_the_same_ranks_and_digests(
    rig, own_postgres, own_redis, database_url
):
    ended = rig.make_season()
    ended.fill({"ada": 3, "bo": 5, "cy": 3})
    ended.close()
    ended.correct("ban", "bo")
    ended.settle()
    finals, ranks = ended.finals(), ended.ranks()
    with Traffic(rig) as before:
        pass
    dump = subprocess.check_output([own_postgres.bin / "pg_dump", "--format=custom", database_url])
    dumped = deepcopy(before.model)
    for _ in range(3):
        before.write(before.results(before.players))
        newest_seen = before.board.publish()
    for name in rig.commands:
        rig.kill(name)

    with servers.redis() as empty:
        for redis, repair in ((own_redis, "index.discarded"), (empty, "index.lost")):
            with restored(dump, redis.url) as new:
                board = LiveBoard(new.api, before.board.id)
                wait_for(lambda board=board: "index.rebuilt" in new.repairs(board))
                assert new.repairs(board)[0] == repair
                wait_for(lambda board=board: board.get("leaderboard/top").status_code == 200)
                assert board.top() == dumped.board()
                if redis is own_redis:
                    assert board.publish() > newest_seen  # No number that readers have seen gets a new meaning.
                assert (LiveBoard(new.api, ended.id).finals(), LiveBoard(new.api, ended.id).ranks()) == (finals, ranks)
                new.run("verify_season", ended.id, check=True)
                with Traffic(new, board=board, model=deepcopy(dumped)):
                    pass
