"""Opens a file as CSV, JSON Lines or a workbook, and gives its rows with their values still unread."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from scores.imports import csv_rows, header, json_lines, lines, workbooks
from scores.imports.header import Header
from scores.imports.options import Options
from scores.imports.remarks import Remarks
from scores.imports.rows import Fault, Row, Unreadable

JSON_OBJECT = re.compile(r"""\s*\{\s*(["'][^"']*["']\s*:|$)""")
SAMPLE_ROWS = 20


class Sample(NamedTuple):
    """A file's first rows. Each has a cell for each of the `names`."""

    names: list[str]
    rows: list[list[str]]


class Source:
    """It can be read any number of times. Close it after use."""

    def __init__(self, path: Path, options: Options) -> None:
        self._path = path
        self._options = options
        self._choices = options.choices()
        self._sheet = workbooks.Sheet(path, options.sheet) if workbooks.is_workbook(path) else None
        self.header: Header | None = None  # It is set before the first row, and stays None for JSON Lines.

    def close(self) -> None:
        if self._sheet:
            self._sheet.close()

    def rows(self, remarks: Remarks, advance: Callable[[int], None] = lambda done: None) -> Iterator[Row | Fault]:
        if self._sheet:
            records = self._sheet.records(advance)
            self.header = self._sheet_header(records)
            remarks.error_cells = self._sheet.has_error_cells
            yield from csv_rows.below(self.header, records, remarks)
            return
        with closing(lines.read(self._path, self._options.encoding, advance)) as source:
            is_json, rest = _opened(source)
            if is_json:
                yield from json_lines.rows(rest, remarks, self._choices)
            else:
                self.header = header.find(rest, self._options.separator(), self._choices)
                yield from csv_rows.rows(rest, self.header, remarks)

    def sample(self) -> Sample:
        """If no line has the required columns, the line that looks most like a header is taken for it."""
        if self._sheet:
            records = list(islice(self._sheet.records(lambda done: None), header.MAX_HEADER_LINE + SAMPLE_ROWS))
            found = _or_nearest(lambda: self._sheet_header(iter(records)))
            return _sample(found, (record for record in records if record[0] > found.line))
        with closing(lines.read(self._path, self._options.encoding, lambda done: None)) as source:
            is_json, rest = _opened(source)
            opening = list(islice(rest, header.MAX_HEADER_LINE + SAMPLE_ROWS))
        if is_json:
            return _json_sample(opening[:SAMPLE_ROWS])
        found = _or_nearest(lambda: header.find(iter(opening), self._options.separator(), self._choices))
        return _sample(found, csv_rows.records((line for line in opening if line[0] > found.line), found))

    def _sheet_header(self, records: Iterator[csv_rows.Record]) -> Header:
        opening = islice(records, header.MAX_HEADER_LINE)
        return header.first_complete(Header(at, "", header.trimmed(cells), self._choices) for at, cells, _ in opening)


def _opened(source: Iterator[lines.Line]) -> tuple[bool, Iterator[lines.Line]]:
    """Whether the text is JSON Lines, and its lines from the first that is not empty."""
    rest = dropwhile(lambda line: not line[1].strip(), source)
    opening = list(islice(rest, 2))
    # The second line too, so that a comment above JSON is reported as what it is.
    return any(JSON_OBJECT.match(text) for _, text in opening), chain(opening, rest)


def _or_nearest(find: Callable[[], Header]) -> Header:
    try:
        return find()
    except header.NotFound as error:
        return error.nearest


def _sample(found: Header, records: Iterator[csv_rows.Record]) -> Sample:
    width, rows = len(found.names), list[list[str]]()
    with suppress(Unreadable):  # The import reports it.
        for cells in islice(filter(None, (header.trimmed(record[1][:width]) for record in records)), SAMPLE_ROWS):
            rows.append(cells + [""] * (width - len(cells)))
    return Sample(found.names, rows)


def _json_sample(opening: list[lines.Line]) -> Sample:
    objects = [dict(json_lines.decode(line, text)) for line, text in opening if text.strip()]
    names = list(dict.fromkeys(chain.from_iterable(objects)))
    return Sample(names, [[_json_text(found.get(name)) for name in names] for found in objects])


def _json_text(value: object) -> str:
    return "" if value is None else "…" if isinstance(value, tuple | list) else str(value)
