from django.db import models

from seasons.boards import MAIN
from seasons.models import Season, Series

# These belong to the player, and name no board.
PLAYER_WIDE = ("ban", "unban", "set_region", "set_division", "erase")


class Correction(models.Model):
    """The record of a correction. It stays when the ledger is archived, and is immutable like its entry."""

    season = models.ForeignKey(Season, models.PROTECT, db_constraint=False, db_index=False, related_name="+")
    correction_id = models.TextField(db_collation="C")
    kind = models.TextField()
    player_id = models.TextField(db_collation="C")
    params = models.JSONField(default=dict)
    reason = models.TextField()
    evidence = models.TextField(blank=True)
    requested_by = models.TextField()
    approved_by = models.TextField(blank=True)
    actor = models.TextField()  # the key or the login that made it
    created_at = models.DateTimeField()
    epoch = models.BigIntegerField()
    # As boards show them: null for a player who is banned or has no result.
    old_score = models.BigIntegerField(null=True)
    new_score = models.BigIntegerField(null=True)
    # These are not stored. A correction that was just made or previewed has them.
    old_tiebreakers: list[int] | None = None
    new_tiebreakers: list[int] | None = None

    class Meta:
        constraints = [models.UniqueConstraint(name="correction_once", fields=["season", "correction_id"])]
        indexes = [
            models.Index(name="correction_by_epoch", fields=["season", "epoch"]),
            models.Index(name="correction_by_player", fields=["season", "player_id"]),
            models.Index(
                name="division_by_player", fields=["player_id", "id"], condition=models.Q(kind="set_division")
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.player_id}"

    @property
    def board_id(self) -> str | None:
        """None if it holds on every board. Its scores are then those on `main`."""
        return None if self.kind in PLAYER_WIDE else self.params.get("board_id", MAIN)


class SeriesBan(models.Model):
    """Bans a player from a series' later seasons, each of which records it with the player's first entry."""

    series = models.ForeignKey(Series, models.PROTECT, db_index=False, related_name="+")
    player_id = models.TextField(db_collation="C")
    details = models.JSONField()  # of the correction

    class Meta:
        constraints = [models.UniqueConstraint(name="series_ban_once", fields=["series", "player_id"])]


class GlobalCorrection(models.Model):
    """A ban, an unban or an erasure of a player in every season. Only `finished_at` is ever set later, and only once.

    It is stored first and then carried out season by season, so a worker can finish one that a crash interrupted.
    """

    class Kind(models.TextChoices):
        BAN = "ban"
        UNBAN = "unban"
        ERASE = "erase"

    correction_id = models.TextField(unique=True, db_collation="C")
    kind = models.TextField(choices=Kind.choices)
    player_id = models.TextField(db_collation="C")
    reason = models.TextField()
    evidence = models.TextField(blank=True)
    requested_by = models.TextField()
    approved_by = models.TextField(blank=True)
    actor = models.TextField()
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(name="global_correction_by_player", fields=["player_id", "id"]),
            models.Index(name="global_correction_unfinished", fields=["id"], condition=models.Q(finished_at=None)),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.player_id} everywhere"
