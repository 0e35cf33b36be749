"""The deliveries that need an operator. One stops counting when it is delivered or dismissed."""

from django.db.models import Case, Count, Q, QuerySet, Value, When

from leaderboard.models import Delivery
from seasons.models import Season

State = Delivery.State

# It has failed for good, or its last call failed, or its webhook is switched off.
FAILING = Q(state__in=[State.PENDING, State.FAILED]) & (
    Q(state=State.FAILED) | ~Q(last_outcome="") | Q(webhook__active=False)
)


def failing(season: Season | None = None) -> QuerySet[Delivery]:
    rows = Delivery.objects.filter(FAILING)
    return rows.filter(event__payload__season_id=season.slug) if season else rows


def counts() -> list[tuple[str, str, str, int]]:
    """How many are failing, for each webhook's name, kind of event and cause."""
    cause = Case(
        When(state=State.FAILED, then=Value("failed")),
        When(webhook__active=False, then=Value("switched_off")),
        default=Value("retrying"),
    )
    return list(
        failing().annotate(cause=cause).values_list("webhook__name", "event__kind", "cause").annotate(Count("id"))
    )
