"""Finds a player in the uploads' reports, and removes them. A report's lines quote a user's values with `shown`."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction

from leaderboard.uploads.models import Upload
from scores.corrections.redaction import ERASED
from scores.imports.rows import shown

LISTS = ("faults", "notes")


def mentions(player_id: str) -> Iterator[dict[str, Any]]:
    for upload in Upload.objects.only(*LISTS).order_by("id").iterator():
        if lines := [line for name in LISTS for line in getattr(upload, name) if shown(player_id) in line]:
            yield {"upload_id": upload.pk, "lines": lines}


def redact(player_id: str, name: str | None) -> None:
    quoted = [shown(text) for text in (player_id, name) if text]
    for upload in Upload.objects.only(*LISTS).iterator():
        if _without(upload, quoted):
            with transaction.atomic():
                row = Upload.objects.select_for_update().filter(pk=upload.pk)
                for locked in row:
                    row.update(**_without(locked, quoted))


def _without(upload: Upload, quoted: list[str]) -> dict[str, Any]:
    """The fields that change."""
    fields = {
        name: [ERASED if any(text in line for text in quoted) else line for line in getattr(upload, name)]
        for name in LISTS
    }
    return {name: value for name, value in fields.items() if value != getattr(upload, name)}
