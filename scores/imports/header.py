"""Finding a table's header, and with it the delimiter."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from scores.imports import columns, guesses
from scores.imports.columns import NO_CHOICES, Choices
from scores.imports.lines import Line
from scores.imports.rows import NumberCell, Unreadable, shown

MAX_HEADER_LINE = 100
MAX_NAMES_LISTED = 60
DELIMITERS = ",;\t|"
EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])', re.IGNORECASE)


class Header(NamedTuple):
    line: int
    delimiter: str  # It is empty in a workbook.
    names: list[str]
    choices: Choices = NO_CHOICES

    def missing(self) -> list[str]:
        found, labels = set(map(columns.field_of, self.names)), columns.labels(self.names)
        absent = [name for name in self.choices.wanted().values() if columns.place_of(name, labels) is None]
        return [*(field for field in self.choices.required() if field not in found), *map(shown, absent)]


class NotFound(Unreadable):
    """`nearest` is the line that looks most like a header."""

    def __init__(self, nearest: Header) -> None:
        found = ", ".join(map(shown, columns.labels(nearest.names)[:MAX_NAMES_LISTED]))
        cure = "say which column is which with --column, or add a header line if there is none"
        if len(nearest.names) == 1 and nearest.delimiter:
            cure += "; if the cells are separated by an unusual character, give it with --delimiter"
        super().__init__(nearest.line, f"no column is named {' or '.join(nearest.missing())} (found {found}); {cure}")
        self.nearest = nearest


def find(lines: Iterator[Line], delimiter: str | None, choices: Choices = NO_CHOICES) -> Header:
    """Reads up to the first line that, split by some delimiter, names the required columns."""

    def candidates(delimiter: str | None) -> Iterator[Header]:
        for number, text in islice(lines, MAX_HEADER_LINE):
            if hint := EXCEL_HINT.match(text):
                delimiter = delimiter or hint[1]
                continue
            for candidate in delimiter or DELIMITERS:
                cells = next(csv.reader([text], delimiter=candidate, skipinitialspace=True))
                yield Header(number, candidate, trimmed(cells), choices)

    return first_complete(candidates(delimiter))


def first_complete(candidates: Iterable[Header]) -> Header:
    nearest: list[Header] = []
    for header in candidates:
        if not header.missing():
            return header
        nearest = [min([*nearest, header], key=_unlikeness)]
    raise NotFound(nearest[0]) if nearest else Unreadable(0, "the file is empty")


def _unlikeness(header: Header) -> tuple[int, bool, int]:
    """A title has few cells, and a row of results has none of the words that headers usually have."""
    names = [name for name in header.names if name]
    return len(header.missing()), len(names) < 2 or not any(map(guesses.is_usual_name, names)), -len(names)


def trimmed(cells: list[str]) -> list[str]:
    """Without the spaces round each cell, and without empty cells at the end."""
    cells = [cell if type(cell) is NumberCell else cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
