"""A file's rows with their values read: scores as integers, times as instants, ids as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace

from scores import validation
from scores.imports import columns, json_lines, numbers, times
from scores.imports.columns import ONE_OF_SEVERAL
from scores.imports.options import Options
from scores.imports.remarks import Remarks
from scores.imports.rows import BadValue, Fault, NumberCell, Row, Unreadable, shown
from scores.imports.score_cells import ScoreCells
from scores.imports.source import Sample, Source
from seasons.boards import MAIN, BoardRules, Boards

SCIENTIFIC = re.compile(r"\d([.,]\d+[eE]\+?|[eE]\+)\d\d+")
# A spreadsheet keeps 15 digits of a number that is typed, and no workbook holds one past 2^53 exactly.
ROUNDED = re.compile(r"-?(\d{15}0|9\d{15}|\d{17,})")
SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum):?", re.IGNORECASE)
ONE_PLAIN_BOARD = Boards(SimpleNamespace(boards=None))


class FileReader:
    def __init__(self, path: Path, options: Options, boards: Boards = ONE_PLAIN_BOARD) -> None:
        self.path = path
        self.options = options
        self.remarks = Remarks()
        self.sample: Sample | None = None  # It is set once the rows are read, unless the file is no table.
        self.scores = ScoreCells(options, lambda text, scale: self._usual_mark("score", text, scale))
        self._boards = boards
        self._source = Source(path, options)
        self._several = bool(options.choices().several)
        self._is_export = False
        self._zone = options.zone()
        # The players of a match share its time, and dateutil is slow.
        self._time = lru_cache(maxsize=1024)(self._parse_time)
        self._fitting = lru_cache(maxsize=None)(self._formats_fitting_column)
        self._column = lru_cache(maxsize=1024)(self._place_among_scores)
        self._board_named = lru_cache(maxsize=1024)(self._board_of_header)

    def rows(self, advance: Callable[[int], None] = lambda done: None) -> Iterator[Row | Fault]:
        with closing(self._source):
            try:
                yield from self._parsed(self._source.rows(self.remarks, advance))
            except Unreadable as error:
                yield error.fault
                if not error.fault.line:
                    return
            yield from self.scores.faults()
            with suppress(Unreadable):
                self.sample = self._source.sample()

    def _parsed(self, source: Iterator[Row | Fault]) -> Iterator[Row | Fault]:
        totals, last = Counter[int](), list[Row]()
        for number, raw in enumerate(source):
            if not number and (header := self._source.header):
                self._is_export = columns.EXPORTED.issubset(header.names)
            found = [raw] if isinstance(raw, Fault) else self._results(raw)
            last = [row for row in found if isinstance(row, Row)]
            totals.update(_by_column(last))
            yield from found
        is_sum = any(2 * score == totals[column] for column, score in _by_column(last).items())
        if is_sum and TOTAL.fullmatch(str(last[0].values["player_id"])):
            yield Fault(
                last[0].line,
                f"{shown(last[0].values['player_id'])} holds the sum of the rows above it; "
                "delete the row, or move it up if it is a player's",
            )

    def _results(self, row: Row) -> list[Row | Fault]:
        """A line has one result or, if several columns hold scores, one for each of them that is filled."""
        values = row.values
        if self._several:
            names = [name for name in values if name.startswith(ONE_OF_SEVERAL)]
            cells = [(name.removeprefix(ONE_OF_SEVERAL), values.pop(name)) for name in names]
        else:
            cells = [("", values.pop("score", ""))]
        if not (cells := [cell for cell in cells if not self.scores.skips(cell[1])]):
            return []
        if "player_id" not in values:
            return [Fault(row.line, "player_id is missing; fill it in or delete the row")]
        try:
            shared = self._parse_values(row)
            found = [self._result(Row(row.line, dict(shared), self._column(name)), name, cell) for name, cell in cells]
        except Unreadable as error:
            return [error.fault]
        return [result for result in found if result]

    def _place_among_scores(self, header: str) -> int:
        several = self.options.choices().several
        if header in several:
            return several.index(header)
        return list(map(columns.letters, several)).index(columns.letters(header)) if several else 0

    def _result(self, row: Row, header: str, score: object) -> Row | None:
        values = row.values
        if self.options.board_columns:
            values["board_id"] = self._board_named(header)
        elif header:
            match = values.get("match_id", self.options.match_id)
            values["match_id"] = header if match is None else f"{match}:{header}"
            if "event_id" in values:
                values["event_id"] = f"{values['event_id']}:{header}"
        rules = self._rules(row)
        if self.options.board_columns and isinstance(given := values.get("tiebreakers"), dict):
            values["tiebreakers"] = {t.name: given[t.name] for t in rules.tiebreakers if t.name in given}
        try:
            text = score.strip() if type(score) is str else score
            values["score"] = self.scores.read(text, row.line, rules, stored=self._is_export)
        except BadValue as error:
            raise Unreadable(row.line, f"{header or 'score'} {shown(score)} {error}") from None
        return None if values["score"] is None else row

    def _board_of_header(self, header: str) -> str:
        """The column `Best lap` is that of the board `best-lap`, or of the board with that name."""
        ids = self._boards.declared
        for names in (ids, [self._boards.get(board_id).name for board_id in ids]):
            if (at := columns.place_of(header, names)) is not None:
                return ids[at]
        return header

    def _rules(self, row: Row) -> BoardRules:
        chosen = self.options.board
        board_id = str(row.values.get("board_id", chosen or MAIN))
        if chosen and board_id != chosen:
            cause = "is not the one given with --board"
        elif rules := self._boards.find(board_id):
            return rules
        else:
            cause = "is not one of this season's boards"
        cure = "" if self.options.board_columns else "; to leave that column out, give --column board_id="
        raise Unreadable(row.line, f"the board {shown(board_id)} {cause}{cure}")

    def _parse_values(self, row: Row) -> dict[str, object]:
        values, parts = row.values, dict[str, dict[str, object]]()
        # An export has all of a row's tie-breakers in one cell, as JSON.
        if (together := values.pop("tiebreakers", None)) is not None:
            pairs = json_lines.decode(row.line, together) if isinstance(together, str) else together
            if not isinstance(pairs, tuple):
                raise Unreadable(row.line, 'tiebreakers has to be an object, such as {"lap": 45}')
            values = {f"tiebreakers.{name}": value for name, value in pairs} | values
        parsed: dict[str, object] = {}
        for name, value in values.items():
            group, dot, key = name.partition(".")
            try:
                (parts.setdefault(group, {}) if dot else parsed)[key or name] = self._parse_value(name, value)
            except BadValue as error:
                raise Unreadable(row.line, f"{name} {shown(value)} {error}") from None
        return parsed | parts

    def _parse_value(self, name: str, value: object) -> object:
        if name in columns.IDS:
            return self._parse_id(name, value)
        if name == "finished_at" and isinstance(value, str | int | Decimal):
            return self._time(str(value).strip())
        if name == "display_name" and isinstance(value, str):
            return unicodedata.normalize("NFC", value.strip())
        if name.startswith("tiebreakers.") and isinstance(value, str):
            return numbers.parse(value, self.options.decimal_mark, lambda: self._usual_mark(name, value, 1))
        if name.startswith("tiebreakers.") and isinstance(value, Decimal):
            return numbers.whole(value)
        return _plain(value) if name.startswith("metadata.") else value

    def _parse_id(self, name: str, value: object) -> object:
        if isinstance(value, Decimal):
            raise BadValue("is a floating-point number, which may have lost digits; write it as text")
        if not isinstance(value, str):
            return value
        if not unicodedata.is_normalized("NFC", value):
            self.remarks.decomposed = self.remarks.decomposed or f"{name} {shown(value)}"
        if "\u00a0" in value:
            self.remarks.no_break_space = self.remarks.no_break_space or f"{name} {shown(value)}"
        if self._source.header and (ROUNDED if type(value) is NumberCell else SCIENTIFIC).fullmatch(value):
            raise BadValue(
                "is an id that a spreadsheet turned into a number, losing digits; load the original "
                "data again with this column's type set to Text, and save that"
            )
        if self._source.header and value in SPREADSHEET_ERRORS:
            raise BadValue("is a spreadsheet's error, not an id; mend the formula, or put the id there as text")
        return str(value)

    def _parse_time(self, text: str) -> datetime:
        return times.parse(text, self._zone, self.options.date_order, self._usual_order)

    def _usual_order(self) -> str | None:
        fitting = self._fitting("finished_at", times.readings)
        return next(iter(fitting)) if len(fitting) == 1 else None

    def _usual_mark(self, name: str, text: str, scale: int) -> str | None:
        possible = self._fitting(name, numbers.fitting_marks)
        if len(possible) == 1:
            return next(iter(possible))
        # Commas between cells settle 1,000 but not 1.000: Google Sheets writes them in every locale. Where scores
        # have three decimals, 1.000 is how the board itself writes one.
        delimiter = self._source.header.delimiter if self._source.header else ""
        settled = delimiter == "," if "," in text else scale % 1000 == 0 and delimiter != ";"
        return "point" if possible and settled else None

    def _formats_fitting_column(self, name: str, readings: Callable[[str], Mapping[str, object]]) -> set[str]:
        """The conventions that a whole column fits: one 31/01/2026 settles every 01/02/2026."""
        kinds = set()
        with suppress(Unreadable):  # The main pass reports it on getting there.
            for row in self._source.rows(Remarks()):
                for field, text in row.values.items() if isinstance(row, Row) else ():
                    if field.partition(":")[0] == name and type(text) is str:
                        kinds.add(frozenset(readings(text.strip())))
        possible = [set(kind) for kind in kinds if kind]
        return set.intersection(*possible) if possible else set()


def _by_column(rows: list[Row]) -> dict[int, int]:
    return {row.cell: score for row in rows if isinstance(score := row.values["score"], int)}


def _plain(value: object, depth: int = validation.MAX_METADATA_DEPTH) -> object:
    """A value of JSON Lines or of a cell, as the API would have decoded it."""
    if depth < 0:
        raise BadValue("is nested too deeply")
    match value:
        case tuple():
            return {key: _plain(item, depth - 1) for key, item in value}
        case list():
            return [_plain(item, depth - 1) for item in value]
    return float(value) if isinstance(value, Decimal) else str(value) if isinstance(value, str) else value
