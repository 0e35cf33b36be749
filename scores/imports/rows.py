"""What a source of results yields: rows, and faults where a row could not be read."""

from typing import NamedTuple

MAX_SHOWN = 60


class Row(NamedTuple):
    line: int
    values: dict[str, object]
    cell: int = 0  # which of the columns of scores, where there are several


class Fault(NamedTuple):
    """`line` is 0 if the fault concerns the whole source, or if the source has no lines."""

    line: int
    detail: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.detail}" if self.line else self.detail


class Question(Fault):
    """Until the user has answered it, the rows' values are not known, so they are not checked."""


class NumberCell(str):
    """The digits of a number in a workbook. Its point is always a decimal point."""


class Unreadable(Exception):
    """Nothing after this fault can be trusted, so reading stops."""

    def __init__(self, line: int, detail: str) -> None:
        self.fault = Fault(line, detail)
        super().__init__(str(self.fault))


class BadValue(Exception):
    """The message continues a sentence that starts with the column and its value."""


def shown(value: object) -> str:
    """A user's value for a message: short, with control characters escaped."""
    text = repr(value) if isinstance(value, str | bytes) else str(value)
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}..."
