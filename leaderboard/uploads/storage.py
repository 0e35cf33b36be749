"""Stores an uploaded file in PostgreSQL and reads it back, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta
from hashlib import sha256
from typing import IO

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import Q, QuerySet

from leaderboard.uploads.models import Chunk, Upload
from scores.imports.options import Options
from seasons import audit, catalog
from seasons.common import raw_sql
from seasons.common.errors import Problem
from seasons.models import Season

CHUNK_BYTES = 2**20
FORM_BYTES = 2**14  # what the request carries beside the file
MAX_FILES = 20
MAX_LARGEST_FILES = 4  # All the files together may be as large as this many of the largest.
KEPT_HOURS = 24
EXPIRED = f"Nothing was imported. The file waited for {KEPT_HOURS} hours, and was then deleted."
_ONE_AT_A_TIME = f"SELECT pg_advisory_xact_lock({0x52425550}, 0)"


def max_bytes() -> int:
    return int(settings.RANKBOOK_MAX_UPLOAD_BYTES) - FORM_BYTES


def with_file() -> QuerySet[Upload]:
    return Upload.objects.filter(Q(ended_at__isnull=True) | Q(expires_at__isnull=False))


def _check_room(size: int) -> None:
    raw_sql.results(_ONE_AT_A_TIME, {})
    sizes, room = list(with_file().values_list("size", flat=True)), MAX_LARGEST_FILES * max_bytes()
    if len(sizes) >= MAX_FILES or sum(sizes) + size > room:
        raise Problem(
            "too_many_uploads",
            f"At most {MAX_FILES} files can wait, of {room / 2**20:,.0f} MiB together. "
            "Import or cancel one of those under Imports, and then upload this one again.",
        )


@transaction.atomic
def accept(target: str, file: "File[bytes]", options: Options, *, actor: str, step: str = Upload.Step.IMPORT) -> Upload:
    """One transaction, so that a worker never sees part of a file."""
    found = catalog.resolve(target)
    _check_room(file.size)
    upload = Upload.objects.create(
        target=target, file_name=file.name or "", size=file.size, options=asdict(options), uploaded_by=actor, step=step
    )
    digest = sha256()
    for number, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
        Chunk.objects.create(upload=upload, number=number, data=data)
        digest.update(data)
    audit.record(
        "import.uploaded",
        actor=actor,
        season=found if isinstance(found, Season) else None,
        into=target,
        upload=upload.pk,
        file=upload.file_name,
        sha256=digest.hexdigest(),
        options=upload.options,
    )
    return upload


def pieces(upload: Upload) -> Iterator[bytes]:
    for number in range(upload.chunks.count()):
        yield from map(bytes, upload.chunks.filter(number=number).values_list("data", flat=True))


def copy(upload: Upload, into: IO[bytes]) -> bool:
    """False if the chunks are gone, because another worker has ended the import meanwhile."""
    into.writelines(pieces(upload))
    into.flush()
    return into.tell() == upload.size


def kept_until(now: datetime) -> datetime:
    return now + timedelta(hours=KEPT_HOURS)


def delete_file(upload: Upload) -> None:
    """With it goes what was copied from it. Hold the lock of the upload's row."""
    upload.chunks.all().delete()
    Upload.objects.filter(pk=upload.pk).update(expires_at=None, sample=None, sheets=[], top_of="", top=[])


def discard(upload: Upload, summary: str, now: datetime) -> None:
    """End an upload that has written nothing. Hold the lock of its row."""
    Upload.objects.filter(pk=upload.pk).update(state=Upload.State.CANCELLED, ended_at=now, summary=summary)
    delete_file(upload)


def expire(now: datetime) -> None:
    due = Upload.objects.filter(expires_at__lte=now)
    if due.exists():
        with transaction.atomic():
            for upload in due.select_for_update(skip_locked=True):
                discard(upload, EXPIRED, now)
