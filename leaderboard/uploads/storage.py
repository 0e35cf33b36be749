"""Stores an uploaded file in PostgreSQL and reads it back, a chunk at a time."""

from dataclasses import asdict
from hashlib import sha256
from typing import IO

from django.conf import settings
from django.core.files import File
from django.db import transaction

from leaderboard.uploads.models import Chunk, Upload
from scores.imports.options import Options
from seasons import audit, catalog
from seasons.models import Season

CHUNK_BYTES = 2**20
FORM_BYTES = 2**14  # what the request carries beside the file


def max_bytes() -> int:
    return int(settings.RANKBOOK_MAX_UPLOAD_BYTES) - FORM_BYTES


@transaction.atomic
def accept(target: str, file: "File[bytes]", options: Options, *, actor: str) -> Upload:
    """One transaction, so that a worker never sees part of a file."""
    found = catalog.resolve(target)
    upload = Upload.objects.create(
        target=target, file_name=file.name or "", size=file.size, options=asdict(options), uploaded_by=actor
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


def copy(upload: Upload, into: IO[bytes]) -> bool:
    """False if the chunks are gone, because another worker has ended the import meanwhile."""
    for number in range(upload.chunks.count()):
        into.writelines(upload.chunks.filter(number=number).values_list("data", flat=True))
    into.flush()
    return into.tell() == upload.size
