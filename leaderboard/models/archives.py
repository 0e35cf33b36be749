from django.db import models
from django.utils import timezone

from seasons.models import Season


class Archive(models.Model):
    """What was written when a ledger was last archived. Only files that match it are restored."""

    season = models.OneToOneField(Season, models.PROTECT, primary_key=True, db_constraint=False, related_name="archive")
    folder = models.TextField()  # a hint for the operator; the files may have been moved since
    manifest = models.JSONField()  # leaderboard.archives.manifest.ArchiveManifest
    created_at = models.DateTimeField(default=timezone.now)
