from django.db import models
from django.db.models import Q

from seasons.models import Season


class Dispute(models.Model):
    """A complaint about a player, or about some of their results."""

    class State(models.TextChoices):
        OPEN = "open"
        UPHELD = "upheld"
        REJECTED = "rejected"

    season = models.ForeignKey(Season, models.PROTECT, db_constraint=False, db_index=False, related_name="+")
    token = models.TextField(unique=True)  # the same for a request that is sent twice
    player_id = models.TextField(db_collation="C")
    event_ids = models.JSONField(default=list)
    reason = models.TextField()
    evidence = models.TextField(blank=True)
    opened_by = models.TextField()
    opened_at = models.DateTimeField()
    state = models.TextField(choices=State.choices, default=State.OPEN)
    decision = models.TextField(blank=True)
    decided_by = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)
    correction_id = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(name="dispute_by_player", fields=["season", "player_id"]),
            models.Index(name="dispute_by_state", fields=["state", "id"]),
        ]

    def __str__(self) -> str:
        return f"dispute {self.pk}"


class DisputeNote(models.Model):
    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="notes")
    token = models.TextField(unique=True)
    text = models.TextField()
    author = models.TextField()
    at = models.DateTimeField()


class Approval(models.Model):
    """Corrections to a final, which are not made until a second operator agrees."""

    class State(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        DECLINED = "declined"

    season = models.ForeignKey(Season, models.PROTECT, db_constraint=False, db_index=False, related_name="+")
    token = models.TextField(db_collation="C")  # the first correction's id
    corrections = models.JSONField()  # a list of scores.corrections.parsing.CorrectionRequest
    dispute = models.ForeignKey(Dispute, models.PROTECT, null=True, related_name="approvals")
    requested_by = models.TextField()
    requested_at = models.DateTimeField()
    state = models.TextField(choices=State.choices, default=State.WAITING)
    decision = models.TextField(blank=True)
    decided_by = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="approval_once", fields=["season", "token"]),
            models.UniqueConstraint(name="approval_one_for_dispute", fields=["dispute"], condition=Q(state="waiting")),
        ]
        indexes = [models.Index(name="approval_by_state", fields=["state", "id"])]

    def __str__(self) -> str:
        return f"approval {self.pk}"
