"""An upload's way from its first rows through the dry run to the import, as the admin's pages lead it."""

import html
import re
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from config.admin.forms.import_wording import for_form
from leaderboard.uploads import jobs, redaction, storage
from leaderboard.uploads.models import Chunk, Upload
from scores.models import Entry
from seasons.models import AuditEvent
from tests.leaderboard.uploads import test_uploads
from tests.leaderboard.uploads.test_uploads import MANY, ONE, fail, logged_in, on_second_batch, post
from tests.scores.imports.test_columns import TRACKS, entries
from tests.scores.imports.test_import_scores import standings
from tests.scores.imports.test_workbooks import HEAD, xlsx
from tests.support.admin_client import words
from tests.support.client import ok, player_path, unique

operator = test_uploads.operator

POKER = "Rank,Name,Points,Date\n1,Ann,30,2020-01-13\n2,Bo,20,2020-01-14\n"


class Screen:
    """An upload's page. `press` sends its form as the page has it, and lets the worker do its step."""

    def __init__(self, client, season, content):
        self.client, self.address = client, post(client, season, content, preview="True").url
        self.number = int(self.address.split("/")[-3])
        self.work()

    def work(self):
        jobs.run_next()
        self.page = self.client.get(self.address)
        return self.text

    @property
    def text(self):
        return words(self.page)

    @property
    def row(self):
        return Upload.objects.get(pk=self.number)

    def fields(self):
        patterns = (
            r'<select name="(\w+)"(?:(?!</select>).)*?<option value="([^"]*)" selected',
            r'<input type="(?:text|number)" name="(\w+)" value="([^"]*)"',
            r'<textarea name="(\w+)"[^>]*>\n(.*?)</textarea>',
        )
        found = (pair for pattern in patterns for pair in re.findall(pattern, self.page.text, re.DOTALL))
        return {name: html.unescape(value) for name, value in found if value}

    def send(self, action, **changes):
        self.page = self.client.post(self.address, {**self.fields(), **changes, "action": action}, follow=True)
        return self.text

    def press(self, action, **changes):
        self.send(action, **changes)
        return self.work()


def test_the_guess_is_checked_and_imported_without_another_upload(operator, season):
    screen = Screen(operator, season, POKER)
    assert screen.fields() == {
        "column_1": "player_id",
        "column_2": "score",
        "column_3": "finished_at",
        "timezone": "UTC",
    }
    assert "1 Ann 30 2020-01-13" in screen.text
    assert "Rank Player Score 1 Ann 30 2 Bo 20" in screen.press("check")
    assert standings(season.id) == {}
    screen.client = second = logged_in("Operator")
    assert "Imported 2 rows" in screen.press("import")
    assert standings(season.id) == {"Ann": 30, "Bo": 20}
    assert (Chunk.objects.exists(), screen.row.sample, screen.row.top) == (False, None, [])
    trail = AuditEvent.objects.filter(season__slug=season.id, actor=second.name).order_by("id")
    assert [event.action for event in trail] == ["import.confirmed", "import.started", "import.finished"]
    assert "no longer waits for a choice" in screen.send("import")


def test_only_choices_that_were_checked_are_imported(operator, season):
    screen = Screen(operator, season, POKER)
    assert "Dry run" in screen.press("import")
    assert "not the choices that were checked" in screen.send("import", column_0="score", column_2="")
    assert "1 Bo 2 2 Ann 1" in screen.work()
    assert standings(season.id) == {}
    screen.press("import")
    assert standings(season.id) == {"Ann": 1, "Bo": 2}


def test_support_sees_the_report_but_cannot_act(operator, season):
    screen, support = Screen(operator, season, POKER), logged_in("Support")
    screen.press("check")
    assert 'name="action"' not in support.get(screen.address).text
    for action in ("import", "cancel"):
        assert support.post(screen.address, {**screen.fields(), "action": action}).status_code == 403


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"column_0": "score"}, "“Score” is chosen above 'Rank' and 'Points'"),
        ({"column_1": ""}, "Choose “Player id” above"),
        ({"column_2": ""}, "Choose “Score” above"),
        ({"column_0": "score_columns"}, "“Score” and “Score of a round” do not go together"),
        ({"score_word": "DNF"}, "'DNF' is not like DNF=skip"),
        ({"scale": "10", "units": "whole"}, "“Scale” and “Units” both say"),
        ({"finished_at": "soon"}, "“Finished at” 'soon'"),
    ],
)
def test_choices_that_cannot_work_are_refused_in_the_forms_words(operator, season, changes, cause):
    screen = Screen(operator, season, POKER)
    assert cause in screen.send("check", **changes)
    assert screen.row.state == "choosing"


