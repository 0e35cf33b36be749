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

    target = models.CharField("season", max_length=64)  # or a series
    file_name = models.TextField("file")
    size = models.BigIntegerField()
    options = models.JSONField()  # scores.imports.options.Options
    uploaded_by = models.TextField()
    uploaded_at = models.DateTimeField(default=timezone.now)

    state = models.TextField(choices=State.choices, default=State.WAITING)
    attempts = models.IntegerField(default=0)
    phase = models.TextField(blank=True)
    percent = models.IntegerField(default=0)  # of the phase

    ended_at = models.DateTimeField(null=True)
    summary = models.TextField(blank=True)
    faults = models.JSONField(default=list)
    notes = models.JSONField(default=list)

    class Meta:
        verbose_name = "import"
        indexes = [models.Index(name="upload_unfinished", fields=["id"], condition=Q(ended_at__isnull=True))]

    def __str__(self) -> str:
        return f"Import of {self.file_name} into {self.target}"


class Chunk(models.Model):
    """A piece of the file, kept until its import ends."""

    upload = models.ForeignKey(Upload, models.CASCADE, db_index=False, related_name="chunks")
    number = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(name="upload_chunk_once", fields=["upload", "number"])]
