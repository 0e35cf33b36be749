"""Recurring seasons. A series always has its next season ready, so no result waits on the scheduler."""

import logging
import re
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q

from seasons import audit, board_changes, catalog, definitions, epochs, lanes, locks, periods
from seasons.common import values
from seasons.common.errors import NotFound, Problem
from seasons.models import DeletedId, Rules, Season, Series, State

log = logging.getLogger(__name__)

RETRY_WINDOW = timedelta(minutes=1)
_HANDED_ON = (*Rules.EDITABLE, *Rules.BOARD_FIELDS)


def check(series: Series, now: datetime) -> None:
    definitions.check_slug(series.slug, "series_id", 53)
    definitions.check_rules(series)
    periods.check(values.text(series.cron, "cron", 100), values.text(series.timezone, "timezone", 64), now)


def create(*, actor: str, now: datetime, **fields: Any) -> Series:
    series = Series(**fields, created_at=now)
    check(series, now)
    taken = Problem(
        "series_exists", f"{series.slug!r} is taken by a series or a season. Choose another.", field="series_id"
    )
    own_ids = f"^{re.escape(series.slug)}({definitions.PERIOD_SUFFIX})?$"
    if Season.objects.filter(slug__regex=own_ids).exists():
        raise taken
    if deleted := DeletedId.objects.filter(slug__regex=own_ids).first():
        raise Problem("series_exists", definitions.deleted_id(deleted.slug), field="series_id")
    try:
        with transaction.atomic():
            series.save()
            audit.record("series.created", actor=actor, **fields)
            if series.active:
                _extend(series, now, fill_gap=False)
    except IntegrityError:
        raise taken from None
    return series


@transaction.atomic
def edit(series: Series, *, actor: str, now: datetime, apply_to_running: bool = False, **fields: Any) -> Series:
    """Changes reach the seasons that have not started. `apply_to_running` gives that one all but a new league."""
    series = locked(series.pk)
    old = definitions.assign(series, fields)
    check(series, now)
    board_changes.check(series, old)
    series.save()
    if apply_to_running and (period := running(series, now)):
        definitions.edit(period, actor=actor, now=now, **differences(period, series, old.keys() - {"league"}))
    for waiting in series.seasons.filter(state=State.SCHEDULED, starts_at__gt=now):
        season = locks.for_changing(waiting)
        changed = _inherit(season, series, old)
        board_changes.check(season, changed, may_opt_in=True)
        season.save()
        catalog.changed(season)
    if old:
        new = {field: getattr(series, field) for field in old}
        audit.record("series.edited", actor=actor, series_id=series.slug, old=old, new=new)
    if series.active:
        _extend(series, now, fill_gap="active" not in old)
    catalog.changed(series)
    return series


def running(series: Series, now: datetime) -> Season | None:
    return series.seasons.filter(cutoff_at=None, starts_at__lte=now, ends_at__gt=now).first()


def differences(period: Season, series: Series, fields: Collection[str]) -> dict[str, Any]:
    """The series' values for those of `fields` that it hands down, and that the period does not have."""
    handed = {"name": f"{series.name[:189]} {_day(period, series)}", **{f: getattr(series, f) for f in _HANDED_ON}}
    return {field: value for field, value in handed.items() if field in fields and getattr(period, field) != value}


def _day(period: Season, series: Series) -> str:
    return period.slug.removeprefix(f"{series.slug}-")


def locked(series_id: int) -> Series:
    """Until the transaction ends, nobody else adds a season to this series. Taken before any season's lock."""
    if not (series := Series.objects.select_for_update(no_key=True).filter(pk=series_id).first()):
        raise NotFound("series_not_found", "the series has been deleted.", field="series_id")
    return series


@transaction.atomic
def extend(series: Series, now: datetime) -> None:
    series = locked(series.pk)
    if series.active:
        _extend(series, now, fill_gap=True)


