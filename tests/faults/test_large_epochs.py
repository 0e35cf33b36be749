"""Epochs that are spread over several workers, and a heap of players on one score."""

from contextlib import contextmanager

import psutil
import pytest

from leaderboard.index import manifest as manifests
from leaderboard.index import pointer
from tests.faults.rig import Rig
from tests.faults.traffic import Traffic

pytestmark = pytest.mark.faults

PART = 1000
BUCKET_LIMIT = 50_000


@pytest.fixture(scope="module")
def rig(database_url, own_redis):
    with Rig(database_url, own_redis.url, {"RANKBOOK_PART_ENTRIES": str(PART)}) as running:
        yield running


def appliers(rig, board, version):
    """The process that applied each part of the version."""
    return [int(pid) for pid, *what in rig.notes("applied") if what == [rig.uid(board), str(version)]]


def workers(rig, name):
    return {child.pid for child in psutil.Process(rig.pid(name)).children()}


def large_epoch(rig, traffic):
    """Holds the publisher up until four parts' worth has gathered in one epoch, and gives its number."""
    with rig.at("after the seal").killing() as tripwire:
        tripwire.wait()
        traffic.write(traffic.newcomers(4 * PART))
        return traffic.board.acknowledged


@contextmanager
def coordinator_held(rig):
    """The helpers get to the parts first, however busy the machine is."""
    with rig.at("before the coordinator's parts").killing():
        yield


def test_a_small_epoch_stays_in_one_task(rig):
    with Traffic(rig) as traffic:
        pass
    assert set(appliers(rig, traffic.board, traffic.board.acknowledged)) <= workers(rig, "publish")
    assert appliers(rig, traffic.board, traffic.board.acknowledged)
    assert not any(task.endswith("apply_part") for _, task in rig.notes("finished"))


def test_a_large_epoch_is_spread_over_workers_and_flipped_only_when_whole(rig):
    with Traffic(rig) as traffic:
        with coordinator_held(rig):
            version = large_epoch(rig, traffic)
            traffic.until(lambda: len(appliers(rig, traffic.board, version)) >= 3)
            assert set(appliers(rig, traffic.board, version)) <= workers(rig, "jobs")
            traffic.board.wait_for_version(version - 1)
            assert traffic.whole_board() == version - 1
        traffic.board.wait_for_version(version)
        assert set(appliers(rig, traffic.board, version)) & workers(rig, "publish")
    assert rig.repairs(traffic.board) == []
    assert not traffic.refusals


@pytest.mark.parametrize("fault", ["killing", "freezing"])
def test_a_helper_lost_half_way_only_costs_time(rig, fault):
    with Traffic(rig) as traffic:
        with getattr(rig.at("amid a helper's part"), fault)() as tripwire:
            with coordinator_held(rig):
                version = large_epoch(rig, traffic)
                tripwire.wait()
                traffic.board.wait_for_version(version - 1)
                assert traffic.whole_board() == version - 1
            traffic.board.wait_for_version(version)
            finished = rig.finished_by(tripwire.victims)
        traffic.until(lambda: fault == "killing" or rig.finished_by(tripwire.victims) > finished)
    assert rig.repairs(traffic.board) == []
    assert not traffic.refusals


@pytest.mark.timeout(900)
def test_200_000_players_on_one_score_across_the_top_100_are_exact_in_buckets_of_bounded_size(rig):
    rules = {"policy": "best", "ties": "shared"}
    traffic = Traffic(rig, players=60, rules=rules, regions=[None])
    heap = [f"h{n}" for n in range(200_000)]
    traffic.write([{**result, "score": 1000} for result in traffic.results(traffic.players)])
    traffic.write([{**result, "score": 500} for result in traffic.results(heap)])
    traffic.players += heap[::1000]
    with traffic:
        top = traffic.board.get("leaderboard/top").json()["members"]
        assert [member["rank"] for member in top] == [1] * 60 + [61] * 40

        fields = {"score": 4, "achieved_at": "2024-01-01T00:00:00Z"}
        done = traffic.board.correct("set_score", "p0", **fields)
        traffic.model.correction(done["leaderboard_version"], kind="set_score", player_id="p0", **fields)
        traffic.board.publish()
        assert [traffic.board.rank(player)["rank"] for player in ("p0", "h0", "h99999")] == [200_060, 60, 60]

    [(digest,)] = rig.of_season(traffic.board, "digest", "leaderboard_publication")
    with rig.redis() as redis:
        manifest = manifests.decode(digest, redis.get(pointer.manifest_key(rig.uid(traffic.board), digest)))
        sizes = [redis.zcard(manifest.keys_of(bucket)[1]) for bucket in manifest.buckets]
    assert max(sizes) <= BUCKET_LIMIT < sum(sizes) / 4
