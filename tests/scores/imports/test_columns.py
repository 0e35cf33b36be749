"""Files whose columns have names of their own, hold several results a row, or belong to boards."""

import csv
import shlex

import pytest
from django.core.management import call_command

from scores.models import Entry, StandingRow
from tests.scores.imports import test_import_scores
from tests.scores.imports.test_import_scores import standings

run = test_import_scores.run

LAP = [{"name": "lap", "order": "asc"}]
TRACKS = {"board_id": "gp-*", "order": "asc", "format": "duration", "decimals": 3, "tiebreakers": LAP}
POKER = "Poker league, 2020\n\nRank,Name,Points,Date\n1,Ann,30,2020-01-13\n2,Bo,20,2020-01-14\n"


def suggested(said):
    """The flags of the command that a refusal prints."""
    [command] = [line for line in said.splitlines() if "rankbook import_scores" in line]
    return shlex.split(command)[4:]


def entries(season, *fields):
    return sorted(Entry.objects.filter(season__slug=season.id, kind="result").values_list(*fields))


def test_a_refusal_lists_the_headers_and_prints_a_command_that_works(season, run):
    passed, said = run(season.id, POKER)
    assert (passed, standings(season.id)) == (False, {})
    assert "line 3: no column is named player_id or score (found 'Rank', 'Name', 'Points', 'Date')" in said
    flags = suggested(said)
    assert " ".join(flags) == "--timezone UTC --column player_id=Name --column score=Points --column finished_at=Date"
    assert "2 new" in run(season.id, POKER, *flags)[1]
    assert [(p, s, at.day) for p, s, at in entries(season, "player_id", "score", "finished_at")] == [
        ("Ann", 30, 13),
        ("Bo", 20, 14),
    ]
    assert "0 new, 2 already recorded" in run(season.id, POKER, *flags)[1]


@pytest.mark.parametrize(
    ("content", "guess"),
    [
        ("Pos;Läufer;Time\n1;Doe, J., Jr;2:08:37\n", ["score=Time", "player_id=Läufer"]),
        ("Team Name,Flags,Time\nx,3,2020-01-13T10:00Z\n", ["player_id=Team Name", "finished_at=Time", "score=Flags"]),
        ('{"user": "a", "pts": 3}\n', ["player_id=user", "score=pts"]),
    ],
)
def test_the_guess_goes_by_headers_and_values(season, run, content, guess):
    assert suggested(run(season.id, content)[1])[1::2] == guess


def test_no_command_is_suggested_that_would_take_a_result_for_the_header(season, run):
    assert "rankbook import_scores" not in run(season.id, "kim,10\nabe,20\n")[1]


def test_an_unused_date_is_pointed_out_unless_it_was_left_out_on_purpose(season, run):
    content = "player_id,score,Date\na,1,2020-01-13\n"
    assert "give --timezone UTC --column finished_at=Date" in run(season.id, content, "--dry-run")[1]
    assert "finished_at=Date" not in run(season.id, content, "--column", "finished_at=")[1]


def test_any_field_can_be_chosen_even_among_empty_and_repeated_headers(make_season, run):
    season = make_season(tiebreakers=LAP)
    chosen = ["player_id=#1", "score=Time#3", "tiebreakers.lap=best lap", "metadata.car=Car", "match_id=Region"]
    content = ",Time,Time,Best Lap,Car,Region,score\nann,1,2,45,=red,north,9\n"
    assert run(season.id, content, *(f"--column={choice}" for choice in chosen))[0]
    fields = ("player_id", "score", "tiebreakers", "metadata", "match_id", "region")
    assert entries(season, *fields) == [("ann", 2, [45], {"car": "=red"}, "north", None)]


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (POKER, "--column player_id=Name --column score=Pints", "no column is named 'Pints'"),
        ('{"player_id": "a", "score": 1}', "--column region=land", "no line has the key 'land'"),
        (POKER, "--column player=Name", "--column: 'player=Name' is not FIELD=HEADER"),
        (POKER, "--column score=A --column score=B", "score is given twice"),
        (POKER, "--column score=A --score-columns B", "Give only one of"),
        (POKER, "--board absent", "this season has no board 'absent'"),
        ("player_id,score,board_id\na,1,x\n", "", "line 2: the board 'x' is not one of this season's"),
        ("player_id,score,board_id\na,1,x\n", "--board main", "is not the one given with --board"),
        ("player_id,score,tiebreakers.lap\na,1,2\n", "", "line 2: tiebreakers: this board has none"),
    ],
)
def test_a_choice_that_does_not_fit_is_refused(season, run, content, flags, cause):
    passed, said = run(season.id, content, *flags.split())
    assert not passed
    assert cause in said


