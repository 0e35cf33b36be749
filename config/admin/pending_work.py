"""What waits for a person."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from leaderboard.models import Verification
from scores.models import Approval, Dispute, LateResult
from seasons.models import Season, State

MOST = 99


def disputes() -> QuerySet[Dispute]:
    return Dispute.objects.filter(state=Dispute.State.OPEN)


def approvals() -> QuerySet[Approval]:
    return Approval.objects.filter(state=Approval.State.WAITING)


def held() -> QuerySet[LateResult]:
    return LateResult.objects.filter(state=LateResult.State.HELD)


def to_finalize() -> QuerySet[Season]:
    return Season.objects.filter(state=State.CLOSING, finalize="manual", finalize_requested=False, high_water=None)


def failed_checks() -> QuerySet[Verification]:
    """Each season's newest run of the checks, if it failed."""
    later = Verification.objects.filter(season=OuterRef("season"), pk__gt=OuterRef("pk"))
    return Verification.objects.filter(~Exists(later), passed=False)


def tally(rows: QuerySet[Any]) -> str:
    """How many, looking no further than a badge can show. Empty for none."""
    found = len(rows.values_list("pk")[: MOST + 1])
    return f"{MOST}+" if found > MOST else str(found or "")
