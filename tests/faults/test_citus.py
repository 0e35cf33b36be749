"""On a Citus cluster of the test's own: a server dies under writes, in a seal or in a close, or a worker joins."""

import threading
from contextlib import contextmanager, suppress

import httpx
import psycopg
import pytest

from config.local.ports import LOOPBACK
from tests.faults.match_traffic import MatchTraffic
from tests.faults.rig import Rig
from tests.faults.test_closing import Life
from tests.faults.traffic import Traffic
from tests.support import citus
from tests.support.client import code, ok
from tests.support.stack import wait_for

pytestmark = [pytest.mark.faults, citus.needed]


@pytest.fixture(scope="module")
def cluster():
    with citus.own_cluster(3) as running:
        running.url = running.create_database("faults", workers=2)
        yield running


@pytest.fixture(scope="module")
def rig(cluster, own_redis):
    with Rig(cluster.url, own_redis.url) as running:
        yield running


def url_of(cluster, node):
    return cluster.url.replace(f":{cluster.port}/", f":{node.port}/")


@contextmanager
def dead(*nodes):
    for node in nodes:
        node.kill()
    try:
        yield
    finally:
        for node in nodes:
            node.start()


def awaited_season_lock(url):
    return citus.run(url, "SELECT FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND NOT granted")


@pytest.mark.parametrize("victim", [0, 1], ids=["coordinator", "worker"])
def test_a_server_killed_under_writes_loses_nothing_and_splits_no_match(rig, cluster, victim):
    with MatchTraffic(rig) as traffic:
        for _ in range(3):
            refused = traffic.refusals["write", "database_unavailable"]
            with dead(cluster.nodes[victim]):
                traffic.until(lambda refused=refused: traffic.refusals["write", "database_unavailable"] > refused)
                traffic.keep_reading()
            traffic.flow()
    assert traffic.refusals.keys() == {("write", "database_unavailable")}
    assert rig.repairs(traffic.board) == []
    rig.run("verify_season", traffic.board.id, check=True)


def test_the_health_checks_name_a_worker_that_is_down(rig, cluster):
    worker = cluster.nodes[2]
    listed = rig.run("check_health", "database", check=True).stdout
    assert listed.count("holds 2 of the ledger's shards, and answers") == 2
    with dead(worker):
        finished = rig.run("check_health", "database")
        assert (finished.returncode, f"No answer from {LOOPBACK}:{worker.port}." in finished.stderr) == (1, True)
        assert rig.api.get("/readyz").json()["checks"]["database"] is False


def test_a_worker_killed_during_a_seal_leaves_the_epoch_open(rig, cluster):
    worker = cluster.nodes[1]
    with Traffic(rig) as traffic:
        [(season,)] = rig.sql("SELECT id FROM seasons_season WHERE slug = %s", traffic.board.id)
        with suppress(psycopg.OperationalError), psycopg.connect(url_of(cluster, worker)) as writer:
            writer.execute("SELECT pg_advisory_xact_lock_shared(x'52420001'::int, %s::int)", [season])
            wait_for(lambda: awaited_season_lock(url_of(cluster, worker)))
            with dead(worker):
                epoch = rig.sql("SELECT open_epoch FROM seasons_season WHERE id = %s", season)
                traffic.until(lambda: traffic.keep_reading(1)[0]["stale"])
                assert rig.sql("SELECT open_epoch FROM seasons_season WHERE id = %s", season) == epoch
    assert rig.repairs(traffic.board) == []


