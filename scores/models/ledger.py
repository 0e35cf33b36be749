from datetime import datetime

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Func, Q

from seasons.boards import MAIN
from seasons.models import Season


def _clock() -> Func:
    return Func(function="clock_timestamp", output_field=models.DateTimeField())


class Entry(models.Model):
    """A result or a correction. The table is partitioned by season, so always filter by one."""

    id = models.BigIntegerField(primary_key=True)
    season = models.ForeignKey(Season, models.DO_NOTHING, related_name="+")
    lane = models.SmallIntegerField(default=0)  # See seasons.lanes.
    epoch = models.BigIntegerField()
    recorded_at = models.DateTimeField()
    # result, a correction's kind, region (taken from a profile) or repair (of a standing that was damaged)
    kind = models.TextField()
    player_id = models.TextField()
    board_id = models.TextField(default=MAIN)
    event_id = models.TextField(null=True)
    match_id = models.TextField(null=True)
    correction_id = models.TextField(null=True)
    score = models.BigIntegerField(null=True)
    tiebreakers = ArrayField(models.BigIntegerField(), null=True)  # in the order of the board's rules
    finished_at = models.DateTimeField(null=True)
    time_sent = models.BooleanField()
    sent_version = models.BigIntegerField(null=True)
    region = models.TextField(null=True)  # only on the entry that gave the player this region
    metadata = models.JSONField(null=True)

    score_version = models.BigIntegerField()
    old_score = models.BigIntegerField(null=True)
    old_tiebreakers = ArrayField(models.BigIntegerField(), null=True)
    old_achieved_at = models.DateTimeField(null=True)
    old_region = models.TextField(null=True)
    old_banned = models.BooleanField()
    new_score = models.BigIntegerField(null=True)
    new_tiebreakers = ArrayField(models.BigIntegerField(), null=True)
    new_achieved_at = models.DateTimeField(null=True)
    new_region = models.TextField(null=True)
    new_banned = models.BooleanField()

    class Meta:
        managed = False
        verbose_name_plural = "entries"


class StandingRow(models.Model):
    """A player's current standing on a board: see scores.rules.Standing. Partitioned by season.

    All of a player's rows that have an entry agree on the region and the ban.
    """

    pk = models.CompositePrimaryKey("season_id", "player_id", "board_id")
    season = models.ForeignKey(Season, models.DO_NOTHING, related_name="+")
    player_id = models.TextField()
    board_id = models.TextField(default=MAIN)
    lane = models.SmallIntegerField(default=0)
    epoch = models.BigIntegerField()  # of its last entry; 0 if there is none
    score = models.BigIntegerField(null=True)
    tiebreakers = ArrayField(models.BigIntegerField(), null=True)
    achieved_at = models.DateTimeField(null=True)
    event_id = models.TextField(null=True)
    nonzero = models.BooleanField()
    region = models.TextField(null=True)
    banned = models.BooleanField()
    score_version = models.BigIntegerField()
    correction_id = models.TextField(null=True)

    class Meta:
        managed = False
        db_table = "scores_standing"


class Refusal(models.Model):
    """A result that was turned away, and its repeats. It does not use up its event_id. See scores.ledger.refusals."""

    season = models.ForeignKey(Season, models.PROTECT, null=True, db_constraint=False, db_index=False, related_name="+")
    at = models.DateTimeField(db_default=_clock())
    player_id = models.TextField(blank=True, db_collation="C")
    board_id = models.TextField(default=MAIN, db_default=MAIN, db_collation="C")
    event_id = models.TextField(blank=True)
    score = models.BigIntegerField(null=True)
    finished_at = models.DateTimeField(null=True)
    standing_score = models.BigIntegerField(null=True)
    code = models.TextField()
    detail = models.TextField()
    # If the result came from a queue, these hold the message's position and its text.
    source = models.TextField(null=True)
    message = models.TextField(blank=True)

    # Null on a row from before repeats were counted, which never changes.
    quota = models.TextField(null=True, db_collation="C")  # the season and player whose limit this row counts towards
    fingerprint = models.TextField(null=True, db_collation="C")  # the same for a repeat
    # Only the fields below are ever updated.
    count = models.BigIntegerField(default=1, db_default=1)
    repeated_at = models.DateTimeField(null=True)
    offsets = models.JSONField(null=True)  # for each partition of a queue, how far its messages have been counted

    class Meta:
        indexes = [
            models.Index(name="refusal_by_player", fields=["season", "player_id"]),
            models.Index(name="refusal_by_quota", fields=["quota", "fingerprint"], condition=Q(quota__isnull=False)),
            models.Index(name="refusal_by_time", fields=["at"]),
        ]
        constraints = [
            models.UniqueConstraint(name="refusal_once", fields=["source"], condition=Q(source__isnull=False))
        ]

    @property
    def last_at(self) -> datetime:
        return self.repeated_at or self.at


class LateResult(models.Model):
    """A result that came too late and was held or forwarded. Its event_id is used up."""

    class State(models.TextChoices):
        HELD = "held"
        FORWARDED = "forwarded"
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    season = models.ForeignKey(Season, models.PROTECT, db_constraint=False, db_index=False, related_name="+")
    at = models.DateTimeField(db_default=_clock())
    player_id = models.TextField(db_collation="C")
    board_id = models.TextField(default=MAIN, db_default=MAIN, db_collation="C")
    event_id = models.TextField(db_collation="C")
    result = models.JSONField()  # scores.rules.Result
    reply = models.JSONField()  # scores.rules.Reply, as first given
    standing_score = models.BigIntegerField(null=True)
    state = models.TextField(choices=State.choices)
    decided_by = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="late_result_once", fields=["season", "player_id", "event_id", "board_id"])
        ]
        indexes = [
            models.Index(name="late_result_held", fields=["season", "id"], condition=Q(state="held")),
            models.Index(name="late_result_by_event", fields=["player_id", "event_id"]),
        ]

    def __str__(self) -> str:
        return f"{self.event_id} of {self.player_id}"
