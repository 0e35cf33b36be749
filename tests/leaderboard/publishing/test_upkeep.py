"""What keeps the index small: trimming, splitting and sweeping. And large epochs, in one process."""

from unittest import mock

import pytest
from django.utils import timezone

from leaderboard import closing
from leaderboard.finals import rows
from leaderboard.index import writer
from leaderboard.jobs import leases
from leaderboard.publishing import apply_epoch, garbage_collection, publisher, scheduler
from scores.ledger import epoch_reader
from seasons.common import raw_sql
from seasons.common.errors import Problem
from tests.support.client import code
from tests.support.index_internals import SCORES, IndexInternals, dying_at, ranks_of
from tests.support.stack import wait_for


def test_a_version_past_retention_is_gone_and_its_changes_are_trimmed(season, settings):
    settings.RANKBOOK_RETENTION_SECONDS = 0
    season.fill(SCORES)
    index = IndexInternals(season)
    season.fill({"p00": 98})
    settings.RANKBOOK_RETENTION_SECONDS = 600
    season.fill({"p00": 99})

    assert code(season.get("leaderboard/top", version=1)) == (410, "version_expired")
    assert season.rank("p00", version=2)["score"] == 98
    assert index.redis.zcard(index.bucket()[2]) == 2  # what leads from version 3 back to 2


def test_ticks_trim_an_idle_season_and_its_current_version_stays(season, settings):
    settings.RANKBOOK_RETENTION_SECONDS = 0
    season.fill(SCORES)
    index = IndexInternals(season)
    assert any(key.endswith(":undo") for key in index.stored())

    for second in range(9):  # Each turn takes eight of the 65 shards.
        scheduler._probe(index.season, index.row, second)

    assert not any(key.endswith(":undo") for key in index.stored())
    assert season.ranks() == ranks_of(SCORES)


def test_a_split_bucket_serves_the_old_versions_until_it_expires(season, index, settings):
    whole = index.bucket()
    settings.RANKBOOK_BUCKET_LIMIT = 20
    season.fill({"p00": 99})

    assert [bucket.size for bucket in index.manifest.buckets] == [10, 10, 10]
    assert season.ranks(version=1) == ranks_of(SCORES)
    assert all(index.redis.ttl(key) > settings.RANKBOOK_RETENTION_SECONDS for key in whole)


def test_a_bucket_that_takes_most_of_the_writes_splits_before_it_is_full(season, settings):
    settings.RANKBOOK_BUCKET_LIMIT = 4000
    index = IndexInternals(season)
    for wave in range(2):
        season.fill({f"p{wave}-{n}": n for n in range(600)})
    assert [bucket.size for bucket in index.manifest.buckets] == [1200]

    season.fill({f"p0-{n}": 1000 + n for n in range(600)})

    assert [bucket.size for bucket in index.manifest.buckets] == [600, 600]
    assert season.rank("p1-599")["rank"] == 601


def test_sweeping_removes_what_no_manifest_names_and_nothing_else(season, index, settings):
    settings.RANKBOOK_BUCKET_LIMIT = 20
    season.send("p00", 99)
    old = index.stored()
    with dying_at("leaderboard.index.builder._finish"):
        index.publish_once()
    abandoned = index.stored() - old
    garbage_collection.sweep(index.season)
    assert abandoned <= index.lasting()  # The attempt could still be alive.

    with dying_at("leaderboard.publishing.current_version.retire"):
        index.publish_once()
    strays = [f"rb:{{{index.season.uid}.gone.d1}}:live", "rb:{0123456789ab.gone.d1}:live"]
    index.redis.mset(dict.fromkeys([*strays, "rb:{not ours}"], 1))
    garbage_collection.sweep()

    manifest = index.manifest
    named = {key for shard in manifest.buckets + manifest.directory for key in manifest.keys_of(shard)}
    current = {index.pointer_key, f"rb:{{{index.season.uid}}}:manifest:{index.row.digest}"}
    assert index.lasting() == (named & index.stored()) | current
    assert not index.redis.exists(*strays)
    assert index.redis.delete("rb:{not ours}")
    assert season.ranks(version=1) == ranks_of(SCORES)
    assert season.ranks() == ranks_of({**SCORES, "p00": 99})


def test_a_final_season_keeps_no_key_and_gets_no_new_index(season, index):
    open_season = season.row
    season.close()
    with mock.patch("seasons.models.Season.objects.get", return_value=open_season), pytest.raises(Problem):
        index.publish_once()  # a publisher that read the season, and then slept through the close
    assert index.stored() == set()


