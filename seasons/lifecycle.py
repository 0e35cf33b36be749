"""The state machine: scheduled -> open -> closing -> final. Every step may be repeated."""

import logging
from collections.abc import Callable
from datetime import datetime

from django.db import OperationalError, transaction

from seasons import audit, catalog, epochs, locks, series
from seasons.common import values
from seasons.common.errors import Problem
from seasons.models import Season, State

log = logging.getLogger(__name__)


def follow_calendar(now: datetime) -> None:
    """Do everything that is due, however long ago it fell due."""
    series.extend_all(now)
    for season in Season.objects.filter(state=State.SCHEDULED, starts_at__lte=now):
        _open(season, now)
    for season in Season.objects.filter(state=State.OPEN, ends_at__lte=now).order_by("ends_at"):
        try:
            _close_if_ended(season, now)
        except OperationalError as error:  # One season's stuck writer must not keep the others open.
            log.warning("Could not close %s yet: %s", season, error)


def allowed_actions(season: Season, now: datetime) -> set[str]:
    """What an operator can do to the season now. The admin shows a button for each."""
    rules = {
        "close": not season.cutoff_at and not _is_future_period(season, now),
        "cancel": _is_future_period(season, now) and not season.cancelled and not _series_is_active(season),
        "finalize": awaits_operator(season),
        "correct": not season.archived_at and not season.cancelled,
        "rebuild": season.state in (State.OPEN, State.CLOSING),
        "verify": season.state != State.SCHEDULED,
    }
    return {action for action, allowed in rules.items() if allowed}


def _is_future_period(season: Season, now: datetime) -> bool:
    return bool(season.series_id and season.starts_at and season.starts_at > now)


def _series_is_active(season: Season) -> bool:
    return bool(season.series and season.series.active)


def awaits_operator(season: Season) -> bool:
    """Whether the final will not be made until an operator asks for it."""
    released = season.finalize == "auto" or season.finalize_requested or season.high_water is not None
    return season.state == State.CLOSING and not released


def grace_is_over(season: Season, now: datetime) -> bool:
    return season.high_water is not None or bool(season.grace_ends_at and season.grace_ends_at <= now)


@transaction.atomic
def _open(season: Season, now: datetime) -> None:
    # This needs no lock, because writers judge a result by the season's times, not by this state.
    if Season.objects.filter(pk=season.pk, state=State.SCHEDULED, starts_at__lte=now).update(state=State.OPEN):
        audit.record("season.opened", actor=audit.SYSTEM, season=season)
        catalog.changed(season)


@transaction.atomic
def _close_if_ended(season: Season, now: datetime) -> None:
    season = locks.for_changing(season)
    if season.ends_at and season.ends_at <= now:
        _cut_off(season, season.ends_at, audit.SYSTEM)


@transaction.atomic
def close(season: Season, *, actor: str, now: datetime) -> Season:
    """Cut the season off now, or at its end if that has passed."""
    if season.series:
        series.extend(season.series, now)  # This also locks the series, so the successor is not cancelled meanwhile.
    season = locks.for_changing(season)
    if _is_future_period(season, now) and not season.cancelled:
        raise Problem("season_not_open", "This period has not started. Deactivate its series, and then cancel it.")
    cutoff = min(season.ends_at or now, now)
    if _cut_off(season, cutoff, actor) and season.series_id:
        for successor in Season.objects.filter(slug=season.next_slug, starts_at__gt=cutoff, cancelled=False):
            successor = locks.for_changing(successor)
            successor.starts_at, successor.state = cutoff, State.OPEN
            _save_and_audit(successor, "season.opened", actor, "starts_at", "state")
            assert season.series
            series.extend(season.series, now)
    return season


@transaction.atomic
def cancel(season: Season, *, actor: str, now: datetime, has_results: Callable[[Season], bool]) -> Season:
    """Call off the scheduled period of a stopped series. `has_results` is asked while no writer can add one."""
    if season.series_id:
        series.locked(season.series_id)
    season = locks.for_changing(season)
    if season.cancelled:
        return season
    if not season.series_id:
        raise Problem("not_a_period", "Only a period of a series can be cancelled. Close this season instead.")
    if season.state != State.SCHEDULED or not _is_future_period(season, now):
        raise Problem("season_started", "This period has started, so it cannot be cancelled. Close it instead.")
    if _series_is_active(season):
        raise Problem("series_active", "The series is active. Deactivate it before cancelling its period.")
    if has_results(season):
        raise Problem("season_has_results", "This period already has results, so it cannot be cancelled.")
    assert season.starts_at
    _cut_off(season, season.starts_at, actor)
    season.cancelled, season.late_policy, season.high_water = True, "reject", epochs.seal(season)
    _save_and_audit(season, "season.cancelled", actor, "cancelled", "late_policy", "high_water")
    return season


def _cut_off(season: Season, cutoff: datetime, actor: str) -> bool:
    if season.cutoff_at:
        return False
    season.state, season.cutoff_at = State.CLOSING, cutoff
    epochs.seal(season)
    _save_and_audit(season, "season.closed", actor, "state", "cutoff_at")
    audit.announce("season.closing", season, cutoff_at=values.rfc3339(cutoff))
    return True


@transaction.atomic
def request_final(season: Season, *, actor: str) -> Season:
    """Ask for the final of a season that waits for an operator. It is made once the grace period is over."""
    season = locks.for_changing(season)
    if season.cutoff_at is None:
        raise Problem("season_not_closing", "Close the season before finalizing it.")
    if season.state == State.CLOSING and not season.finalize_requested:
        season.finalize_requested = True
        _save_and_audit(season, "season.finalize_requested", actor, "finalize_requested")
    return season


def is_due(season: Season, now: datetime) -> bool:
    """Whether the final should be made now."""
    ready = season.state == State.CLOSING and grace_is_over(season, now) and not awaits_operator(season)
    return ready and not awaited_period(season)


def awaited_period(season: Season) -> Season | None:
    """In a league, the oldest earlier period without a final. Some of this period's seats may depend on that."""
    if season.league is None or not season.series_id or season.high_water is not None:
        return None
    earlier = Season.objects.filter(series=season.series_id, pk__lt=season.pk, cancelled=False).exclude(league=None)
    return earlier.exclude(state=State.FINAL).order_by("pk").first()


@transaction.atomic
def fix_high_water(season: Season, *, now: datetime, again: bool = False) -> Season:
    """Seal the epoch that the final is made from. `again` moves it past corrections that have come in since."""
    season = locks.for_changing(season)
    if is_due(season, now) and (again or season.high_water is None):
        season.high_water = epochs.seal(season)
        season.save(update_fields=["high_water"])
        catalog.changed(season)
        season.refresh_from_db()
    return season


def mark_final(season: Season, *, version: int) -> None:
    """Call this inside the transaction that stores a revision made from `version`."""
    season = locks.for_changing(season)
    season.state, season.high_water = State.FINAL, version
    season.save(update_fields=["state", "high_water"])
    catalog.changed(season)


def mark_archived(season: Season, *, at: datetime | None, actor: str) -> Season:
    """Call this inside the transaction that removes the ledger or, with `at` None, brings it back."""
    season = locks.for_changing(season)
    season.archived_at = at
    _save_and_audit(season, "season.archived" if at else "season.restored", actor, "archived_at")
    return season


def _save_and_audit(season: Season, action: str, actor: str, *fields: str) -> None:
    season.save(update_fields=fields)
    audit.record(action, actor=actor, season=season, **{field: getattr(season, field) for field in fields})
    catalog.changed(season)
