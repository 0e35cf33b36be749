"""The work that waits for an operator. Home, the sidebar and a season's page show it."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from leaderboard.models import Delivery, Verification
from leaderboard.webhooks import failures
from scores.models import Approval, Dispute, LateResult
from seasons import lifecycle
from seasons.models import Season, State

MAX_COUNT = 99


def disputes() -> QuerySet[Dispute]:
    return Dispute.objects.filter(state=Dispute.State.OPEN)


def approvals() -> QuerySet[Approval]:
    return Approval.objects.filter(state=Approval.State.WAITING)


def held() -> QuerySet[LateResult]:
    return LateResult.objects.filter(state=LateResult.State.HELD)


def seasons_to_finalize() -> list[Season]:
    return list(filter(lifecycle.awaits_operator, Season.objects.filter(state=State.CLOSING).order_by("cutoff_at")))


def failed_checks() -> QuerySet[Verification]:
    """Each season's newest run of the checks, if it failed."""
    later = Verification.objects.filter(season=OuterRef("season"), pk__gt=OuterRef("pk"))
    return Verification.objects.filter(~Exists(later), passed=False)


def failing_deliveries(season: Season | None = None) -> QuerySet[Delivery]:
    """Newest first, so that a season's final comes before the corrections that led up to it."""
    return failures.failing(season).select_related("webhook", "event").order_by("-event_id")


def capped_count(rows: QuerySet[Any]) -> str:
    """Count the rows, but stop at "99+". The text is empty if there are none."""
    found = len(rows.values_list("pk")[: MAX_COUNT + 1])
    return f"{MAX_COUNT}+" if found > MAX_COUNT else str(found or "")


def counts(**filters: Season) -> dict[str, str]:
    queues = {"disputes": disputes(), "approvals": approvals(), "held": held()}
    return {name: capped_count(rows.filter(**filters)) for name, rows in queues.items()}
