"""Says what a change to seasons does that cannot be undone, by making the change and comparing the rows.

No sentence names the present time, so the same consequences read the same when the operator confirms them.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import Q

from seasons import lifecycle, rule_warnings
from seasons.models import Season, State


@transaction.atomic
def carry_out(change: Callable[[], object], slug: str, now: datetime) -> list[str]:
    """Make the change, and describe it. `slug` is the id of the season or series that it is about."""
    recurring = Q(series__slug=slug) | Q(series__in=Season.objects.filter(slug=slug).values("series"))
    affected = Q(slug=slug) | (recurring & Q(cutoff_at=None))
    before = Season.objects.filter(affected).in_bulk()
    change()
    after = Season.objects.filter(affected | Q(pk__in=before)).select_related("series").order_by("id")
    return [sentence for season in after for sentence in _describe(before.get(season.pk), season, now)]


@transaction.atomic
def preview(change: Callable[[], object], slug: str, now: datetime) -> list[str]:
    """Like `carry_out`, but the change is rolled back."""
    told = carry_out(change, slug, now)
    transaction.set_rollback(True)
    return told


def _describe(old: Season | None, new: Season, now: datetime) -> Iterator[str]:
    if old and new.cancelled and not old.cancelled:
        yield from _cancellation(new)
    elif old and new.cutoff_at and not old.cutoff_at:
        yield from _cutoff(new)
    elif new.state == State.OPEN and (old is None or old.state == State.SCHEDULED):
        yield from _opening(old, new)
    elif old is None and new.series_id:
        yield f"{new} is scheduled, from {_time(new.starts_at)} to {_time(new.ends_at)}."
    elif old and lifecycle.is_due(new, now) and not lifecycle.is_due(old, now):
        yield f"The final of {new} is made at once, and stored for ever as revision 1."
    elif old and lifecycle.awaits_operator(old) and not lifecycle.awaits_operator(new):
        awaited = lifecycle.awaited_period(new)
        when = f"after that of {awaited}" if awaited else f"at {_time(new.grace_ends_at)}"
        yield f"The final of {new} is made {when}, without waiting for an operator."


def _opening(old: Season | None, new: Season) -> Iterator[str]:
    if old and new.series_id:
        yield (
            f"{new} opens at once, instead of at {_time(old.starts_at)}. This uses up its name: it still ends at "
            f"{_time(new.ends_at)}, and no other period starts before then."
        )
    elif new.series_id:
        yield f"{new} opens at once, and ends at {_time(new.ends_at)}."
    elif old or new.starts_at:  # A new season without a start is asked to open at once.
        reason = f"Its start, {_time(new.starts_at)}, has passed" if new.starts_at else "It has no start"
        yield f"{reason}, so {new} opens at once. After that, its start cannot be changed."


def _cutoff(season: Season) -> Iterator[str]:
    assert season.cutoff_at
    if season.starts_at and season.cutoff_at < season.starts_at:
        yield (
            f"{season} has not started. It is cut off now, before its start at {_time(season.starts_at)}, so it never "
            "opens, and its id cannot be used again. To postpone it, edit its start instead."
        )
    else:
        early = season.ends_at and season.cutoff_at < season.ends_at
        instead = f"now, instead of at {_time(season.ends_at)}" if early else "at its end" if season.ends_at else "now"
        yield f"{season} is cut off {instead}. What was accepted stays."
        if season.grace_seconds:
            yield f"For {season.grace_seconds:,} s after that, results that finished before the cutoff still count."
    yield f"Late results are {_fate_of_late_results(season)}."
    if season.series and not season.series.seasons.filter(pk__gt=season.pk, cancelled=False).exists():
        yield "The series is stopped, so no season follows this one."
    if lifecycle.awaits_operator(season):
        yield "The season then waits, for your review, until an operator finalizes it."


def _fate_of_late_results(season: Season) -> str:
    if season.late_policy != "next_season":
        return "refused" if season.late_policy == "reject" else "held for an operator"
    if obstacle := rule_warnings.forwarding_obstacle(season):
        return f"held for an operator, because {season.next_slug} {obstacle}"
    following = Season.objects.filter(slug=season.next_slug).first()
    if following and following.state == State.SCHEDULED:
        return f"forwarded to {following}, but held for an operator if they arrive before {_time(following.starts_at)}"
    return f"forwarded to {season.next_slug}"


def _cancellation(season: Season) -> Iterator[str]:
    yield f"{season} does not open at {_time(season.starts_at)}, and every result for it is refused."
    yield "It ends in an empty final that is marked as cancelled. Webhooks announce that final like any other."
    yield "Its name is used up. If the series is switched on again, it goes on with the next name."


def _time(moment: datetime | None) -> str:
    assert moment
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
