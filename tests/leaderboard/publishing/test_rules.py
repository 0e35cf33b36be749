"""The rules without which publishing could give a wrong rank, or never recover."""

import time
from unittest import mock

import pytest
from django.db import OperationalError, transaction

from leaderboard import index_connections
from leaderboard.index import pointer, scripts, writer
from leaderboard.index.errors import Lost
from leaderboard.publishing import current_version
from seasons import epochs
from tests.support.client import ok
from tests.support.index_internals import SCORES, IndexInternals, before, dying_at, ranks_of

LEADER = {**SCORES, "p00": 99}


def test_sealed_epochs_are_published_one_at_a_time_in_order(season, index):
    for score in (40, 50, 60):
        season.send("p00", score)
        epochs.seal(season.row)
    season.send("p00", 70)

    index.publish_once()

    assert (index.row.version, season.row.sealed_epoch) == (4, 4)
    assert [season.rank("p00", version=version)["score"] for version in (1, 2, 3, 4)] == [0, 40, 50, 60]


def test_nothing_is_sealed_while_an_epoch_is_unpublished(season, index):
    for score in (40, 50, 60):
        season.send("p00", score)
        with dying_at("leaderboard.index.writer.complete"):
            index.publish_once()
        assert (index.row.version, season.row.sealed_epoch) == (1, 2)
    assert season.publish() == 3


def test_a_publisher_that_stalled_while_the_high_water_mark_was_fixed_does_not_pass_it(season, index):
    def close_and_correct():
        index.lose_lease()
        ok(season.edit(grace_seconds=0))
        ok(season.post(":close"), 202)
        with dying_at("leaderboard.verification.reconciliation.reconcile"):
            season.settle()
        season.correct("ban", "p01")

    with before("leaderboard.publishing.current_version.current", close_and_correct):
        index.publish_once()

    assert index.row.version == season.row.high_water


def test_a_key_that_stays_the_same_is_not_written(season, index):
    undone = index.redis.zcard(index.bucket()[2])
    season.correct("set_region", "p05", region="DE")
    season.correct("ban", "p06")
    season.correct("unban", "p06")
    season.publish()

    assert index.redis.zcard(index.bucket()[2]) == undone + 1  # only p05's key on the regional board
    assert index.marker(index.directory("p06"), "begun") == 1
    assert season.ranks(version=1) == season.ranks() == ranks_of(SCORES)
    assert season.ranks(region="DE") == [("p05", 5, 1)]


@pytest.mark.parametrize("script", [scripts.change_directory, scripts.change_bucket], ids=["directory", "bucket"])
def test_a_shard_that_lost_some_of_its_changes_fails_verification(season, index, monkeypatch, script):
    """As after a failover between two calls. No size changes, so only the count and checksum of changes can tell."""
    monkeypatch.setattr(writer, "CHUNK", 1)
    shard_of = index.manifest.directory_shard_of
    twins = [f"t{n}" for n in range(1000) if shard_of(f"t{n}".encode()) == 0][:2]
    season.fill(dict.fromkeys(twins, 40))
    season.send_batch([{"player_id": player, "score": 50} for player in twins])
    calls = writer._calls

    def all_but_one(*args):
        made = calls(*args)
        made.remove(next(call for call in made if call[1] == script.sha))
        return made

    with mock.patch.object(writer, "_calls", all_but_one):
        index.publish_once()

    assert (index.row.version, index.row.lost) == (2, True)
    assert "took other changes" in index.row.rebuild_reason
    assert season.rebuild().passed
    assert season.ranks() == ranks_of(SCORES | dict.fromkeys(twins, 50))


@pytest.mark.parametrize("kind", ["directory", "buckets"])
def test_a_shard_checks_the_number_of_its_changes_even_if_the_checksum_fits(index, kind):
    store, base = index_connections.for_writes(), index.manifest
    tally = writer.apply(store, base, [[("new", None, None, None, 5, 0, None)]])
    [delta] = getattr(tally, kind).values()
    delta.changes += 1

    with pytest.raises(Lost, match="wrong number of changes"):
        writer.complete(store, base, tally, sealed_at=0, keep_from=0)


def test_only_verifying_a_shard_marks_it_completed(season, index):
    season.send("p00", 99)
    with dying_at("leaderboard.index.writer.complete"):
        index.publish_once()
    index_connections.for_writes().run(writer.probes(index.manifest, keep_from=1))

    for shard in (index.bucket(), index.directory("p00")):
        assert (index.marker(shard, "begun"), index.marker(shard, "completed")) == (2, 1)
    assert season.ranks() == ranks_of(SCORES)
    assert season.publish() == index.marker(index.bucket(), "completed") == 2
    assert season.ranks() == ranks_of(LEADER)


