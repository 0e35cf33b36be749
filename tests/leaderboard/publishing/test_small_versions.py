"""Many seasons are published in the round trips of one, with every check that one season has."""

from unittest import mock

import psycopg
import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from leaderboard import tasks
from leaderboard.index.store import Store
from leaderboard.jobs import leases
from leaderboard.publishing import latency, small_versions
from seasons import epochs
from tests.support.client import ok
from tests.support.index_internals import SCORES, IndexInternals, before, dying_at, ranks_of

LEADER = {**SCORES, "p00": 99}
STEPS = [
    "scores.ledger.epoch_reader.small_net_changes",
    "leaderboard.index.writer.complete",
    "leaderboard.index.pointer.save_manifest",
    "leaderboard.publishing.current_version._compare_and_set",
    "leaderboard.index.pointer.move",
]


@pytest.fixture
def busy(make_season):
    """Three seasons at version 1, each with a new result."""
    indexes = [IndexInternals(make_season()) for _ in range(3)]
    for index in indexes:
        index.board.fill(SCORES)
        index.board.send("p00", 99)
    return indexes


def ids(indexes):
    return [index.season.pk for index in indexes]


def assert_published(indexes):
    for index in indexes:
        assert (index.row.version, index.audited()) == (2, [])
        assert index.board.ranks() == ranks_of(LEADER)
        assert index.board.ranks(version=1) == ranks_of(SCORES)


def round_trips(indexes):
    with (
        mock.patch.object(Store, "run", autospec=True, side_effect=Store.run) as run,
        CaptureQueriesContext(connection) as queries,
    ):
        assert small_versions.publish(ids(indexes)) == set()
    own_seals = sum(index.season.lanes > 1 for index in indexes)
    return len(queries) - own_seals, run.call_count


def test_two_seasons_take_the_round_trips_of_one_and_each_wait_is_counted(busy):
    counted = latency.tally()[0][float("inf")]

    assert round_trips(busy[:1]) == round_trips(busy[1:])

    assert_published(busy)
    assert latency.tally()[0][float("inf")] == counted + 3
    assert [index.manifest.sealed_at for index in busy] == [epochs.sealed_at(i.season, 2).timestamp() for i in busy]


def test_a_season_without_new_results_gets_no_new_version(busy):
    assert small_versions.publish(ids(busy)) == small_versions.publish(ids(busy)) == set()

    assert [index.board.row.sealed_epoch for index in busy] == [2, 2, 2]


def test_a_season_whose_lease_is_held_is_not_touched_and_the_other_leases_are_released(busy):
    names = [f"publish:{season_id}" for season_id in ids(busy)]
    with leases.lease(names[0]):
        assert small_versions.publish(ids(busy)) == set()
        with leases.those_free(names) as free:
            assert free == set(names[1:])

    assert busy[0].board.row.sealed_epoch == 1
    assert_published(busy[1:])


@pytest.mark.parametrize("step", STEPS)
def test_the_next_task_finishes_what_a_dead_one_left(busy, step):
    with dying_at(step):
        tasks.publish_many(ids(busy))
    assert [index.board.ranks() for index in busy] == [ranks_of(SCORES)] * 3

    tasks.publish_many(ids(busy))

    assert_published(busy)


@pytest.mark.parametrize("step", STEPS)
def test_a_task_that_was_overtaken_in_one_season_has_no_effect_there(busy, step):
    overtaken, *others = busy

    def overtake():
        overtaken.lose_lease()
        overtaken.board.fill({"p00": 100})

    with before(step, overtake):
        small_versions.publish(ids(busy))
    for index in others:
        index.lose_lease()
    tasks.publish_many(ids(busy))

    assert (overtaken.row.version, overtaken.pointer.version, overtaken.audited()) == (3, 3, [])
    assert overtaken.board.ranks() == ranks_of({**SCORES, "p00": 100})
    assert_published(others)


@pytest.mark.parametrize("damage", ["shard", "manifest", "pointer ahead"])
def test_a_damaged_season_is_found_and_the_others_are_published(busy, damage):
    damaged, *others = busy
    if damage == "shard":
        damaged.redis.delete(damaged.bucket()[1])
    elif damage == "manifest":
        damaged.redis.delete(*(key for key in damaged.stored() if ":manifest:" in key))
    else:
        damaged.redis.hincrby(damaged.pointer_key, "sequence", 1)

    tasks.publish_many(ids(busy))

    assert (damaged.row.version, damaged.row.lost) == (1, True)
    assert_published(others)


@pytest.mark.parametrize(
    "lock",
    [
        "SELECT FROM seasons_season WHERE id = {} FOR UPDATE",
        "SELECT FROM leaderboard_publication WHERE season_id = {} FOR UPDATE",
        "LOCK TABLE scores_entry_{}",
    ],
)
def test_one_season_s_lock_is_not_waited_for_together(busy, lock):
    with psycopg.connect(settings.DATABASE_URL) as other:
        other.execute(lock.format(busy[0].season.pk))
        assert busy[0].season.pk in small_versions.publish(ids(busy))

    tasks.publish_many(ids(busy))
    assert_published(busy)


def test_a_season_whose_close_fixed_its_last_version_meanwhile_does_not_pass_it(busy):
    closed, *others = busy

    def close_and_correct():
        closed.lose_lease()
        ok(closed.board.edit(grace_seconds=0))
        ok(closed.board.post(":close"), 202)
        with dying_at("leaderboard.verification.reconciliation.reconcile"):
            closed.board.settle()
        closed.board.correct("ban", "p01")

    with before("seasons.epochs.seal_unlocked", close_and_correct):
        small_versions.publish(ids(busy))

    assert closed.row.version == closed.board.row.high_water == closed.board.row.sealed_epoch
    assert_published(others)


def test_a_board_that_is_added_just_before_the_seal_is_ranked_by_its_own_rules(make_season):
    season = make_season(boards=[])
    season.fill(SCORES)
    season.send("p00", 99)

    def add_board():
        ok(season.edit(boards=[{"board_id": "laps", "order": "asc"}]))
        season.send_batch({"player_id": p, "score": score, "board_id": "laps"} for p, score in (("a", 2), ("b", 1)))

    with before("seasons.epochs.seal_unlocked", add_board):
        assert small_versions.publish([season.row.pk]) == set()

    laps = ok(season.get("leaderboard/top", board_id="laps"))["members"]
    assert [member["player_id"] for member in laps] == ["b", "a"]
    assert season.rebuild().passed


def test_a_bucket_that_outgrows_its_limit_is_split(busy, settings):
    settings.RANKBOOK_BUCKET_LIMIT = 20

    assert small_versions.publish(ids(busy)) == set()

    assert all(len(index.manifest.buckets) > 1 for index in busy)
    assert_published(busy)
