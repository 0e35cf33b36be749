"""A login's decision on several held results at once. On a final season, accepting them waits for approval."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction

from scores.corrections import approvals, held_results
from scores.corrections.parsing import Justification
from scores.models import Approval, LateResult
from seasons.models import Season


@dataclass
class Decided:
    """What one request did. `earlier` has the results that had already been given this decision."""

    count: int = 0
    asked: list[Approval] = field(default_factory=list)
    earlier: list[LateResult] = field(default_factory=list)


@transaction.atomic
def decide(chosen: Sequence[LateResult], state: str, *, reason: str, token: str, actor: str, now: datetime) -> Decided:
    """Accept or reject all of them, or none. The same `token` marks a request that is sent again."""
    by_season: dict[Season, list[int]] = defaultdict(list)
    for late in sorted(chosen, key=lambda late: (late.season_id, late.pk)):
        by_season[late.season].append(late.pk)
    decided = Decided()
    for season, held_ids in by_season.items():
        rows = held_results.lock(season, held_ids)
        decided.earlier += [late for late in rows if late.state == state]
        if not (rest := [late for late in rows if late.state != state]):
            continue
        batch = [
            held_results.acceptance(late, Justification(correction_id=f"{token}-{late.pk}", reason=reason), actor=actor)
            for late in rest
        ]
        if state == LateResult.State.REJECTED:
            approvals.check_not_waiting(season, batch)
            for late in rest:
                held_results.reject(season, late.pk, reason=reason, actor=actor, now=now)
        elif approval := approvals.submit(season, batch, actor=actor, now=now):
            decided.asked.append(approval)
            continue
        decided.count += len(rest)
    return decided
