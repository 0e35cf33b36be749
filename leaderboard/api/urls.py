from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.urls import URLPattern, re_path

from leaderboard.api.board_lists import BoardLists
from leaderboard.api.boards import Boards
from leaderboard.api.cancellations import Cancellations
from leaderboard.api.corrections import Corrections, Histories
from leaderboard.api.deletions import OneSeason, OneSeries
from leaderboard.api.finals import Finals, Payouts
from leaderboard.api.leagues import Leagues
from leaderboard.api.payout_voids import PayoutVoids
from leaderboard.api.players import PlayersEverywhere
from scores.api.urls import profile
from seasons.api.base import PLAYER, REVISION, SEASON


def _player_action(name: str) -> URLPattern:
    """A player's id may end in `:ban`, so any other method than POST still goes to that player's profile."""
    action = PlayersEverywhere.as_view({"post": name})

    @wraps(action)
    def view(request: HttpRequest, player_id: str) -> Any:
        if request.method == "POST":
            return action(request, player_id=player_id)
        return profile(request, player_id=f"{player_id}:{name}")

    return re_path(rf"^{PLAYER}:{name}$", view)


# These go before the profile's route.
player_actions = [_player_action(name) for name in ("ban", "unban", "erase")]
# The busiest first: Django tries them in turn.
public = [
    re_path(rf"^{SEASON}/{PLAYER}/rank$", Boards.as_view({"get": "rank"})),
    re_path(rf"^{SEASON}/{PLAYER}/neighbors$", Boards.as_view({"get": "neighbors"})),
    re_path(rf"^{SEASON}/leaderboard/top$", Boards.as_view({"get": "top"})),
    re_path(rf"^{SEASON}/{PLAYER}/league$", Leagues.as_view({"get": "league"})),
    re_path(rf"^{SEASON}/players:lookup$", Boards.as_view({"post": "lookup"})),
    re_path(rf"^{SEASON}/{PLAYER}/friends$", Boards.as_view({"post": "friends"})),
    re_path(rf"^{SEASON}/leaderboard/distribution$", Boards.as_view({"get": "distribution"})),
    re_path(rf"^{SEASON}/{PLAYER}/ranks$", BoardLists.as_view({"get": "ranks"})),
    re_path(rf"^{SEASON}/boards$", BoardLists.as_view({"get": "boards"})),
    re_path(rf"^{SEASON}/finals$", Finals.as_view({"get": "list"})),
    re_path(rf"^{SEASON}/{REVISION}/standings$", Finals.as_view({"get": "standings"})),
    re_path(rf"^{SEASON}/{REVISION}/standings\.csv$", Finals.as_view({"get": "csv"})),
    re_path(rf"^{SEASON}/{REVISION}/changes$", Finals.as_view({"get": "changes"})),
]
internal = [
    re_path(rf"^{SEASON}/corrections$", Corrections.as_view({"post": "create"})),
    re_path(rf"^{SEASON}/corrections:batchApply$", Corrections.as_view({"post": "batch_apply"})),
    re_path(rf"^{SEASON}/corrections/(?P<correction_id>.+)$", Corrections.as_view({"get": "retrieve"})),
    re_path(rf"^{SEASON}/{PLAYER}/history$", Histories.as_view({"get": "retrieve"})),
    re_path(rf"^{SEASON}/{REVISION}/payouts$", Payouts.as_view({"post": "create"})),
    re_path(rf"^{SEASON}$", OneSeason.as_view({"patch": "partial_update", "delete": "destroy"})),
    re_path(
        r"^series/(?P<series_id>[^/]+)$",
        OneSeries.as_view({"get": "retrieve", "patch": "partial_update", "delete": "destroy"}),
    ),
    re_path(rf"^{SEASON}:cancel$", Cancellations.as_view({"post": "create"})),
    re_path(rf"^{SEASON}/{REVISION}/payouts:void$", PayoutVoids.as_view({"post": "create"})),
    re_path(rf"^{PLAYER}/export$", PlayersEverywhere.as_view({"get": "export"})),
]
