"""Decimals, durations and words in a score column."""

from types import SimpleNamespace

import pytest

from scores.imports.options import Options
from scores.imports.reader import FileReader
from scores.imports.rows import Fault, Row
from seasons.boards import Boards
from tests.scores.imports import test_import_scores
from tests.scores.imports.test_import_scores import standings
from tests.scores.imports.test_reader import table

run = test_import_scores.run

CENTS, MILLS = {"decimals": 2}, {"decimals": 3}
LAPS = {"format": "duration", "decimals": 3}


@pytest.fixture
def read(tmp_path):
    def read(content, rules, delimiter=";", **options):
        path = tmp_path / "scores"
        path.write_text(content if isinstance(content, str) else table("score", *content, delimiter=delimiter))
        rows = list(FileReader(path, Options(**options), Boards(SimpleNamespace(boards=None, **rules))).rows())
        faults = "\n".join(str(row) for row in rows if isinstance(row, Fault))
        return faults or [row.values["score"] for row in rows if isinstance(row, Row)]

    return read


@pytest.mark.parametrize(
    ("cells", "rules", "options", "scores"),
    [
        (["12.5", "12,50", "12", "−0.07", ".5", "1 200.10"], CENTS, {}, [1250, 1250, 1200, -7, 50, 120_010]),
        (["90071992547409.91"], CENTS, {}, [2**53 - 1]),
        (["1.200", "3,5"], CENTS, {}, [120_000, 350]),
        (["12.345"], MILLS, {"delimiter": ","}, [12_345]),
        (["1:33.996", "2:08:37", "1:33.9", "59.123", "59"], LAPS, {}, [93_996, 7_717_000, 93_900, 59_123, 59_000]),
        (["1:33,996", "59,123"], LAPS, {}, [93_996, 59_123]),
        (["2:08:37", "90"], {"format": "duration"}, {}, [7717, 90]),
        (["12"], CENTS, {"units": "whole"}, [1200]),
        (["12"], CENTS, {"units": "stored"}, [12]),
        (["12.5", "12", "1:00.5"], {}, {"scale": 10}, [125, 120, 605]),
        (["dnf", "E", "1.5", "-"], CENTS, {"score_word": ["DNF=skip", "e=0", "-=-2"]}, [0, 150, -200]),
        ('{"player_id": "a", "score": 12}', CENTS, {}, [12]),
        ('{"player_id": "a", "score": "12.5"}', CENTS, {}, [1250]),
        ('{"player_id": "a", "score": 12.5}', CENTS, {"units": "whole"}, [1250]),
    ],
)
def test_a_score_is_read_exactly_by_the_rules_of_its_board(read, cells, rules, options, scores):
    assert read(cells, rules, **options) == scores


@pytest.mark.parametrize(
    ("cells", "rules", "options", "cause"),
    [
        (["12.5"], {}, {}, "set `decimals` to 1 on the season, or give --scale 10"),
        (["1:33.996"], {}, {}, "set `format` to duration and `decimals` to 3 on the season, or give --scale 1000"),
        (["1:33"], CENTS, {}, "is a duration; set `format` to duration"),
        (["0.125"], CENTS, {}, "has more than 2 decimals, and nothing is rounded"),
        (["1:33.9961"], LAPS, {}, "has more than 3 decimals"),
        (["0.25"], {}, {"scale": 10}, "give a larger --scale"),
        (["12,345"], MILLS, {}, "can be 12345 (--decimal-mark point) or 12.345 (--decimal-mark comma)"),
        (["0", "12"], CENTS, {}, "--units whole if 12 is 12.00, or --units stored if 12 is 0.12"),
        (["12.5"], CENTS, {"units": "stored"}, "unless you give --units whole"),
        ('{"player_id": "a", "score": 12.5}', CENTS, {}, "read in stored units"),
        (["1:60"], LAPS, {}, "'1:60' is not a number"),
    ],
)
def test_a_score_that_its_board_cannot_hold_names_the_cure(read, cells, rules, options, cause):
    assert cause in read(cells, rules, **options)


def test_the_question_of_units_comes_alone(make_season, run):
    said = run(make_season(**LAPS).id, "player_id,score\na,93996\nb,94000\n")[1]
    assert "--units stored if 93996 is 1:33.996\n1 problem." in said


def test_each_word_is_listed_once_with_its_count_and_its_flag(season, run):
    content = "player_id,score\na,DNF\nb,dnf\nc,-\nd,\ne,E\nf,+3\n"
    lines = run(season.id, content)[1].splitlines()
    assert [line.partition(" to leave")[0] for line in lines[:-1]] == [
        "line 2: score 'DNF' is not a number (2 times); give --score-word DNF=skip",
        "line 4: score '-' is not a number (1 time); give --score-word=-=skip",
        "line 5: score is missing (1 time); give --score-word =skip",
        "line 6: score 'E' is not a number (1 time); give --score-word E=skip",
    ]
    flags = [part for word in ("DNF=skip", "-=skip", "=skip", "E=0") for part in ("--score-word", word)]
    assert run(season.id, content, *flags) == (True, f"Imported 6 rows into {season.id}: 2 new, 4 skipped.\n")
    assert standings(season.id) == {"e": 0, "f": 3}
    assert "has to stand for a score" in run(season.id, content, "--score-word", "E=even")[1]
