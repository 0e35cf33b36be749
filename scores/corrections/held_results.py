"""An operator's decision on a late result that was held."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from scores.corrections import batches, parsing
from scores.corrections.parsing import CorrectionRequest, Justification
from scores.models import Correction, LateResult
from scores.rules import Result
from seasons import audit, series
from seasons.boards import MAIN
from seasons.common import values
from seasons.common.errors import NotFound, Problem
from seasons.models import AuditEvent, Season

State = LateResult.State


class Story(NamedTuple):
    why_held: str
    reason: str  # That of the decision. It is empty while the result is held.


def accept(season: Season, held_id: int, justification: Justification, *, actor: str, now: datetime) -> LateResult:
    """Count a held result. This is a correction, so on a final season it needs approval and makes a revision."""
    request = acceptance(find(season, held_id), justification, actor=actor)
    return apply_all(season, [request], actor=actor, now=now)[0]


def acceptance(held: LateResult, justification: Justification, *, actor: str) -> CorrectionRequest:
    justification = replace(justification, reason=justification.reason or "A late result was accepted.")
    params = {"held_id": held.pk} | ({} if held.board_id == MAIN else {"board_id": held.board_id})
    return parsing.build("accept_held", held.player_id, params, justification, actor=actor)


@transaction.atomic
def apply_all(season: Season, batch: Sequence[CorrectionRequest], *, actor: str, now: datetime) -> list[LateResult]:
    """All or none, in one version. One that was already accepted is left as it is."""
    chosen = lock(season, [request.params["held_id"] for request in batch])
    decided = _decide(chosen, State.ACCEPTED, actor, now)
    if fresh := [batch[place] for place in decided]:
        batches.apply(season, fresh, actor=actor, now=now)
    return chosen


@transaction.atomic
def reject(season: Season, held_id: int, *, reason: str = "", actor: str, now: datetime) -> LateResult:
    values.text(reason, "reason", parsing.MAX_REASON)
    (held,) = lock(season, [held_id])
    if _decide([held], State.REJECTED, actor, now):
        facts = {"board_id": held.board_id, "event_id": held.event_id, "reason": reason}
        audit.record("held.rejected", actor=actor, season=season, player_id=held.player_id, **facts)
    return held


def find(season: Season, held_id: int) -> LateResult:
    return _among(LateResult.objects.all(), season, [held_id])[0]


def stories(results: Sequence[LateResult]) -> dict[int, Story]:
    """By each result's id. A rejection's reason is kept in the audit trail, and an acceptance's in its correction."""
    decided = [late for late in results if late.decided_at]
    theirs = {"season__in": {late.season_id for late in decided}, "player_id__in": {late.player_id for late in decided}}
    events = AuditEvent.objects.filter(action="held.rejected", **theirs)
    rejections = {
        (row.season_id, row.player_id, facts.get("board_id", MAIN), facts["event_id"]): facts["reason"]
        for row, facts in ((row, row.details) for row in events)
    }
    corrections = Correction.objects.filter(kind="accept_held", **theirs)
    acceptances = {row.params["held_id"]: row.reason for row in corrections}
    seasons = Season.objects.in_bulk({late.season_id for late in results})
    return {
        late.pk: Story(
            _why_held(seasons[late.season_id], late),
            acceptances.get(late.pk)
            or rejections.get((late.season_id, late.player_id, late.board_id, late.event_id), ""),
        )
        for late in results
    }


def _why_held(season: Season, late: LateResult) -> str:
    result = msgspec.convert(late.result, Result)
    if season.cutoff and result.finished_at >= season.cutoff:
        why = "It finished after the season's cutoff."
    elif season.cutoff and late.at >= season.cutoff:
        why = "It finished in time, but arrived after the grace period."
    else:
        why = "It came after the end that the season had at the time."
    if season.late_policy != "next_season" or late.state == State.FORWARDED:
        return why
    if result.sent_version is not None:
        return f"{why} A best_score is never forwarded."
    return f"{why} No next season took it."


def lock(season: Season, held_ids: Sequence[int]) -> list[LateResult]:
    """The results as they are now. Nobody else decides them until the caller's transaction ends."""
    if season.series_id:
        series.locked(season.series_id)  # Two periods may hold the same result, and only one may count it.
    return _among(LateResult.objects.select_for_update(), season, held_ids)


def _among(rows: QuerySet[LateResult], season: Season, held_ids: Sequence[int]) -> list[LateResult]:
    ever_held = rows.filter(season=season, pk__in=held_ids).exclude(state=State.FORWARDED)
    found = {held.pk: held for held in ever_held.order_by("pk")}
    if missing := set(held_ids) - found.keys():
        raise NotFound("held_not_found", f"There is no held result {min(missing)} in this season.")
    return [found[held_id] for held_id in held_ids]


def _decide(chosen: Sequence[LateResult], state: str, actor: str, now: datetime) -> list[int]:
    """Store the decision, and give the indexes of the results that were still held."""
    places = []
    for place, held in enumerate(chosen):
        if held.state == State.HELD:
            held.state, held.decided_by, held.decided_at = state, actor, now
            places.append(place)
        elif held.state != state:
            raise Problem("already_decided", f"This result was already {held.state} by {held.decided_by}.")
    decided = LateResult.objects.filter(pk__in=[chosen[place].pk for place in places])
    decided.update(state=state, decided_by=actor, decided_at=now)
    return places
