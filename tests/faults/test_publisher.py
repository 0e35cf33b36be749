"""Workers that die, freeze, double or stay away. None of this may even cost a rebuild."""

import time

import pytest

from tests.faults.match_traffic import MatchTraffic
from tests.support.client import ok

pytestmark = pytest.mark.faults

BEFORE_THE_FLIP = [
    "after the seal",
    "amid the directory",
    "amid the buckets",
    "amid verifying",
    "amid a split",
    "before the manifest",
    "after the manifest",
]


@pytest.fixture
def traffic(rig):
    with MatchTraffic(rig) as running:
        yield running
    assert rig.repairs(running.board) == []
    assert not running.refusals


@pytest.mark.parametrize("step", BEFORE_THE_FLIP)
def test_a_publisher_killed_before_the_flip_leaves_the_previous_version_whole(rig, traffic, step):
    with rig.at(step).killing() as tripwire:
        traffic.write(traffic.newcomers(100))  # enough to split a bucket
        tripwire.wait()
        served = traffic.whole_board()
        traffic.keep_reading()
        assert traffic.version() == served
        assert rig.of_season(traffic.board, "open_epoch", "leaderboard_publication") == [(served + 2,)]


@pytest.mark.parametrize("step", ["before the pointer", "after the pointer"])
def test_a_publisher_killed_after_the_flip_has_its_version_served_by_the_next_tick(rig, traffic, step):
    with rig.at(step).killing() as tripwire:
        tripwire.wait()
        [(flipped,)] = rig.of_season(traffic.board, "version", "leaderboard_publication")
        traffic.board.wait_for_version(flipped)
        traffic.whole_board()


@pytest.mark.parametrize("step", ["amid the buckets", "amid a split", "after the manifest", "before the pointer"])
def test_a_publisher_that_is_frozen_replaced_and_woken_has_no_effect(rig, traffic, step):
    with rig.at(step).freezing() as tripwire:
        traffic.write(traffic.newcomers(100))
        tripwire.wait()
        traffic.flow()
        traffic.flow()
        before = traffic.version()
        finished = rig.finished_by(tripwire.victims)
    traffic.until(lambda: rig.finished_by(tripwire.victims) > finished)
    assert traffic.whole_board() >= before


def test_a_worker_killed_amid_the_small_versions_of_several_seasons_leaves_each_whole(rig):
    boards = [rig.make_season() for _ in range(5)]
    for board in boards:
        board.fill({"ada": 1})
    rig.kill("beat")  # So that one tick finds them all.
    with rig.at("amid several seasons").killing() as tripwire:
        for board in boards:
            board.send("bo", 2)
        rig.start("beat")
        tripwire.wait()
        assert [board.ranks(version=1) for board in boards] == [[("ada", 1, 1)]] * 5

    for board in boards:
        assert board.ranks(version=board.publish()) == [("bo", 2, 1), ("ada", 1, 2)]
        assert rig.repairs(board) == []


def test_two_beats_have_no_effect(rig, traffic):
    def ticks():
        return sum(note[1] == "leaderboard.tasks.tick" for note in rig.notes("finished"))

    rig.start("second beat", rig.commands["beat"])
    try:
        first, started = ticks(), time.monotonic()
        traffic.until(lambda: ticks() - first > time.monotonic() - started + 6)  # more than one beat can have sent
        traffic.flow()
    finally:
        rig.kill("second beat")


def test_with_the_workers_down_replies_turn_stale_within_six_seconds_and_then_catch_up(rig, traffic):
    rig.kill("publish")
    rig.kill("jobs")
    deadline = time.monotonic() + 6
    try:
        traffic.write(traffic.newcomers(3000))
        traffic.until(lambda: time.monotonic() > deadline)
        assert all(answer["stale"] for answer in traffic.keep_reading())
        served = traffic.whole_board()
        assert served < traffic.board.acknowledged
        assert rig.api.get("/readyz").status_code == 503
    finally:
        rig.start("publish")
        rig.start("jobs")
    traffic.until(lambda: not ok(traffic.board.get("leaderboard/top"))["stale"])
    assert traffic.version() > served