def test_each_round_of_a_row_is_a_result_and_a_later_round_can_be_added(make_season, run):
    season = make_season(policy="sum", min_score=-99)
    flags = ("--column", "player_id=Golfer", "--score-columns", "R1,r2,R3", "--score-word", "E=0")
    content = "Golfer,R1,R2,R3,Score\nann,−3,−3,,-6\nbo,+2,E,,2\n"
    assert "4 new" in run(season.id, content, *flags)[1]
    assert "1 new, 4 already recorded" in run(season.id, content.replace("E,,", "E,4,"), *flags)[1]
    assert entries(season, "player_id", "match_id", "score") == [
        *(("ann", "R1", -3), ("ann", "R2", -3)),
        *(("bo", "R1", 2), ("bo", "R2", 0), ("bo", "R3", 4)),
    ]
    assert "4 new" in run(season.id, content, *flags, "--match-id", "open")[1]
    assert standings(season.id) == {"ann": -12, "bo": 8}


@pytest.mark.parametrize("total", ["4,6", "4,", ",6", "9,6"])
def test_a_row_of_totals_is_refused_if_it_sums_any_column_of_scores(season, run, total):
    content = f"player_id,R1,R2\na,4,1\nb,,5\nTotal,{total}\n"
    assert "line 4: 'Total' holds the sum" in run(season.id, content, "--score-columns", "R1,R2")[1]


def test_a_no_break_space_in_an_id_is_pointed_out(season, run):
    assert r"player_id 'a\xa0b' has a no-break space" in run(season.id, "player_id,score\na\xa0b,1\n")[1]


def test_each_board_column_is_read_by_the_rules_of_its_board(make_season, run):
    season = make_season(boards=[{"board_id": "wins", "policy": "sum"}, TRACKS])
    content = "event_id,player_id,Wins,gp-1,tiebreakers.lap\ne,ann,3,1:33.996,7\ne,bo,3,,\n"
    for outcome in ("3 new", "0 new, 3 already recorded"):
        assert outcome in run(season.id, content, "--board-columns", "Wins,gp-1")[1]
    assert entries(season, "player_id", "board_id", "score", "tiebreakers") == [
        ("ann", "gp-1", 93_996, [7]),
        ("ann", "wins", 3, None),
        ("bo", "wins", 3, None),
    ]


def test_the_same_rows_on_another_board_or_with_other_tiebreakers_are_new(make_season, run):
    season = make_season(policy="sum", boards=[{"board_id": "b*", "policy": "sum", "tiebreakers": LAP}])
    content = "player_id,score,tiebreakers.lap,finished_at\na,5,1,2020-01-13 12:00\nb,5,1,2020-01-13 12:00\n"

    def said(text, board, zone="UTC", *more):
        return run(season.id, text, "--board", board, "--timezone", zone, *more)[1]

    assert "2 new" in said(content, "b1")
    assert "2 new" in said(content, "b2", "Europe/Berlin")
    assert "'a' with 5 (lap 1) was imported before on b1" in said(content, "b1", "Europe/Berlin")
    assert "0 new, 2 already" in said(content, "b1", "Europe/Berlin", "--same-results")
    assert "2 new" in said(content.replace("5,1", "5,2"), "b1", "Asia/Tokyo")


