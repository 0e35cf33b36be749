from django.urls import re_path

from seasons.api.base import SEASON
from seasons.api.views import SeasonReads, Seasons, SeriesViews

public = [
    re_path(r"^seasons$", SeasonReads.as_view({"get": "list"})),
    re_path(rf"^{SEASON}$", SeasonReads.as_view({"get": "retrieve"})),
]
# The routes of one season and of one series are in leaderboard/api/urls.py, as they also take DELETE.
internal = [
    re_path(r"^seasons$", Seasons.as_view({"post": "create"})),
    re_path(rf"^{SEASON}:close$", Seasons.as_view({"post": "close"})),
    re_path(rf"^{SEASON}:finalize$", Seasons.as_view({"post": "finalize"})),
    re_path(r"^series$", SeriesViews.as_view({"get": "list", "post": "create"})),
]
