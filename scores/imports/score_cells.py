"""Reads a score as its board writes it, and gives it in the units in which it is stored."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal

from scores.imports import numbers
from scores.imports.options import SKIP, Options, flag
from scores.imports.rows import BadValue, Fault, Question, shown
from seasons.boards import MAIN, BoardRules
from seasons.common.errors import Invalid

MAX_WORDS = 30
MAX_DECIMALS = 6
PRINTABLE = re.compile(r"[^\x00-\x1f\x7f-\x9f]{0,40}")


class ScoreCells:
    """`usual_mark` gives the decimal mark of a text that reads two ways on a board, if the file shows it."""

    def __init__(self, options: Options, usual_mark: Callable[[str, int], str | None]) -> None:
        self._options = options
        self._usual_mark = usual_mark
        self._meanings = options.words()
        for word, meaning in self._meanings.items():
            if meaning != SKIP and not numbers.is_score(meaning):
                raise Invalid(f"{word!r} has to stand for a score, or for skip.", field="--score-word")
        self.skipped = 0
        self._words: Counter[str] = Counter()
        self._first: dict[str, tuple[int, str]] = {}  # of each of those words: its line and its spelling
        # By listed board: an example while all of its scores are bare integers, and then None.
        self._bare: dict[str, tuple[int, BoardRules] | None] = {}

    def skips(self, value: object) -> bool:
        skip = bool(self._meanings) and self._meanings.get(str(value).strip().casefold()) == SKIP
        self.skipped += skip
        return skip

    def read(self, value: object, line: int, rules: BoardRules, *, stored: bool) -> int | None:
        """None if the value is a word, which `faults` then lists. `stored` is for a source that has stored units."""
        if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
            raise BadValue("is not a number")
        if self._meanings and (meaning := self._meanings.get(str(value).strip().casefold())):
            return self._scaled(*self._number(meaning, rules, stored), rules, stored)
        if not isinstance(value, str):
            return self._scaled(Decimal(value), False, rules, True)
        if not rules.decimals and not self._options.scale and numbers.PLAIN.fullmatch(value):
            return int(value)
        if not numbers.is_score(value):
            self._count_word(value, line)
            return None
        number, is_duration = self._number(value, rules, stored)
        score = self._scaled(number, is_duration, rules, stored)
        if rules.decimals and not (stored or self._options.units or self._options.scale):
            if is_duration or numbers.decimals(number):
                self._bare[rules.board_id] = None
            elif number and rules.board_id not in self._bare:
                self._bare[rules.board_id] = (int(number), rules)
        return score

    def faults(self) -> Iterator[Fault]:
        """What only the whole file shows."""
        for word, count in self._words.items():
            line, spelling = self._first[word]
            yield Fault(line, _about_word(spelling, count))
        for number, rules in filter(None, self._bare.values()):
            whole, stored = rules.text(number * 10 ** (rules.decimals or 0)), rules.text(number)
            yield Question(
                0,
                f"{_place(rules)} has decimals, but each of its scores in the file is a bare integer; give "
                f"--units whole if {number} is {whole}, or --units stored if {number} is {stored}",
            )

    def _count_word(self, text: str, line: int) -> None:
        word = text.casefold()
        if word not in self._words and len(self._words) >= MAX_WORDS:
            raise BadValue("is not a number")
        self._words[word] += 1
        self._first.setdefault(word, (line, text))

    def _number(self, text: str, rules: BoardRules, stored: bool) -> tuple[Decimal, bool]:
        """The number, and whether it is the seconds of a duration."""
        if (seconds := numbers.seconds(text)) is not None:
            return seconds, True
        scale = self._scale(rules, stored)
        return numbers.exact(text, self._options.decimal_mark, lambda: self._usual_mark(text, scale), scale), False

    def _scale(self, rules: BoardRules, stored: bool) -> int:
        units = self._options.units or ("stored" if stored else "whole")
        return self._options.scale or (1 if units == "stored" else int(10 ** (rules.decimals or 0)))

    def _scaled(self, number: Decimal, is_duration: bool, rules: BoardRules, stored: bool) -> int:
        scale = self._scale(rules, stored)
        if is_duration and not self._options.scale:
            if rules.format != "duration":
                raise BadValue(f"is a duration; {_cure(rules, number, duration=True)}")
            scale = 10 ** (rules.decimals or 0)
        try:
            return numbers.whole(number, scale)
        except numbers.NotWhole as error:
            if self._options.scale:
                raise BadValue(f"{error}; give a larger --scale") from None
            if rules.decimals and scale == 1:
                raise BadValue(f"{error}; it is read in stored units, unless you give --units whole") from None
            cause = f"has more than {rules.decimals} decimals, and nothing is rounded" if rules.decimals else error
            raise BadValue(f"{cause}; {_cure(rules, number, duration=False)}") from None


def _place(rules: BoardRules) -> str:
    return "the season" if rules.board_id == MAIN else f"the board {rules.board_id}"


def _cure(rules: BoardRules, number: Decimal, *, duration: bool) -> str:
    digits = numbers.decimals(number.normalize(numbers.EXACT))
    if digits > MAX_DECIMALS:
        return f"a board has at most {MAX_DECIMALS} decimals, so round the column in the file"
    rule = " and ".join(["`format` to duration"] * duration + [f"`decimals` to {digits}"] * bool(digits))
    return f"set {rule} on {_place(rules)}" + ("" if rules.is_formatted else f", or give --scale {10**digits}")


def _about_word(word: str, count: int) -> str:
    cause = f"score {shown(word)} is not a number" if word else "score is missing"
    rows = f"{count:,} time{'s' * (count > 1)}"
    if not PRINTABLE.fullmatch(word):
        return f"{cause} ({rows})"
    skip, zero = (flag("--score-word", f"{word}={meaning}") for meaning in (SKIP, 0))
    return f"{cause} ({rows}); give {skip} to leave it out, or {zero} to count it as that score"
