"""A Redis that loses keys, dies, or runs out of memory. It is also the broker and the cache."""

import signal

import pytest

from tests.faults.match_traffic import MatchTraffic
from tests.faults.traffic import Traffic
from tests.support.client import code, ok
from tests.support.stack import wait_for

pytestmark = pytest.mark.faults


def rebuilt(rig, traffic, namespace):
    traffic.until(lambda: rig.namespace(traffic.board) != namespace)


@pytest.mark.parametrize("pattern", [".*-*}:live", ".*.d*}:live", ".*.d*}:mark", ".*.d*}:undo", "}:manifest:*"])
def test_a_deleted_key_is_noticed_and_the_index_rebuilt(rig, pattern):
    with Traffic(rig) as traffic, rig.redis() as redis:
        namespace, keys = rig.namespace(traffic.board), f"rb:{{{rig.uid(traffic.board)}{pattern}"

        def delete_one():
            """One in use, not one that waits to expire. A manifest may be replaced before it is missed."""
            if "index.lost" not in rig.repairs(traffic.board):
                redis.delete(next((key for key in redis.keys(keys) if redis.ttl(key) == -1), "none"))
                traffic.keep_writing(3)
                return False
            return True

        traffic.until(delete_one)
        rebuilt(rig, traffic, namespace)


def test_a_deleted_pointer_is_put_back_without_a_rebuild(rig):
    with Traffic(rig) as traffic, rig.redis() as redis:
        assert redis.delete(f"rb:{{{rig.uid(traffic.board)}}}:pointer")
    assert rig.repairs(traffic.board) == []


def test_all_of_redis_emptied_is_rebuilt_with_the_order_of_ties_unchanged(rig):
    idle = rig.make_season(ties="first_to_reach")
    for player in ("mia", "zed", "abe"):
        idle.send(player, 50)
    version = idle.publish()
    with MatchTraffic(rig) as traffic, rig.redis() as redis:
        namespace = rig.namespace(traffic.board)
        redis.flushall()
        redis.script_flush()
        rebuilt(rig, traffic, namespace)
    assert idle.publish() == version
    assert idle.ranks() == [("mia", 50, 1), ("zed", 50, 2), ("abe", 50, 3)]


def test_with_redis_dead_reads_get_503_and_results_are_still_taken(rig, own_redis):
    with MatchTraffic(rig) as traffic:
        own_redis.kill()
        try:
            traffic.keep_writing(10)
            reply = traffic.board.get("players/p1/rank")
            assert code(reply) == (503, "index_unavailable")
            assert reply.headers["Retry-After"]
        finally:
            own_redis.start()
    assert not [kind for kind, _ in traffic.refusals if kind == "write"]


def test_with_redis_frozen_reads_get_503_and_results_are_still_taken(rig, own_redis):
    with Traffic(rig) as traffic:
        own_redis.send_signal(signal.SIGSTOP)
        try:
            traffic.keep_writing(10)
            assert code(traffic.board.get("players/p1/rank")) == (503, "index_unavailable")
        finally:
            own_redis.send_signal(signal.SIGCONT)
    assert rig.repairs(traffic.board) == []


def test_with_redis_out_of_memory_the_last_version_is_served_stale_and_then_catches_up(rig):
    with MatchTraffic(rig) as traffic, rig.redis() as redis:
        rig.signal("jobs", signal.SIGSTOP)  # So that it has a task to take while Redis is full.
        wait_for(lambda: redis.llen("jobs"))
        redis.config_set("maxmemory", 1)
        try:
            rig.signal("jobs", signal.SIGCONT)
            traffic.until(lambda: traffic.keep_reading(1)[0]["stale"])
            served = traffic.whole_board()
            traffic.keep_writing()
            assert all(answer["stale"] for answer in traffic.keep_reading())
            assert traffic.version() == served < traffic.board.acknowledged
        finally:
            redis.config_set("maxmemory", 0)
        traffic.until(lambda: not ok(traffic.board.get("leaderboard/top"))["stale"])
    assert rig.repairs(traffic.board) == []
    assert not traffic.refusals
    assert rig.running("jobs") and rig.running("publish")


@pytest.mark.parametrize("step", ["amid building", "before taking over", "after taking over"])
def test_a_rebuild_that_is_killed_is_finished_by_another_worker_while_the_old_index_serves(rig, step):
    with MatchTraffic(rig) as traffic, rig.redis() as redis:
        namespace = rig.namespace(traffic.board)
        with rig.at(step).killing() as tripwire:
            rig.ask_for_rebuild(traffic.board)
            tripwire.wait()
            traffic.flow()
        rebuilt(rig, traffic, namespace)
        kept = {namespace.encode(), rig.namespace(traffic.board).encode()}
        wait_for(lambda: {key.split(b".")[1] for key in redis.keys(f"rb:{{{rig.uid(traffic.board)}.*")} <= kept)
    assert not traffic.refusals


def test_rebuild_index_runs_under_writes_and_no_read_fails(rig):
    with MatchTraffic(rig) as traffic:
        namespace = rig.namespace(traffic.board)
        assert "passed every check" in rig.run("rebuild_index", traffic.board.id, check=True).stdout
        assert rig.namespace(traffic.board) != namespace
        assert "passed every check" in rig.run("verify_season", traffic.board.id, check=True).stdout
    assert not traffic.refusals