def test_a_write_that_outlives_its_coordinator_holds_its_epoch_open_until_citus_commits_it(rig, cluster):
    def send_unanswered():
        with suppress(httpx.HTTPError):
            replies.append(code(board.apply("ada", 7, event_id="in-doubt")))

    coordinator, workers = cluster.nodes[0], [url_of(cluster, node) for node in cluster.nodes[1:3]]
    board, replies = rig.make_season(policy="sum"), []
    board.fill({"ada": 1, "bo": 1})
    before = board.publish()
    # A commit that waits for a standby is on the coordinator's disk, and has not been passed on to the worker.
    rig.sql("ALTER SYSTEM SET synchronous_standby_names = 'nobody'")
    rig.sql("SELECT pg_reload_conf()")
    wait_for(lambda: rig.sql("SHOW synchronous_standby_names") == [("nobody",)])
    (sender := threading.Thread(target=send_unanswered)).start()
    waiting = "SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%rankbook_in_lane%'"
    wait_for(lambda: rig.sql(waiting))
    coordinator.kill()
    sender.join()
    (coordinator.data / "postgresql.auto.conf").write_text("")
    recovery = coordinator.settings["citus.recover_2pc_interval"]
    coordinator.settings["citus.recover_2pc_interval"] = "-1"
    coordinator.start()
    try:
        assert replies == [(503, "database_unavailable")]
        assert sum(len(citus.run(url, "SELECT FROM pg_prepared_xacts")) for url in workers) == 1
        assert wait_for(lambda: board.apply("bo", 2, event_id="later").json().get("visible_from_version")) == before + 1
        wait_for(lambda: any(map(awaited_season_lock, workers)))
        assert ok(board.get("leaderboard/top"))["leaderboard_version"] == before
    finally:
        coordinator.stop()
        coordinator.settings["citus.recover_2pc_interval"] = recovery
        coordinator.start()
    assert board.wait_for_version(before + 1) == before + 1
    assert board.ranks() == [("ada", 8, 1), ("bo", 3, 2)]
    assert board.send("ada", 7, event_id="in-doubt")["duplicate"] is True


@pytest.fixture(scope="module")
def unharmed(rig):
    life = Life(rig)
    life.close()
    life.settled()
    life.ban()
    return life.settled()


@pytest.fixture
def sending_again(rig, monkeypatch):
    """A request that meets a connection to a worker's earlier process gets 503. A backend then sends it again."""
    send = rig.api.send

    def until_answered(*request, **options):
        return wait_for(lambda: (reply := send(*request, **options)).status_code != 503 and reply)

    monkeypatch.setattr(rig.api, "send", until_answered)


@pytest.mark.usefixtures("sending_again")
@pytest.mark.parametrize("step", ["amid reconciling", "amid storing", "before the commit"])
def test_workers_killed_during_a_close_and_an_amendment_leave_the_same_finals(rig, cluster, unharmed, step):
    life = Life(rig)
    for revisions, start in enumerate([life.close, life.ban], 1):
        with rig.at(step).freezing() as tripwire:
            start()
            tripwire.wait()
            with dead(*cluster.nodes[1:3]):
                assert len(rig.of_season(life.board, "revision", "leaderboard_final")) == revisions - 1
        wait_for(lambda revisions=revisions: len(rig.of_season(life.board, "1", "leaderboard_final")) == revisions)
        assert life.settled() == unharmed[:revisions]
    rig.run("verify_season", life.board.id, check=True)


def test_a_worker_joins_and_takes_shards_under_writes_and_checks(rig, cluster, unharmed):
    newcomer = f"{LOOPBACK}:{cluster.nodes[3].port}"
    with MatchTraffic(rig) as traffic:
        assert f"{newcomer} holds 0 of" in rig.run("distribute", f"--worker={newcomer}", check=True).stdout
        rig.sql("SELECT citus_rebalance_start(rebalance_strategy => 'by_shard_count')")
        while rig.sql("SELECT state FROM citus_rebalance_status()") != [("finished",)]:
            assert rig.sql("SELECT message FROM pg_dist_background_task WHERE retry_count > 0") == []
            traffic.flow()
        assert f"{newcomer} holds 1 of" in rig.run("check_health", "database", check=True).stdout
        rig.run("verify_season", traffic.board.id, check=True)
    assert rig.repairs(traffic.board) == []
    assert not any(kind == "read" for kind, _ in traffic.refusals)
