import gzip
import zipfile
from datetime import UTC, datetime

import pytest

from scores.imports.options import Options
from scores.imports.reader import FileReader
from scores.imports.rows import Fault, Row
from seasons.common.errors import Invalid

CLEAN = [{"player_id": "007", "score": 1200}, {"player_id": "Zoë", "score": -3}]
NOON = datetime(2026, 1, 13, 12, tzinfo=UTC)


@pytest.fixture
def read(tmp_path):
    """Gives the rows' values, and the faults and notes as text."""

    def read(content, **options):
        path = tmp_path / "scores"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        reader = FileReader(path, Options(**options))
        rows = list(reader.rows())
        faults = "\n".join(str(row) for row in rows if isinstance(row, Fault))
        return [row.values for row in rows if isinstance(row, Row)], faults, " ".join(reader.remarks.notes())

    return read


def table(column, *cells, delimiter=";"):
    names = {"player_id": "a", "score": "1"} | {column: None}
    rows = [delimiter.join(f'"{value or cell}"' for value in names.values()) for cell in cells]
    return "\n".join([delimiter.join(names), *rows, ""])


SAVED = {
    "clean": "player_id,score\n007,1200\nZoë,-3\n",
    "byte-order mark and CRLF": "\ufeffplayer_id,score\r\n007,1200\r\nZoë,-3\r\n",
    "CR, none at the end": "player_id,score\r007,1200\rZoë,-3",
    "semicolons": "player_id;score\n007;1200,0\nZoë;-3\n",
    "tabs": "player_id\tscore\n007\t1200.0\nZoë\t−3\n",
    "Excel's hint": "sep=^\nplayer_id^score\n007^1200\nZoë^-3\n",
    "header in words": " SCORE ,Player ID\n1200,007\n-3,Zoë\n",
    "title": '"Winter cup, final; day 2\n\n,,\nplayer_id,score\n007,1200\nZoë,-3\n',
    "empty rows and columns": ",player_id,score,,\n\n,007,1200,,\n,,,,\n  \n,Zoë,-3,,\n,,\n",
    "quotes and spaces": '"player_id" , "score" \n "007" , "1,200" \n Zoë\u00a0, -3\n',
    "text formula": 'player_id,score\n="007",1200\nZoë,-3\n',
    "two files joined": "\ufeffplayer_id,score\n007,1200\n\ufeffplayer_id,score\nZoë,-3\n",
    "a remark over two lines": 'player_id,score,remark\n007,1200,"one\n""two"" , three"\nZoë,-3\n',
    "JSON Lines": '\ufeff{"playerId": "007", "score": 1200.0}\r\n\n{"score": "-3", "player_id": "Zoë", "region": null}',
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert read(content)[:2] == (CLEAN, "")


REFUSED = {
    "empty": ("\n \n", "the file is empty"),
    "no header": ("kim,10\nabe,20\n", "line 1: no column is named player_id or score (found 'kim', '10')"),
    "missing column": ("Cup\nplayer_id;points\nkim;1\n", "line 2: no column is named score"),
    "odd delimiter": ("player_id:score\nkim:1\n", "--delimiter"),
    "column twice": ("player_id,score,Score\nkim,1,2\n", "line 1: score is given twice"),
    "unquoted thousands": ("player_id,score,\nkim,1,200\n", "line 2: the row has 3 cells and the header 2"),
    "no score": ("player_id,score\nkim,\n", "line 2: score is missing"),
    "cut off": ("player_id,score,region\na,100,eu\nb,1", "line 3: the file ends in the middle"),
    "unclosed quote": ('player_id,score\na,1\n"b,2\nc,3\n', "line 3: a quote"),
    "two stray quotes": ('player_id,score,remark\na,1,"x\nb,2,\nc,3,"y\n', "line 2: a quote"),
    "line after a long cell": ('player_id,score,remark\na,1,"x\ny"\nb,?,\n', "line 4: score '?'"),
    "total": ("player_id,score\na,1\nb,2\nTotal,3\n", "line 4: 'Total' holds the sum"),
    "mangled id": ("player_id,score\n7.65612E+16,1\n", "line 2: player_id '7.65612E+16' is an id that a spreadsheet"),
    "mangled match": ("player_id;score;match_id\na;1;7,65612E+16\n", "type set to Text"),
    "mangled id without a plus": ("player_id,score\n7.65612E16,1\n", "line 2: player_id '7.65612E16' is an id"),
    "id run as a formula": ("player_id,score\n#NAME?,1\n", "line 2: player_id '#NAME?' is a spreadsheet's error"),
    "failed look-up": ("player_id,score,region\na,1,#N/A\n", "line 2: region '#N/A' is a spreadsheet's error"),
    "long line": ("player_id,score\n" + "x" * 70_000, "line 2: the line is longer than 65,536"),
    "gzip": (gzip.compress(b"player_id,score\n"), "unpack an archive"),
    "JSON array": ("[" + '{"player_id": "a", "score": 1},' * 5000 + "]", "one JSON array"),
    "JSON over many lines": ('{\n "player_id": "a",\n "score": 1\n}\n', "one whole object a line"),
    "JSON key twice": ('{"player_id": "a", "score": 1, "score": 2}', "line 1: score is given twice"),
    "JSON float id": ('{"player_id": 7.65612e16, "score": 1}', "write it as text"),
    "JSON fraction": ('{"player_id": "a", "score": 9007199254740990.5}', "not a whole number"),
    "JSON giant": ('{"player_id": "a", "score": 1e999999999}', "too large"),
    "JSON deep": ('{"a": ' + "[" * 30_000, "nested too deeply"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_file_that_cannot_be_trusted_is_refused_with_its_cause(read, content, message):
    assert message in read(content)[1]


def test_a_damaged_workbook_is_refused_with_the_way_to_save_it(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    assert "CSV UTF-8" in read((tmp_path / "book.xlsx").read_bytes())[1]


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    assert "No such file" in str(*FileReader(tmp_path / "absent.csv", Options()).rows())
    assert "is a folder" in str(*FileReader(tmp_path, Options()).rows())


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3003), ("utf-16", 1)])
def test_another_encoding_is_refused_at_its_line_until_it_is_named(read, encoding, line):
    content = ("player_id,score\r\n" + "007,1200\r\n" * 3001 + "Zoë,-3\r\n").encode(encoding)
    faults = read(content)[1]
    assert faults.startswith(f"line {line}: the text is not UTF-8")
    assert "--encoding" in faults
    assert read(content, encoding=encoding)[0][-2:] == CLEAN


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_line_of_a_foreign_byte_is_right_wherever_a_block_ends(read, end):
    for width in range(8150, 8200):
        content = end.join(["player_id,score,remark", f"a,1,{'x' * width}", "b,2,", "Zoë,3,"]).encode("cp1252")
        assert read(content)[1].startswith("line 4: the text is not UTF-8")


def test_what_is_passed_over_is_noted(read):
    notes = read("Cup\nplayer_id,score,Level\nZoe\u0308,1\n")[2]
    for note in ("header is on line 2", "Ignored columns: 'Level'", "shorter than the header: 1", "accent"):
        assert note in notes


def test_ids_that_only_look_like_numbers_or_totals_stay_as_they_are(read):
    ids = ["007", "12e45", "1.50", "76561198000000001", "'quoted", "#1", "Total"]
    assert [row["player_id"] for row in read(table("player_id", *ids))[0]] == ids
    assert read(table("player_id", *ids))[1] == ""


def test_an_export_loses_its_guard_and_keeps_its_microseconds(read):
    export = "position,rank,player_id,score,achieved_at,region,tier\n1,1,'=x,-5,2026-01-13T12:00:00.123456Z,'@eu,\n"
    time = NOON.replace(microsecond=123456)
    assert read(export)[0] == [{"player_id": "=x", "score": -5, "finished_at": time, "region": "@eu"}]


@pytest.mark.parametrize(
    ("cells", "options", "scores"),
    [
        (
            ["+7", "1200.00", "1 200", "1'200", "12,34,567", "1.2e3", "1e+05"],
            {},
            [7, *[1200] * 3, 1234567, 1200, 10**5],
        ),
        (["9007199254740991.0", "9,007,199,254,740,990"], {}, [2**53 - 1, 2**53 - 2]),
        (["1.200", "1.234.567"], {}, [1200, 1234567]),
        (["1,000", "25,0"], {}, [1, 25]),
        (["1,200"], {"decimal_mark": "point"}, [1200]),
        (["1.200"], {"decimal_mark": "comma"}, [1200]),
    ],
)
def test_a_score_is_taken_where_the_cell_the_column_or_a_flag_leaves_one_meaning(read, cells, options, scores):
    assert [row["score"] for row in read(table("score", *cells), **options)[0]] == scores


@pytest.mark.parametrize(
    ("cell", "delimiter", "message"),
    [
        ("1,200", ";", "can be 1200 (--decimal-mark point) or 1.2 (--decimal-mark comma)"),
        ("1.000", "\t", "can be 1 (--decimal-mark point) or 1000 (--decimal-mark comma)"),
        ("1.200", ",", "--decimal-mark comma"),
        ("25.000", ",", "can be 25 (--decimal-mark point) or 25000 (--decimal-mark comma)"),
        ("0.3", ",", "nothing is rounded"),
        ("0,300", ",", "nothing is rounded"),
        ("1.23457E+11", ",", "lost digits"),
        ("1.23457e+06", ",", "lost digits"),
        ("1_000", ",", "not a number"),
        ("9" * 5000, ",", "too large"),
    ],
    ids=lambda value: value[:12],
)
def test_a_score_is_neither_guessed_nor_rounded(read, cell, delimiter, message):
    rows, faults, _ = read(table("score", cell, delimiter=delimiter))
    assert rows == []
    assert message in faults


@pytest.mark.parametrize(
    "cell",
    [
        "2026-01-13 17:30:00+05:30",
        "2026-01-13 12:00:00 UTC",
        "2026-01-13 12:00:00 +0000 UTC",
        "2026-01-13 13:00",
        "2026/01/13 13:00 CET",
        "13.01.2026, 13:00:00",
        "1/13/26 1:00 PM",
        "13-Jan-2026 13:00",
        "Tue, 13 Jan 26 12:00 GMT",
        "Jan-13-26 13:00",
        "13 Jan 2026 0700 -0500",
        "2026-01-13-13:00",
        "Tue, 13 Jan 2026 12:00:00 GMT",
        "Tue Jan 13 2026 14:00:00 GMT+0200 (Eastern European Standard Time)",
        "1768305600",
        "1768305600000",
    ],
)
def test_the_usual_spellings_of_a_time_give_one_instant(read, cell):
    assert read(table("finished_at", cell), timezone="Europe/Berlin")[0][0]["finished_at"] == NOON


@pytest.mark.parametrize(
    ("cells", "order", "month"),
    [
        (["01/02/2026"], "dmy", 2),
        (["01/02/2026"], "mdy", 1),
        (["01/02/2026", "31/01/2026"], None, 2),
        (["2026/01/02"], "dmy", 1),
    ],
)
def test_day_and_month_are_settled_by_a_flag_or_by_the_rest_of_the_column(read, cells, order, month):
    assert read(table("finished_at", *cells), timezone="UTC", date_order=order)[0][0]["finished_at"].month == month


@pytest.mark.parametrize(
    ("cells", "order", "year"),
    [
        (["26-Jan-13"], "dmy", 2013),
        (["26-Jan-13"], "mdy", 2013),
        (["26-Jan-13"], "ymd", 2026),
        (["26-Jan-13", "1-Feb-13"], None, 2013),
    ],
)
def test_a_short_year_beside_a_named_month_is_settled_in_the_same_ways(read, cells, order, year):
    assert read(table("finished_at", *cells), timezone="UTC", date_order=order)[0][0]["finished_at"].year == year


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("2026-01-13 12:00", {"timezone": None}, "--timezone"),
        ("2026-01-13 12:00 CST", {"timezone": None}, "has the zone CST"),
        ("2026-01-13 12:00 EST", {}, "Europe/Berlin was on CET"),
        ("2026-01-13 12:00 (EST)", {}, "line 2: finished_at"),
        ("01/02/2026", {}, "01 February 2026 (--date-order dmy) or 02 January 2026 (--date-order mdy)"),
        ("01/13/2026", {"date_order": "dmy"}, "not a date with --date-order dmy"),
        ("2025-10-26 02:30", {}, "happened twice"),
        ("2025-03-30 02:30", {}, "never happened"),
        ("Jan 13", {}, "lacks the day, the month or the year"),
        ("12:00", {}, "not a time"),
        ("26-Jan-13", {}, "26 January 2013 (--date-order dmy) or 13 January 2026 (--date-order ymd)"),
        ("13 January 26 13:00", {}, "say which"),
        ("13JAN26", {}, "say which"),
        ("2026-01-13-05:00", {}, "a time of day or the date's offset"),
        ("2026-01-13+05:00", {}, "a time of day or the date's offset"),
        ("2026-01-13 -0500", {}, "a time of day or the date's offset"),
        ("13.01.2026-05", {}, "a time of day or the date's offset"),
        ("Jan 13, 2026 GMT+1", {}, "a time of day or the date's offset"),
        ("2026-01-13-05-00", {}, "not a time"),
        ("2026-01-13 12-05", {}, "not a time"),
        ("46035.5", {}, "format the column"),
    ],
)
def test_a_time_is_never_guessed(read, cell, options, message):
    assert message in read(table("finished_at", cell), **{"timezone": "Europe/Berlin", **options})[1]


@pytest.mark.parametrize("option", ["encoding", "timezone", "delimiter", "decimal_mark", "date_order"])
@pytest.mark.parametrize("value", ["hex", "../x"])
def test_a_mistyped_option_names_its_flag(option, value):
    with pytest.raises(Invalid, match=f"--{option.replace('_', '-')}"):
        Options(**{option: value})
