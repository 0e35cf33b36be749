"""The routes that list, accept and reject held results."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import msgspec
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from scores.corrections import held_results
from scores.corrections.parsing import Justification
from scores.models import LateResult
from seasons.api import cursors
from seasons.api.base import Api, PageQuery
from seasons.api.schema import operation
from seasons.boards import MAIN
from seasons.common import paging


class HeldResult(msgspec.Struct):
    id: int
    state: str
    received_at: datetime
    event_id: str
    player_id: str
    score: int
    finished_at: datetime
    match_id: str | None
    decided_by: str | None
    decided_at: datetime | None = None
    why_held: str = ""
    reason: Annotated[str | None, msgspec.Meta(description="That of the decision.")] = None
    board_id: str = MAIN
    tiebreakers: dict[str, int] | None = None


class HeldList(msgspec.Struct):
    held: list[HeldResult]
    next_cursor: str | None


def _shown(results: Sequence[LateResult]) -> list[HeldResult]:
    stories = held_results.stories(results)
    return [_with_story(late, stories[late.pk]) for late in results]


def _with_story(late: LateResult, story: held_results.Story) -> HeldResult:
    decision = {"state": late.state, "decided_by": late.decided_by or None, "decided_at": late.decided_at}
    why = {"why_held": story.why_held, "reason": story.reason or None}
    return msgspec.convert({**late.result, **decision, **why, "id": late.pk, "received_at": late.at}, HeldResult)


class Held(Api):
    tag = "corrections"

    @operation("list_held", "Late results that wait for an operator", {200: HeldList}, query=PageQuery)
    def list(self, request: Request, **path: Any) -> Response:
        query = self.query(PageQuery)
        season, after = self.resume("held", query.cursor, int)
        waiting = LateResult.objects.filter(season=season, state=LateResult.State.HELD, id__gt=after or 0)
        rows, last = paging.page(lambda count: waiting.order_by("id")[:count], query.limit, lambda late: late.pk)
        cursor = cursors.write("held", (season.slug, last)) if last else None
        return Response(HeldList(_shown(rows), cursor))

    @operation(
        "accept_held",
        "Count a held result",
        {200: HeldResult},
        body=Justification,
        sent={"reason": "The match server was cut off.", "requested_by": "support", "approved_by": "live-ops"},
    )
    def accept(self, request: Request, held_id: str, **path: Any) -> Response:
        """On a final season this needs `approved_by`, and an amended revision follows."""
        late = held_results.accept(
            self.season, int(held_id), self.body(Justification), actor=self.actor, now=timezone.now()
        )
        return Response(_shown([late])[0])

    @operation(
        "reject_held", "Turn a held result down", {200: HeldResult}, body=Justification, sent={"reason": "Too late."}
    )
    def reject(self, request: Request, held_id: str, **path: Any) -> Response:
        reason = self.body(Justification).reason
        late = held_results.reject(self.season, int(held_id), reason=reason, actor=self.actor, now=timezone.now())
        return Response(_shown([late])[0])
