"""A final's standings as an .xlsx workbook, for people. The digest is that of the CSV file, whose columns it has."""

import csv
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

import xlsxwriter

from leaderboard.finals import chunks, sections
from leaderboard.models import Final
from seasons.boards import MAIN
from seasons.common.errors import Problem
from seasons.common.spreadsheet import unguard

MAX_ROWS = 100_000  # The workbook is made while the browser waits.
NUMBERS = ("position", "rank", "score", "cohort_rank")
EXACT_BELOW = 10**15  # A spreadsheet keeps 15 digits of a number.
WIDTHS = {"player_id": 28, "achieved_at": 28, "tiebreakers": 24}


def fits(final: Final) -> bool:
    return not sections.has_more_lines(final, MAX_ROWS)


def file(final: Final) -> IO[bytes]:
    """A temporary file, which goes when it is closed."""
    if not fits(final):
        raise Problem("too_large", f"A workbook is made of at most {MAX_ROWS:,} standings. Download the CSV instead.")
    with ExitStack() as on_failure, tempfile.TemporaryDirectory() as folder:
        made = on_failure.enter_context(tempfile.TemporaryFile())
        with xlsxwriter.Workbook(made, {"constant_memory": True, "tmpdir": folder}) as book:
            _fill(book, _rows(final))
        made.seek(0)
        on_failure.pop_all()
        return made


def _rows(final: Final) -> Iterator[list[str]]:
    """The header, and then the standings. If a board formats its scores, a last column has them as it shows them."""
    boards = final.season.board_rules
    formatted = any(rules.is_formatted for rules in (boards.main, *boards.entries))
    rows = csv.reader(line for part in chunks.file(final) for line in part.decode().split("\n")[:-1])
    header = next(rows)
    yield [*header, "score_text"] if formatted else header
    for row in rows:
        cells = dict(zip(header, map(unguard, row), strict=True))
        if formatted:
            cells["score_text"] = boards.get(cells.get("board_id", MAIN)).text(int(cells["score"]))
        yield list(cells.values())


def _fill(book: Any, rows: Iterator[list[str]]) -> None:
    sheet, header = book.add_worksheet("Standings"), next(rows)
    # With the format Text, a cell stays text even when somebody edits it.
    text, whole = book.add_format({"num_format": "@"}), book.add_format({"num_format": "0"})
    for at, name in enumerate(header):
        sheet.set_column(at, at, WIDTHS.get(name, 16))
    sheet.write_row(0, 0, header, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    for line, row in enumerate(rows, 1):
        for at, cell in enumerate(row):
            if cell and header[at] in NUMBERS and abs(int(cell)) < EXACT_BELOW:
                sheet.write_number(line, at, int(cell), whole)
            elif cell.startswith("<r>"):  # In one piece, the library would take it for its own XML.
                sheet.write_rich_string(line, at, cell[0], cell[1], cell[2:], text)
            elif cell:
                sheet.write_string(line, at, cell, text)