def test_every_attempt_at_a_split_or_a_rebuild_uses_new_names(season, index, settings):
    settings.RANKBOOK_BUCKET_LIMIT = 20
    season.send("p00", 99)
    for job in (index.publish_once, season.rebuild):
        old = index.stored()
        with dying_at("leaderboard.index.builder._finish"):
            job()
        abandoned = index.stored() - old
        job()
        manifest = index.manifest
        named = {key for shard in manifest.buckets + manifest.directory for key in manifest.keys_of(shard)}
        assert abandoned and not abandoned & named
        assert len(manifest.buckets) > 1
        assert season.ranks() == ranks_of(LEADER)


@pytest.mark.parametrize("gone", [[0], [1], [2], [0, 1, 2]], ids=["markers", "content", "undo", "all"])
@pytest.mark.parametrize("kind", ["bucket", "directory"])
def test_a_missing_key_is_not_taken_for_an_empty_one(season, index, kind, gone):
    keys = index.bucket() if kind == "bucket" else index.directory("p07")
    assert index.redis.delete(*(keys[place] for place in gone)) == len(gone)

    assert index.unavailable("players/p07/rank")
    assert "publish" in index.tick()
    index.publish_once()
    assert index.tick() == {"rebuild"}
    assert season.rebuild().passed
    assert season.ranks() == ranks_of(SCORES)


def test_a_shard_that_went_back_in_time_is_not_read(season, index):
    earlier = index.copy(index.bucket())
    season.fill({"p00": 99})
    index.put_back(earlier)

    assert index.unavailable()
    assert season.ranks(version=1) == ranks_of(SCORES)


def test_the_row_and_the_pointer_go_forward_by_sequence_though_a_rebuild_keeps_the_version(season, index):
    old_row, old_manifest, old_pointer = index.row, index.manifest, index.pointer
    season.rebuild()
    new = index.pointer
    assert (new.version, new.sequence) == (old_pointer.version, old_pointer.sequence + 1)

    assert not current_version.flip(old_row, old_manifest, old_manifest)
    assert not index_connections.for_writes().one(pointer.move(index.season.uid, old_pointer))
    assert index.pointer == new
    assert index.row.namespace != old_manifest.namespace


def test_version_0_has_a_pointer_before_version_1_is_current_though_its_creator_died(season):
    index = IndexInternals(season)
    season.send("ada", 1)
    with dying_at("leaderboard.index.pointer.move"):
        index.publish_once()
    seen = []

    with before("leaderboard.publishing.current_version.flip", lambda: seen.append(index.pointer)):
        index.publish_once()

    assert [found.version for found in (*seen, index.pointer)] == [0, 1]


def test_a_version_0_that_is_rolled_back_leaves_no_pointer(season):
    index = IndexInternals(season)
    with transaction.atomic():
        current_version.current(index.season)
        transaction.set_rollback(True)

    assert index.pointer is None


def test_an_idle_tick_puts_the_pointer_back_with_a_new_heartbeat(season, index):
    index.redis.delete(index.pointer_key)
    assert index.unavailable()
    started = time.time()

    index.tick()

    assert index.pointer.fresh_at >= started
    assert season.ranks() == ranks_of(SCORES)


def test_a_failed_seal_does_not_refresh_the_heartbeat(season, index):
    index.redis.hset(index.pointer_key, "fresh_at", time.time() - 6)
    season.send("p00", 99)
    index.backdate_writes(6)

    assert index.tick() == {"publish"}
    with mock.patch.object(epochs, "seal", side_effect=OperationalError), pytest.raises(OperationalError):
        index.publish_once()

    assert season.rank("p00")["stale"]


def test_rebuilding_an_idle_season_keeps_its_heartbeat(season, index):
    index.tick()
    fresh_at = index.pointer.fresh_at
    season.rebuild()
    assert index.pointer.fresh_at == fresh_at


def test_a_shard_that_fails_against_an_outdated_manifest_is_not_lost(season, index):
    def overtake():
        index.lose_lease()
        season.publish()
        season.fill({"p00": 100})

    season.send("p00", 99)
    with (
        before("leaderboard.index.writer.complete", overtake),
        mock.patch.object(current_version, "mark_lost", wraps=current_version.mark_lost) as mark_lost,
    ):
        index.publish_once()

    assert mark_lost.called
    assert (index.row.version, index.row.lost, index.audited()) == (3, False, [])


def test_no_shard_is_trimmed_past_its_own_completed_version(season, index):
    season.send("p00", 99)
    with dying_at("leaderboard.index.writer.complete"):
        index.publish_once()

    index_connections.for_writes().run(writer.probes(index.manifest, keep_from=1000))

    assert index.marker(index.bucket(), "oldest") == 1
    assert season.ranks() == ranks_of(SCORES)
    assert season.publish() == 2


def test_an_index_that_is_ahead_of_the_database_is_discarded(season, index):
    backup = index.row
    season.fill({"p00": 98})
    season.fill({"p00": 99})
    backup.save()

    assert index.tick() == {"publish"}
    index.publish_once()

    assert index.audited() == ["index.discarded"]
    assert index.unavailable()
    assert season.rebuild().passed
    assert season.publish() > 3
    assert season.ranks() == ranks_of(LEADER)
