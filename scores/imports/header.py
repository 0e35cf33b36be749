"""Finding a table's header, and with it the delimiter."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from scores.imports import columns
from scores.imports.lines import Line
from scores.imports.rows import Unreadable, shown

MAX_HEADER_LINE = 100
DELIMITERS = ",;\t|"
EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])', re.IGNORECASE)


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    def missing(self) -> list[str]:
        found = set(map(columns.field_of, self.names))
        return [field for field in columns.REQUIRED if field not in found]


def find(lines: Iterator[Line], delimiter: str | None) -> Header:
    """Reads up to the first line that, split by some delimiter, names the required columns."""
    tried = []
    for number, text in islice(lines, MAX_HEADER_LINE):
        if hint := EXCEL_HINT.match(text):
            delimiter = delimiter or hint[1]
            continue
        for candidate in delimiter or DELIMITERS:
            cells = next(csv.reader([text], delimiter=candidate, skipinitialspace=True))
            header = Header(number, candidate, trimmed(cells))
            if not header.missing():
                return header
            tried.append(header)
        tried = [min(tried, key=lambda header: (len(header.missing()), -len(header.names)))]
    if not tried:
        raise Unreadable(0, "the file is empty")
    raise _not_found(tried[0])


def trimmed(cells: list[str]) -> list[str]:
    """Without the spaces round each cell, and without empty cells at the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _not_found(nearest: Header) -> Unreadable:
    found = ", ".join(map(shown, nearest.names[:12]))
    cure = "add a header line that names player_id and score, or rename the columns"
    if len(nearest.names) == 1:
        cure += "; if the cells are separated by an unusual character, give it with --delimiter"
    return Unreadable(nearest.line, f"no column is named {' or '.join(nearest.missing())} (found {found}); {cure}")
