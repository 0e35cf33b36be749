"""Damage is found by the audit, a close or a command, and mended by a rebuild."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from leaderboard import closing, index_connections
from leaderboard.index import writer
from leaderboard.jobs import leases
from leaderboard.models import Publication, Verification
from leaderboard.verification import rebuild, reconciliation
from scores.ledger import epoch_reader
from seasons import lanes
from seasons.common import raw_sql
from seasons.common.errors import Problem
from tests.support.client import ok
from tests.support.index_internals import SCORES, IndexInternals, before, ranks_of

HEAP = {f"z{n:03}": 0 for n in range(100)}  # Its end is in no sample, so only a checksum shows damage there.
SAME_LANE = next(f"x{n}" for n in range(1000) if lanes.of_player(f"x{n}", 64) == lanes.of_player("p03", 64))
RAISE_A_SCORE = "UPDATE {standings} SET score = 500 WHERE player_id = 'p03'"


def swap_a_standing(index, player="z090"):
    live = index.directory(player)[1]
    value = index.redis.hget(live, player)
    index.redis.hset(live, player, value[:-1] + bytes([value[-1] ^ 1]))


def mangle_a_key(index):
    index.redis.zpopmin(index.bucket()[1])
    index.redis.zadd(index.bucket()[1], {b"\x00": 0})


DAMAGE = {
    "bucket": (lambda index: index.swap_a_key(), "shard_checksums"),
    "directory": (swap_a_standing, "shard_checksums"),
    "mangled key": (mangle_a_key, "index_readable"),
    "lost key": (lambda index: index.redis.delete(index.bucket()[1]), "index_readable"),
    "changed row": (lambda index: index.sql(RAISE_A_SCORE), "standings"),
    "deleted row": (lambda index: index.sql("DELETE FROM {standings} WHERE player_id = 'p03'"), "standings"),
    "invented row": (
        lambda index: index.sql(f"UPDATE {{standings}} SET player_id = '{SAME_LANE}' WHERE player_id = 'p03'"),
        "standings",
    ),
}


def failed(index):
    newest = Verification.objects.filter(season=index.season).latest("id")
    return {check["name"] for check in newest.checks if not check["passed"]}


def command(name, season):
    output = StringIO()
    call_command(name, season.id, stdout=output)
    return output.getvalue()


def audit_after(index, hours):
    Publication.objects.filter(pk=index.season.pk).update(audited_at=timezone.now() - timedelta(hours=hours))
    reconciliation.audit_due(timezone.now())


def test_a_season_is_audited_twice_a_day(index):
    audit_after(index, 11)
    assert not index.season.verifications.exists()
    audit_after(index, 13)
    reconciliation.audit_due(timezone.now())
    assert [(run.purpose, run.passed) for run in index.season.verifications.all()] == [("audit", True)]


@pytest.mark.parametrize("damage", ["bucket", "directory", "changed row"])
def test_the_audit_finds_damage_and_has_it_mended(season, index, damage):
    season.fill(HEAP)
    do, check = DAMAGE[damage]
    do(index)

    audit_after(index, 13)

    assert check in failed(index)
    assert (season.get("leaderboard/top").status_code == 200) == (check == "standings")
    assert "rebuild" in index.tick()
    assert season.rebuild().passed
    assert season.ranks() == ranks_of(SCORES | HEAP)
    assert reconciliation.check(season.row, "manual").passed


def test_an_audit_that_outlasts_its_version_does_not_condemn_a_sound_index(season, settings):
    def move_on():
        season.fill({"p00": 99})
        index_connections.for_writes().run(writer.probes(index.manifest, keep_from=2))

    settings.RANKBOOK_RETENTION_SECONDS = 0
    season.fill(SCORES)
    index = IndexInternals(season)
    with before("leaderboard.verification.index_checks._matches_checksum", move_on):
        assert reconciliation.check(season.row, "audit").passed
    assert index.audited() == []


def test_an_audit_overtaken_by_the_close_records_no_failure(season, index):
    with before("leaderboard.verification.index_sample.try_sample", season.close), pytest.raises(Problem):
        reconciliation.check(season.row, "audit")
    assert not index.season.verifications.filter(passed=False).exists()


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_fails_the_close_and_nothing_is_final_until_it_is_mended(season, index, damage):
    season.fill(HEAP)
    do, check = DAMAGE[damage]
    do(index)
    ok(season.edit(grace_seconds=0))
    ok(season.post(":close"), 202)

    season.settle()

    assert check in failed(index)
    assert (season.row.state, season.finals()) == ("closing", [])
    assert index.tick() & {"rebuild", "finalize"} == {"rebuild"}
    assert season.rebuild().passed
    season.settle(timezone.now() + closing.PAUSE_AFTER_FAILURE)
    assert season.row.state == "final"
    assert season.ranks() == ranks_of(SCORES | HEAP)


def test_a_damaged_row_fails_an_amendment_which_follows_once_it_is_mended(season, index):
    season.close()
    index.sql(RAISE_A_SCORE)
    season.correct("ban", "p29")

    season.settle()
    assert (failed(index), len(season.finals())) == ({"standings"}, 1)

    season.settle()
    assert season.ranks() == ranks_of({player: score for player, score in SCORES.items() if player != "p29"})


def test_the_standings_table_is_rebuilt_from_the_ledger(season, index):
    season.correct("ban", "p01")
    season.correct("set_score", "p02", score=77)
    season.correct("set_region", "p04", region="DE")
    season.publish()
    rows = f"SELECT * FROM scores_standing_{index.season.pk} ORDER BY player_id"
    whole = raw_sql.rows(rows)
    index.sql("TRUNCATE {standings}")

    assert "passed every check" in command("rebuild_index", season)

    assert raw_sql.rows(rows) == whole
    assert "standings.repaired" in index.audited()


def test_a_result_folded_onto_a_damaged_row_is_not_published_wrong(make_season):
    season = make_season(policy="sum")
    season.fill(SCORES)
    index = IndexInternals(season)
    index.sql(RAISE_A_SCORE)

    assert season.fill({"p03": 1}) == 1
    assert "disagrees with the ledger" in index.row.rebuild_reason
    assert season.rebuild().passed

    assert season.ranks() == ranks_of({**SCORES, "p03": 4})
    season.fill({"p03": 1})
    assert season.rank("p03")["score"] == 5
    assert reconciliation.check(season.row, "manual").passed


def test_verify_season_exits_0_only_if_every_check_passes(season, index):
    assert command("verify_season", season).endswith("passed every check.\n")
    index.swap_a_key()
    with pytest.raises(CommandError, match="failed its checks") as refusal:
        command("verify_season", season)
    assert refusal.value.returncode == 1
    assert "passed every check" in command("rebuild_index", season)
    season.close()
    assert "ok     revision_1_ledger" in command("verify_season", season)
    index.sql(RAISE_A_SCORE)
    with pytest.raises(CommandError, match="failed its checks"):
        command("verify_season", season)


def test_rebuild_index_exits_1_if_it_cannot_do_the_job(season, index, monkeypatch):
    with (
        before("leaderboard.verification.index_sample.try_sample", lambda: damage_new_index(index)),
        pytest.raises(CommandError),
    ):
        command("rebuild_index", season)
    assert failed(index)
    assert season.ranks() == ranks_of(SCORES)

    monkeypatch.setattr("leaderboard.management.commands.rebuild_index.WAIT_SECONDS", 0)
    with leases.job(index.season.pk), pytest.raises(CommandError, match="still running"):
        command("rebuild_index", season)
    assert season.rebuild().passed
    season.close()
    with pytest.raises(CommandError, match="has no index"):
        command("rebuild_index", season)


def damage_new_index(index):
    index.redis.delete(next(key for key in index.stored() if index.row.building in key and key.endswith(":live")))


@pytest.mark.parametrize(
    "step",
    [
        "verification.verifier.standings",
        "index.builder.build",
        "verification.index_checks.index",
        "verification.rebuild._take_over",
    ],
)
def test_the_old_index_serves_new_results_during_a_rebuild_and_the_new_one_catches_up(season, index, settings, step):
    settings.RANKBOOK_BUCKET_LIMIT = 10
    old, scores = index.row.namespace, dict(SCORES)

    def play():
        for turn in range(2):
            wave = {"p00": 90 + turn, **{f"n{turn}-{n}": n for n in range(12)}}
            scores.update(wave)
            season.fill(wave)
            assert (season.ranks(), index.row.namespace) == (ranks_of(scores), old)

    with before(f"leaderboard.{step}", play):
        result = season.rebuild()

    assert result.passed and result.checks[-1]["name"] == "shadow_reads"
    assert index.row.namespace != old
    assert season.ranks(version=3) == ranks_of(scores)
    assert season.ranks(version=1) == ranks_of(SCORES)


@pytest.mark.parametrize("banned", [False, True], ids=["never played", "everyone banned"])
def test_an_empty_season_is_rebuilt(season, banned):
    index = IndexInternals(season)
    if banned:
        season.send("ada", 1)
        season.correct("ban", "ada")
    season.publish()
    index.redis.delete(*index.stored())
    index.publish_once()

    assert "rebuild" in index.tick()
    assert season.rebuild().passed
    season.fill({"bo": 2})
    assert season.ranks() == [("bo", 2, 1)]


def test_shadow_reads_that_differ_discard_the_old_index(season, index):
    swap_a_standing(index, "p29")
    index.swap_a_key(0)  # Directory and bucket agree, so no reader can tell.
    assert season.rebuild().passed
    assert index.audited() == ["index.rebuild_requested", "index.discarded", "index.rebuilt"]
    assert season.ranks() == ranks_of(SCORES)


def test_a_rebuild_that_is_overtaken_by_another_stops_at_its_next_page(season, index, monkeypatch):
    def another():
        Publication.objects.filter(pk=index.season.pk).update(building="another")

    monkeypatch.setattr(epoch_reader, "PAGE", 10)
    with before("leaderboard.index.builder.build", another), pytest.raises(rebuild.Superseded):
        season.rebuild()
    assert index.namespaces() == {index.row.namespace}


@pytest.mark.parametrize(
    ("lost", "step"),
    [(False, "index.builder._finish"), (True, "index.builder._finish"), (False, "verification.rebuild._take_over")],
)
def test_a_rebuild_that_fills_redis_gives_the_memory_back(season, index, lost, step):
    if lost:
        index.redis.delete(index.bucket()[1])
        season.send("p00", 0)
        assert index.unavailable()
        index.publish_once()
    try:
        with before(f"leaderboard.{step}", lambda: index.redis.config_set("maxmemory", 1)):
            assert not season.rebuild().passed
    finally:
        index.redis.config_set("maxmemory", 0)

    assert failed(index) == {"memory"}
    assert index.namespaces() == (set() if lost else {index.row.namespace})
    assert ("rebuild" in index.tick()) == lost
    assert season.rebuild().passed
    assert season.ranks() == ranks_of(SCORES)
