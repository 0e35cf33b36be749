import csv
import hashlib
import io
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from leaderboard.finals import workbook
from scores.imports import importer
from scores.imports.options import Options
from seasons.common.spreadsheet import unguard
from tests.scores.imports.test_columns import TRACKS
from tests.support.admin_client import words

TEXTS = ["007", "=1+1", "76561198000000001", "1-2", "TRUE", "_x0041_", "é<&"]


def cells(reply):
    content = b"".join(reply.streaming_content)
    return content, CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()


def test_the_workbook_has_the_csv_with_its_text_as_text_and_imports_again(make_season, support, tmp_path):
    season, copy = (make_season(max_score=2**53 - 1, boards=[TRACKS]) for _ in range(2))
    for score, player in enumerate(TEXTS):
        season.send(player, score, region="<r>x</r>")
    season.send("big", 2**53 - 1)
    season.send("007", 93_996, board_id="gp-1", tiebreakers={"lap": 4})
    season.close()
    address = f"season/{season.id}/revision/1/"
    content, rows = cells(support.get(f"{address}standings.xlsx"))
    plain = b"".join(support.get(f"{address}standings.csv").streaming_content)
    page = support.read(address)
    assert "Download .xlsx" in page and hashlib.sha256(plain).hexdigest() in page
    as_text = [[str(int(cell)) if isinstance(cell, float) else cell for cell in row[:-1]] for row in rows]
    assert as_text == [list(map(unguard, row)) for row in csv.reader(plain.decode().splitlines())]
    assert rows[1][2:4] == ["big", str(2**53 - 1)]
    assert [(row[3], row[2]) for row in reversed(rows[2:-1])] == list(enumerate(TEXTS))
    assert (rows[0][-1], rows[-1][-1]) == ("score_text", "1:33.996")
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")

    for data, outcome in ((content, "9 new"), (plain, "0 new, 9 already recorded")):
        (path := tmp_path / "final").write_bytes(data)
        assert outcome in importer.import_file(copy.id, path, Options(), actor="t", progress=lambda *_: None).summary()


@pytest.mark.parametrize("board_id", ["main", "other"])
def test_a_final_with_too_many_rows_has_no_workbook(make_season, support, monkeypatch, board_id):
    season = make_season(boards=[{"board_id": "other"}])
    season.send("a", 1)
    season.send("b", 2, board_id=board_id)
    season.close()
    address = f"season/{season.id}/revision/1/"
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    assert len(cells(support.get(f"{address}standings.xlsx"))[1]) == 3
    monkeypatch.setattr(workbook, "MAX_ROWS", 1)
    assert "Download .xlsx" not in support.read(address)
    assert "Download the CSV instead" in words(support.get(f"{address}standings.xlsx"), 409)
