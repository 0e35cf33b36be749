"""Disputes: support opens one, and an operator upholds it, which makes a correction, or rejects it.

Where a function takes a `token`, a second call with the same one adds nothing.
"""

import uuid
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from django.db import transaction

from scores.corrections import approvals, parsing, result_names
from scores.corrections.parsing import CorrectionRequest
from scores.ledger import archived
from scores.models import Approval, Correction, Dispute, DisputeNote
from seasons import audit
from seasons.common import values
from seasons.common.errors import Invalid, Problem
from seasons.models import Season

State = Dispute.State
MAX_NAME = 2 * values.MAX_ID_BYTES  # of a result, with its board


@transaction.atomic
def open_dispute(
    season: Season,
    player_id: str,
    *,
    event_ids: Collection[str] = (),
    reason: str,
    evidence: str = "",
    token: str = "",
    actor: str,
    now: datetime,
) -> Dispute:
    """Dispute these results or, without `event_ids`, the player. The complaint may be that a result is missing.

    `result_names` says how a result is named in a season with boards.
    """
    player_id = values.player_id(player_id)
    events = sorted({values.required_text(event, "event_ids", MAX_NAME) for event in event_ids})
    if len(events) > values.MAX_BATCH:
        raise Invalid(f"at most {values.MAX_BATCH:,}.", field="event_ids")
    if events:
        archived.check_not_archived(season.archived_at)
        found = result_names.find(season, player_id, events)
        if unknown := set(events).difference(*(result_names.of(season, e.board_id, e.event_id) for e in found)):
            raise Invalid(f"player {player_id!r} has no result {min(unknown)!r} in this season.", field="event_ids")
    claim = {
        "event_ids": events,
        "reason": values.required_text(reason, "reason", parsing.MAX_REASON),
        "evidence": values.text(evidence, "evidence", parsing.MAX_EVIDENCE),
    }
    fields = {**claim, "season": season, "player_id": player_id, "opened_by": actor, "opened_at": now}
    dispute, new = Dispute.objects.get_or_create(token=token or uuid.uuid4().hex, defaults=fields)
    if new:
        _record("dispute.opened", dispute, actor, **claim)
    return dispute


@transaction.atomic
def add_note(dispute: Dispute, text: str, *, token: str = "", actor: str, now: datetime) -> DisputeNote:
    values.required_text(text, "text", parsing.MAX_EVIDENCE)
    fields = {"dispute": dispute, "text": text, "author": actor, "at": now}
    note, new = DisputeNote.objects.get_or_create(token=token or uuid.uuid4().hex, defaults=fields)
    if new:
        _record("dispute.noted", dispute, actor, text=text)
    return note


def remedy(dispute: Dispute, *, reason: str, actor: str) -> CorrectionRequest:
    """The usual correction: revoke the results that it names or, if it names none, ban the player."""
    kind, params = ("revoke", {"event_ids": dispute.event_ids}) if dispute.event_ids else ("ban", {})
    justification = parsing.Justification(reason=reason, evidence=dispute.evidence)
    return parsing.build(kind, dispute.player_id, params, justification, actor=actor)


def _on_each_board(dispute: Dispute, usual: CorrectionRequest) -> list[CorrectionRequest]:
    """A revoke is about one board, so results on several need one for each."""
    events: dict[str, list[str]] = defaultdict(list)
    for entry in result_names.find(dispute.season, dispute.player_id, dispute.event_ids):
        events[entry.board_id].append(str(entry.event_id))
    return [result_names.revoke_on(board_id, own, like=usual) for board_id, own in sorted(events.items())] or [usual]


def corrections(dispute: Dispute) -> list[Correction]:
    """Those that upheld it. They were written together with the one that it names."""
    own = Correction.objects.filter(season=dispute.season, player_id=dispute.player_id)
    first = own.filter(correction_id=dispute.correction_id).first()
    return list(own.filter(created_at=first.created_at, epoch=first.epoch).order_by("id")) if first else []


@transaction.atomic
def uphold(
    dispute: Dispute,
    correction: CorrectionRequest | None = None,
    *,
    others: Sequence[CorrectionRequest] = (),
    reason: str = "",
    actor: str,
    now: datetime,
) -> Approval | None:
    """Make `correction` and `others`, or the usual ones. If they need an approval, the dispute stays open for it."""
    if correction is None:
        correction, *others = _on_each_board(dispute, remedy(dispute, reason=reason or dispute.reason, actor=actor))
    batch = [correction, *others]
    if any(request.player_id != dispute.player_id for request in batch):
        raise Invalid(f"this dispute is about {dispute.player_id!r}.", field="player_id")
    approvals.lock_batch(dispute.season, batch)  # Before the dispute, as an approval does.
    dispute = locked(dispute)
    if dispute.correction_id == correction.correction_id:
        return None
    if asked := dispute.approvals.filter(token=correction.correction_id).first():
        return asked
    _check_undecided(dispute)
    return approvals.submit(dispute.season, batch, actor=actor, now=now, dispute=dispute)


@transaction.atomic
def reject(dispute: Dispute, *, reason: str, actor: str, now: datetime) -> Dispute:
    values.required_text(reason, "reason", parsing.MAX_REASON)
    dispute = locked(dispute)
    if dispute.state != State.REJECTED:
        _check_undecided(dispute)
        dispute.state, dispute.decision, dispute.decided_by, dispute.decided_at = State.REJECTED, reason, actor, now
        dispute.save()
        _record("dispute.rejected", dispute, actor, reason=reason)
    return dispute


def locked(dispute: Dispute) -> Dispute:
    """The dispute as it is now. Nobody else decides it until the caller's transaction ends."""
    return Dispute.objects.select_for_update().get(pk=dispute.pk)


def _check_undecided(dispute: Dispute) -> None:
    if dispute.approvals.filter(state=Approval.State.WAITING).exists():
        raise Problem("approval_waiting", "A correction for this dispute waits for approval. Decide on that first.")
    if dispute.state != State.OPEN:
        raise Problem("already_decided", f"This dispute was already {dispute.state} by {dispute.decided_by}.")


def _record(action: str, dispute: Dispute, actor: str, **details: object) -> None:
    audit.record(action, actor=actor, season=dispute.season, player_id=dispute.player_id, dispute=dispute.pk, **details)
