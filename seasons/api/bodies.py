"""How large a route's body may be, and the decoding of a body that builds no more objects than a valid one needs.

Three bytes of JSON can become 70 bytes of Python objects, so a limit in bytes is not enough. The values are counted in
the text first, by their commas and opening brackets.
"""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from operator import indexOf
from typing import Any, NamedTuple

from seasons.common import values
from seasons.common.errors import Invalid

MAX_VALUES = 10_000  # A batch of profiles has 5,000.
MAX_ITEM_VALUES = 2100  # A result's metadata, or a correction's event ids, make little over 1,000.
MAX_ITEM_DEPTH = 100  # Far beyond what is valid, and far below where the JSON decoder gives up.
MAX_UNINSPECTED_BATCH_VALUES = 50_000

_PIECE_BYTES = 2**16
_BRACKET = re.compile(rb"[][{}]")
_DEPTH_STEPS = bytes(1 if byte in b"[{" else 255 if byte in b"]}" else 0 for byte in range(256))  # as signed bytes
_PLACEHOLDER = "Infinity"  # It is not JSON, so the decoder asks what to make of it.


class BodyLimit(NamedTuple):
    """Each fits its routes' largest valid request, indented and with every character escaped."""

    max_bytes: int | None  # RANKBOOK_MAX_BODY_BYTES applies as well.
    by_item: bool = False  # Whether the body is a list of items that are checked one by one.


SMALL = BodyLimit(256 * 2**10)
LARGE = BodyLimit(2**20)
RULES = BodyLimit(2**20, by_item=True)  # A season's list of boards has more values than other bodies may.
BATCH = BodyLimit(None)
BATCH_BY_ITEM = BodyLimit(None, by_item=True)


def decode(body: bytes, *, by_item: bool = False) -> Any:
    """With `by_item`, an item that is too large or too deep is not built, and an `Invalid` stands in its place."""
    if _count_values(body, 0, len(body)) <= (MAX_UNINSPECTED_BATCH_VALUES if by_item else MAX_VALUES):
        try:
            return _load(body, [])
        except RecursionError:
            pass
    outline = _Outline(body)
    kept, refusals, uninspected = [], [], outline.count_values(0, len(body))
    position, first_list = 0, outline.text.find(b"[")
    for start, end in outline.children(first_list) if by_item and first_list >= 0 else ():
        uninspected -= (count := outline.count_values(start, end))
        if count > MAX_ITEM_VALUES or (count > MAX_ITEM_DEPTH and outline.depth(start, end) > MAX_ITEM_DEPTH):
            kept.append(body[position:start])
            refusals.append(outline.refusal(start, end))
            position = end
    if uninspected <= MAX_VALUES:
        try:
            return _load(_PLACEHOLDER.encode().join([*kept, body[position:]]), refusals)
        except RecursionError:
            pass
    raise outline.refusal(max(0, outline.text.find(b"{")), len(body))


def _load(body: bytes, refusals: list[Invalid]) -> Any:
    waiting = iter(refusals)

    def constant(name: str) -> Invalid:
        if name == _PLACEHOLDER and (refusal := next(waiting, None)):
            return refusal
        raise ValueError(f"{name} is not a JSON value")

    # The standard library lets a lone surrogate or a huge number through, to be refused by its field's name.
    try:
        return json.loads(body.decode("utf-8-sig"), parse_constant=constant)
    except ValueError as error:
        raise Invalid(f"is not JSON in UTF-8: {error}.", field="body") from None


def _count_values(text: bytes, start: int, end: int) -> int:
    return sum(text.count(mark, start, end) for mark in (b",", b"[", b"{"))


class _Outline:
    """A body with the contents of its strings blanked, so that the commas and brackets left are its structure."""

    def __init__(self, body: bytes) -> None:
        self.body = body
        unescaped = body.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        pieces, outside = [], 1
        for start in range(0, len(body), _PIECE_BYTES):
            parts = unescaped[start : start + _PIECE_BYTES].split(b'"')
            parts[outside::2] = map(bytes, map(len, parts[outside::2]))
            pieces.append(b'"'.join(parts))
            outside = (outside + len(parts) - 1) % 2
        self.text = b"".join(pieces)
        self._steps = memoryview(self.text.translate(_DEPTH_STEPS)).cast("b")

    def count_values(self, start: int, end: int) -> int:
        return _count_values(self.text, start, end)

    def depth(self, start: int, end: int) -> int:
        return max(accumulate(self._steps[start:end]))

    def children(self, start: int) -> Iterator[tuple[int, int]]:
        """Where the lists and objects directly inside the one at `start` begin and end: a batch's worth at most."""
        position = start + 1
        for _ in range(values.MAX_BATCH):
            if not (bracket := _BRACKET.search(self.text, position)) or bracket[0] in b"]}":
                return
            position = self._end(bracket.start())
            yield bracket.start(), position

    def _end(self, start: int) -> int:
        try:
            return start + indexOf(accumulate(self._steps[start:]), 0) + 1
        except ValueError:
            raise Invalid("is not JSON: a bracket is never closed.", field="body") from None

    def refusal(self, start: int, end: int) -> Invalid:
        """Names the field that holds most of the values of the object at `start`."""
        field, half = "body", self.count_values(start, end) // 2
        for child, child_end in self.children(start) if self.text[start] == ord("{") else ():
            if self.count_values(child, child_end) >= half:
                closing = self.text.rfind(b'"', start, child)
                name = self.body[self.text.rfind(b'"', start, closing) + 1 : max(closing, 0)]
                field = name[:80].decode(errors="replace") or field
                break
        return Invalid(f"holds too many values, or is nested more than {values.MAX_DEPTH} deep.", field=field)
