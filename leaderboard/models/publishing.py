from django.db import models
from django.utils import timezone

from seasons.models import Season


class Publication(models.Model):
    """Which manifest is current. This row decides; the pointer in Redis only follows it."""

    season = models.OneToOneField(Season, models.PROTECT, primary_key=True, db_constraint=False)
    sequence = models.BigIntegerField()
    namespace = models.TextField()
    version = models.BigIntegerField()
    digest = models.TextField(blank=True)  # empty once the index is known to be wrong
    lost = models.BooleanField(default=False)  # nothing is published until a rebuild
    rebuild_reason = models.TextField(blank=True)  # set while a rebuild is wanted
    building = models.TextField(blank=True)  # the namespace of the newest attempt at one
    audited_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(name="rebuild_wanted", fields=["season"], condition=models.Q(rebuild_reason__gt=""))]


class HeartbeatToken(models.Model):
    """One row, with the token that Redis's heartbeat has unless one of the two stores has gone back in time."""

    token = models.TextField()


class Verification(models.Model):
    """One run of the verifier, passed or not."""

    season = models.ForeignKey(Season, models.PROTECT, db_constraint=False, related_name="verifications")
    at = models.DateTimeField(default=timezone.now)
    purpose = models.TextField()  # close, amendment, rebuild, audit or manual
    version = models.BigIntegerField()
    passed = models.BooleanField()
    checks = models.JSONField()  # of {name, passed, detail}

    def __str__(self) -> str:
        return f"{self.purpose} of version {self.version}"

    @property
    def failures(self) -> str:
        return "; ".join(f"{check['name']}: {check['detail']}" for check in self.checks if not check["passed"])
