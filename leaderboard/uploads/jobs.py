"""Runs the uploads, oldest first. An import can be run twice, so one whose worker died is simply begun again."""

import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from leaderboard.jobs.leases import lease
from leaderboard.uploads import previews, storage
from leaderboard.uploads.models import Upload
from scores.imports import importer
from scores.imports.options import Options
from scores.imports.report import CANCELLED, Cancelled, ImportReport
from seasons.common.errors import Problem, Unavailable

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 10
PROGRESS_SECONDS = 0.5
AGAIN = "Rows that were written stay; uploading the file again adds only the rest."
CHOOSE = "Nothing is imported yet. Say what each column holds, and then check the file."
RESUMED = "The import was interrupted and begun again. Rows written before that stay, and count as already recorded."


class AttemptSuperseded(Exception):
    """This worker lost its lease, and another worker has taken over the import."""


def run_next() -> None:
    storage.expire(timezone.now())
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
        if upload.cancelled_by:
            self._end(Upload.State.CANCELLED, self._cancelled_after_interruption())
            return
        if upload.attempts >= MAX_ATTEMPTS:
            self._fail(f"Given up after {MAX_ATTEMPTS} interruptions.")
            return
        self._update(attempts=upload.attempts + 1, state=Upload.State.RUNNING, phase="reading", percent=0)
        upload.attempts += 1
        try:
            with self._file() as path:
                outcome = previews.make(upload, path) if upload.step == Upload.Step.PREVIEW else self._import(path)
        except (OperationalError, InterfaceError, AttemptSuperseded):
            raise
        except Problem as problem:
            self._fail(problem.detail)
        except Exception:  # Left unfinished, it would hold up every upload behind it.
            log.exception("The import of upload %d failed.", upload.pk)
            self._fail("Rankbook failed; the worker's log has the cause.")
        else:
            if isinstance(outcome, ImportReport):
                self._report(outcome)
            else:
                self._end(Upload.State.CHOOSING, CHOOSE, **outcome)

    @contextmanager
    def _file(self) -> Iterator[Path]:
        upload = self.upload
        # The same prefix on every attempt, so that the copy of a worker that was killed can be cleared away.
        prefix = f"rankbook-upload-{upload.pk}-{upload.uploaded_at:%H%M%S%f}-"
        for stale in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
            stale.unlink(missing_ok=True)
        with tempfile.NamedTemporaryFile(prefix=prefix) as file:
            if not storage.copy(upload, file):
                raise Unavailable("upload_lost", "The uploaded file is no longer whole.")
            yield Path(file.name)

    def _import(self, path: Path) -> ImportReport:
        upload = self.upload
        return importer.import_file(
            upload.target,
            path,
            Options(**upload.options),
            name=upload.file_name,
            actor=upload.started_by or upload.uploaded_by,
            progress=self._progress,
            # The form promises that a repeated file adds nothing, whatever time it is given.
            time_settles=False,
        )

    def _progress(self, phase: str, done: int, total: int) -> None:
        writing = phase == "writing"
        if writing or time.monotonic() - self.reported_at >= PROGRESS_SECONDS:
            written = Greatest("rows_written", done if writing else 0, output_field=BigIntegerField())
            self._update(phase=phase, percent=100 * done // total, rows_written=written)
            self.reported_at = time.monotonic()
            if not (writing and done == total) and self._mine().exclude(cancelled_by="").exists():
                raise Cancelled

    def _report(self, report: ImportReport) -> None:
        interrupted = self.upload.attempts > 1 and self._writes()
        state = Upload.State.IMPORTED if report.written else Upload.State.CHECKED
        if report.cancelled or not report.ok:
            state = Upload.State.CANCELLED if report.cancelled else Upload.State.FAILED
        summary = report.summary()
        if report.cancelled and interrupted:
            self.upload.refresh_from_db(fields=["rows_written"])
            summary = self._cancelled_after_interruption()
        notes = [*report.notes, RESUMED] if interrupted and not report.cancelled else report.notes
        self._end(
            state, summary, faults=list(map(str, report.faults)), notes=notes, top_of=report.top_of, top=report.top
        )

    def _writes(self) -> bool:
        return self.upload.step == Upload.Step.IMPORT and not self.upload.options.get("dry_run")

    def _cancelled_after_interruption(self) -> str:
        if not self._writes():
            return CANCELLED
        return f"Cancelled after an interruption, with at least {self.upload.rows_written:,} rows done. {AGAIN}"

    def _fail(self, cause: str) -> None:
        self._end(Upload.State.FAILED, f"{cause} {AGAIN if self._writes() else 'Nothing was written.'}")

    @transaction.atomic
    def _end(self, state: str, summary: str, **fields: object) -> None:
        upload, now = self.upload, timezone.now()
        self._update(state=state, ended_at=now, summary=summary, expires_at=storage.kept_until(now), **fields)
        upload.refresh_from_db(fields=["cancelled_by"])
        if upload.cancelled_by and not self._writes():
            storage.discard(upload, CANCELLED, now)
        elif upload.step == Upload.Step.IMPORT:
            storage.delete_file(upload)

    def _mine(self) -> QuerySet[Upload]:
        upload = self.upload
        return Upload.objects.filter(
            pk=upload.pk, step_number=upload.step_number, attempts=upload.attempts, ended_at__isnull=True
        )

    def _update(self, **fields: object) -> None:
        if not self._mine().update(**fields):
            raise AttemptSuperseded
