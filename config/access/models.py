from django.contrib.postgres.functions import RandomUUID
from django.db import models
from django.utils import timezone

SCOPES = {
    "read": "Boards and finals, under /v1, and making tokens for players",
    "write": "Results and profiles",
    "audit": "Every GET under /internal/v1, and /metrics",
    "operate": "Seasons, series, corrections, held results and payouts",
}


class ApiKey(models.Model):
    """Only a hash of the key is stored. The key is random and long, so a fast hash is enough."""

    name = models.TextField()
    prefix = models.TextField(editable=False, help_text="How the key begins.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # Names the key in the tokens that it makes. Unlike a row id, it cannot come round again after a restore.
    uid = models.UUIDField(db_default=RandomUUID(), unique=True, editable=False)
    scopes = models.JSONField()
    seasons = models.JSONField(null=True, blank=True)  # the patterns of a seasons.reach.Reach; null for every season
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    created_by = models.TextField(default="", db_default="", editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name
