from django.db import models
from django.db.models import F, Q

from seasons.models import Season


class Seat(models.Model):
    """A player's place in a period's league, with what it followed from. Once it has a version, it never changes."""

    pk = models.CompositePrimaryKey("player_id", "season_id")
    season = models.ForeignKey(Season, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    first_epoch = models.BigIntegerField()  # of the player's first counted result
    # These three are null while the player is pending.
    version = models.BigIntegerField(null=True)
    number = models.IntegerField(null=True)  # within the division, from 0
    division = models.TextField(null=True, db_collation="C")
    player_id = models.TextField(db_collation="C")

    # The last earlier period in which they played. While they are pending, it is the one whose final they wait for.
    previous_season = models.ForeignKey(
        Season, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    previous_division = models.TextField(null=True)
    previous_revision = models.IntegerField(null=True)  # the revision that `previous_move` is from
    previous_move = models.TextField(null=True)  # null if they had no rank in it
    correction = models.ForeignKey(  # the set_division that decided instead
        "scores.Correction", models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    pending_from = models.TextField(null=True)  # `previous_division` as it was known while they were pending

    class Meta:
        constraints = [models.UniqueConstraint(name="seat_once", fields=["season", "division", "number"])]
        indexes = [
            models.Index(name="seat_by_version", fields=["season", "version", "previous_season"]),
            models.Index(
                name="seat_was_pending",
                fields=["season", "first_epoch"],
                condition=Q(version=None) | Q(version__gt=F("first_epoch")),
            ),
        ]


class Seating(models.Model):
    """Everybody has been seated, or found pending, up to this version. Whoever seats players locks this row."""

    season = models.OneToOneField(Season, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+")
    version = models.BigIntegerField(default=0)
