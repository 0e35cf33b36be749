import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.test import Client

from config.access import logins
from leaderboard.uploads import jobs, storage
from leaderboard.uploads.models import Chunk, Upload
from scores.ledger import submission
from scores.models import Entry
from seasons.models import AuditEvent
from tests.scores.imports.test_import_scores import standings
from tests.support.browser import PASSWORD
from tests.support.client import unique

ADD = "/admin/uploads/upload/add/"
REFRESHES = 'hx-trigger="every'
ONE = "player_id,score\na,1\n"
MANY = "player_id,score\n" + "a,1\n" * 2500


def logged_in(role):
    client = Client()
    client.name = unique()
    client.force_login(logins.create(client.name, role, PASSWORD, actor="test"), "config.access.roles.RoleBackend")
    return client


@pytest.fixture
def operator(stores):
    yield logged_in("Operator")
    Upload.objects.all().delete()


def post(client, board, content, name="scores.csv", **options):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return client.post(ADD, {"target": board.id, "file": file, **options})


def run(client, board, content, **options):
    """The report's page."""
    address = post(client, board, content, **options).url
    assert REFRESHES in client.get(address).text
    jobs.run_next()
    report = client.get(address)
    assert REFRESHES not in report.text
    assert not Chunk.objects.exists()
    return report.text


def test_an_upload_is_imported_with_its_options_and_audited(operator, season, monkeypatch):
    monkeypatch.setattr(storage, "CHUNK_BYTES", 7)
    content = "Player ID:Score:Finished at\r\nZoë:1.200:01/02/2026".encode("cp1252")
    options = {"timezone": "Europe/Berlin", "date_order": "dmy", "decimal_mark": "comma"}
    assert "Imported 1 row" in run(operator, season, content, encoding="cp1252", delimiter=":", **options)
    entry = Entry.objects.get(season__slug=season.id)
    assert (entry.player_id, entry.score, entry.finished_at.isoformat()) == ("Zoë", 1200, "2026-01-31T23:00:00+00:00")
    trail = AuditEvent.objects.filter(season__slug=season.id, actor=operator.name).order_by("id")
    assert [event.action for event in trail] == ["import.uploaded", "import.started", "import.finished"]
    assert trail[0].details["sha256"] == hashlib.sha256(content).hexdigest()
    assert trail[1].details["source"] == "file 'scores.csv'"


def test_a_dry_run_writes_nothing(operator, season):
    report = run(operator, season, ONE, dry_run="on", timezone="UTC")
    assert "1 new. Dry run" in report
    assert (Upload.objects.get().state, standings(season.id)) == ("checked", {})


def test_bad_rows_are_listed_as_text_and_nothing_is_written(operator, season):
    report = run(operator, season, "player_id,score,<u>\na,1\nb,<b>\0\n", name="<i>.csv")
    assert "Line 3: score &#x27;&lt;b&gt;\\x00&#x27; is not a number" in report
    for page in (report, operator.get("/admin/uploads/upload/").text):
        assert "&lt;i&gt;.csv" in page
        assert not any(tag in page for tag in ("<b>\\", "<i>.csv", "<u>"))
    assert (Upload.objects.get().state, standings(season.id)) == ("failed", {})


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (ONE, {"encoding": "klingon"}, "&#x27;klingon&#x27; is unknown"),
        (ONE, {"finished_at": "2026-01-13 12:00"}, "has no offset"),
        (ONE, {"target": "absent"}, "Select a valid choice"),
        ("", {}, "file is empty"),
        ("x" * 101, {}, "The file is larger than 100"),
    ],
)
def test_the_form_refuses_what_cannot_work(operator, season, settings, content, options, cause):
    settings.RANKBOOK_MAX_UPLOAD_BYTES = storage.FORM_BYTES + 100
    assert cause in post(operator, season, content, **options).text
    assert not Upload.objects.exists()


def test_only_an_operator_uploads_and_nobody_deletes_a_report(operator, season):
    support = logged_in("Support")
    assert post(support, season, ONE).status_code == 403
    assert post(Client(), season, ONE).url.startswith("/admin/login/")
    assert not Upload.objects.exists()
    address = post(operator, season, ONE).url
    assert support.get(address).status_code == 200
    assert logged_in("Administrator").post(address.replace("change", "delete"), {"post": "yes"}).status_code == 404
    assert Upload.objects.exists()


def on_second_batch(monkeypatch, action):
    submit, calls = submission.submit, []

    def interrupted(*args, **kwargs):
        calls.append(args)
        if len(calls) == 2:
            action()
        return submit(*args, **kwargs)

    monkeypatch.setattr(submission, "submit", interrupted)


def fail(error):
    def action():
        raise error

    return action


def test_an_import_that_met_an_outage_is_begun_again(operator, make_season, monkeypatch):
    board = make_season(policy="sum")
    post(operator, board, MANY)
    on_second_batch(monkeypatch, fail(OperationalError()))
    with pytest.raises(OperationalError):
        jobs.run_next()
    jobs.run_next()
    assert "1,500 new, 1,000 already recorded" in Upload.objects.get().summary
    assert standings(board.id) == {"a": 2500}


def test_a_worker_taken_for_dead_leaves_the_import_to_its_successor(operator, make_season, monkeypatch):
    board = make_season(policy="sum")
    post(operator, board, MANY)
    on_second_batch(monkeypatch, lambda: jobs.Attempt(Upload.objects.get()).run())
    jobs.run_next()
    upload = Upload.objects.get()
    assert (upload.state, upload.notes) == ("imported", [jobs.RESUMED])
    assert "1,500 new, 1,000 already recorded" in upload.summary
    assert standings(board.id) == {"a": 2500}


def test_an_import_that_cannot_end_does_not_hold_up_the_next(operator, season, monkeypatch):
    for content in (ONE, MANY, ONE):
        post(operator, season, content)
    uploads = Upload.objects.order_by("id")
    uploads.filter(pk=uploads[0].pk).update(attempts=jobs.MAX_ATTEMPTS)
    on_second_batch(monkeypatch, fail(KeyError()))
    for _ in range(3):
        jobs.run_next()
    assert [upload.summary.split()[0] for upload in uploads] == ["Given", "Rankbook", "Imported"]
    assert not Chunk.objects.exists()


def test_next_weeks_upload_waits_for_a_word_on_the_rows_that_it_shares(operator, make_season):
    board, second = make_season(policy="sum"), "player_id,score\nanna,3\nben,3\n"
    run(operator, board, "player_id,score\nanna,3\nben,1\n", finished_at="2020-01-01T12:00Z")
    report = run(operator, board, second, finished_at="2020-01-01T12:00Z")
    assert "Line 2: &#x27;anna&#x27; with 3 is also in an earlier import" in report
    assert "Give “Match id” if this is another round, “Same results” if" in report
    report = run(operator, board, second, match_id="week-2")
    assert f'href="{ADD}?target={board.id}"' in report
    assert standings(board.id) == {"anna": 6, "ben": 4}


@pytest.mark.parametrize(("answer", "total"), [("same_results", 1), ("new_results", 2)])
def test_another_time_in_the_form_does_not_count_a_file_again_unasked(operator, make_season, answer, total):
    board, later = make_season(policy="sum"), {"finished_at": "2020-03-01T12:00Z"}
    run(operator, board, ONE, finished_at="2020-01-01T12:00Z")
    assert "may have been imported before" in run(operator, board, ONE, **later)
    for _ in range(2):
        assert "Imported 1 row" in run(operator, board, ONE, **later, **{answer: "on"})
    assert standings(board.id) == {"a": total}
