"""A program that writes one sheet of the workbook on its standard input as JSON, a row to a line.

A small workbook can unpack to any size, and the library holds a whole sheet in memory. So this runs as a process of
its own, under limits, and imports nothing of Rankbook. Its arguments are those limits and the sheet's name.
"""

import json
import resource
import sys
import zipfile
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

# Exit codes. With WHICH_SHEET, the output is the names to choose from. With HAS_ERROR_CELLS, it is the whole sheet.
UNREADABLE, PASSWORD, WHICH_SHEET, TOO_LARGE, HAS_ERROR_CELLS = 10, 11, 12, 13, 14
ERROR_CELL = b' t="e"'


def main(memory: str, seconds: str, unpacked: str, name: str) -> int:
    limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: seconds, resource.RLIMIT_FSIZE: unpacked}
    for kind, limit in {**limits, resource.RLIMIT_CORE: "0"}.items():
        with suppress(ValueError):  # The process is under a lower limit already.
            resource.setrlimit(kind, (int(limit), int(limit)))
    # What the file says of itself allows a quick refusal. One that lies meets the limits.
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(sys.stdin.buffer) as archive:
        if sum(part.file_size for part in archive.infolist()) > int(unpacked):
            return TOO_LARGE
    sys.stdin.buffer.seek(0)
    try:
        found = _sheet(CalamineWorkbook.from_filelike(sys.stdin.buffer), name)
    except PasswordError:
        return PASSWORD
    except CalamineError:
        return UNREADABLE
    if isinstance(found, list):
        print(json.dumps(found))
        return WHICH_SHEET
    for number, row in enumerate(found.iter_rows() if found.height else (), 1):
        if any(value != "" for value in row):
            print(json.dumps([number, list(map(_cell, row))], separators=(",", ":")))
    return HAS_ERROR_CELLS if _has_error_cells() else 0


def _has_error_cells() -> bool:
    """The library gives a cell with an error, such as #DIV/0!, as empty. Only in an .xlsx file can one be found."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(sys.stdin.buffer) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as part:
                text = b""
                while more := part.read(2**20):
                    if ERROR_CELL in (text := text[-len(ERROR_CELL) :] + more):
                        return True
    return False


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet | list[str]:
    if name:
        return book.get_sheet_by_name(name) if name in book.sheet_names else book.sheet_names
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if len(names) > 1:
        names = [name for name in names if book.get_sheet_by_name(name).height] or names[:1]
    return book.get_sheet_by_name(names[0]) if len(names) == 1 else names or book.sheet_names


def _cell(value: object) -> str | list[str]:
    """The cell's value as text, whatever its format shows of it. A number is wrapped in a list."""
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            # A spreadsheet works with 15 digits, so its 0.1 + 0.2 is 0.3.
            digits = Decimal(value) if value % 1 == 0 else Decimal(f"{value:.15g}")
            return [f"{digits:f}"]
        case date() | time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(abs(value) // timedelta(seconds=1), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}.{abs(value).microseconds:06}"
    return str(value)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
