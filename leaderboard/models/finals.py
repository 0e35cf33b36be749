"""Triggers keep every row of these tables as it was first written. Only FinalMetadata can be erased."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from seasons.boards import MAIN
from seasons.models import Season


class Final(models.Model):
    season = models.ForeignKey(Season, models.PROTECT, db_constraint=False, db_index=False, related_name="finals")
    revision = models.PositiveIntegerField()
    format = models.PositiveSmallIntegerField()
    version = models.BigIntegerField()
    sealed_at = models.DateTimeField()
    total_players = models.BigIntegerField()  # on the board `main`, like the tiers
    sha256 = models.CharField(max_length=64)
    tiers = models.JSONField()
    checks = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="final_revision_once", fields=["season", "revision"])]

    def __str__(self) -> str:
        return f"revision {self.revision}"


class RevisionPart(models.Model):
    season = models.ForeignKey(Season, models.PROTECT, db_constraint=False, db_index=False, related_name="+")
    revision = models.PositiveIntegerField()

    class Meta:
        abstract = True


class FinalChunk(RevisionPart):
    """Consecutive lines of a revision's CSV file, compressed with zlib. `first_position` counts lines from 0."""

    pk = models.CompositePrimaryKey("season_id", "revision", "first_position")
    first_position = models.BigIntegerField()
    first_key = models.BinaryField()  # leaderboard.finals.chunks.sort_key of its first line
    data = models.BinaryField()

    class Meta:
        indexes = [models.Index(name="chunk_by_key", fields=["season", "revision", "first_key"])]


class FinalChange(RevisionPart):
    """A standing whose score, tie-breakers, time, tier or move differs from the revision before."""

    pk = models.CompositePrimaryKey("season_id", "board_id", "player_id", "revision")
    board_id = models.TextField(default=MAIN, db_default=MAIN, db_collation="C")
    player_id = models.TextField(db_collation="C")
    old_score = models.BigIntegerField(null=True)
    old_achieved_at = models.DateTimeField(null=True)
    old_tier = models.TextField(null=True)
    new_score = models.BigIntegerField(null=True)
    new_achieved_at = models.DateTimeField(null=True)
    new_tier = models.TextField(null=True)
    old_tiebreakers = ArrayField(models.BigIntegerField(), null=True)
    new_tiebreakers = ArrayField(models.BigIntegerField(), null=True)
    old_move = models.TextField(null=True)
    new_move = models.TextField(null=True)


class FinalSection(RevisionPart):
    """One board's lines in a file of format 2."""

    pk = models.CompositePrimaryKey("season_id", "revision", "board_id")
    board_id = models.TextField(db_collation="C")
    lines_before = models.BigIntegerField()
    total_players = models.BigIntegerField()


class FinalMetadata(RevisionPart):
    """A standing's metadata from this revision on. It is copied from the ledger when that is archived."""

    pk = models.CompositePrimaryKey("season_id", "player_id", "board_id", "revision")
    player_id = models.TextField(db_collation="C")
    board_id = models.TextField(db_collation="C")
    metadata = models.JSONField(null=True)


class NotVoided(models.Manager["Payout"]):
    def get_queryset(self) -> models.QuerySet["Payout"]:
        return super().get_queryset().filter(void=None)


class Payout(models.Model):
    """`objects`, and so a final's `payouts`, leave out the voided ones. A join such as `payouts__isnull` does not."""

    final = models.ForeignKey(Final, models.PROTECT, db_index=False, related_name="payouts")
    reference = models.TextField()
    actor = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    objects = NotVoided()
    with_voided = models.Manager["Payout"]()

    class Meta:
        constraints = [models.UniqueConstraint(name="payout_once", fields=["final", "reference"])]

    def __str__(self) -> str:
        return self.reference


class PayoutVoid(models.Model):
    """Says that a payout was recorded by mistake."""

    payout = models.OneToOneField(Payout, models.PROTECT, related_name="void")
    reason = models.TextField()
    actor = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