def test_an_event_id_is_checked_within_its_board(make_season, run):
    season = make_season(boards=[{"board_id": "b*", "tiebreakers": LAP}])
    head = "event_id,player_id,score,board_id,tiebreakers.lap\n"
    assert "2 new, 1 already" in run(season.id, head + "e,a,1,b1,1\ne,a,2,b2,1\ne,a,1,b1,1\n")[1]
    assert "already sent with another tiebreakers" in run(season.id, head + "e,a,1,b1,2\n")[1]
    assert "line 2: tiebreakers: this board needs exactly lap" in run(season.id, head + "f,a,1,b1,\n")[1]


def test_the_check_foresees_that_attempts_are_used_up(make_season, run):
    season = make_season(max_attempts=2)
    season.send("z", 1)
    # The rows of z are on both sides of the end of a batch.
    content = "player_id,score\n" + "".join(f"p{n},1\n" for n in range(999)) + "z,2\n"
    passed, said = run(season.id, content + "z,3\n")
    assert (passed, standings(season.id)) == (False, {"z": 1})
    assert "has no attempt left: this board allows 2.\n1 problem" in said
    assert run(season.id, content)[0]
    assert "0 new, 1,000 already recorded" in run(season.id, content)[1]


def test_an_export_with_boards_imports_in_stored_units(make_season, run, capsys):
    first, second = (make_season(decimals=2, boards=[TRACKS]) for _ in range(2))
    first.send("a", 1250)
    for player, lap in (("a", 9), ("b", -4)):
        first.send(player, 93_996, board_id="gp-1", tiebreakers={"lap": lap})
    call_command("export_standings", first.id)
    assert run(second.id, capsys.readouterr().out)[0]
    for season in (first, second):
        season.publish()
    assert [second.top(board_id=board) for board in ("main", "gp-1")] == [first.top(), first.top(board_id="gp-1")]
    assert second.ranks(board_id="gp-1") == [("b", 93_996, 1), ("a", 93_996, 2)]


@pytest.mark.parametrize("policy", ["best", "sum", "latest"])
@pytest.mark.parametrize("ties", ["shared", "first_to_reach"])
def test_a_dry_run_shows_the_top_ten_that_the_import_then_makes(make_season, run, policy, ties):
    season = make_season(policy=policy, ties=ties, min_score=-99)
    season.send_batch({"player_id": f"é{n}" if n % 2 else f"P{n}", "score": n // 2} for n in range(30))
    season.correct("ban", "é29")
    content = "player_id,score\nP28,-20\né29,50\nP2,12\nnew,13\nÜ,11\n"
    shown = [line.split() for line in run(season.id, content, "--dry-run")[1].splitlines()[1:-1]]
    run(season.id, content)
    season.publish()
    assert shown == [[str(rank), player, str(score)] for player, score, rank in season.ranks()[:10]]


@pytest.mark.parametrize(
    ("name", "rules"),
    [("f1_laps.csv", {"boards": [TRACKS]}), ("medals.csv", {"tiebreakers": [{"name": "silver"}, {"name": "bronze"}]})],
)
def test_a_published_table_imports_with_the_suggested_command(make_season, run, data, name, rules):
    season, content = make_season(**rules), (data / name).read_text()
    assert run(season.id, content, *suggested(run(season.id, content)[1]))[0]
    season.publish()
    boards = StandingRow.objects.filter(season__slug=season.id).values_list("board_id", flat=True).distinct()
    ranks = {(board, player): rank for board in boards for player, _, rank in season.ranks(board_id=board)}
    rows = csv.DictReader(content.splitlines())
    assert ranks == {(row.get("board_id", "main"), row["player_id"]): int(row["official_rank"]) for row in rows}
