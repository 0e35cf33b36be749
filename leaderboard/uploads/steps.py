"""What an operator does with an upload: ask for its next step, or cancel it."""

from dataclasses import asdict, replace
from datetime import datetime

from django.db import transaction

from leaderboard.uploads import previews, storage
from leaderboard.uploads.models import Upload
from scores.imports.options import Options
from scores.imports.report import CANCELLED
from seasons import audit
from seasons.common.errors import NotFound, Problem
from seasons.models import Season


@transaction.atomic
def start(number: int, wanted: str, options: Options, *, actor: str) -> str:
    """Queue the `wanted` step, or an earlier one if these options have not been through it. Gives the step."""
    upload = _locked(number)
    if not upload.expires_at:
        raise not_waiting()
    before, step = Options(**upload.options), wanted
    if upload.sample is None or any(getattr(options, name) != getattr(before, name) for name in previews.READING):
        step = Upload.Step.PREVIEW
    elif step == Upload.Step.IMPORT and not (upload.state == Upload.State.CHECKED and _same(options, before)):
        step = Upload.Step.CHECK
    given = asdict(replace(options, dry_run=step != Upload.Step.IMPORT))
    Upload.objects.filter(pk=number).update(
        step=step,
        step_number=upload.step_number + 1,
        started_by=actor,
        options=given,
        state=Upload.State.WAITING,
        attempts=0,
        phase="",
        percent=0,
        ended_at=None,
        expires_at=None,
        summary="",
        faults=[],
        notes=[],
        top=[],
    )
    if step == Upload.Step.IMPORT:
        _record("import.confirmed", upload, actor, options=given)
    return step


@transaction.atomic
def cancel(number: int, *, actor: str, now: datetime) -> None:
    """A step that a worker has begun is stopped by that worker, which knows what it has written."""
    upload = _locked(number)
    if upload.ended_at and not upload.expires_at:
        raise Problem("upload_ended", "This import had already ended, so nothing was cancelled.")
    if upload.cancelled_by:
        return
    Upload.objects.filter(pk=number).update(cancelled_by=actor)
    if upload.state != Upload.State.RUNNING:
        storage.discard(upload, CANCELLED, now)
    _record("import.cancelled", upload, actor)


def not_waiting() -> Problem:
    return Problem("upload_not_waiting", "This file no longer waits for a choice, so nothing was changed.")


def _same(one: Options, other: Options) -> bool:
    return replace(one, dry_run=False).flags() == replace(other, dry_run=False).flags()


def _locked(number: int) -> Upload:
    if upload := Upload.objects.select_for_update().filter(pk=number).first():
        return upload
    raise NotFound("upload_not_found", "The upload was deleted with its season.")


def _record(action: str, upload: Upload, actor: str, **details: object) -> None:
    season = Season.objects.filter(slug=upload.target).first()
    audit.record(action, actor=actor, season=season, player_id="", into=upload.target, upload=upload.pk, **details)
