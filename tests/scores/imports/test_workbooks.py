import io
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import xlsxwriter

from scores.imports import importer, workbooks
from scores.imports.options import Options
from scores.models import Entry
from tests.scores.imports.test_import_scores import standings

NOON = datetime(2020, 2, 1, 12, 30, tzinfo=UTC)
HEAD = ["player_id", "score"]
LAPS = {"column": ["player_id=Driver", "score=Time", "finished_at=Date"], "timezone": "UTC"}
ODS = """<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"><office:body><office:spreadsheet>
<table:table table:name="Laps">{}</table:table></office:spreadsheet></office:body></office:document-content>"""


def xlsx(**sheets):
    """Each sheet's rows. Times and durations get formats that show less than their values."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"remove_timezone": True}) as book:
        formats = {
            kind: book.add_format({"num_format": f}) for kind, f in ((datetime, "dd/mm/yy"), (timedelta, "m:ss"))
        }
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                for at, value in enumerate(row):
                    sheet.write(line, at, value, formats.get(type(value)))
    return file.getvalue()


def ods(*rows, repeated=""):
    """A cell is its type and its value."""
    names = {"float": "value", "string": "string-value", "time": "time-value", "date": "date-value"}
    cell = '<table:table-cell office:value-type="{}" office:{}="{}" {}/>'
    cells = ("".join(cell.format(kind, names[kind], value, repeated) for kind, value in row) for row in rows)
    again = repeated.replace("columns", "rows")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", ODS.format("".join(f"<table:table-row {again}>{c}</table:table-row>" for c in cells))
        )
    return file.getvalue()


@pytest.fixture
def run(tmp_path):
    def run(season, content, **options):
        path = tmp_path / "upload"
        path.write_bytes(content)
        report = importer.import_file(season.id, path, Options(**options), actor="test", progress=lambda *_: None)
        return "\n".join([*report.notes, *map(str, report.faults), report.summary()])

    return run


def test_a_table_gives_the_same_results_in_every_format(make_season, run):
    season = make_season(policy="sum", format="duration", decimals=3, max_score=10**7)
    head, date = ["Driver", "Time", "Date"], ("date", "2020-02-01T12:30:00")
    rows = [["007", timedelta(seconds=93.996), NOON], [123456789012345, timedelta(seconds=7717), NOON]]
    assert "2 new" in run(season, xlsx(Notes=[], Laps=[["Cup"], [], head, *rows]), **LAPS)
    assert standings(season.id) == {"007": 93_996, "123456789012345": 7_717_000}
    assert {entry.finished_at for entry in Entry.objects.filter(season__slug=season.id)} == {NOON}
    for content in (
        Path(__file__).with_name("laps.xls").read_bytes(),
        ods(
            [("string", name) for name in head],
            [("string", "007"), ("time", "PT00H01M33.996S"), date],
            [("float", 123456789012345), ("time", "PT02H08M37S"), date],
        ),
        b"Driver,Time,Date\n007,1:33.996,2020-02-01 12:30\n123456789012345,2:08:37,2020-02-01 12:30\n",
    ):
        assert "0 new, 2 already recorded" in run(season, content, **LAPS)


def test_a_number_in_a_cell_has_no_thousands_mark_and_no_binary_noise(make_season, run):
    season = make_season(decimals=3)
    run(season, xlsx(A=[HEAD, ["a", 1.234, "a remark"], ["b", 1.1 * 3], ["c", "2,5"]]))
    assert standings(season.id) == {"a": 1234, "b": 3300, "c": 2500}


def test_a_cell_with_an_error_is_not_passed_over_in_silence(season, run):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([["player_id", "R1", "R2"], ["a", 1]]):
            sheet.write_row(line, 0, row)
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
    assert "hold an error" in run(season, file.getvalue(), score_columns="R1,R2")
    assert "hold an error" not in run(season, xlsx(A=[HEAD, ["b", 1]]))


def test_a_sheet_is_asked_for_only_if_several_hold_data(season, run):
    content = xlsx(Men=[HEAD, ["a", 1]], Empty=[], Women=[HEAD, ["b", 2]])
    assert "several sheets hold data; choose one of 'Men', 'Women' with --sheet" in run(season, content)
    assert "there is no sheet 'Kids'" in run(season, content, sheet="Kids")
    assert "the file is empty" in run(season, content, sheet="Empty")
    run(season, content, sheet="Women")
    assert standings(season.id) == {"b": 2}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (xlsx(A=[[], HEAD, [], [76561198000000001, 1]]), "line 4: player_id '76561198000000000' is an id that a"),
        (xlsx(A=[HEAD, ["a", 1]])[:-100], "not a whole .xlsx, .xls or .ods workbook"),
        (xlsx(A=[HEAD, ["x" * 30_000] * 40]), "a row of the sheet holds more than 1 MiB"),
    ],
    ids=["rounded id", "cut off", "long row"],
)
def test_a_workbook_that_cannot_be_trusted_is_refused(season, run, content, cause):
    assert cause in run(season, content)


def far_corner():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEAD)
        sheet.write(5000, 16_000, 1)
    return file.getvalue()


@pytest.mark.parametrize(
    "content", [far_corner(), ods([("float", 1)], repeated='table:number-columns-repeated="8000"')], ids=["xlsx", "ods"]
)
def test_a_tiny_workbook_of_gigabytes_of_cells_meets_the_limit_on_memory(season, run, content):
    assert len(content) < 10_000
    assert "512 MiB of memory" in run(season, content)


@pytest.mark.parametrize("text", ["{}", "x" * 30_000], ids=["by its parts", "by its text"])
def test_a_workbook_that_unpacks_past_the_limit_is_refused(season, run, monkeypatch, text):
    content = xlsx(A=[[*HEAD, "remark"], *([n, 1, text] for n in range(50 if len(text) > 2 else 15_000))])
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 2**20)
    assert "is too large: it may unpack to 1 MiB" in run(season, content)
