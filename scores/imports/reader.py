"""A file's rows with their values read: scores as integers, times as instants, ids as text."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from datetime import datetime
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import chain, dropwhile, islice
from pathlib import Path

from scores.imports import columns, csv_rows, header, json_lines, lines, numbers, times
from scores.imports.options import Options
from scores.imports.remarks import Remarks
from scores.imports.rows import BadValue, Fault, Row, Unreadable, shown

SCIENTIFIC = re.compile(r"\d([.,]\d+[eE]\+?|[eE]\+)\d\d+")
SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}
JSON_OBJECT = re.compile(r"""\s*\{\s*(["'][^"']*["']\s*:|$)""")
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum):?", re.IGNORECASE)


class FileReader:
    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.options = options
        self.remarks = Remarks()
        self._delimiter: str | None = None  # Stays None for JSON Lines.
        self._zone = options.zone()
        # The players of a match share its time, and dateutil is slow.
        self._time = lru_cache(maxsize=1024)(self._parse_time)

    def rows(self, advance: Callable[[int], None] = lambda done: None) -> Iterator[Row | Fault]:
        total, last = 0, None
        try:
            for row in self._raw_rows(self.remarks, advance):
                last = self._parse_row(row) if isinstance(row, Row) else row
                if isinstance(last, Row) and isinstance(score := last.values["score"], int):
                    total += score
                yield last
        except Unreadable as error:
            yield error.fault
            return
        if isinstance(last, Row) and _is_total(last, total):
            yield Fault(
                last.line,
                f"{shown(last.values['player_id'])} holds the sum of the rows above it; "
                "delete the row, or move it up if it is a player's",
            )

    def _raw_rows(self, remarks: Remarks, advance: Callable[[int], None]) -> Iterator[Row | Fault]:
        with closing(lines.read(self.path, self.options.encoding, advance)) as source:
            rest: Iterator[lines.Line] = dropwhile(lambda line: not line[1].strip(), source)
            opening = list(islice(rest, 2))
            rest = chain(opening, rest)
            # The second line too, so that a comment above JSON is reported as what it is.
            if any(JSON_OBJECT.match(text) for _, text in opening):
                yield from json_lines.rows(rest, remarks)
            else:
                found = header.find(rest, self.options.separator())
                self._delimiter = found.delimiter
                yield from csv_rows.rows(rest, found, remarks)

    def _parse_row(self, row: Row) -> Row | Fault:
        for name in columns.REQUIRED:
            if name not in row.values:
                return Fault(row.line, f"{name} is missing; fill it in or delete the row")
        for name, value in row.values.items():
            try:
                row.values[name] = self._parse_value(name, value)
            except BadValue as error:
                return Fault(row.line, f"{name} {shown(value)} {error}")
        return row

    def _parse_value(self, name: str, value: object) -> object:
        if name == "score" and isinstance(value, str):
            return numbers.parse(value.strip(), self.options.decimal_mark, lambda: self._usual_mark(value))
        if name == "score" and isinstance(value, Decimal):
            return numbers.whole(value)
        if name == "finished_at" and isinstance(value, str | int | Decimal):
            return self._time(str(value).strip())
        if name == "display_name" and isinstance(value, str):
            return unicodedata.normalize("NFC", value.strip())
        if name in columns.IDS and isinstance(value, str) and not unicodedata.is_normalized("NFC", value):
            self.remarks.decomposed = self.remarks.decomposed or f"{name} {shown(value)}"
        if name in columns.IDS and isinstance(value, Decimal):
            raise BadValue("is a floating-point number, which may have lost digits; write it as text")
        if name in columns.IDS and self._delimiter and SCIENTIFIC.fullmatch(str(value)):
            raise BadValue(
                "is an id that a spreadsheet turned into a number, losing digits; load the original "
                "data again with this column's type set to Text, and save that"
            )
        if name in columns.IDS and self._delimiter and value in SPREADSHEET_ERRORS:
            raise BadValue("is a spreadsheet's error, not an id; mend the formula, or put the id there as text")
        return value

    def _parse_time(self, text: str) -> datetime:
        return times.parse(text, self._zone, self.options.date_order, lambda: self._usual_order)

    @cached_property
    def _usual_order(self) -> str | None:
        fitting = self._formats_fitting_column("finished_at", times.readings)
        return fitting.pop() if len(fitting) == 1 else None

    @cached_property
    def _possible_decimal_marks(self) -> set[str]:
        return self._formats_fitting_column("score", numbers.readings)

    def _usual_mark(self, score: str) -> str | None:
        if len(self._possible_decimal_marks) == 1:
            return next(iter(self._possible_decimal_marks))
        # Commas between cells settle 1,000 but not 1.000: Google Sheets writes them in every locale.
        return "point" if self._possible_decimal_marks and self._delimiter == "," and "," in score else None

    def _formats_fitting_column(self, name: str, readings: Callable[[str], Mapping[str, object]]) -> set[str]:
        """The conventions that a whole column fits: one 31/01/2026 settles every 01/02/2026."""
        kinds = set()
        with suppress(Unreadable):  # The main pass reports it on getting there.
            for row in self._raw_rows(Remarks(), lambda done: None):
                if isinstance(row, Row) and isinstance(text := row.values.get(name), str):
                    kinds.add(frozenset(readings(text.strip())))
        possible = [set(kind) for kind in kinds if kind]
        return set.intersection(*possible) if possible else set()


def _is_total(row: Row, total_with_it: int) -> bool:
    named_so = TOTAL.fullmatch(str(row.values["player_id"]))
    return bool(named_so) and total_with_it % 2 == 0 and row.values["score"] == total_with_it // 2
