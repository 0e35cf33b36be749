"""Voiding a payout that was recorded by mistake."""

from datetime import datetime
from typing import Annotated, Any

from django.utils import timezone
from msgspec import Meta, Struct
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.finals import revisions
from seasons.api.base import Api
from seasons.api.schema import operation
from seasons.common import values
from seasons.common.errors import Invalid


class VoidBody(values.Body):
    reference: Annotated[str, Meta(description="Of the payout. A repeat records nothing more.")]
    reason: str


class VoidInfo(Struct):
    season_id: str
    revision: int
    reference: str
    reason: str
    recorded_by: str
    created_at: datetime


class PayoutVoids(Api):
    tag = "finals"

    @operation(
        "void_payout",
        "Record that a payout was recorded by mistake",
        {200: VoidInfo, 201: VoidInfo},
        body=VoidBody,
        sent={"reference": "rewards-2027-01", "reason": "The reference was mistyped."},
    )
    def create(self, request: Request, season_id: str, revision: str, **path: Any) -> Response:
        """The payout is kept, but no longer makes its revision `paid`. No reward is taken back."""
        if self.season.slug != season_id:
            raise Invalid("finals belong to one season. Use the season's own id, not the series'.", field="season_id")
        final, body = revisions.get(self.season, int(revision)), self.body(VoidBody)
        void, new = revisions.void_payout(
            final, body.reference, reason=body.reason, actor=self.actor, now=timezone.now()
        )
        info = VoidInfo(season_id, final.revision, body.reference, void.reason, void.actor, void.created_at)
        return Response(info, status=201 if new else 200)