def test_rows_of_an_old_revision_that_a_dead_worker_left_are_dropped(season, index):
    def kept():
        return raw_sql.rows("SELECT to_regclass(%(name)s)", {"name": rows.table(index.season.pk, 1)})[0][0]

    season.close()
    season.correct("ban", "p29")
    with dying_at("leaderboard.finals.rows.drop_superseded"):
        season.settle()
    assert kept()

    closing.drop_superseded_rows()

    assert not kept()
    assert season.rank("p28")["rank"] == 1


def test_a_backlog_is_applied_a_page_at_a_time(season, index, monkeypatch):
    monkeypatch.setattr(epoch_reader, "PAGE", 50)
    backlog = {f"n{n}": n for n in range(400)}
    season.send_batch([{"player_id": player, "score": score} for player, score in backlog.items()])

    with mock.patch.object(writer, "_calls", wraps=writer._calls) as calls:
        season.publish()

    assert max(len(call.args[1]) for call in calls.call_args_list) <= 51
    assert season.ranks() == ranks_of(SCORES | backlog)


def test_a_large_epoch_is_not_flipped_while_another_worker_has_a_part(season, index, settings):
    settings.RANKBOOK_PART_ENTRIES = 10
    raised = {player: score + 100 for player, score in SCORES.items()}
    season.send_batch([{"player_id": player, "score": score} for player, score in raised.items()])
    offered = []
    with dying_at("leaderboard.publishing.apply_epoch._collect"):
        publisher.publish(index.season.pk, spread=lambda *part: offered.append(part))
    assert offered == [(2, 1, 3), (2, 2, 3)]
    publisher.publish_part(index.season.pk, 2, 1, 3)

    with leases.lease(apply_epoch._name(index.season, index.manifest, 2, 3)):
        index.publish_once()
    assert season.ranks() == ranks_of(SCORES)

    assert season.publish() == 2
    assert season.ranks() == ranks_of(raised)


def test_the_scores_of_a_part_may_add_up_to_more_than_64_bits(make_season, settings):
    settings.RANKBOOK_PART_ENTRIES, highest = 2500, 2**53 - 1
    season = make_season(max_score=highest)
    season.send_batch([{"player_id": f"p{number}", "score": highest} for number in range(5000)])
    index = IndexInternals(season)
    with dying_at("leaderboard.index.writer.complete"):
        index.publish_once()
    assert season.publish() == 1  # This run reads the parts' tallies from the cache.
    assert int(index.manifest.score_sum) == 5000 * highest


def test_parts_applied_before_a_restore_do_not_count_for_another_epoch_of_that_number(season, index, settings):
    settings.RANKBOOK_PART_ENTRIES = 1
    season.send_batch([{"player_id": player, "score": 99} for player in ("p00", "p01")])
    with dying_at("leaderboard.index.writer.complete"):
        index.publish_once()

    with (
        mock.patch("seasons.epochs.sealed_at", return_value=timezone.now()),
        mock.patch.object(epoch_reader, "net_changes", return_value=[[("p02", 2, 0, None, 99, 0, None)]]),
    ):
        index.publish_once()

    assert (index.row.version, index.row.lost) == (1, True)


def test_an_epoch_that_rewrites_most_of_the_board_is_built_as_a_rebuild(season, index, settings):
    settings.RANKBOOK_REBUILD_ENTRIES = 10
    raised = {player: score + 100 for player, score in SCORES.items()}

    assert season.fill(raised) == 1
    assert "rebuild" in index.tick()
    assert season.rebuild().passed

    assert season.ranks(version=2) == ranks_of(raised)
    assert season.ranks(version=1) == ranks_of(SCORES)


def test_a_lease_is_taken_back_after_redis_has_lost_it(index):
    with leases.job(index.season.pk):
        index.redis.delete(f"rankbook:lease:job:{index.season.pk}")
        wait_for(lambda: index.redis.exists(f"rankbook:lease:job:{index.season.pk}"))
        with leases.job(index.season.pk) as held:
            assert not held
    with leases.job(index.season.pk) as held:
        assert held


def test_a_read_in_the_middle_of_a_seasons_first_version_is_answered(season, monkeypatch):
    replies, query = [], raw_sql.rows

    def then_read(sql, *params):
        rows = query(sql, *params)
        if sql == raw_sql.load("leaderboard.publishing", "flip"):
            replies.append(season.get("players/mia/rank"))
        return rows

    season.send("mia", 5)
    monkeypatch.setattr(raw_sql, "rows", then_read)
    season.publish()
    assert [(reply.status_code, reply.json().get("leaderboard_version")) for reply in replies] == [(200, 0)]
