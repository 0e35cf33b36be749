"""Creating and editing seasons. Fields go by their model names; errors use the names that callers know."""

import re
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction

from seasons import audit, board_changes, boards, catalog, lanes, leagues, locks, tiers
from seasons.common import values
from seasons.common.errors import Invalid, Problem
from seasons.models import AuditEvent, DeletedId, Rules, Season, Series, State

MAX_GRACE_SECONDS = 30 * 86_400
PERIOD_SUFFIX = r"-\d{4}-\d\d-\d\d"


def check_slug(slug: str, field: str, limit: int = 64) -> None:
    if not values.SLUG.fullmatch(slug) or len(slug) > limit:
        raise Invalid(f"use 1 to {limit} letters, digits, hyphens or underscores.", field=field)


def check_rules(rules: Season | Series) -> None:
    """Also puts the name, the tiers and the boards in their stored form."""
    rules.name = values.text(rules.name, "name", 200).strip() or rules.slug
    rules.tiers = tiers.clean(rules.tiers or [])
    rules.tiebreakers = boards.clean_tiebreakers(rules.tiebreakers or [])
    rules.boards = None if rules.boards is None else boards.clean(rules.boards)
    own = {field: getattr(rules, field) for field in ("format", "decimals", "max_attempts")}
    values.convert({"board_id": boards.MAIN, **own}, boards.BoardBody)
    rules.league = None if rules.league is None else leagues.clean(rules.league, rules.board_rules)
    for field in ("min_score", "max_score"):
        if abs(getattr(rules, field)) > values.MAX_INTEGER:
            raise Invalid(f"at most {values.MAX_INTEGER} either way.", field=field)
    if rules.min_score > rules.max_score:
        raise Invalid("must not be above max_score.", field="min_score")
    if not 0 <= rules.grace_seconds <= MAX_GRACE_SECONDS:
        raise Invalid(f"must be 0 to {MAX_GRACE_SECONDS}.", field="grace_seconds")


def check(season: Season) -> None:
    check_slug(season.slug, "season_id")
    check_rules(season)
    season.starts_at = season.starts_at and values.instant(season.starts_at, "starts_at")
    season.ends_at = season.ends_at and values.instant(season.ends_at, "ends_at")
    if season.starts_at and season.ends_at and season.ends_at <= season.starts_at:
        raise Invalid("must be after starts_at.", field="ends_at")
    if season.next_slug:
        check_slug(season.next_slug, "next_season_id")
    if season.next_slug == season.slug:
        raise Invalid("must be another season.", field="next_season_id")
    if season.late_policy == "next_season" and not season.next_slug:
        raise Invalid("is required when late_policy is next_season.", field="next_season_id")


def state_at(starts_at: datetime | None, now: datetime) -> State:
    return State.SCHEDULED if starts_at and starts_at > now else State.OPEN


def deleted_id(slug: str) -> str:
    return f"{slug!r} was deleted, and an id is never used again. Choose another."


def create(*, actor: str, now: datetime, **fields: Any) -> Season:
    season = Season(**fields, created_at=now, lanes=lanes.for_new_season())
    check(season)
    season.state = state_at(season.starts_at, now)
    if Series.objects.filter(slug__in=[season.slug, re.sub(f"{PERIOD_SUFFIX}$", "", season.slug)]).exists():
        raise Problem("season_exists", f"{season.slug!r} belongs to a series. Choose another.", field="season_id")
    if DeletedId.objects.filter(slug=season.slug).exists():
        raise Problem("season_exists", deleted_id(season.slug), field="season_id")
    try:
        with transaction.atomic():
            season.save()
            audit.record("season.created", actor=actor, season=season, **fields)
            catalog.changed(season)
    except IntegrityError:
        raise Problem("season_exists", f"{season.slug!r} is taken. Choose another.", field="season_id") from None
    return season


def settled_fields(season: Season) -> dict[str, str]:
    """The fields that can no longer change what the season does, or what its final holds, each with the reason."""
    made = "The final has been made." if season.state == State.FINAL else "The final is being made."
    rules = [
        (season.state != State.SCHEDULED, "The season has opened.", ["starts_at"]),
        (season.cutoff_at, "The season has closed.", ["ends_at"]),
        (season.finalize_requested, "An operator has asked for the final.", ["finalize"]),
        (season.high_water is not None, made, ["tiers", "min_score", "max_score", "grace_seconds", "finalize"]),
        (season.archived_at, "The season is archived.", ["late_policy", "next_slug"]),
        (season.cancelled, "The season is cancelled.", ["late_policy", "next_slug"]),
    ]
    return {field: why for applies, why, fields in rules if applies for field in fields}


def range_at(season: Season, moment: datetime) -> tuple[int, int]:
    """The lowest and highest score that the season allowed then."""
    edits = AuditEvent.objects.filter(season=season, action="season.edited", at__gt=moment).order_by("id")

    def then(field: str) -> int:
        first = edits.filter(details__old__has_key=field).first()
        return int(first.details["old"][field] if first else getattr(season, field))

    return then("min_score"), then("max_score")


def assign(item: Season | Series, fields: dict[str, Any]) -> dict[str, Any]:
    """Set the fields that differ, and give their old values."""
    if fields.get("boards") is not None:
        fields = {**fields, "boards": boards.clean(fields["boards"])}
    if fields.get("league") is not None:
        fields = {**fields, "league": leagues.clean(fields["league"])}
    old = {field: getattr(item, field) for field, value in fields.items() if getattr(item, field) != value}
    for field in old:
        if field in (*Rules.FIXED, "slug", "test"):
            name = f"{item._meta.model_name}_id" if field == "slug" else field
            raise Invalid("is fixed at creation.", field=name)
        setattr(item, field, fields[field])
    return old


@transaction.atomic
def edit(season: Season, *, actor: str, now: datetime, **fields: Any) -> Season:
    season = locks.for_changing(season)
    if season.state == State.FINAL:  # Its tiers stay those of its final. Valid ones are left out, and not refused.
        tiers.clean(fields.pop("tiers", []))
    old = assign(season, fields)
    for field in ("starts_at", "ends_at", "next_slug", "league"):
        if field in old and season.series_id:
            raise Invalid("is set by the season's series.", field=field.replace("slug", "season_id"))
    if "starts_at" in old and season.state != State.SCHEDULED:
        raise Problem("season_started", "cannot change once the season has opened.", field="starts_at")
    if "ends_at" in old and season.cutoff_at:
        raise Problem("season_closed", "cannot change once the season has closed.", field="ends_at")
    if "late_policy" in old and season.cancelled:
        raise Problem("season_closed", "cannot change once the season is cancelled.", field="late_policy")
    check(season)
    board_changes.check(season, old)
    if season.state == State.SCHEDULED:
        season.state = state_at(season.starts_at, now)
    if old:
        season.save(update_fields=[*old, "state"])
        audit.record("season.edited", actor=actor, season=season, old=old, new={f: getattr(season, f) for f in old})
        catalog.changed(season)
    return season
