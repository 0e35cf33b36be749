from django.db import models
from django.db.models import Q
from django.utils import timezone


class Upload(models.Model):
    """One import of one file, and afterwards its report."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        CHECKED = "checked"  # a dry run that found no problem
        IMPORTED = "imported"
        FAILED = "failed"
        CHOOSING = "choosing"  # The first rows are read, and the operator says what the columns are.
        CANCELLED = "cancelled"

    class Step(models.TextChoices):
        """What a worker is to do, or did last. The file is kept after a preview or a check, for the next step."""

        PREVIEW = "preview"
        CHECK = "check"
        IMPORT = "import"

    target = models.CharField("season", max_length=64)  # or a series
    file_name = models.TextField("file")
    size = models.BigIntegerField()
    options = models.JSONField()  # scores.imports.options.Options
    uploaded_by = models.TextField()
    uploaded_at = models.DateTimeField(default=timezone.now)

    step = models.TextField(choices=Step.choices, default=Step.IMPORT)
    step_number = models.IntegerField(default=0)  # Each step counts its attempts anew.
    started_by = models.TextField(blank=True)  # who asked for this step, unless the upload itself did
    cancelled_by = models.TextField(blank=True)
    state = models.TextField(choices=State.choices, default=State.WAITING)
    attempts = models.IntegerField(default=0)
    phase = models.TextField(blank=True)
    percent = models.IntegerField(default=0)  # of the phase
    rows_written = models.BigIntegerField(default=0)  # the most that an attempt has reported

    ended_at = models.DateTimeField(null=True)
    summary = models.TextField(blank=True)
    faults = models.JSONField(default=list)
    notes = models.JSONField(default=list)

    headers_digest = models.TextField(blank=True)
    expires_at = models.DateTimeField(null=True)  # It is set while the file waits for the operator.
    # These go when the file does.
    sample = models.JSONField(null=True)  # scores.imports.source.Sample
    sheets = models.JSONField(default=list)
    top_of = models.TextField(blank=True)
    top = models.JSONField(default=list)  # of scores.imports.report.Leader

    class Meta:
        verbose_name = "import"
        indexes = [
            models.Index(name="upload_unfinished", fields=["id"], condition=Q(ended_at__isnull=True)),
            models.Index(name="upload_expiring", fields=["expires_at"], condition=Q(expires_at__isnull=False)),
            models.Index(name="upload_by_target", fields=["target", "id"]),
        ]

    def __str__(self) -> str:
        return f"Import of {self.file_name} into {self.target}"


class Chunk(models.Model):
    """A piece of the file, kept until its import ends, or until it is cancelled or expires."""

    upload = models.ForeignKey(Upload, models.CASCADE, db_index=False, related_name="chunks")
    number = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(name="upload_chunk_once", fields=["upload", "number"])]
