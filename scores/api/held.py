from datetime import datetime
from typing import Any

import msgspec
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from scores.corrections import held_results
from scores.corrections.parsing import Justification
from scores.models import LateResult
from scores.rules import Result
from seasons.api import cursors
from seasons.api.base import Api, PageQuery
from seasons.api.schema import operation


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


class HeldList(msgspec.Struct):
    held: list[HeldResult]
    next_cursor: str | None


def _shown(late: LateResult) -> HeldResult:
    sent = msgspec.convert(late.result, Result)
    facts = (sent.event_id, sent.player_id, sent.score, sent.finished_at, sent.match_id)
    return HeldResult(late.pk, late.state, late.at, *facts, late.decided_by or None)


class Held(Api):
    tag = "corrections"

    @operation("list_held", "Late results that wait for an operator", {200: HeldList}, query=PageQuery)
    def list(self, request: Request, **path: Any) -> Response:
        query = self.query(PageQuery)
        season, after = self.resume("held", query.cursor, int)
        waiting = LateResult.objects.filter(season=season, state=LateResult.State.HELD, id__gt=after or 0)
        page = list(waiting.order_by("id")[: query.limit + 1])
        more = cursors.write("held", (season.slug, page[-2].pk)) if len(page) > query.limit else None
        return Response(HeldList([_shown(late) for late in page[: query.limit]], more))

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
        return Response(_shown(late))

    @operation(
        "reject_held", "Turn a held result down", {200: HeldResult}, body=Justification, sent={"reason": "Too late."}
    )
    def reject(self, request: Request, held_id: str, **path: Any) -> Response:
        reason = self.body(Justification).reason
        late = held_results.reject(self.season, int(held_id), reason=reason, actor=self.actor, now=timezone.now())
        return Response(_shown(late))
