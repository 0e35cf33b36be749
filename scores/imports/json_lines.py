"""The rows of a JSON Lines file."""

import json
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from scores.imports import columns
from scores.imports.columns import NO_CHOICES, Choices
from scores.imports.lines import Line
from scores.imports.remarks import Remarks
from scores.imports.rows import Fault, Row, Unreadable, shown

ONE_A_LINE = "write one whole object a line, as jq -c does"

# Decimal loses no digit, and pairs show a key that is given twice. Only objects become tuples.
DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=str, object_pairs_hook=tuple)


def rows(lines: Iterator[Line], remarks: Remarks, choices: Choices = NO_CHOICES) -> Iterator[Row | Fault]:
    unseen = set(choices.wanted().values())

    @lru_cache(maxsize=16)  # Most lines have the same keys.
    def locate(names: tuple[str, ...]) -> dict[str, int]:
        places = columns.locate(names, 0, choices)
        remarks.ignore(name for at, name in enumerate(names) if at not in places.values())
        unseen.difference_update([name for name in unseen if columns.place_of(name, names) is not None])
        return places

    for line, text in lines:
        if text.strip():
            try:
                pairs = decode(line, text)
                values = {field: pairs[at][1] for field, at in locate(tuple(name for name, _ in pairs)).items()}
                yield Row(line, {field: value for field, value in values.items() if value not in (None, "")})
            except Unreadable as error:
                yield Fault(line, error.fault.detail)
    for name in sorted(unseen):
        yield Fault(0, f"no line has the key {shown(name)}")


def decode(line: int, text: str) -> tuple[tuple[str, object], ...]:
    """An object's keys and values."""
    try:
        pairs = DECODER.decode(text.rstrip())
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise Unreadable(line, f"not JSON ({cause}); {ONE_A_LINE}") from None
    except (RecursionError, ValueError, ArithmeticError):
        raise Unreadable(line, "the JSON is nested too deeply or holds too long a number") from None
    if not isinstance(pairs, tuple):
        raise Unreadable(line, f"not a JSON object; {ONE_A_LINE}")
    return pairs
