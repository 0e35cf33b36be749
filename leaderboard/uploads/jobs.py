"""Runs the uploads, oldest first. An import can be run twice, so one whose worker died is simply begun again."""

import logging
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from leaderboard.jobs.leases import lease
from leaderboard.uploads import storage
from leaderboard.uploads.models import Upload
from scores.imports import importer
from scores.imports.options import Options
from scores.imports.report import ImportReport
from seasons.common.errors import Problem, Unavailable

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 10
PROGRESS_SECONDS = 0.5
AGAIN = "Rows that were written stay; uploading the file again adds only the rest."
RESUMED = "The import was interrupted and begun again. Rows written before that stay, and count as already recorded."


class AttemptSuperseded(Exception):
    """This worker lost its lease, and another worker has taken over the import."""


def run_next() -> None:
    unfinished = Upload.objects.filter(ended_at__isnull=True).order_by("id")
    if not unfinished.exists():
        return
    # One lease for all, so that imports never take up more than one worker.
    with lease("uploads") as held, suppress(AttemptSuperseded):
        if held and (upload := unfinished.first()):
            Attempt(upload).run()


class Attempt:
    """Every change to the upload's row is conditional on this still being its newest attempt."""

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.reported_at = 0.0

    def run(self) -> None:
        upload = self.upload
        if upload.attempts >= MAX_ATTEMPTS:
            self._end(Upload.State.FAILED, f"Given up after {MAX_ATTEMPTS} interruptions. {AGAIN}")
            return
        self._update(attempts=upload.attempts + 1, state=Upload.State.RUNNING, phase="reading", percent=0)
        upload.attempts += 1
        try:
            report = self._import()
        except (OperationalError, InterfaceError, AttemptSuperseded):
            raise
        except Problem as problem:
            self._end(Upload.State.FAILED, f"{problem.detail} {AGAIN}")
        except Exception:  # Left unfinished, it would hold up every upload behind it.
            log.exception("The import of upload %d failed.", upload.pk)
            self._end(Upload.State.FAILED, f"Rankbook failed; the worker's log has the cause. {AGAIN}")
        else:
            passed = Upload.State.IMPORTED if report.written else Upload.State.CHECKED
            notes = [*report.notes, RESUMED] if upload.attempts > 1 else report.notes
            self._end(passed if report.ok else Upload.State.FAILED, report.summary(), report.faults, notes)

    def _import(self) -> ImportReport:
        upload = self.upload
        # The same prefix on every attempt, so that the copy of a worker that was killed can be cleared away.
        prefix = f"rankbook-upload-{upload.pk}-{upload.uploaded_at:%H%M%S%f}-"
        for stale in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
            stale.unlink(missing_ok=True)
        with tempfile.NamedTemporaryFile(prefix=prefix) as file:
            if not storage.copy(upload, file):
                raise Unavailable("upload_lost", "The uploaded file is no longer whole.")
            return importer.import_file(
                upload.target,
                Path(file.name),
                Options(**upload.options),
                name=upload.file_name,
                actor=upload.uploaded_by,
                progress=self._progress,
                # The form offers the last upload's time again, and promises that a repeated file adds nothing.
                time_settles=False,
            )

    def _progress(self, phase: str, done: int, total: int) -> None:
        if time.monotonic() - self.reported_at >= PROGRESS_SECONDS:
            self._update(phase=phase, percent=100 * done // total)
            self.reported_at = time.monotonic()

    @transaction.atomic
    def _end(self, state: str, summary: str, faults: Sequence[object] = (), notes: Sequence[str] = ()) -> None:
        self._update(state=state, ended_at=timezone.now(), summary=summary, faults=list(map(str, faults)), notes=notes)
        self.upload.chunks.all().delete()

    def _update(self, **fields: object) -> None:
        mine = Upload.objects.filter(pk=self.upload.pk, attempts=self.upload.attempts, ended_at__isnull=True)
        if not mine.update(**fields):
            raise AttemptSuperseded
