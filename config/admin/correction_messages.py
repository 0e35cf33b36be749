"""Tells an operator what a confirmed preview really did."""

from collections import Counter
from collections.abc import Sequence

from django.contrib import messages
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from scores.corrections import approvals
from scores.corrections.parsing import CorrectionRequest
from scores.models import Approval
from seasons.models import Season

MAX_NAMED = 5


def report(
    request: HttpRequest,
    season: Season,
    sent: Sequence[CorrectionRequest],
    approval: Approval | None,
    skipped: dict[str, str],
) -> None:
    if sent:
        messages.success(request, outcome(season, sent, approval))
    for why, count in Counter(skipped.values()).items():
        named = [player for player in skipped if skipped[player] == why][:MAX_NAMED]
        more = f" and {count - MAX_NAMED:,} more" if count > MAX_NAMED else ""
        messages.warning(request, f"Nothing was written for {', '.join(named)}{more}. {why}")


def outcome(season: Season, sent: Sequence[CorrectionRequest], approval: Approval | None) -> str:
    counted = f"{len(sent):,} correction{pluralize(len(sent))}"
    if approval:
        return f"{counted} sent for approval, as approval {approval.pk}."
    if not approvals.made(season, sent):
        return "The dispute is upheld. The final needs no change, so no correction was recorded."
    return f"{counted} recorded."
