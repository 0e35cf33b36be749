"""Finds a player in the uploads' reports and waiting files, and removes them.

A report's lines quote a user's values with `shown`. The first rows and the top ten go when their file does.
"""

import re
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.utils import timezone

from leaderboard.uploads import storage
from leaderboard.uploads.models import Upload
from scores.corrections.redaction import ERASED
from scores.imports import workbooks
from scores.imports.options import Options
from scores.imports.rows import shown

LISTS = ("faults", "notes")
DISCARDED = "Nothing was imported. The file was deleted, as it may name a player who has been erased."
# Text without these is spelled alike in CSV and in JSON, whichever program wrote it, and in any Unicode normal form.
SPELLED_OTHERWISE = re.compile(r"[^\w @.:-]", re.ASCII)


def mentions(player_id: str) -> Iterator[dict[str, Any]]:
    for upload in Upload.objects.only(*LISTS, "sample", "top").order_by("id").iterator():
        lines = [line for name in LISTS for line in getattr(upload, name) if shown(player_id) in line]
        rows = [*(upload.sample[1] if upload.sample else ()), *upload.top]
        if lines := lines + [", ".join(map(str, row)) for row in rows if player_id in row]:
            yield {"upload_id": upload.pk, "lines": lines}


def redact(player_id: str, name: str | None) -> None:
    texts = [text for text in (player_id, name) if text]
    _discard_files(texts)  # First, so that no dry run adds a report afterwards.
    quoted = list(map(shown, texts))
    for upload in Upload.objects.only(*LISTS).iterator():
        if _without(upload, quoted):
            with transaction.atomic():
                row = Upload.objects.select_for_update().filter(pk=upload.pk)
                for locked in row:
                    row.update(**_without(locked, quoted))


def _discard_files(texts: list[str]) -> None:
    """An import that was asked for goes on, and deletes its file when it ends."""
    waiting = storage.with_file().exclude(step=Upload.Step.IMPORT)
    for upload in waiting.defer("sample"):
        in_file = _may_hold(upload, texts)
        with transaction.atomic():
            for locked in waiting.select_for_update().filter(pk=upload.pk):
                if in_file:
                    storage.discard(locked, DISCARDED, timezone.now())
                else:
                    top = [[ERASED if cell in texts else cell for cell in row] for row in locked.top]
                    waiting.filter(pk=upload.pk).update(top=top)


def _may_hold(upload: Upload, texts: list[str]) -> bool:
    """Only plain text can be searched. Of a workbook or of UTF-16, nothing is known."""
    if upload.options.get("encoding", Options.encoding) != Options.encoding:
        return True
    sought = [max(SPELLED_OTHERWISE.split(text), key=len).encode() for text in texts]
    overlap, before = max(map(len, sought)), b""
    for data in storage.pieces(upload):
        text = before + data
        if b"\0" in data or data.startswith(workbooks.SIGNATURES) or any(part in text for part in sought):
            return True
        before = text[-overlap:]
    return False


def _without(upload: Upload, quoted: list[str]) -> dict[str, Any]:
    """The fields that change."""
    fields = {
        name: [ERASED if any(text in line for text in quoted) else line for line in getattr(upload, name)]
        for name in LISTS
    }
    return {name: value for name, value in fields.items() if value != getattr(upload, name)}