def test_rounds_metadata_and_an_ignored_column_that_is_named_like_a_field(operator, make_season):
    season = make_season(policy="sum")
    screen = Screen(operator, season, 'Golfer,"R,1",R2,score,region,a=b\nann,3,4,7,x,<b>\n')
    chosen = {
        "column_1": "score_columns",
        "column_2": "score_columns",
        "column_3": "",
        "column_4": "",
        "column_5": "metadata",
    }
    screen.press("check", **chosen)
    assert "<td><bdi><b>" not in screen.page.text
    assert "2 new" in screen.press("import")
    assert entries(season, "match_id", "score", "region", "metadata") == [
        ("R,1", 3, None, {"a_b": "<b>"}),
        ("R2", 4, None, {"a_b": "<b>"}),
    ]


def test_boards_and_tiebreakers_are_guessed_and_can_be_chosen(operator, make_season):
    season = make_season(boards=[TRACKS])
    for content, chosen in (
        ("board_id,Driver,Time,Lap\ngp-1,ann,1:33.996,7\n", {}),
        ("Driver,gp-2,Lap\nann,1:30.000,8\n", {"column_1": "board_columns"}),
    ):
        screen = Screen(operator, season, content)
        assert "lap" in screen.press("check", **chosen).partition("The top of")[2]
        screen.press("import")
    assert entries(season, "board_id", "score", "tiebreakers") == [("gp-1", 93_996, [7]), ("gp-2", 90_000, [8])]


@pytest.mark.parametrize(
    "content",
    [
        '{"player_id": "a\\u0000\\ud800", "score": 1, "\\u0000": {}}\n',
        "player_id,score\na,1\n".encode("utf-16-le"),
        "player_id,score," + ",".join(f"c{n}" for n in range(2000)) + "\na,1\n",
        "player_id,score,Score,achieved_at,tiebreakers,tiebreakers.x,metadata.k\na,1,2,,,,\n",
        "{broken\n" + '{"player_id": "a"}\n',
        "\n\n",
        b"PK\x03\x04",
    ],
    ids=["NUL in JSON", "UTF-16", "wide", "names of fields", "not JSON", "blank", "not a workbook"],
)
def test_an_odd_file_gets_a_page_with_a_form(operator, season, content):
    screen = Screen(operator, season, content)
    assert screen.row.state == "choosing"
    assert "Rankbook failed" not in screen.press("check")


def test_the_next_upload_with_the_same_headers_starts_from_the_same_choices(operator, season, make_season):
    content = "Läufer:A:B\nZoë:1:2\n"
    screen = Screen(operator, season, content.encode("cp1252"))
    assert "“Encoding: cp1252” for Excel's plain CSV" in screen.text
    screen.press("check", encoding="cp1252", delimiter=":")
    screen.press("check", column_1="", column_2="score", match_id="week-1", score_word="DNF=skip\r\n-=0")
    assert "1 new" in screen.press("import")
    kept = {"column_0": "player_id", "column_2": "score", "score_word": "DNF=skip\n-=0", "delimiter": ":"}
    assert Screen(operator, season, content.encode("cp1252")).fields() == kept | {"encoding": "cp1252"}
    assert Screen(operator, season, content).fields() == kept
    assert "score_word" not in Screen(operator, season, POKER).fields()
    assert "score_word" not in Screen(operator, make_season(), content).fields()


@pytest.mark.parametrize("presses", [[], ["check"], ["check", "import"]])
def test_a_waiting_upload_is_cancelled_at_once(operator, season, presses):
    screen = Screen(operator, season, POKER)
    for action in presses:
        screen.work()
        screen.send(action)
    assert "Cancelled. Nothing was written." in screen.send("cancel")
    screen.work()
    assert (standings(season.id), Chunk.objects.exists(), screen.row.sample) == ({}, False, None)
    assert "had already ended" in screen.send("cancel")


def test_a_running_import_stops_and_says_what_it_had_written(operator, make_season, monkeypatch):
    season = make_season(policy="sum")
    screen = Screen(operator, season, MANY)
    screen.press("check")
    on_second_batch(monkeypatch, lambda: screen.send("cancel"))
    assert "Cancelled after 2,000 of 2,500 rows: 2,000 new. These stay" in screen.press("import")
    assert (standings(season.id), Chunk.objects.exists()) == ({"a": 2000}, False)
    again = Screen(operator, season, MANY)
    assert "500 new, 2,000 already recorded" in again.press("check")


