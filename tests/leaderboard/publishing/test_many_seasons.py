"""An idle season costs the tick nothing, and busy ones share tasks. Neither may cost a guarantee."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import psycopg
import pytest
from django.conf import settings as django_settings
from django.db import connection

from leaderboard import index_connections, tasks
from leaderboard.index import heartbeat, pointer
from leaderboard.index.store import Store
from leaderboard.models import Publication
from leaderboard.publishing import publisher, scheduler
from leaderboard.reads import snapshots
from seasons import locks
from seasons.models import PendingEpoch
from tests.support.index_internals import SCORES, IndexInternals, before, dying_at, ranks_of


def is_stale(index):
    """As a reader sees it once the pointer's own time has grown old."""
    index.redis.hset(index.pointer_key, "fresh_at", time.time() - 60)
    return index.board.rank("p01")["stale"]


def tick_elsewhere(index):
    """A tick whose turn it is to probe some other season, or none."""
    with mock.patch.object(scheduler, "_next_header", lambda held, at: held._replace(at=at, probed_season=0)):
        return index.tick()


@pytest.fixture
def idle(index):
    assert index.tick() == set()
    return index


@pytest.fixture
def handed_off():
    with mock.patch.object(tasks.publish, "delay") as delay:
        yield lambda: [call.args[0] for call in delay.call_args_list]


@contextmanager
def open_write(season):
    with psycopg.connect(django_settings.DATABASE_URL, cursor_factory=psycopg.ClientCursor) as writer:
        writer.execute(locks.SHARED, {"season": season.pk})
        yield writer


def test_a_tick_does_not_touch_an_idle_season_and_yet_it_stays_fresh(idle):
    with mock.patch.object(Store, "run", autospec=True, side_effect=Store.run) as run:
        assert tick_elsewhere(idle) == set()

    assert run.called
    assert idle.season.uid not in str([call.args[1] for call in run.call_args_list])
    assert not PendingEpoch.objects.filter(season=idle.season).exists()
    assert not is_stale(idle)


def test_an_idle_season_is_stale_once_the_ticks_stop(idle):
    idle.redis.hset(heartbeat.KEY, "at", time.time() - snapshots.STALE_SECONDS - 1)
    assert is_stale(idle)


def test_a_season_that_was_idle_is_stale_only_when_its_new_result_has_waited_too_long(season, idle):
    season.send("p00", 99)
    assert tick_elsewhere(idle) == {"publish"}
    assert not is_stale(idle)

    idle.backdate_writes(snapshots.STALE_SECONDS + 1)
    tick_elsewhere(idle)
    assert is_stale(idle)

    season.publish()
    assert tick_elsewhere(idle) == set()
    assert not is_stale(idle)


def test_a_pointer_that_went_back_in_time_is_not_fresh(season, idle):
    earlier = idle.copy([idle.pointer_key])
    season.fill({"p00": 99})
    tick_elsewhere(idle)
    idle.put_back(earlier)
    tick_elsewhere(idle)

    assert is_stale(idle)


def test_a_heartbeat_that_went_back_in_time_with_a_pointer_has_both_put_right(season, idle):
    earlier = idle.copy([idle.pointer_key, heartbeat.KEY])
    season.fill({"p00": 99})
    tick_elsewhere(idle)
    idle.put_back(earlier)

    tick_elsewhere(idle)

    assert season.rank("p00")["score"] == 99
    assert not is_stale(idle)


def test_an_emptied_redis_is_noticed_by_the_next_tick_without_a_read(idle):
    idle.redis.delete(heartbeat.KEY, *idle.stored())

    assert tick_elsewhere(idle) == tick_elsewhere(idle) == {"publish"}
    idle.publish_once()
    assert "rebuild" in tick_elsewhere(idle)


def test_a_version_whose_publisher_died_before_the_pointer_is_served_after_the_next_tick(season, idle):
    season.send("p00", 99)
    with dying_at("leaderboard.index.pointer.move"):
        idle.publish_once()

    assert tick_elsewhere(idle) == set()
    assert season.rank("p00")["score"] == 99


def test_a_tick_that_dies_before_the_heartbeat_leaves_the_work_for_the_next(season, idle):
    season.fill({"p00": 99})
    with dying_at("leaderboard.index.heartbeat.write"):
        tick_elsewhere(idle)
    assert is_stale(idle)

    tick_elsewhere(idle)
    assert not is_stale(idle)


def test_a_tick_that_was_overtaken_does_not_write_its_old_findings(season, idle):
    def overtake():
        season.fill({"p00": 99})
        tick_elsewhere(idle)

    season.send("p00", 98)
    with before("leaderboard.index.heartbeat.write", overtake):
        tick_elsewhere(idle)

    assert not is_stale(idle)


