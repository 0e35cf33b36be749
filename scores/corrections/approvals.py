"""Corrections made by a login. Once the final is fixed they wait, unwritten, until a second operator approves."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from django.db import transaction
from msgspec.structs import replace

from scores.corrections import batches, held_results, parsing
from scores.corrections.parsing import CorrectionRequest
from scores.models import Approval, Correction, Dispute
from seasons import audit
from seasons.common import values
from seasons.common.errors import Problem
from seasons.models import Season

State = Approval.State
ANYBODY = "(a second operator)"  # No login can have this name.


def batch_of(approval: Approval) -> list[CorrectionRequest]:
    return msgspec.convert(approval.corrections, list[CorrectionRequest])


def preview(season: Season, batch: Sequence[CorrectionRequest], *, actor: str, now: datetime) -> list[Correction]:
    """What the corrections would do if they were made now. Nothing is written."""
    approved = [replace(request, approved_by=ANYBODY) for request in batch]
    return [done.correction for done in batches.apply(season, approved, actor=actor, now=now, dry_run=True)]


@transaction.atomic
def submit(
    season: Season, batch: Sequence[CorrectionRequest], *, actor: str, now: datetime, dispute: Dispute | None = None
) -> Approval | None:
    """Make the corrections, or give the approval that they wait for. The same batch sent again adds nothing."""
    batch = [replace(request, requested_by=actor, approved_by="") for request in batch]
    try:
        _apply(season, batch, dispute, actor, now)
    except batches.ApprovalNeeded:
        preview(season, batch, actor=actor, now=now)
        asked = {"corrections": msgspec.to_builtins(batch), "requested_by": actor, "requested_at": now}
        approval, new = Approval.objects.get_or_create(
            season=season, token=batch[0].correction_id, defaults={**asked, "dispute": dispute}
        )
        if new:
            _record("approval.requested", approval, actor, reason=batch[0].reason)
        return approval
    return None


@transaction.atomic
def approve(approval: Approval, *, actor: str, now: datetime) -> Approval:
    if actor.casefold() == approval.requested_by.casefold():
        raise Problem("own_request", "You asked for this, so another operator must approve it.", status=403)
    approval, fresh = _decide(approval, State.APPROVED, "", actor, now)
    if fresh:
        batch = [replace(request, approved_by=actor) for request in batch_of(approval)]
        _apply(approval.season, batch, approval.dispute, actor, now)
    return approval


@transaction.atomic
def decline(approval: Approval, *, reason: str, actor: str, now: datetime) -> Approval:
    """Whoever asked may do this too, to withdraw the request. Its dispute stays open."""
    values.required_text(reason, "reason", parsing.MAX_REASON)
    return _decide(approval, State.DECLINED, reason, actor, now)[0]


def _decide(approval: Approval, state: str, reason: str, actor: str, now: datetime) -> tuple[Approval, bool]:
    approval = Approval.objects.select_for_update().get(pk=approval.pk)
    if approval.state == state:
        return approval, False
    if approval.state != State.WAITING:
        raise Problem("already_decided", f"This was already {approval.state} by {approval.decided_by}.")
    approval.state, approval.decision, approval.decided_by, approval.decided_at = state, reason, actor, now
    approval.save()
    _record(f"approval.{state}", approval, actor, reason=reason, requested_by=approval.requested_by)
    return approval, True


@transaction.atomic
def _apply(
    season: Season, batch: Sequence[CorrectionRequest], dispute: Dispute | None, actor: str, now: datetime
) -> None:
    first = batch[0]
    if first.kind == "accept_held":
        held_results.apply_all(season, batch, actor=actor, now=now)
    else:
        batches.apply(season, batch, actor=actor, now=now)
    if dispute:
        dispute.state, dispute.decision, dispute.correction_id = Dispute.State.UPHELD, first.reason, first.correction_id
        dispute.decided_by, dispute.decided_at = first.requested_by, now
        dispute.save()
        facts = {"dispute": dispute.pk, "reason": first.reason, "approved_by": first.approved_by}
        audit.record("dispute.upheld", actor=first.requested_by, season=season, player_id=dispute.player_id, **facts)


def _record(action: str, approval: Approval, actor: str, **details: object) -> None:
    batch = batch_of(approval)
    player = batch[0].player_id if len(batch) == 1 else ""
    facts = {"approval": approval.pk, "kind": batch[0].kind, "corrections": len(batch), **details}
    audit.record(action, actor=actor, season=approval.season, player_id=player, **facts)
