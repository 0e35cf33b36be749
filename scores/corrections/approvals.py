"""Corrections made by a login. Once the final is fixed they wait, unwritten, until a second operator approves."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.db import transaction
from msgspec.structs import replace

from scores.corrections import batches, held_results, parsing, result_names
from scores.corrections.parsing import CorrectionRequest
from scores.models import Approval, Correction, Dispute
from seasons import audit
from seasons.common import values
from seasons.common.errors import Problem
from seasons.locks import LockedSeason
from seasons.models import Season

State = Approval.State
ANYBODY = "(a second operator)"  # No login can have this name.


class Waiting(NamedTuple):
    approval: Approval
    request: CorrectionRequest

    def covers(self, other: CorrectionRequest) -> bool:
        """Whether `other` asks for nothing more than this does."""
        own = self.request
        if (own.kind, own.key) != (other.kind, other.key):
            return False
        if own.kind == "revoke":
            return set(other.params["event_ids"]) <= set(own.params["event_ids"])
        return all(own.params.get(name) == value for name, value in other.params.items())


class ChangesNothing(Problem):
    def __init__(self) -> None:
        super().__init__("changes_nothing", "It would change no line of the final, so no revision is made for it.")


def batch_of(approval: Approval) -> list[CorrectionRequest]:
    return msgspec.convert(approval.corrections, list[CorrectionRequest])


def waiting(season: Season, player_ids: Collection[str]) -> list[Waiting]:
    """These players' corrections that wait for approval, oldest first."""
    players, rows = set(player_ids), Approval.objects.filter(season=season, state=State.WAITING).order_by("id")
    if len(players) == 1:
        rows = rows.filter(corrections__contains=[{"player_id": min(players)}])
    return [Waiting(row, asked) for row in rows.iterator(20) for asked in batch_of(row) if asked.player_id in players]


def already_asked(season: Season, batch: Sequence[CorrectionRequest]) -> dict[str, Approval]:
    """By the standing's key, the waiting approval that already asks for the same."""
    own = {request.player_id: list[CorrectionRequest]() for request in batch}
    for request in batch:
        own[request.player_id].append(request)
    found = waiting(season, own)
    return {item.request.key: item.approval for item in found if any(map(item.covers, own[item.request.player_id]))}


def check_not_waiting(season: Season, batch: Sequence[CorrectionRequest]) -> None:
    for key, approval in already_asked(season, batch).items():
        about = result_names.standing(key)
        detail = f"A request about {about!r} already waits as approval {approval.pk}. Decide on that first."
        raise Problem("approval_waiting", detail)


def made(season: Season, batch: Sequence[CorrectionRequest]) -> list[Correction]:
    """Those of the batch's corrections that have been written."""
    ids = [request.correction_id for request in batch]
    return list(Correction.objects.filter(season=season, correction_id__in=ids).order_by("id"))


def asked_by(season: Season, batch: Sequence[CorrectionRequest]) -> Approval | None:
    """The approval that this batch, or a part of it, has asked for."""
    return Approval.objects.filter(season=season, token__in=[request.correction_id for request in batch]).first()


def sent_before(season: Season, batch: Sequence[CorrectionRequest]) -> set[str]:
    """The players whose corrections in this batch were already written, sent for approval, or used in an uphold."""
    ids = [request.correction_id for request in batch]
    players = {correction.player_id for correction in made(season, batch)}
    players.update(Dispute.objects.filter(season=season, correction_id__in=ids).values_list("player_id", flat=True))
    if approval := asked_by(season, batch):
        players.update(request.player_id for request in batch_of(approval))
    return players


def preview(season: Season, batch: Sequence[CorrectionRequest], *, actor: str, now: datetime) -> list[Correction]:
    """What the corrections would do if they were made now. Nothing is written."""
    return [done.correction for done in batches.apply(season, _approved(batch), actor=actor, now=now, dry_run=True)]


def amends_nothing(season: Season, batch: Sequence[CorrectionRequest], *, actor: str, now: datetime) -> bool:
    """Whether the corrections would lead to a revision that is the same as the last."""
    fixed = Season.objects.filter(pk=season.pk).exclude(high_water=None).exists()
    return fixed and not batches.changes_board(season, _approved(batch), actor=actor, now=now)


def _approved(batch: Sequence[CorrectionRequest]) -> list[CorrectionRequest]:
    return [replace(request, approved_by=ANYBODY) for request in batch]


def lock_batch(season: Season, batch: Sequence[CorrectionRequest]) -> LockedSeason:
    """Keep what the corrections would do from changing, until the caller's transaction ends."""
    if batch[0].kind == "accept_held":
        held_results.lock(season, [request.params["held_id"] for request in batch])
    return batches.lock(season, batch)


def locked(approval: Approval) -> Approval:
    """The approval as it is now. Nobody else decides it until the caller's transaction ends."""
    return Approval.objects.select_for_update().get(pk=approval.pk)


@transaction.atomic
def submit(
    season: Season, batch: Sequence[CorrectionRequest], *, actor: str, now: datetime, dispute: Dispute | None = None
) -> Approval | None:
    """Make the corrections, or give the approval that they wait for. The same batch sent again adds nothing."""
    batch = [replace(request, requested_by=actor, approved_by="") for request in batch]
    current = lock_batch(season, batch)
    if len(made(season, batch)) == len(batch):
        batches.apply(season, batch, actor=actor, now=now)  # This writes nothing, but refuses an id that is reused.
        return None
    if not batches.needs_approval(current):
        _apply(season, batch, dispute, actor, now)
        return None
    if earlier := asked_by(season, batch):
        return earlier
    check_not_waiting(season, batch)
    if amends_nothing(season, batch, actor=actor, now=now) and not dispute:
        raise ChangesNothing
    asked = {"corrections": msgspec.to_builtins(batch), "requested_by": actor, "requested_at": now}
    approval = Approval.objects.create(season=season, token=batch[0].correction_id, dispute=dispute, **asked)
    _record("approval.requested", approval, actor, reason=batch[0].reason)
    return approval


def check_not_own(approval: Approval, actor: str) -> None:
    if actor.casefold() == approval.requested_by.casefold():
        raise Problem("own_request", "You asked for this, so another operator must approve it.", status=403)


@transaction.atomic
def approve(approval: Approval, *, actor: str, now: datetime) -> Approval:
    check_not_own(approval, actor)
    approval, fresh = _decide(approval, State.APPROVED, "", actor, now)
    if fresh:
        batch = [replace(request, approved_by=actor) for request in batch_of(approval)]
        lock_batch(approval.season, batch)
        _apply(approval.season, batch, approval.dispute, actor, now)
    return approval


@transaction.atomic
def decline(approval: Approval, *, reason: str, actor: str, now: datetime) -> Approval:
    """Whoever asked may do this too, to withdraw the request. Its dispute stays open."""
    values.required_text(reason, "reason", parsing.MAX_REASON)
    return _decide(approval, State.DECLINED, reason, actor, now)[0]


def _decide(approval: Approval, state: str, reason: str, actor: str, now: datetime) -> tuple[Approval, bool]:
    approval = locked(approval)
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
    """A dispute is upheld even if its correction is not needed. That correction is then not written."""
    first = batch[0]
    if amends_nothing(season, batch, actor=actor, now=now):
        if not dispute:
            raise ChangesNothing
    elif first.kind == "accept_held":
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
    player = batch[0].player_id if len({request.player_id for request in batch}) == 1 else ""
    facts = {"approval": approval.pk, "kind": batch[0].kind, "corrections": len(batch), **details}
    audit.record(action, actor=actor, season=approval.season, player_id=player, **facts)