@pytest.mark.parametrize("final", [False, True])
def test_entries_that_an_older_release_wrote_are_found_by_the_first_tick(season, idle, final):
    if final:
        season.close()
    season.correct("ban", "p29")
    PendingEpoch.objects.filter(season=idle.season).delete()
    idle.redis.delete(heartbeat.KEY)

    assert tick_elsewhere(idle) == tick_elsewhere(idle) == {"finalize" if final else "publish"}


def test_a_final_is_visited_only_while_a_correction_waits(season, idle):
    season.close()
    assert tick_elsewhere(idle) == set()
    season.correct("ban", "p29")
    assert tick_elsewhere(idle) == {"finalize"}

    season.settle()

    assert tick_elsewhere(idle) == set()
    assert not PendingEpoch.objects.filter(season=idle.season).exists()
    assert not idle.redis.hexists(heartbeat.KEY, idle.season.uid)


def test_a_new_season_gets_its_first_version_without_a_result(make_season, idle):
    assert tick_elsewhere(IndexInternals(make_season())) == {"publish"}


def test_probing_reaches_each_season_in_turn_and_keeps_its_place_through_a_sweep(make_season, idle):
    later = IndexInternals(make_season())
    later.board.fill(SCORES)
    later.redis.delete(*later.bucket())
    idle.redis.hset(heartbeat.KEY, mapping={"probed_season": idle.season.pk - 1, "probe_round": 0})

    assert later.tick() == set()
    heartbeat.drop_token(index_connections.for_writes())
    later.tick()

    assert later.season.uid in pointer.check_requests(index_connections.for_reads())
    assert later.tick() == {"publish"}
    later.tick()
    assert heartbeat.header(index_connections.for_reads()).probe_round >= 1


def test_among_many_busy_seasons_each_waits_until_its_oldest_result_is_a_moment_old(season, idle, monkeypatch):
    monkeypatch.setattr(scheduler, "GATHERING_SECONDS", 600)
    season.send("p00", 99)
    assert tick_elsewhere(idle) == {"publish"}

    monkeypatch.setattr(scheduler, "CROWDED_SEASONS", 0)
    assert tick_elsewhere(idle) == set()
    idle.backdate_writes(600)
    assert tick_elsewhere(idle) == {"publish"}
    idle.backdate_writes(-1200)  # The database's clock is ahead.
    assert tick_elsewhere(idle) == {"publish"}


def test_a_writer_does_not_wait_for_another_that_has_noted_the_same_epoch(season, idle):
    with open_write(idle.season) as writer:
        writer.execute("INSERT INTO seasons_pendingepoch (season_id, epoch) VALUES (%s, 2)", [idle.season.pk])
        season.send("p00", 98)
        season.send("p00", 99)
        writer.rollback()

    assert PendingEpoch.objects.filter(season=idle.season).count() == 1
    assert tick_elsewhere(idle) == {"publish"}


def test_one_task_publishes_the_small_seasons_and_hands_off_the_rest(make_season, handed_off, monkeypatch):
    monkeypatch.setattr(publisher, "SMALL_ENTRIES", 10)
    boards = small, other, locked, large, doubted, failing = [make_season() for _ in range(6)]
    for board in boards:
        if board is not failing:  # Without a version 0, that one is not published together with the others.
            board.publish()
        board.send("ada", 1)
    large.send_batch([{"player_id": player, "score": score} for player, score in SCORES.items()])
    pointer.request_check(index_connections.for_writes(), doubted.row.uid)
    quick, failing_id = publisher.publish_if_quick, failing.row.pk
    monkeypatch.setattr(publisher, "publish_if_quick", lambda row: 1 / 0 if row.pk == failing_id else quick(row))

    with open_write(locked.row), ThreadPoolExecutor(1) as worker:
        worker.submit(tasks.publish_many, [board.row.pk for board in boards]).result()
        worker.submit(lambda: connection.close()).result()

    assert small.ranks() == other.ranks() == [("ada", 1, 1)]
    assert sorted(handed_off()) == [board.row.pk for board in (locked, large, doubted, failing)]
    assert not Publication.objects.filter(pk__in=handed_off(), version__gt=0).exists()
    publisher.publish(large.row.pk)
    assert large.ranks() == ranks_of(SCORES | {"ada": 1})


@pytest.mark.parametrize(("seasons", "sizes"), [(3, []), (60, [25, 25, 10])])
def test_a_tick_queues_many_seasons_in_few_tasks(idle, handed_off, seasons, sizes):
    due = scheduler.Due(publish=list(range(seasons)))
    with (
        mock.patch.object(scheduler, "find_work", return_value=due),
        mock.patch.object(tasks.publish_many, "apply_async") as many,
    ):
        tasks.tick()

    batches = [call.args[0][0] for call in many.call_args_list]
    assert [len(batch) for batch in batches] == sizes
    assert handed_off() + [season_id for batch in batches for season_id in batch] == due.publish
