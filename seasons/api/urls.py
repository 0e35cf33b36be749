from django.urls import re_path

from seasons.api.base import SEASON
from seasons.api.views import SeasonReads, Seasons, SeriesViews

public = [
    re_path(r"^seasons$", SeasonReads.as_view({"get": "list"})),
    re_path(rf"^{SEASON}$", SeasonReads.as_view({"get": "retrieve"})),
]
internal = [
    re_path(r"^seasons$", Seasons.as_view({"post": "create"})),
    re_path(rf"^{SEASON}$", Seasons.as_view({"patch": "partial_update"})),
    re_path(rf"^{SEASON}:close$", Seasons.as_view({"post": "close"})),
    re_path(rf"^{SEASON}:finalize$", Seasons.as_view({"post": "finalize"})),
    re_path(r"^series$", SeriesViews.as_view({"get": "list", "post": "create"})),
    re_path(r"^series/(?P<series_id>[^/]+)$", SeriesViews.as_view({"get": "retrieve", "patch": "partial_update"})),
]
