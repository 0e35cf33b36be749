"""A file's numbered lines of text."""

import io
import re
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TextIO

from scores.imports.rows import Unreadable

MAX_LINE = 65_536
JSON_ARRAY = re.compile(r"\s*\[\s*(\{|\]?\s*$)")

Line = tuple[int, str]


def read(path: Path, encoding: str, advance: Callable[[int], None]) -> Generator[Line]:
    """`advance` is called every 1,000 lines with the number of bytes read."""
    number = 0
    try:
        if path.exists() and not path.is_file():
            raise Unreadable(0, f"{path} is a folder or a pipe; give the path of a saved file")
        with path.open("rb") as raw, io.TextIOWrapper(raw, encoding, newline="") as text:
            for number, line in _numbered(text):
                if number % 1000 == 0:
                    advance(raw.tell())
                yield number, line
    except OSError as error:
        raise Unreadable(0, f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        # Text is decoded a block at a time, and this block begins in the line after the last one given.
        raise _not_text(number + 1 + error.object.count(b"\n", 0, error.start), encoding) from None
    except UnicodeError:
        raise _not_text(0, encoding) from None


def _numbered(text: TextIO) -> Generator[Line]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
        if number == 1 and JSON_ARRAY.match(line):
            raise Unreadable(
                number,
                "this is one JSON array, and JSON Lines has one object a line; convert it with: jq -c '.[]' FILE",
            )
        if len(line) > MAX_LINE:
            raise Unreadable(number, f"the line is longer than {MAX_LINE:,} characters")
        # Files joined end to end keep each part's byte-order mark.
        yield number, line.removeprefix("\ufeff")


def _not_text(line: int, encoding: str) -> Unreadable:
    return Unreadable(
        line,
        f"the text is not {encoding.upper().removesuffix('-SIG')}; unpack an archive, save the file as "
        '"CSV UTF-8", or name the encoding: --encoding cp1252 for Excel\'s plain CSV in the West, '
        '--encoding utf-16 for "Unicode Text"',
    )
