"""A second file for the same season: a repeat adds nothing, another round loses nothing, and a doubt stops."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from scores import validation
from scores.imports import importer, repeats
from scores.imports.options import Options
from scores.ledger import submission
from scores.models import Entry, LateResult, Profile
from scores.players import profiles
from seasons import series
from seasons.common import values
from tests.scores.imports import test_import_scores
from tests.scores.imports.test_import_scores import ago, change, standings
from tests.support.client import unique

run = test_import_scores.run

WEEK_1 = "player_id,score\nanna,3\nben,1\n"
WEEK_2 = "player_id,score\nanna,3\nben,3\n"
OTHERS = "player_id,score\nanna,7\ncleo,2\n"
UTC_ZONE = ("--timezone", "UTC")
TIMES = [datetime(2020, 3, 4, 10, 7, 20, 500_000, tzinfo=UTC) + timedelta(seconds=25 * n) for n in range(6)]


@pytest.fixture
def cup(make_season):
    return make_season(policy="sum")


def timed(layout="%Y-%m-%d %H:%M:%S.%f", times=TIMES):
    return "player_id,score,finished_at\n" + "".join(f"p{n // 3},5,{time:{layout}}\n" for n, time in enumerate(times))


def stops(outcome):
    return not outcome[0] and "may have been imported before" in outcome[1]


@pytest.mark.parametrize("policy", ["sum", "latest"])
def test_a_file_that_shares_rows_with_another_stops_and_names_the_cures(make_season, run, policy):
    board = make_season(policy=policy)
    run(board.id, WEEK_1)
    passed, said = run(board.id, WEEK_2)
    assert not passed
    assert said.startswith("line 2: 'anna' with 3 is also in an earlier import")
    assert all(cure in said for cure in ("1 of 2 rows", "--match-id NAME", "--same-results", "--new-results"))
    assert stops(run(board.id, "player_id,score\nanna,3\n", "--dry-run"))
    assert standings(board.id) == {"anna": 3, "ben": 1}


def test_a_best_season_loses_nothing_by_a_shared_row_and_does_not_ask(make_season, run):
    board = make_season()
    run(board.id, WEEK_1)
    assert run(board.id, WEEK_2)[0]
    assert standings(board.id) == {"anna": 3, "ben": 3}


@pytest.mark.parametrize(
    ("flags", "anna"),
    [("--match-id week-2", 6), ("--new-results", 6), ("--finished-at 2020-01-08T00:00Z", 6), ("--same-results", 3)],
)
def test_each_cure_settles_it_and_can_be_run_again(cup, run, flags, anna):
    run(cup.id, WEEK_1)
    assert run(cup.id, WEEK_2, *flags.split())[0]
    assert "0 new, 2 already" in run(cup.id, "Score;Player ID\n3;ben\n3;anna\n", *flags.split())[1]
    run(cup.id, WEEK_2)
    assert "0 new, 2 already" in run(cup.id, WEEK_1)[1]
    assert standings(cup.id) == {"anna": anna, "ben": 4}


def test_a_match_id_that_is_used_again_or_forgotten_stops(cup, run):
    run(cup.id, WEEK_1, "--match-id", "round")
    assert stops(run(cup.id, WEEK_2, "--match-id", "round"))
    assert "was imported before in match 'round'" in run(cup.id, WEEK_1)[1]
    assert "contradict" in run(cup.id, WEEK_1, "--same-results", "--new-results")[1]


@pytest.mark.parametrize("released", [False, True], ids=["today", "by the first release"])
def test_a_file_that_is_the_same_or_added_to_needs_nothing_after_other_imports(cup, run, monkeypatch, released):
    with monkeypatch.context() as patch:
        if released:
            patch.setattr(repeats.Repeats, "audit_details", lambda self: {})
        run(cup.id, WEEK_1)
        run(cup.id, OTHERS + "dora,1\n")
    assert "0 new, 2 already" in run(cup.id, WEEK_1)[1]
    assert "2 new, 2 already" in run(cup.id, WEEK_1 + "anna,3\nemil,4\n")[1]
    assert stops(run(cup.id, WEEK_2))
    assert standings(cup.id) == {"anna": 13, "ben": 1, "cleo": 2, "dora": 1, "emil": 4}


def test_two_imported_files_joined_into_one_need_nothing(cup, run):
    run(cup.id, WEEK_1)
    run(cup.id, OTHERS)
    assert "1 new, 4 already" in run(cup.id, WEEK_1 + OTHERS + "dora,1\n")[1]


CHANGED = {
    "another zone": (timed(), "--timezone", "Asia/Kathmandu"),
    "no fractions": (timed("%Y-%m-%d %H:%M:%S"), *UTC_ZONE),
    "no seconds": (timed("%Y-%m-%d %H:%M"), *UTC_ZONE),
    "no seconds and another zone": (timed("%Y-%m-%d %H:%M"), "--timezone", "America/Chicago"),
    "no time of day": (timed("%Y-%m-%d"), *UTC_ZONE),
    "day and month swapped": (timed("%d/%m/%Y %H:%M:%S"), "--date-order", "mdy", *UTC_ZONE),
    "no times": (timed(" "),),
}


@pytest.mark.parametrize("changed", CHANGED.values(), ids=CHANGED)
@pytest.mark.parametrize("changed_first", [False, True])
def test_a_file_whose_times_changed_stops_and_is_not_counted_again(cup, run, changed, changed_first):
    files = [(timed(), *UTC_ZONE), changed]
    first, (content, *flags) = reversed(files) if changed_first else files
    run(cup.id, *first)
    added_to = content + "p0,9,2020-03-09 10:00Z\n"
    assert stops(run(cup.id, content, *flags))
    assert stops(run(cup.id, added_to, *flags))
    assert "1 new, 6 already" in run(cup.id, added_to, *flags, "--same-results")[1]
    assert "0 new, 7 already" in run(cup.id, added_to, *flags)[1]
    assert standings(cup.id) == {"p0": 24, "p1": 15}


def test_another_zone_is_recognised_on_both_sides_of_a_change_of_the_clocks(cup, run):
    content = timed(times=[*TIMES[:4], *(time + timedelta(days=90) for time in TIMES[4:])])
    run(cup.id, content, *UTC_ZONE)
    assert "0 new, 6 already" in run(cup.id, content, "--timezone", "Europe/Berlin", "--same-results")[1]


def test_rows_with_their_own_times_or_matches_need_nothing(cup, run):
    tomorrow = [time + timedelta(days=1) for time in TIMES]
    assert run(cup.id, timed(), *UTC_ZONE)[0]
    assert "6 new" in run(cup.id, timed(times=tomorrow), *UTC_ZONE)[1]
    overlapping = timed(times=[*TIMES[:2], TIMES[2] + timedelta(days=7)])
    assert "1 new, 2 already" in run(cup.id, overlapping, *UTC_ZONE)[1]
    assert run(cup.id, "player_id,score,match_id\na,1,x\nb,1,x\n")[0]
    assert "1 new, 1 already" in run(cup.id, "player_id,score,match_id\na,1,x\na,1,y\n")[1]


def test_rounds_an_hour_apart_with_some_equal_scores_need_nothing(cup, run):
    dice, totals = random.Random(3), dict.fromkeys(range(20), 0)
    for hour in range(10, 15):
        scores = {player: dice.randrange(6) for player in totals}
        rows = "".join(f"{player},{score},2020-01-01T{hour}:00Z\n" for player, score in scores.items())
        assert run(cup.id, f"player_id,score,finished_at\n{rows}")[0]
        totals = {player: totals[player] + scores[player] for player in totals}
    assert standings(cup.id) == {str(player): total for player, total in totals.items()}


def test_a_date_alone_does_not_tell_two_rounds_of_one_day_apart(cup, run):
    header = "player_id,score,finished_at\nanna,3,2020-01-01\n"
    run(cup.id, header + "ben,1,2020-01-01\n", "--timezone", "Europe/Berlin")
    assert stops(run(cup.id, header + "ben,3,2020-01-01\n", "--timezone", "Europe/Berlin"))


def test_held_rows_are_compared_too(make_season, run):
    board = make_season(policy="sum", late_policy="review")
    change(board, ends_at=ago(days=1))
    run(board.id, WEEK_1)
    assert stops(run(board.id, WEEK_2))
    run(board.id, timed(), *UTC_ZONE)
    assert stops(run(board.id, timed("%Y-%m-%d %H:%M"), *UTC_ZONE))
    assert run(board.id, timed("%Y-%m-%d %H:%M"), *UTC_ZONE, "--same-results")[0]
    assert LateResult.objects.filter(season__slug=board.id).count() == 8


def test_another_zone_is_recognised_in_another_period_of_a_series(api, run):
    name, then = unique(), timezone.now() - timedelta(days=4)
    series.create(actor="test", now=then, slug=name, cron="daily", policy="sum", grace_seconds=9 * 86400)
    content = f"player_id,score,finished_at\na,1,{then.date() + timedelta(days=2)} 00:30\n"
    assert run(name, content, *UTC_ZONE)[0]
    assert stops(run(name, content, "--timezone", "Asia/Tokyo"))
    assert "0 new, 1 already" in run(name, content, "--timezone", "Asia/Tokyo", "--same-results")[1]
    assert Entry.objects.filter(season__series__slug=name).count() == 1


class Killed(Exception):
    pass


def killed_after_one_batch(board, path, monkeypatch, **options):
    submit = submission.submit

    def dying(*args, **kwargs):
        submit(*args, **kwargs)
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(values, "MAX_BATCH", 1)
        patch.setattr(submission, "submit", dying)
        with pytest.raises(Killed):
            importer.import_file(board.id, path, Options(**options), actor="test", progress=lambda *_: None)


@pytest.mark.parametrize("options", [{}, {"new_results": True}])
def test_a_killed_import_needs_nothing_and_ends_with_its_names(cup, run, tmp_path, monkeypatch, options):
    one, two = sorted([unique(), unique()])
    run(cup.id, OTHERS)
    profiles.upsert([validation.ProfileChange(one, {"display_name": "Old"})])
    content = f"player_id,score,display_name\n{one},1,One\n{two},2,Two\n"
    (tmp_path / "killed.csv").write_text(content)
    killed_after_one_batch(cup, tmp_path / "killed.csv", monkeypatch, **options)
    assert "1 new, 1 already" in run(cup.id, content)[1]
    assert [Profile.objects.get(pk=player).display_name for player in (one, two)] == ["One", "Two"]


def test_a_repeated_import_does_not_bring_back_a_name_that_was_changed_or_erased(cup, run):
    renamed, cleared, erased, nameless = players = [unique() for _ in range(4)]
    content = "player_id,score,display_name\n" + "".join(f"{player},1,First\n" for player in players)
    run(cup.id, content.removesuffix("First\n") + "\n")
    profiles.upsert([validation.ProfileChange(renamed, {"display_name": "Second"})])
    profiles.upsert([validation.ProfileChange(cleared, {"display_name": None})])
    profiles.erase(erased, actor="test")
    assert "0 new, 4 already" in run(cup.id, content)[1]
    names = dict(Profile.objects.filter(pk__in=players).values_list("pk", "display_name"))
    assert names == {renamed: "Second", cleared: None, nameless: "First"}


def test_a_zone_that_moves_a_row_onto_another_result_is_still_a_repeat(cup, run):
    hourly = "".join(f"anna,5,2020-03-04 {hour}:00:00\n" for hour in (10, 11, 12))
    text = timed("%Y-%m-%d %H:%M:%S") + hourly
    run(cup.id, text, *UTC_ZONE)
    assert stops(run(cup.id, text, "--timezone", "Europe/Berlin"))
    assert run(cup.id, text, "--timezone", "Europe/Berlin", "--same-results")[0]
    assert standings(cup.id) == {"anna": 15, "p0": 15, "p1": 15}
