import secrets
from datetime import datetime, timedelta
from operator import attrgetter

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from seasons.boards import Boards


class State(models.TextChoices):
    SCHEDULED = "scheduled"
    OPEN = "open"
    CLOSING = "closing"
    FINAL = "final"


class Rules(models.Model):
    """The settings that every season has. A series copies them to each of its seasons."""

    FIXED = ("order", "policy", "ties")
    EDITABLE = ("min_score", "max_score", "grace_seconds", "late_policy", "finalize", "tiers", "public")
    # board_changes.py says when these may change.
    BOARD_FIELDS = ("tiebreakers", "format", "decimals", "show_metadata", "max_attempts", "boards", "league")

    name = models.CharField(max_length=200, blank=True, help_text="Shown to players. The id, if left empty.")
    order = models.TextField(default="desc", choices=[("desc", "Higher wins"), ("asc", "Lower wins")])
    policy = models.TextField(
        default="best", choices=[("best", "Best result"), ("latest", "Latest result"), ("sum", "Sum of results")]
    )
    ties = models.TextField(
        default="shared", choices=[("shared", "Share a rank"), ("first_to_reach", "First to reach the score wins")]
    )
    min_score = models.BigIntegerField(default=0, help_text="For one result.")
    max_score = models.BigIntegerField(default=1_000_000, help_text="For one result; a sum may pass it.")
    grace_seconds = models.PositiveIntegerField(
        default=60, help_text="How long after the cutoff results that finished before it are still taken."
    )
    late_policy = models.TextField(
        default="reject",
        choices=[("reject", "Refuse"), ("review", "Hold for review"), ("next_season", "Forward to the next season")],
    )
    finalize = models.TextField(
        default="auto", choices=[("auto", "After the grace period"), ("manual", "When an operator says so")]
    )
    tiers = models.JSONField(default=list, blank=True)
    public = models.BooleanField(default=False, help_text="Readable without a key, and has a board page.")
    tiebreakers = models.JSONField(default=list, db_default=models.Value([], models.JSONField()), blank=True)
    format = models.TextField(null=True, blank=True, choices=[("number", "Number"), ("duration", "Duration")])
    decimals = models.PositiveSmallIntegerField(null=True, blank=True, help_text="0 to 6. With 2, 1250 shows as 12.50.")
    show_metadata = models.BooleanField(
        default=False, db_default=False, help_text="Readers may ask for the metadata of the result behind a standing."
    )
    max_attempts = models.PositiveIntegerField(null=True, blank=True, help_text="Results that a player may send.")
    boards = models.JSONField(null=True, blank=True)  # null unless it was created with boards
    league = models.JSONField(null=True, blank=True)  # See leagues.py.
    test = models.BooleanField(
        default=False, db_default=False, help_text="It can be deleted later, with all its results and finals."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    @property
    def board_rules(self) -> Boards:
        """It is made again only when a rule has changed, as every read asks for it."""
        source = _board_source(self)
        if self.__dict__.get("_board_rules", (None,))[0] != source:
            self.__dict__["_board_rules"] = (source, Boards(self))
        found: Boards = self.__dict__["_board_rules"][1]
        return found

    @property
    def is_plain(self) -> bool:
        """Whether it has one board and no tie-breakers, and so is ranked, indexed and archived in format 1."""
        return self.boards is None and not self.tiebreakers


_board_source = attrgetter("name", *Rules.FIXED, "min_score", "max_score", "tiers", *Rules.BOARD_FIELDS)


class Series(Rules):
    slug = models.CharField("series id", max_length=53, unique=True, db_collation="C")
    cron = models.CharField(max_length=100, help_text="daily, weekly, monthly, or five cron fields.")
    timezone = models.CharField(max_length=64, default="UTC", help_text="An IANA name, such as Europe/Berlin.")
    active = models.BooleanField(default=True, help_text="A series that is not active makes no more seasons.")

    class Meta:
        verbose_name_plural = "series"

    def __str__(self) -> str:
        return self.slug


def new_uid() -> str:
    return secrets.token_hex(6)


class Season(Rules):
    slug = models.CharField("season id", max_length=64, unique=True, db_collation="C")
    # Names the season in Redis. A row id or a slug can come round again after a restore.
    uid = models.CharField(max_length=12, default=new_uid, unique=True, editable=False)
    starts_at = models.DateTimeField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True)
    next_slug = models.CharField("next season id", max_length=64, blank=True)
    previous_slug = models.CharField("previous season id", max_length=64, blank=True, editable=False)
    series = models.ForeignKey(Series, models.PROTECT, null=True, editable=False, related_name="seasons")

    state = models.TextField(choices=State.choices, default=State.OPEN, editable=False, db_index=True)
    cutoff_at = models.DateTimeField(null=True, editable=False)
    finalize_requested = models.BooleanField(default=False, editable=False)
    open_epoch = models.BigIntegerField(default=1, editable=False)
    # The epoch that the final is made from; once it is set, no result is accepted.
    high_water = models.BigIntegerField(null=True, editable=False)
    archived_at = models.DateTimeField(null=True, editable=False)
    # A period that was called off before it started. Its final is empty.
    cancelled = models.BooleanField(default=False, db_default=False, editable=False)
    lanes = models.PositiveSmallIntegerField(default=1, db_default=1, editable=False)  # See lanes.py.

    class Meta:
        constraints = [
            models.CheckConstraint(name="season_state_known", condition=Q(state__in=State.values)),
            models.CheckConstraint(name="season_score_range", condition=Q(min_score__lte=F("max_score"))),
            models.CheckConstraint(
                name="season_final_has_high_water", condition=~Q(state=State.FINAL) | Q(high_water__isnull=False)
            ),
            # Together, these two make the writer refuse every result.
            models.CheckConstraint(
                name="season_cancelled_takes_nothing",
                condition=Q(cancelled=False) | Q(high_water__isnull=False, late_policy="reject"),
            ),
        ]

    def __str__(self) -> str:
        return self.slug

    @property
    def cutoff(self) -> datetime | None:
        return self.cutoff_at or self.ends_at

    @property
    def grace_ends_at(self) -> datetime | None:
        return self.cutoff and self.cutoff + timedelta(seconds=self.grace_seconds)

    @property
    def sealed_epoch(self) -> int:
        return self.open_epoch - 1

    def holds(self, moment: datetime) -> bool:
        return (self.starts_at or moment) <= moment and (self.cutoff is None or moment < self.cutoff)


