"""Adds DELETE to the routes of one season and of one series. It is in this layer because it removes finals too."""

from typing import Any

from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard import deletion
from seasons.api.schema import operation
from seasons.api.views import Seasons, SeriesViews


class OneSeason(Seasons):
    @operation("delete_season", "Delete a test season, or one that never had an entry", {204: None})
    def destroy(self, request: Request, **path: Any) -> Response:
        """Its results and finals go with it, and its id is never used again. A period goes only with its series."""
        deletion.delete(self.season, actor=self.actor, now=timezone.now())
        return Response(status=204)


class OneSeries(SeriesViews):
    @operation("delete_series", "Delete a test series, or one that never had an entry", {204: None})
    def destroy(self, request: Request, **path: Any) -> Response:
        """All its periods go with it, and their ids are never used again."""
        deletion.delete(self._series(), actor=self.actor, now=timezone.now())
        return Response(status=204)
