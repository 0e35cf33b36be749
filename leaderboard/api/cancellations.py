"""The route that cancels a period. It is not with the seasons' other routes because it must look at the ledger."""

from typing import Any

from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard import closing
from seasons.api.base import Api
from seasons.api.schema import operation
from seasons.api.shapes import SeasonInfo, season_info


class Cancellations(Api):
    tag = "seasons"

    @operation("cancel_season", "Cancel the scheduled period of a stopped series", {202: SeasonInfo})
    def create(self, request: Request, **path: Any) -> Response:
        """Use the period's own id. It must have no results, and it ends in an empty final. May be repeated."""
        return Response(season_info(closing.cancel(self.season, actor=self.actor, now=timezone.now())), status=202)
