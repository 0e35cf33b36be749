import io
import os
import random
import subprocess
import sys
import time
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from scores.imports import importer
from scores.imports.options import Options
from scores.models import Entry, LateResult, Profile, StandingRow
from seasons import catalog, series
from seasons.models import AuditEvent, Season


@pytest.fixture
def run(tmp_path):
    """Runs the command on a file's text; gives whether it passed, and all that it said."""

    def run(season_id, content, *flags):
        path = tmp_path / "scores.csv"
        path.write_text(content, encoding="utf-8")
        said = io.StringIO()
        try:
            call_command("import_scores", season_id, str(path), *flags, stdout=said, stderr=said)
        except CommandError as error:
            return False, f"{said.getvalue()}{error}"
        return True, said.getvalue()

    return run


def standings(season_id):
    rows = StandingRow.objects.filter(season__slug=season_id, score__isnull=False)
    return dict(rows.values_list("player_id", "score"))


def ago(**amount):
    return (timezone.now() - timedelta(**amount)).isoformat()


def change(board, **fields):
    Season.objects.filter(slug=board.id).update(**fields)
    catalog.reload(Season.objects.get(slug=board.id))


def test_imported_rows_are_ranked_beside_those_from_the_api(make_season, run):
    board = make_season(min_score=-10)
    board.send("Kim", 10)
    passed, said = run(board.id, "Player ID;Score;Level\nkim;20;1\n007;0;1\nC;-3;1\n")
    assert passed
    assert "Ignored columns: 'Level'" in said
    assert f"Imported 3 rows into {board.id}: 3 new." in said
    board.publish()
    assert [(m["player_id"], m["rank"]) for m in board.top()] == [("kim", 1), ("Kim", 2), ("007", 3), ("C", 4)]
    assert AuditEvent.objects.filter(season__slug=board.id, action__startswith="import.").count() == 2


def test_equal_rows_count_twice_but_a_file_saved_again_adds_only_its_new_rows(make_season, run):
    board = make_season(policy="sum")
    run(board.id, "player_id,score,finished_at\na,1200,2020-01-13T12:00:00Z\nb,5,\na,1200,2020-01-13T12:00:00Z\n")
    assert standings(board.id) == {"a": 2400, "b": 5}
    again = "\ufeffScore;Player ID;Finished at\r\n5,0;b;\r\n" + "1 200;a;13.01.2020 13:00\r\n" * 3
    assert "1 new, 3 already recorded" in run(board.id, again, "--timezone", "Europe/Berlin")[1]
    assert standings(board.id) == {"a": 3600, "b": 5}


def test_files_with_different_finished_at_flags_are_different_results(make_season, run):
    board = make_season(policy="sum")
    for day in (1, 8, 8):
        assert run(board.id, "player_id,score\na,10\n", "--finished-at", f"2020-01-0{day}T00:00:00Z")[0]
    assert standings(board.id) == {"a": 20}


def test_a_dry_run_counts_and_writes_nothing(make_season, run):
    board = make_season()
    board.send("a", 1, event_id="e")
    passed, said = run(board.id, "player_id,score,event_id,display_name\na,1,e,\nb,2,e,Dry\nb,2,e,Dry\n", "--dry-run")
    assert passed
    assert "1 new, 2 already recorded. Dry run" in said
    assert standings(board.id) == {"a": 1}
    assert not Profile.objects.filter(display_name="Dry").exists()


def test_every_kind_of_bad_row_is_listed_by_line_and_nothing_is_written(make_season, run):
    board = make_season(starts_at=ago(days=2), ends_at=ago(hours=1), grace_seconds=7200)
    fine = ago(days=1)
    board.send("old", 1, event_id="e", finished_at=fine)
    rows = {
        f"good,1,e,{fine}": None,
        f"a/b,1,,{fine}": "player_id",
        f"z,1000001,,{fine}": "from 0 to 1000000",
        f"y,1,,{ago(days=3)}": "before the season's start",
        f"x,1,,{ago(minutes=1)}": "finished before",
        f"w,1,,{ago(days=-1)}": "in the future",
        f"good,2,e,{fine}": "is on line 2 too",
        f"old,2,e,{fine}": "already sent with another score",
        f"v,0.3,,{fine}": "not a whole number",
    }
    passed, said = run(board.id, "\n".join(["player_id,score,event_id,finished_at", *rows]))
    assert not passed
    *listed, summary = said.splitlines()
    for number, (line, cause) in enumerate(zip(listed, filter(None, rows.values()), strict=True), 3):
        assert line.startswith(f"line {number}: ")
        assert cause in line
    assert summary == "8 problems. Nothing was written."
    assert standings(board.id) == {"old": 1}


def test_a_long_list_of_bad_rows_is_cut_and_counted(make_season, run):
    said = run(make_season().id, "player_id,score\n" + "a,-1\n" * 1500)[1].splitlines()
    assert said[49].startswith("line 51: ")
    assert said[50:] == ["1,500 problems (the first 50 are listed). Nothing was written."]


def test_an_unknown_season_a_bad_flag_and_a_bare_header_are_refused(make_season, run):
    board = make_season()
    assert "no season or series" in run("absent", "player_id,score\na,1\n")[1]
    assert "--finished-at 'soon'" in run(board.id, "player_id,score\na,1\n", "--finished-at", "soon")[1]
    assert run(board.id, "player_id,score\n") == (False, "there is no row to import\n1 problem. Nothing was written.")


