"""The rows of a JSON Lines file."""

import json
from collections.abc import Iterator
from decimal import Decimal

from scores.imports import columns
from scores.imports.lines import Line
from scores.imports.remarks import Remarks
from scores.imports.rows import Fault, Row, Unreadable

ONE_A_LINE = "write one whole object a line, as jq -c does"

# Decimal loses no digit, and pairs show a key that is given twice. Only objects become tuples.
DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=str, object_pairs_hook=tuple)


def rows(lines: Iterator[Line], remarks: Remarks) -> Iterator[Row | Fault]:
    for line, text in lines:
        if text.strip():
            try:
                yield _row(line, text, remarks)
            except Unreadable as error:
                yield error.fault


def _row(line: int, text: str, remarks: Remarks) -> Row:
    try:
        pairs = DECODER.decode(text.rstrip())
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise Unreadable(line, f"not JSON ({cause}); {ONE_A_LINE}") from None
    except (RecursionError, ValueError, ArithmeticError):
        raise Unreadable(line, "the JSON is nested too deeply or holds too long a number") from None
    if not isinstance(pairs, tuple):
        raise Unreadable(line, f"not a JSON object; {ONE_A_LINE}")
    names = [name for name, _ in pairs]
    places = columns.locate(names, line)
    if len(places) < len(names):
        remarks.ignore(name for at, name in enumerate(names) if at not in places.values())
    values = {name: pairs[at][1] for name, at in places.items()}
    return Row(line, {name: value for name, value in values.items() if value not in (None, "")})