def test_a_cancel_during_the_last_batch_comes_too_late(operator, season, monkeypatch):
    screen = Screen(operator, season, "player_id,score\n" + "a,1\n" * 1500)
    screen.press("check")
    on_second_batch(monkeypatch, lambda: screen.send("cancel"))
    assert "but every row was written by then" in screen.press("import")
    assert "Imported 1,500 rows" in screen.text


def test_an_import_that_is_cancelled_after_its_worker_died_says_what_it_had_written(operator, season, monkeypatch):
    screen = Screen(operator, season, MANY)
    screen.press("check")
    on_second_batch(monkeypatch, fail(OperationalError()))
    with pytest.raises(OperationalError):
        screen.press("import")
    assert "at least 1,000 rows done" in screen.press("cancel")
    assert Entry.objects.filter(season__slug=season.id).count() == 1000


def test_a_worker_of_an_earlier_step_cannot_end_a_later_one(operator, season):
    screen = Screen(operator, season, POKER)
    screen.send("check")
    frozen = jobs.Attempt(screen.row)
    screen.work()
    screen.send("import")
    with pytest.raises(jobs.AttemptSuperseded):
        frozen.run()
    assert "Imported 2 rows" in screen.work()


def test_waiting_files_are_bounded_and_expire(operator, season, monkeypatch, settings):
    monkeypatch.setattr(storage, "MAX_FILES", 2)
    first, second = (Screen(operator, season, POKER) for _ in range(2))
    assert "At most 2 files can wait" in post(operator, season, ONE).text
    Upload.objects.filter(pk=first.number).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "waited for 24 hours" in first.work()
    assert (first.row.sample, [chunk.upload_id for chunk in Chunk.objects.all()]) == (None, [second.number])
    monkeypatch.setattr(storage, "MAX_FILES", 20)
    settings.RANKBOOK_MAX_UPLOAD_BYTES = storage.FORM_BYTES + len(POKER)
    assert [post(operator, season, POKER).status_code for _ in range(4)] == [302, 302, 302, 200]


def test_an_erasure_deletes_the_waiting_files_that_may_name_the_player(api, operator, season, monkeypatch):
    monkeypatch.setattr(storage, "CHUNK_BYTES", 16)
    player = f'{unique("jo")}"é'
    season.send(player, 99)
    cell = '"{}"'.format(player.replace('"', '""'))
    early, other, late, workbook, queued = (
        Screen(operator, season, content)
        for content in (
            f"{ONE}{cell},5\n",
            ONE,
            ONE + "b,1\n" * 30 + f"{cell},5\n",
            xlsx(A=[HEAD, ["a", 1]]),
            ONE + cell,
        )
    )
    assert player in other.press("check")
    queued.send("check")
    exported = ok(api.get(f"/internal/v1/{player_path(player)}/export"))["import_reports"]
    assert [report["lines"] for report in exported][:2] == [[f"{player}, 5"], [f"1, {player}, 99, "]]
    ok(api.post(f"/internal/v1/{player_path(player)}:erase", json={"reason": "Asked for."}))
    for screen in (early, late, workbook, queued):
        assert redaction.DISCARDED in screen.work()
        assert (screen.row.sample, screen.row.chunks.exists()) == (None, False)
    assert "1 Erased. 99 2 a 1" in other.work()
    assert "Imported 1 row" in other.press("import")


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("give --units whole if 12 is 12.00, or", "give “Units: whole” if 12 is 12.00, or"),
        (
            "give --score-word=-=skip to, or --score-word 'it'\"'\"'s off=0' to",
            "give “Score words: -=skip” to, or “Score words: it's off=0” to",
        ),
        ("give --timezone UTC --column 'finished_at=Played on'", "give a “Time zone”, and “Finished at” above it"),
        ("give --column board_id=", "give “Ignore” above it"),
        ("say which with --column, or", "say which with the choices above the columns, or"),
        (
            "player_id '--sheet player_id' is, and Excel's --sheet",
            "Player id '--sheet player_id' is, and Excel's “Sheet”",
        ),
        (f"'--sheet{'x' * 52}... needs --scale 10", f"'--sheet{'x' * 52}... needs “Scale: 10”"),
    ],
)
def test_a_message_names_the_forms_fields_and_leaves_the_users_text_alone(said, shown):
    assert for_form(said) == shown
