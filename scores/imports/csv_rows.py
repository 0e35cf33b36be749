"""The rows of a CSV file or of a workbook's sheet, as text."""

import csv
import re
from collections.abc import Iterator

from scores.imports import columns
from scores.imports.header import Header, trimmed
from scores.imports.lines import Line
from scores.imports.remarks import Remarks
from scores.imports.rows import Fault, Row, Unreadable, shown
from seasons.common.spreadsheet import unguard

# How other programs keep a spreadsheet from turning 007 into 7.
TEXT_FORMULA = re.compile(r'="([^"]*)"')

# A record's first line, its cells, and whether a line break follows it.
Record = tuple[int, list[str], bool]


def rows(lines: Iterator[Line], header: Header, remarks: Remarks) -> Iterator[Row | Fault]:
    return below(header, records(lines, header), remarks)


def below(header: Header, source: Iterator[Record], remarks: Remarks) -> Iterator[Row | Fault]:
    places = columns.locate(header.names, header.line, header.choices)
    width = len(header.names)
    remarks.header_line = header.line
    remarks.ignore(name for at, name in enumerate(header.names) if at not in places.values())
    for line, cells, ended in source:
        short = len(cells) < width
        cells = trimmed(cells)
        # In a sheet, what stands to the right of the table is a remark, and shifts no cell.
        cells = cells if header.delimiter else trimmed(cells[:width])
        if not cells or cells == header.names:
            continue
        if len(cells) > width:
            yield Fault(
                line,
                f"the row has {len(cells)} cells and the header {width}, so {shown(cells[-1])} has "
                f"no column; put quotes round a value that holds {header.delimiter!r}",
            )
        elif short and not ended:
            yield Fault(
                line,
                "the file ends in the middle of this row, as if cut off; "
                "if the row is whole, put a line break after it",
            )
        else:
            remarks.short_rows += short and bool(header.delimiter)
            filled = len(cells)
            yield Row(
                line,
                {name: _text(cells[at]) for name, at in places.items() if at < filled and cells[at]},
            )


def _text(cell: str) -> str:
    formula = TEXT_FORMULA.fullmatch(cell)
    return formula[1] if formula else unguard(cell)


def records(lines: Iterator[Line], header: Header) -> Iterator[Record]:
    delimiter = re.escape(header.delimiter)
    padded = re.compile(rf'(?:^|(?<={delimiter})) *+("(?:[^"]|"")*+") *(?={delimiter}|[\r\n]|$)')
    last, text = header.line, ""

    def feed() -> Iterator[str]:
        nonlocal last, text
        for line in lines:
            last, text = line
            # A strict reader takes spaces before a quoted cell, but not after it.
            yield padded.sub(r"\1", text) if '" ' in text else text

    # Strict, because otherwise a stray quote silently swallows the rows below it.
    reader = csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    first = last + 1
    try:
        for cells in reader:
            yield first, cells, text.endswith(("\n", "\r"))
            first = last + 1
    except csv.Error:
        raise Unreadable(
            first,
            'a quote (") opens a cell here but does not close at its end; '
            'put quotes round the whole cell, and write a quote inside it as ""',
        ) from None
