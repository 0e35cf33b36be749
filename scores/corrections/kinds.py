"""What each kind of correction does to a standing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from scores import rules
from scores.corrections import redaction
from scores.corrections.parsing import CorrectionRequest
from scores.ledger import decisions, series_duplicates
from scores.ledger.writer import LedgerWriter
from scores.models import Entry, LateResult
from scores.models.corrections import PLAYER_WIDE
from scores.rules import Result, Standing
from seasons.boards import MAX_BOARDS, standing_key
from seasons.common.errors import Invalid, Problem
from seasons.leagues import League

# A ban or a region writes an entry on each of a player's boards. One player's always fit.
MAX_STANDINGS = 2 * MAX_BOARDS


def details(request: CorrectionRequest, actor: str) -> dict[str, Any]:
    """What the ledger entry keeps, so that the ledger alone explains the correction."""
    named = ("reason", "evidence", "requested_by", "approved_by")
    return {**request.params, **{field: getattr(request, field) for field in named}, "actor": actor}


def _corrected(new: Standing, request: CorrectionRequest) -> Standing:
    return replace(new, score_version=new.score_version + 1, correction_id=request.correction_id)


class CorrectionWriter:
    def __init__(
        self, ledger: LedgerWriter, requests: Sequence[CorrectionRequest], *, actor: str, now: datetime
    ) -> None:
        self.ledger = ledger
        self.actor = actor
        self.now = now
        self.recorded: dict[str, list[Any]] = defaultdict(list)
        revokes = [request for request in requests if request.kind == "revoke"]
        theirs = {"player_id__in": {r.player_id for r in revokes}, "board_id__in": {r.board_id for r in revokes}}
        entries = Entry.objects.filter(season_id=ledger.season.id, **theirs).order_by("id")
        fields = ("board_id", "player_id", "kind", "event_id", "score", "tiebreakers", "finished_at", "metadata")
        for entry in entries.values_list(*fields, named=True):
            self.recorded[standing_key(entry.board_id, entry.player_id)].append(entry)
        on_every_board = {request.player_id for request in requests if request.kind in PLAYER_WIDE}
        if ledger.load_every_board(on_every_board, limit=MAX_STANDINGS + 1) > MAX_STANDINGS:
            detail = f"these players have more than {MAX_STANDINGS:,} standings. Correct fewer of them at a time."
            raise Invalid(detail, field="corrections")
        accepting = [request.params["held_id"] for request in requests if request.kind == "accept_held"]
        self.held = LateResult.objects.in_bulk(accepting)
        # A fixed final shows a stand-in for an erased player, but a live board would show the id again.
        is_live = ledger.season.high_water is None
        self.erased_held = redaction.from_before_erasure(accepting) if accepting and is_live else set()
        series_duplicates.check_not_counted(
            ledger.season, [msgspec.convert(h.result, Result) for h in self.held.values()]
        )

    def apply(self, request: CorrectionRequest) -> None:
        self.ledger.boards.get(request.board_id)
        old = self.ledger.standing(request.player_id, request.board_id)
        match request.kind:
            case "revoke":
                self._rescore(request, self._without(old, request))
            case "set_score":
                self._set_score(old, request)
            case "ban" | "unban":
                self._check_global_ban(request)
                self._append(request, replace(old, banned=request.kind == "ban"))
            case "set_region":
                self._append(request, replace(old, region=request.params["region"]))
            case "set_division":
                self._check_division(request.params["division"])
                self._append(request, old)
            case "accept_held":
                self._accept(request)
            case "erase":
                self._erase(request)

    def _check_global_ban(self, request: CorrectionRequest) -> None:
        """A global unban leaves a fixed final alone, so there the season's own unban has to work."""
        is_own_unban = request.kind == "unban" and not request.params.get("everywhere")
        if is_own_unban and request.player_id in self.ledger.global_bans and self.ledger.season.high_water is None:
            detail = f"{request.player_id!r} is banned from every season. Lift that ban first."
            raise Problem("banned_everywhere", detail, field="player_id")

    def _erase(self, request: CorrectionRequest) -> None:
        player = request.player_id
        self._rescore(request, rules.cleared(self.ledger.standing(player)))
        for board_id in self.ledger.boards_of(player):
            if (old := self.ledger.standing(player, board_id)).score is not None:
                new = _corrected(rules.cleared(old), request)
                self.ledger.append("erase", player, new, board_id, correction_id=request.correction_id)

    def _check_division(self, division: str) -> None:
        """The correction itself is all that is stored. Seating finds it there."""
        season = self.ledger.season
        if season.league is None:
            raise Invalid("set_division needs a league, and this season has none.", field="kind")
        if division not in (names := League(season.league).divisions):
            raise Invalid(f"must be one of {', '.join(names)}.", field="division")
        if season.high_water is not None:
            raise Problem("season_closed", "This period's final is fixed. Set the division in a later period.")

    def _append(self, request: CorrectionRequest, new: Standing, **columns: Any) -> None:
        new = self.ledger.with_region(request.player_id, new)
        metadata = details(request, self.actor)
        columns |= {"correction_id": request.correction_id, "metadata": metadata}
        self.ledger.append(request.kind, request.player_id, new, request.board_id, **columns)

    def _rescore(self, request: CorrectionRequest, new: Standing, **columns: Any) -> None:
        self._append(request, _corrected(new, request), **columns)

    def _set_score(self, old: Standing, request: CorrectionRequest) -> None:
        season, score = self.ledger.season, request.params["score"]
        board = self.ledger.boards.get(request.board_id)
        if board.policy != "sum" and not board.min_score <= score <= board.max_score:
            raise rules.out_of_range(board, request.board_id, "score")
        columns = rules.columns(board, request.params.get("tiebreakers"))
        given = request.params.get("achieved_at")
        at = datetime.fromisoformat(given) if given else old.achieved_at or min(self.now, season.cutoff or self.now)
        new = rules.fold(board, rules.cleared(old), score, at, "", columns)
        self._rescore(request, new, score=score, tiebreakers=columns, finished_at=at)

    def _without(self, old: Standing, request: CorrectionRequest) -> Standing:
        """Fold the player's results again, leaving out every one that is revoked."""
        board, own = self.ledger.boards.get(request.board_id), (request.player_id, request.board_id)
        unwritten = (entry for entry in self.ledger.entries if (entry.player_id, entry.board_id) == own)
        entries: list[Any] = [*self.recorded[request.key], *unwritten]
        revoked = set(request.params["event_ids"])
        if unknown := revoked - {entry.event_id for entry in entries}:
            where = "in this season" if self.ledger.season.boards is None else f"on the board {request.board_id}"
            raise Invalid(f"player {request.player_id!r} has no result {min(unknown)!r} {where}.", field="event_ids")
        revoked.update(event for entry in entries if entry.kind == "revoke" for event in entry.metadata["event_ids"])
        standing = rules.cleared(old)
        for entry in entries:
            if entry.kind in ("set_score", "erase"):
                standing = rules.cleared(standing)
            if entry.kind in ("result", "set_score") and entry.event_id not in revoked:
                standing = rules.fold(
                    board, standing, entry.score, entry.finished_at, entry.event_id or "", entry.tiebreakers
                )
        rules.check_total(standing, "event_ids")
        return standing

    def _accept(self, request: CorrectionRequest) -> None:
        held = self.held[request.params["held_id"]]
        if held.state == LateResult.State.REJECTED:  # Only a dry run gets here with a rejected result.
            raise Problem("already_decided", f"The result {held.event_id!r} was already rejected by {held.decided_by}.")
        if held.pk in self.erased_held:
            detail = f"The player of the result {held.event_id!r} has been erased since it was held. Reject it."
            raise Problem("player_erased", detail)
        result = msgspec.convert(held.result, Result)
        standing = self.ledger.standing(request.player_id, result.board_id)
        if rules.correction_unseen(standing, result):
            detail = f"The best_score {held.event_id!r} was sent without the player's last correction, and may undo it."
            raise Problem("correction_unseen", f"{detail} Reject it, and use set_score if the score is earned.")
        self._append(request, standing)
        decisions.record(self.ledger, result, correction_id=request.correction_id)
