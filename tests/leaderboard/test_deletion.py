"""Deleting a test season or series, and the guards that keep every other."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from leaderboard import deletion, index_connections, tasks
from leaderboard.archives import archiving
from leaderboard.models import Delivery, Verification, Webhook
from leaderboard.uploads.models import Upload
from scores.corrections import disputes
from scores.ledger import partitions
from scores.models import SeriesBan
from seasons import catalog
from seasons.common import raw_sql
from seasons.models import AuditEvent, DeletedId, Event, Season, Series
from tests.support.admin_client import AdminClient, words
from tests.support.client import Board, code, ok, unique
from tests.support.factories import from_now
from tests.support.html_forms import submit

RULES = {"late_policy": "review", "boards": [{"board_id": "lap"}], "show_metadata": True}
LEAGUE = {"divisions": [{"name": "bronze"}], "cohort_size": 10}
THROUGH_OTHERS = ("scores_disputenote", "leaderboard_payout", "leaderboard_payoutvoid")


def delete(season):
    return season.api.delete(f"/internal/v1/seasons/{season.id}")


def make_series(api, **fields):
    name = ok(api.post("/internal/v1/series", json={"series_id": unique(), "cron": "monthly", **fields}), 201)[
        "series_id"
    ]
    return Board(api, name)


def play_to_the_end(season):
    """Leave a row in every table that a season can have one in while it is not archived."""
    (
        season.send("mia", 7, event_id="m1", metadata={"car": 1}),
        season.send("zed", 5),
        season.send("mia", 3, board_id="lap"),
    )
    season.apply("mia", 8, event_id="m1")
    season.publish()
    season.close()
    season.send("ada", 1)
    season.correct("set_score", "zed", score=9)
    season.settle()
    ok(season.post("finals/1/payouts", {"reference": "paid"}), 201)
    assert season.post("finals/1/payouts:void", {"reference": "paid", "reason": "A mistake."}).is_success
    by = {"actor": "tests", "now": timezone.now()}
    dispute = disputes.open_dispute(season.row, "mia", reason="A test.", **by)
    disputes.add_note(dispute, "Seen.", **by)
    disputes.uphold(dispute, **by)
    return season


def archive(season, folder):
    archiving.archive(season.row, folder, actor="tests", now=timezone.now(), say=lambda _: None)


def tables_with_rows_of(season_pk):
    """Every table that has a `season_id` is looked at, so one that is added later is too."""
    listed = "SELECT table_name::text FROM information_schema.columns WHERE column_name = 'season_id'"
    others = rf"^(scores_entry|scores_standing|leaderboard_finalrow)_(?!{season_pk}(_|$))"
    tables = [name for (name,) in raw_sql.rows(f"{listed} AND table_name !~ %(others)s", {"others": others})]
    own = {name for name in tables if name[-1].isdigit()}
    shared = set(tables) - own - {"scores_entry", "scores_standing", "leaderboard_finalrow"}
    return own | {t for t in shared if raw_sql.scalar(f"SELECT EXISTS (SELECT FROM {t} WHERE season_id = {season_pk})")}


def index_keys(row):
    return list(index_connections.for_writes().keys(f"rb:{{{row.uid}*"))


@pytest.fixture(scope="module")
def kept(api):
    return play_to_the_end(Board.create(api, league=LEAGUE, **RULES))


@pytest.mark.parametrize("archived", [False, True])
def test_a_test_season_goes_whole_and_leaves_only_its_audit_trail(make_season, kept, archived, tmp_path):
    season = play_to_the_end(make_season(test=True, league=LEAGUE, **RULES))
    if archived:
        archive(season, tmp_path)
    row, others = season.row, tables_with_rows_of(kept.row.pk)
    webhook = Webhook.objects.create(name=unique(), url="https://rewards.example.com/", active=False)
    Delivery.objects.create(webhook=webhook, event=Event.objects.filter(payload__season_id=season.id).first())
    upload = Upload.objects.create(target=season.id, size=1, options={}, ended_at=timezone.now())
    upload.chunks.create(number=0, data=b"x")
    assert len(tables_with_rows_of(row.pk)) > 15
    assert delete(season).status_code == 204
    assert tables_with_rows_of(row.pk) == {"seasons_auditevent"}
    assert not Event.objects.filter(payload__season_id=season.id) and not Upload.objects.filter(target=season.id)
    assert not webhook.deliveries.exists()
    webhook.delete()
    last = AuditEvent.objects.filter(season_id=row.pk).latest("id")
    assert (last.action, last.actor, last.details["season_id"]) == ("season.deleted", "key:tests", season.id)
    assert tables_with_rows_of(kept.row.pk) == others
    assert kept.ranks() == [("zed", 9, 1), ("mia", 7, 2)]


def test_a_live_season_loses_its_index_and_every_route_says_that_it_is_gone(make_season):
    season = make_season(test=True)
    season.fill({"mia": 1})
    row = season.row
    assert index_keys(row) and ok(season.get(""))["test"]
    assert delete(season).status_code == 204
    assert not index_keys(row)
    for reply in (season.get("leaderboard/top"), season.apply("mia", 2), season.edit(name="x"), delete(season)):
        assert code(reply) == (404, "season_not_found")
    for task in (tasks.publish, tasks.finalize, tasks.rebuild_index, tasks.verify_season):
        task(row.pk)
    assert tables_with_rows_of(row.pk) == {"seasons_auditevent"}


@pytest.mark.parametrize("final", [False, True])
def test_a_process_that_has_not_heard_of_the_deletion_fails_cleanly(make_season, monkeypatch, final):
    season = make_season(test=True)
    season.fill({"mia": 1})
    if final:
        season.close()
    cached = season.row
    delete(season)
    monkeypatch.setattr(catalog._known, "get", lambda *_, **__: cached)
    for reply in (
        season.apply("mia", 2),
        season.request_correction("ban", "mia"),
        season.post(":close"),
        delete(season),
    ):
        assert code(reply) == (404, "season_not_found")
    reply = season.get("players/mia/rank")
    assert reply.status_code in (200, 404, 503) and reply.json().get("rank") is None


def test_a_season_that_never_had_an_entry_can_go_even_from_an_archive(make_season, tmp_path):
    refused, archived = make_season(), make_season()
    refused.apply("mia", -1)
    archived.close()
    archive(archived, tmp_path)
    assert [delete(season).status_code for season in (refused, archived)] == [204, 204]


def test_any_other_season_is_refused(make_season, kept, tmp_path):
    only_a_ban, archived = make_season(), make_season()
    only_a_ban.correct("ban", "mia")
    archived.fill({"mia": 1})
    archived.close()
    archive(archived, tmp_path)
    for season in (kept, only_a_ban, archived):
        assert code(delete(season)) == (409, "not_deletable")
        with pytest.raises(IntegrityError, match="permanent"):
            DeletedId.objects.create(slug=season.id, season_pk=season.row.pk, at=timezone.now())


def test_a_first_result_that_commits_just_before_the_lock_stops_the_deletion(season, monkeypatch):
    lock = deletion.locks.for_changing

    def after_a_result(row):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(lambda: (season.send("mia", 1), connection.close())).result()
        return lock(row)

    with monkeypatch.context() as patch:
        patch.setattr(deletion.locks, "for_changing", after_a_result)
        assert code(delete(season)) == (409, "not_deletable")
    season.publish()
    assert season.ranks() == [("mia", 1, 1)]


def test_test_is_fixed_at_creation(api, season):
    series = make_series(api)
    for reply in (season.edit(test=True), api.patch(f"/internal/v1/series/{series.id}", json={"test": True})):
        assert ok(reply, 400)["detail"] == "test: is fixed at creation."
    for model, name in ((Season, season.id), (Series, series.id)):
        with pytest.raises(IntegrityError, match="permanent"):
            model.objects.filter(slug=name).update(test=True)


def test_a_series_goes_with_all_its_periods_and_a_period_never_alone(api):
    test, real, unplayed = make_series(api, test=True), make_series(api), make_series(api)
    for series in (test, real):
        series.send("mia", 1, finished_at=from_now(0))
        series.correct("ban", "zed", whole_series=True)
    periods = list(Season.objects.filter(series__slug=test.id))
    assert [period.test for period in periods] == [True, True]
    assert code(delete(test)) == code(delete(Board(api, periods[1].slug))) == (409, "season_in_series")
    replies = [api.delete(f"/internal/v1/series/{series.id}") for series in (test, real, unplayed, test)]
    assert [reply.status_code for reply in replies] == [204, 409, 204, 404]
    assert [tables_with_rows_of(period.pk) for period in periods] == [{"seasons_auditevent"}] * 2
    assert [Board(api, name).get("").status_code for name in (test.id, periods[0].slug, real.id)] == [404, 404, 200]
    assert SeriesBan.objects.filter(series__slug=real.id).exists()
    assert AuditEvent.objects.filter(action="series.deleted", details__series_id=test.id).count() == 1


def test_an_id_is_never_used_again(api, make_season):
    season, series, stem = make_season(), make_series(api), unique()
    period = ok(series.get(""))["season_id"]
    delete(season), delete(make_season(season_id=f"{stem}-2999-01-01")), api.delete(f"/internal/v1/series/{series.id}")
    for name in (season.id, series.id, period):
        assert "never used again" in ok(api.post("/internal/v1/seasons", json={"season_id": name}), 409)["detail"]
        for model in (Season, Series):
            with pytest.raises(IntegrityError, match="both deleted and in use"):
                model.objects.create(slug=name)
    for name in (season.id, series.id, stem):
        reply = api.post("/internal/v1/series", json={"series_id": name, "cron": "daily"})
        assert "never used again" in ok(reply, 409)["detail"]


def test_a_late_result_for_a_deleted_next_season_is_held(make_season):
    following = make_season(test=True)
    closed = make_season(late_policy="next_season", next_season_id=following.id)
    ok(closed.post(":close"), 202)
    first = closed.send("mia", 1, event_id="m1")
    delete(following)
    assert closed.send("mia", 1, event_id="m1") == {**first, "duplicate": True}
    assert closed.send("zed", 1)["outcome"] == "held"
    ok(closed.audit("players/mia/history"))


def test_while_one_season_is_being_deleted_the_guards_keep_all_others(make_season, kept):
    listed = "SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname = 'only_deleted_seasons'"
    guarded = [name for (name,) in raw_sql.rows(listed)]
    assert set(guarded) >= {"seasons_season", "leaderboard_final", *THROUGH_OTHERS}
    doomed = make_season(test=True).row
    with transaction.atomic():
        DeletedId.objects.create(slug=doomed.slug, season_pk=doomed.pk, at=timezone.now())
        for table in (*guarded, "seasons_auditevent", "seasons_deletedid", f"scores_entry_{kept.row.pk}"):
            with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
                raw_sql.results(f"DELETE FROM {table}")
        transaction.set_rollback(True)


def test_the_guards_allow_no_deletion_in_part_or_under_another_id(make_season, kept):
    doomed, now = make_season(test=True).row, timezone.now()
    with pytest.raises(IntegrityError, match="both deleted and in use"):
        DeletedId.objects.create(slug=doomed.slug, season_pk=doomed.pk, at=now)
    for slug in (doomed.slug, unique()):
        with pytest.raises(IntegrityError, match="permanent"):
            DeletedId.objects.create(slug=slug, season_pk=kept.row.pk, at=now)


def test_the_sweep_frees_what_a_busy_table_or_a_late_worker_left(make_season, postgres_server):
    season = make_season(test=True)
    season.fill({"mia": 1})
    row = season.row
    with psycopg.connect(postgres_server.url) as backup:
        backup.execute("LOCK TABLE ONLY scores_entry IN ACCESS SHARE MODE")
        assert delete(season).status_code == 204
        assert code(season.get("")) == (404, "season_not_found")
        deletion.remove_leftovers(timezone.now())
    assert partitions.exist(row.pk)
    assert "mia" in AdminClient("Support").read("players/", q="mia")
    Verification.objects.create(season=row, purpose="audit", version=1, passed=True, checks=[])
    tasks.sweep()
    assert tables_with_rows_of(row.pk) == {"seasons_auditevent"}
    assert not index_keys(row)


def test_the_admin_deletes_once_the_id_is_typed_and_its_audit_trail_still_names_the_season(api, kept):
    operator, name = AdminClient("Operator"), unique()
    submit(operator, operator.get("seasons/new/"), season_id=name, test="on")
    Board(api, name).fill({"mia": 1})
    assert f"/admin/season/{name}/delete/" in operator.get(f"season/{name}/").text
    assert "Nothing was deleted" in words(operator.post(f"season/{name}/delete/", typed_id="other"))
    assert f"The season {name} was deleted." in operator.post(f"season/{name}/delete/", typed_id=name).text
    trail = operator.read("audit/", actor=operator.name)
    assert f"season.deleted {name} Deleted" in trail and f"season.created {name} Deleted" in trail
    assert "/delete/" not in operator.get(f"season/{kept.id}/").text
    assert "cannot be deleted" in words(operator.post(f"season/{kept.id}/delete/", typed_id=kept.id))
    series = make_series(api)
    assert "The series and its 2 seasons are removed" in operator.read(f"series/{series.id}/delete/")
    operator.post(f"series/{series.id}/delete/", typed_id=series.id)
    assert code(series.get("")) == (404, "season_not_found")