def extend_all(now: datetime) -> None:
    ready = Season.objects.filter(series=OuterRef("pk"), starts_at__gt=now)
    for due in Series.objects.filter(~Exists(ready), active=True):
        # The calendar goes on to close seasons, so a series that is busy or broken waits for the next round.
        try:
            with transaction.atomic():
                free = Series.objects.select_for_update(no_key=True, skip_locked=True)
                if series := free.filter(pk=due.pk, active=True).first():
                    _extend(series, now, fill_gap=True)
        except Exception:
            log.exception("Could not make the next season of %s", due)


def season_holding(series: Series, moment: datetime, now: datetime) -> Season | None:
    """The season that a result finished at `moment` belongs to; the last one, if the series had stopped by then."""
    started = series.seasons.filter(starts_at__lte=moment).order_by("-id")
    season = started.first()
    if season and not season.holds(moment):
        extend(series, now)
        return started.first()
    return season


def by_start(series: Series) -> list[Season]:
    """The periods that `season_holding` can give. A later one may have taken all of a cancelled one's time."""
    taken_over = series.seasons.filter(pk__gt=OuterRef("pk"), starts_at__lte=OuterRef("starts_at"))
    reachable = series.seasons.filter(Q(cancelled=False) | ~Exists(taken_over))
    return list(reachable.select_related("series").order_by("id"))


def just_ended(current: Season, now: datetime) -> Season | None:
    """The previous period, if it has only just ended. A request to close the series is then meant for that one."""
    if current.starts_at and now - current.starts_at < RETRY_WINDOW:
        return Season.objects.filter(slug=current.previous_slug).first()
    return None


def _extend(series: Series, now: datetime, *, fill_gap: bool) -> None:
    calendar = periods.Calendar(series.cron, series.timezone)
    last = series.seasons.order_by("-id").first()
    if last and not fill_gap:
        # During the pause, results were routed to `last`. Each must commit before the next period exists, or see it.
        epochs.wait_for_writers(last)
    while last is None or last.cancelled or (last.starts_at and last.starts_at <= now):
        # A cancelled period uses up its id, but is nobody's previous or next.
        previous = series.seasons.filter(cancelled=False).latest("id") if last and last.cancelled else last
        start = last.ends_at if last else None
        if start is None or (not fill_gap and calendar.end_of(start) <= now):
            start = calendar.start_of(now)
        # An id once promised as the next is kept, even if the time zone has changed since.
        promised = last.next_slug if last and start == last.ends_at else ""
        if previous and previous.cutoff and start > now:
            # A period that was closed early or cancelled while the series was switched off leaves no gap ahead.
            start = max(previous.cutoff, now)
        season = Season(
            slug=promised or f"{series.slug}-{calendar.day_of(start)}",
            series=series,
            starts_at=start,
            previous_slug=previous.slug if previous else "",
            state=definitions.state_at(start, now),
            created_at=now,
            lanes=lanes.for_new_season(),
            **{field: getattr(series, field) for field in (*Rules.FIXED, "test")},
        )
        _inherit(season, series, ("name", *_HANDED_ON))
        season.save()
        if previous and previous.next_slug != season.slug:
            _link(previous, season)
        audit.record("season.created", actor=audit.SYSTEM, season=season, series_id=series.slug)
        catalog.changed(season)
        last = season


def _link(last: Season, following: Season) -> None:
    """After a pause, the period that `last` names as its next was skipped or cancelled."""
    last = locks.for_changing(last)
    last.next_slug = following.slug
    last.save(update_fields=["next_slug"])
    catalog.changed(last)


def _inherit(season: Season, series: Series, fields: Collection[str]) -> dict[str, Any]:
    """Copy the calendar and these fields from the series, and give the fields' old values.

    An operator may have set the other fields for this period.
    """
    assert season.starts_at
    calendar = periods.Calendar(series.cron, series.timezone)
    day = _day(season, series)
    end = calendar.end_of(season.starts_at)
    while calendar.day_of(end) <= day:
        end = calendar.end_of(end)
    season.ends_at = end
    season.next_slug = f"{series.slug}-{calendar.day_of(end)}"
    old = definitions.assign(season, differences(season, series, fields))
    if season.min_score > season.max_score:
        season.min_score, season.max_score = series.min_score, series.max_score
    return old