class DeletedId(models.Model):
    """The id of a season or a series that was deleted. Nothing else may take it, as caches and clients key on it.

    The database's guards let a season's permanent rows be deleted only once it has one of these.
    """

    slug = models.CharField(max_length=64, primary_key=True, db_collation="C")
    season_pk = models.BigIntegerField(null=True, unique=True)  # null for a series
    at = models.DateTimeField(db_index=True)


class BoardInUse(models.Model):
    """A board other than `main` that has entries. A writer adds it with the first of them."""

    pk = models.CompositePrimaryKey("season_id", "board_id")
    season = models.ForeignKey(Season, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    board_id = models.TextField(db_collation="C")
    epoch = models.BigIntegerField()
    number = models.IntegerField()  # It counts from 1, so the newest row says how many there are.

    class Meta:
        indexes = [models.Index(name="board_by_epoch", fields=["season", "epoch", "number"])]


class Epoch(models.Model):
    pk = models.CompositePrimaryKey("season_id", "number")
    season = models.ForeignKey(Season, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    number = models.BigIntegerField()
    sealed_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(name="epoch_by_time", fields=["season", "sealed_at"])]


class PendingEpoch(models.Model):
    """Tells the scheduler that a season has work. The scheduler removes it once that epoch is published.

    A writer adds one with the first entries of an epoch. A trigger adds one when a season is created, is sealed or
    changes its state. They are not unique, so that no writer waits for another.
    """

    season = models.ForeignKey(Season, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    epoch = models.BigIntegerField()
    written_at = models.DateTimeField(null=True)  # null if it stands for no entries

    class Meta:
        indexes = [models.Index(name="pending_by_epoch", fields=["season", "epoch"])]


class AuditEvent(models.Model):
    at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.TextField()
    action = models.TextField()
    season = models.ForeignKey(Season, models.PROTECT, null=True, db_constraint=False, db_index=False, related_name="+")
    player_id = models.TextField(blank=True, db_collation="C")
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        indexes = [
            models.Index(name="audit_by_actor", fields=["actor", "id"]),
            models.Index(name="audit_by_player", fields=["player_id", "id"]),
            models.Index(name="audit_by_season", fields=["season", "id"]),
        ]

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"


class Event(models.Model):
    """Something that webhooks announce, stored in the same transaction as the change itself."""

    kind = models.TextField()
    payload = models.JSONField(encoder=DjangoJSONEncoder)
    at = models.DateTimeField(default=timezone.now)
    dispatched = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(name="event_waiting", fields=["id"], condition=Q(dispatched=False)),
            models.Index(F("payload__season_id"), name="event_season"),
        ]
