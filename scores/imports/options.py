"""An import's options: what the user must say because the file does not, such as its encoding or time zone."""

import csv
import io
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from scores.imports import columns
from seasons.common import values
from seasons.common.errors import Invalid

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = ("point", "comma")
UNITS = ("whole", "stored")
SKIP = "skip"
CHOOSABLE = tuple(field for field in columns.FIELDS if field != "achieved_at")


@dataclass(frozen=True)
class Options:
    """Text and flags only, so that a form can fill it in and a task can carry it as JSON."""

    dry_run: bool = False
    finished_at: str | None = None
    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    decimal_mark: str | None = None
    date_order: str | None = None
    timezone: str | None = None
    match_id: str | None = None
    same_results: bool = False
    new_results: bool = False
    sheet: str | None = None
    column: Sequence[str] = ()  # each is FIELD=HEADER
    score_columns: str | None = None  # headers, as a line of CSV
    board_columns: str | None = None
    board: str | None = None
    score_word: Sequence[str] = ()  # each is WORD=SCORE or WORD=skip
    units: str | None = None
    scale: int | None = None

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except (LookupError, ValueError):
            raise Invalid(
                f"{self.encoding!r} is unknown; use a name like cp1252 or utf-16.", field="--encoding"
            ) from None
        try:
            self.zone()
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Invalid(
                f"{self.timezone!r} is unknown; use a name like UTC or Europe/Berlin.", field="--timezone"
            ) from None
        if (separator := self.separator()) and (len(separator) != 1 or separator in '"\r\n'):
            raise Invalid("give one character other than a quote, or the word tab.", field="--delimiter")
        if self.decimal_mark and self.decimal_mark not in DECIMAL_MARKS:
            raise Invalid(f"give one of {', '.join(DECIMAL_MARKS)}.", field="--decimal-mark")
        if self.date_order and self.date_order not in DATE_ORDERS:
            raise Invalid(f"give one of {', '.join(DATE_ORDERS)}.", field="--date-order")
        values.optional_identifier(self.match_id, "--match-id")
        if self.same_results and self.new_results:
            raise Invalid("--same-results and --new-results contradict each other; give one.")
        if self.units and self.units not in UNITS:
            raise Invalid(f"give one of {', '.join(UNITS)}.", field="--units")
        if self.scale is not None:
            check_scale(self.scale)
        if self.scale and self.units:
            raise Invalid("--scale and --units both say what a score's unit is; give one.")
        values.optional_identifier(self.board, "--board")
        self.words()
        self._check_columns()

    def _check_columns(self) -> None:
        chosen = [field for field, _ in self.choices().named]
        for given, field in zip(self.column, chosen, strict=True):
            if "=" not in given or not (field in CHOOSABLE or columns.PART.fullmatch(field)):
                known = f"{', '.join(CHOOSABLE[:-1])}, tiebreakers.NAME or metadata.KEY"
                raise Invalid(f"{given!r} is not FIELD=HEADER. The fields are {known}.", field="--column")
            if chosen.count(field) > 1:
                raise Invalid(f"{field} is given twice.", field="--column")
        filled = self.choices().wanted()
        if sum(map(bool, ("score" in filled, self.score_columns, self.board_columns))) > 1:
            raise Invalid("Give only one of a column for the score, --score-columns and --board-columns.")
        if self.board_columns and (self.board or "board_id" in filled):
            raise Invalid("With --board-columns each header names the board, so give no other board.")

    def choices(self) -> columns.Choices:
        pairs = (given.partition("=") for given in self.column)
        named = tuple((columns.field_of(field.strip()) or field, name.strip()) for field, _, name in pairs)
        several = " ".join((self.score_columns or self.board_columns or "").split())
        names = next(csv.reader([several], skipinitialspace=True), [])
        return columns.Choices(named, tuple(filter(None, map(str.strip, names))))

    def words(self) -> dict[str, str]:
        """What each word stands for. The words are in lower case."""
        found: dict[str, str] = {}
        for given in self.score_word:
            word, sign, meaning = (part.strip().casefold() for part in given.rpartition("="))
            if not (sign and meaning):
                raise Invalid(f"{given!r} is not like DNF=skip or E=0.", field="--score-word")
            if found.setdefault(word, meaning) != meaning:
                raise Invalid(f"{word!r} is given two meanings.", field="--score-word")
        return found

    def flags(self) -> str:
        """These options as a shell takes them."""
        flags = []
        for field in fields(self):
            name, value = f"--{field.name.replace('_', '-')}", getattr(self, field.name)
            if value is True:
                flags.append(name)
            elif isinstance(value, list | tuple):
                flags += [flag(name, item) for item in value]
            elif value and value != field.default:
                flags.append(flag(name, str(value)))
        return " ".join(flags)

    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    def separator(self) -> str | None:
        return "\t" if self.delimiter in ("tab", r"\t") else self.delimiter


def flag(name: str, value: str) -> str:
    """A value that starts with a hyphen would be taken for a flag if it stood alone."""
    return f"{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


def check_scale(scale: int) -> None:
    if not 1 <= scale <= values.MAX_INTEGER:
        raise Invalid("give a whole number of 1 or more, such as 100 for scores with two decimals.", field="--scale")
