"""The routes that set and erase players' profiles."""

from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict
from rest_framework.request import Request
from rest_framework.response import Response

from scores import validation
from scores.players import profiles
from seasons.api import bodies
from seasons.api.base import Api
from seasons.api.schema import operation
from seasons.common import values
from seasons.common.errors import Invalid

SENT = {"display_name": "Mia", "avatar_url": "https://cdn.example.com/mia.png", "region": "DE"}


class ProfileBatch(values.Body):
    players: Annotated[list[validation.ProfileBody], Meta(max_length=values.MAX_BATCH)]


class Player(Struct):
    player_id: str
    display_name: str | None
    avatar_url: str | None
    region: str | None


class PlayerList(Struct):
    players: list[Player]


def _store(changes: list[validation.ProfileChange]) -> list[Player]:
    cards = profiles.upsert(changes)
    return [Player(change.player_id, **asdict(cards[change.player_id])) for change in changes]


class Players(Api):
    tag = "players"
    scope = "write"
    body_limits = {"batch_upsert": bodies.BATCH}

    @operation("put_player", "Set a profile", {200: Player}, body=validation.ProfileFields, sent=SENT)
    def update(self, request: Request, **path: Any) -> Response:
        """A field that is left out stays as it is; null clears it."""
        return Response(_store([validation.profile_change(self.player_id, self.body(validation.ProfileFields))])[0])

    @operation("erase_player", "Erase a profile", {204: None})
    def destroy(self, request: Request, **path: Any) -> Response:
        """Scores stay, under the player's id."""
        profiles.erase(self.player_id, actor=self.actor)
        return Response(status=204)

    @operation(
        "put_players",
        "Set up to 1,000 profiles, all or none",
        {200: PlayerList},
        body=ProfileBatch,
        sent={"players": [{"player_id": "mia", **SENT}]},
    )
    def batch_upsert(self, request: Request) -> Response:
        changes = []
        for number, item in enumerate(self.body(ProfileBatch).players):
            try:
                changes.append(validation.profile_change(item.player_id, item))
            except Invalid as problem:
                raise Invalid(problem.message, field=f"players[{number}].{problem.field}") from None
        return Response(PlayerList(_store(changes)))
