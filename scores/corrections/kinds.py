"""What each kind of correction does to a standing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from scores import rules
from scores.corrections.parsing import CorrectionRequest
from scores.ledger import decisions, series_duplicates
from scores.ledger.writer import LedgerWriter
from scores.models import Entry, LateResult
from scores.rules import Result, Standing
from seasons.common.errors import Invalid, Problem


def details(request: CorrectionRequest, actor: str) -> dict[str, Any]:
    """What the ledger entry keeps, so that the ledger alone explains the correction."""
    named = ("reason", "evidence", "requested_by", "approved_by")
    return {**request.params, **{field: getattr(request, field) for field in named}, "actor": actor}


class CorrectionWriter:
    def __init__(
        self, ledger: LedgerWriter, requests: Sequence[CorrectionRequest], *, actor: str, now: datetime
    ) -> None:
        self.ledger = ledger
        self.actor = actor
        self.now = now
        self.recorded: dict[str, list[Any]] = defaultdict(list)
        revoking = {request.player_id for request in requests if request.kind == "revoke"}
        entries = Entry.objects.filter(season_id=ledger.season.id, player_id__in=revoking).order_by("id")
        for entry in entries.values_list(
            "player_id", "kind", "event_id", "score", "finished_at", "metadata", named=True
        ):
            self.recorded[entry.player_id].append(entry)
        accepting = [request.params["held_id"] for request in requests if request.kind == "accept_held"]
        self.held = LateResult.objects.in_bulk(accepting)
        series_duplicates.check_not_counted(
            ledger.season, [msgspec.convert(h.result, Result) for h in self.held.values()]
        )

    def apply(self, request: CorrectionRequest) -> None:
        old = self.ledger.standing(request.player_id)
        match request.kind:
            case "revoke":
                self._rescore(request, self._without(old, request))
            case "set_score":
                self._set_score(old, request)
            case "ban" | "unban":
                self._append(request, replace(old, banned=request.kind == "ban"))
            case "set_region":
                self._append(request, replace(old, region=request.params["region"]))
            case "accept_held":
                self._accept(request)

    def _append(self, request: CorrectionRequest, new: Standing, **columns: Any) -> None:
        new = self.ledger.with_region(request.player_id, new)
        metadata = details(request, self.actor)
        self.ledger.append(
            request.kind, request.player_id, new, correction_id=request.correction_id, metadata=metadata, **columns
        )

    def _rescore(self, request: CorrectionRequest, new: Standing, **columns: Any) -> None:
        new = replace(new, score_version=new.score_version + 1, correction_id=request.correction_id)
        self._append(request, new, **columns)

    def _set_score(self, old: Standing, request: CorrectionRequest) -> None:
        season, score = self.ledger.season, request.params["score"]
        if season.policy != "sum" and not season.min_score <= score <= season.max_score:
            raise Invalid(f"must be from {season.min_score} to {season.max_score} in this season.", field="score")
        given = request.params.get("achieved_at")
        at = datetime.fromisoformat(given) if given else old.achieved_at or min(self.now, season.cutoff or self.now)
        self._rescore(request, rules.fold(season, rules.cleared(old), score, at, ""), score=score, finished_at=at)

    def _without(self, old: Standing, request: CorrectionRequest) -> Standing:
        """Fold the player's results again, leaving out every one that is revoked."""
        unwritten = (entry for entry in self.ledger.entries if entry.player_id == request.player_id)
        entries: list[Any] = [*self.recorded[request.player_id], *unwritten]
        revoked = set(request.params["event_ids"])
        if unknown := revoked - {entry.event_id for entry in entries}:
            raise Invalid(
                f"player {request.player_id!r} has no result {min(unknown)!r} in this season.", field="event_ids"
            )
        revoked.update(event for entry in entries if entry.kind == "revoke" for event in entry.metadata["event_ids"])
        standing = rules.cleared(old)
        for entry in entries:
            if entry.kind == "set_score":
                standing = rules.fold(self.ledger.season, rules.cleared(standing), entry.score, entry.finished_at, "")
            elif entry.kind == "result" and entry.event_id not in revoked:
                standing = rules.fold(self.ledger.season, standing, entry.score, entry.finished_at, entry.event_id)
        rules.check_total(standing, "event_ids")
        return standing

    def _accept(self, request: CorrectionRequest) -> None:
        held = self.held[request.params["held_id"]]
        if held.state == LateResult.State.REJECTED:  # Only a dry run gets here with a rejected result.
            raise Problem("already_decided", f"The result {held.event_id!r} was already rejected by {held.decided_by}.")
        standing, result = self.ledger.standing(request.player_id), msgspec.convert(held.result, Result)
        if rules.correction_unseen(standing, result):
            detail = f"The best_score {held.event_id!r} was sent without the player's last correction, and may undo it."
            raise Problem("correction_unseen", f"{detail} Reject it, and use set_score if the score is earned.")
        self._append(request, standing)
        decisions.record(self.ledger, result, correction_id=request.correction_id)
