"""One sheet of an .xlsx, .xls or .ods workbook. `workbook_process.py` copies it to a temporary file."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import IO

from scores.imports import workbook_process
from scores.imports.csv_rows import Record
from scores.imports.rows import NumberCell, Unreadable, shown

MAX_MEMORY = 512 * 2**20
MAX_UNPACKED = 256 * 2**20  # for the parts of an .xlsx or .ods file, and for the text of the sheet
MAX_CPU_SECONDS = 120
MAX_ROW = 2**20  # as text; one long text can fill any number of cells
MAX_SHEETS_LISTED = 50
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
AS_CSV = 'save the sheet as "CSV UTF-8"'


class WhichSheet(Unreadable):
    def __init__(self, asked: str | None, names: list[str]) -> None:
        self.names = names[:MAX_SHEETS_LISTED]
        cause = f"there is no sheet {shown(asked)}" if asked else "several sheets hold data"
        super().__init__(0, f"{cause}; choose one of {', '.join(map(shown, self.names))} with --sheet")


def is_workbook(path: Path) -> bool:
    with suppress(OSError):  # Reading it as text reports this error.
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4) in SIGNATURES
    return False


class Sheet:
    """Close it after use."""

    def __init__(self, path: Path, name: str | None) -> None:
        self._path, self._name = path, name
        self._copy: IO[bytes] | None = None
        self.has_error_cells = False  # on any sheet; it is known once a row is read

    def close(self) -> None:
        if self._copy:
            self._copy.close()
            self._copy = None

    def records(self, advance: Callable[[int], None]) -> Iterator[Record]:
        """The rows that hold anything. `advance` is called every 1,000 with their share of the workbook's bytes."""
        copy = self._copy = self._copy or self._copied()
        share, at = self._path.stat().st_size / (copy.seek(0, os.SEEK_END) or 1), 0
        for done in count(1):
            copy.seek(at)  # Another reader may have moved it.
            if not (line := copy.readline(MAX_ROW)):
                return
            if not line.endswith(b"\n"):
                raise Unreadable(0, f"a row of the sheet holds more than {MAX_ROW // 2**20} MiB of text")
            at += len(line)
            if done % 1000 == 0:
                advance(int(at * share))
            number, cells = json.loads(line)
            yield number, [cell if isinstance(cell, str) else NumberCell(cell[0]) for cell in cells], True

    def _copied(self) -> IO[bytes]:
        limits = map(str, (MAX_MEMORY, MAX_CPU_SECONDS, MAX_UNPACKED))
        # Without -P, this folder's numbers.py would hide Python's own.
        command = [sys.executable, "-P", workbook_process.__file__, *limits, self._name or ""]
        with self._path.open("rb") as book, ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.TemporaryFile())
            code = subprocess.run(command, stdin=book, stdout=copy, stderr=subprocess.DEVNULL, check=False).returncode
            if code == workbook_process.WHICH_SHEET:
                copy.seek(0)
                raise WhichSheet(self._name, json.load(copy))
            if code == workbook_process.PASSWORD:
                raise Unreadable(0, "the workbook has a password; save it without one")
            if code == workbook_process.UNREADABLE:
                raise Unreadable(0, f"this is not a whole .xlsx, .xls or .ods workbook; unpack an archive, or {AS_CSV}")
            self.has_error_cells = code == workbook_process.HAS_ERROR_CELLS
            if code and not self.has_error_cells:
                raise _too_large("" if code == workbook_process.TOO_LARGE else "is damaged, or ")
            on_failure.pop_all()
            return copy


def _too_large(or_else: str) -> Unreadable:
    return Unreadable(
        0,
        f"the workbook {or_else}is too large: it may unpack to {MAX_UNPACKED // 2**20} MiB, and take "
        f"{MAX_MEMORY // 2**20} MiB of memory and {MAX_CPU_SECONDS} s to read; {AS_CSV}, which may have any size",
    )