def test_a_second_run_passes_even_after_the_season_has_ended(make_season, run):
    board = make_season()
    run(board.id, "player_id,score\na,1\n")
    change(board, ends_at=ago(days=1))
    assert run(board.id, "player_id,score\na,1\n") == (
        True,
        f"Imported 1 row into {board.id}: 0 new, 1 already recorded.\n",
    )


def test_late_rows_are_held_once_where_the_season_reviews_them(make_season, run):
    board = make_season(late_policy="review")
    change(board, ends_at=ago(days=1))
    assert "1 late and held for review" in run(board.id, "player_id,score\na,1\n")[1]
    assert "0 new, 1 already recorded. Dry" in run(board.id, "player_id,score\na,1\n", "--dry-run")[1]
    assert LateResult.objects.filter(season__slug=board.id).count() == 1


def test_rows_refused_after_the_check_are_reported(make_season, tmp_path):
    board = make_season()
    path = tmp_path / "scores.csv"
    path.write_text("player_id,score\na,1\nb,50\n")

    def lower_the_limit(phase, done, total):
        if phase == "checking":
            change(board, max_score=10)

    report = importer.import_file(board.id, path, Options(), actor="test", progress=lower_the_limit)
    assert (report.ok, report.written, report.accepted, report.faults[0].line) == (False, True, 1, 3)
    assert standings(board.id) == {"a": 1}


def test_the_first_region_and_the_last_name_in_the_file_are_kept(make_season, run):
    board = make_season()
    run(board.id, "player_id,score,region,display_name\n" + "".join(f"many,{n},r{n},Name {n}\n" for n in range(20)))
    assert StandingRow.objects.get(season__slug=board.id).region == "r0"
    assert Profile.objects.get(pk="many").display_name == "Name 19"


def test_a_latest_season_does_not_let_chance_pick_the_last_result(make_season, run):
    board = make_season(policy="latest")
    passed, said = run(board.id, "player_id,score\na,1\nb,7\na,2\nb,7\n")
    assert not passed
    assert "line 4: this season keeps a player's latest result" in said
    assert "1 problem" in said
    assert run(
        board.id, f"player_id,score,finished_at\na,1,{ago(days=1)}\na,2,2020-01-01T00:00Z\na,3,2020-01-01T00:00Z\n"
    )[0]
    assert standings(board.id) == {"a": 1}


def test_a_series_sends_each_row_to_the_season_of_its_time(api, run):
    then, now = timezone.now() - timedelta(days=2), timezone.now()
    series.create(actor="test", now=then, slug="imports", cron="daily", grace_seconds=5 * 86400)
    assert "a series needs it" in run("imports", "player_id,score\na,1\n")[1]
    assert "first season" in run("imports", "player_id,score\na,1\n", "--finished-at", ago(days=9))[1]
    assert run("imports", f"player_id,score,finished_at\na,1,{then}\na,2,{now}\n")[0]
    assert standings(f"imports-{then.date()}") == {"a": 1}
    assert standings(f"imports-{now.date()}") == {"a": 2}


def test_an_export_imports_again_with_its_tie_order(make_season, run, capsys):
    first, second = (make_season(ties="first_to_reach") for _ in range(2))
    dice = random.Random(6)
    awkward = {"".join(dice.choices('""\'=,;| @-{a0\u2028\ufeff', k=dice.randint(1, 7))).strip() for _ in range(400)}
    players = sorted(awkward - {""} | {"mia", "=zed", "'@abe", '="7"', "007", "-1"})
    results = [
        {
            "event_id": "e",
            "player_id": player,
            "score": dice.randint(0, 2),
            "finished_at": f"2020-01-01T12:00:00.{dice.randrange(50):06}Z",
            "region": dice.choice(["+eu", None, 'a" ,b']),
        }
        for player in players
    ]
    first.post("scores:batchApply", {"results": results})
    first.publish()
    call_command("export_standings", first.id)
    passed, said = run(second.id, capsys.readouterr().out)
    assert passed, said
    second.publish()
    assert len(first.top(limit=1000)) == len(players)
    assert second.top(limit=1000) == first.top(limit=1000)


def test_an_import_killed_half_way_and_run_again_counts_every_row_once(make_season, tmp_path):
    board = make_season(policy="sum")
    path = tmp_path / "scores.csv"
    path.write_text("player_id,score\n" + "".join(f"p{n % 7},3\n" for n in range(21_000)))
    command = [sys.executable, "-m", "config", "import_scores", board.id, str(path)]
    entries = Entry.objects.filter(season__slug=board.id)
    with subprocess.Popen(command, env=os.environ) as process:
        while process.poll() is None and not entries.exists():
            time.sleep(0.01)
        process.kill()
    assert 0 < entries.count() < 21_000
    again = subprocess.run(command, env=os.environ, capture_output=True, text=True, check=True)
    assert "already recorded" in again.stdout
    assert "Writing" in again.stderr
    assert entries.count() == 21_000
    assert standings(board.id) == {f"p{n}": 9000 for n in range(7)}
