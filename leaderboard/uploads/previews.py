"""Reads an upload's first rows, and finds the choices that its form starts from."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from leaderboard.uploads.models import Upload
from scores.imports import importer, suggestions
from scores.imports.options import Options
from scores.imports.rows import Unreadable
from scores.imports.source import Sample, Source
from scores.imports.workbooks import WhichSheet
from seasons.boards import Boards

MAX_COLUMNS = 200
MAX_CELL = 100
ROWS = 8
# These options decide what the file's columns are.
READING = ("sheet", "delimiter", "encoding")
# These held for one file, so the next upload does not start from them.
NOT_REPEATED = ("dry_run", "match_id", "finished_at", "same_results", "new_results")
REMEMBERED = "These choices are those of the last file with the same headers."
# PostgreSQL stores neither in JSON.
NUL_OR_SURROGATE = re.compile("[\0\ud800-\udfff]")


def make(upload: Upload, path: Path) -> dict[str, Any]:
    """The upload's fields that change."""
    options = replace(Options(**upload.options), column=(), score_columns=None, board_columns=None)
    passed = Upload.objects.filter(target=upload.target, state__in=(Upload.State.IMPORTED, Upload.State.CHECKED))
    earlier = passed.exclude(headers_digest="").order_by("-id")
    if not upload.step_number:
        options = _read_as_before(path, options, earlier.first())
    try:
        sample = _sample(path, options)
    except Unreadable as error:
        sheets = list(map(_storable, error.names)) if isinstance(error, WhichSheet) else upload.sheets
        return {"faults": [str(error.fault)], "sheets": sheets, "sample": None, "headers_digest": ""}
    digest, notes = _digest(sample.names), []
    if last := earlier.filter(headers_digest=digest).first():
        own = {name: getattr(options, name) for name in (*READING, *NOT_REPEATED)}
        options, notes = Options(**last.options | own), [REMEMBERED]
    else:
        boards = Boards(importer.current_target(upload.target))
        options = suggestions.extended(sample, options, suggestions.guessed(sample, options, boards))
    if len(sample.names) > MAX_COLUMNS:
        notes.append(f"Only the first {MAX_COLUMNS} columns can be chosen here.")
    rows = [[_shortened(cell) for cell in row[:MAX_COLUMNS]] for row in sample.rows[:ROWS]]
    shown = Sample(sample.names[:MAX_COLUMNS], rows)
    return {"options": asdict(options), "sample": shown, "headers_digest": digest, "notes": notes}


def _read_as_before(path: Path, options: Options, last: Upload | None) -> Options:
    """Take the last upload's sheet, delimiter and encoding if they bring out its headers in this file too."""
    if last and (before := replace(options, **{name: last.options[name] for name in READING})) != options:
        # UTF-8 is tried first, because nearly any other encoding would read it too, but wrongly.
        for candidate in (options, replace(before, encoding=options.encoding), before):
            with suppress(Unreadable):
                if _digest(_sample(path, candidate).names) == last.headers_digest:
                    return candidate
    return options


def _sample(path: Path, options: Options) -> Sample:
    with closing(Source(path, options)) as source:
        sample = source.sample()
    return Sample(list(map(_storable, sample.names)), sample.rows)


def _digest(names: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()


def _storable(text: str) -> str:
    return NUL_OR_SURROGATE.sub("\ufffd", text)


def _shortened(cell: str) -> str:
    return _storable(cell if len(cell) <= MAX_CELL else f"{cell[:MAX_CELL]}…")
