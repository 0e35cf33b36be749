"""An operator's decision on a late result that was held."""

from datetime import datetime

from django.db import transaction
from msgspec.structs import replace

from scores import corrections, requests
from scores.models import LateResult
from scores.requests import Grounds, Request
from seasons import audit, values
from seasons.errors import NotFound, Problem
from seasons.models import Season

State = LateResult.State


def accept(season: Season, held_id: int, grounds: Grounds, *, actor: str, now: datetime) -> LateResult:
    """Count it. This is a correction, so on a final season it needs approval and makes a revision."""
    return apply(season, acceptance(find(season, held_id), grounds, actor=actor), actor=actor, now=now)


def acceptance(held: LateResult, grounds: Grounds, *, actor: str) -> Request:
    grounds = replace(grounds, reason=grounds.reason or "A late result was accepted.")
    return requests.build("accept_held", held.player_id, {"held_id": held.pk}, grounds, actor=actor)


@transaction.atomic
def apply(season: Season, request: Request, *, actor: str, now: datetime) -> LateResult:
    held = _locked(season, request.params["held_id"])
    if _decide(held, State.ACCEPTED, actor, now):
        corrections.apply(season, [request], actor=actor, now=now)
    return held


@transaction.atomic
def reject(season: Season, held_id: int, *, reason: str = "", actor: str, now: datetime) -> LateResult:
    values.text(reason, "reason", requests.MAX_REASON)
    held = _locked(season, held_id)
    if _decide(held, State.REJECTED, actor, now):
        audit.record(
            "held.rejected", actor=actor, season=season, player_id=held.player_id, event_id=held.event_id, reason=reason
        )
    return held


def find(season: Season, held_id: int) -> LateResult:
    held = LateResult.objects.filter(season=season, pk=held_id).first()
    if held is None or held.state == State.FORWARDED:
        raise NotFound("held_not_found", f"There is no held result {held_id} in this season.")
    return held


def _locked(season: Season, held_id: int) -> LateResult:
    return LateResult.objects.select_for_update().get(pk=find(season, held_id).pk)


def _decide(held: LateResult, state: str, actor: str, now: datetime) -> bool:
    if held.state == state:
        return False
    if held.state != State.HELD:
        raise Problem("already_decided", f"This result was already {held.state} by {held.decided_by}.")
    held.state, held.decided_by, held.decided_at = state, actor, now
    held.save(update_fields=["state", "decided_by", "decided_at"])
    return True
