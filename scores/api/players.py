"""The routes that set and erase players' profiles."""

from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict
from rest_framework.request import Request
from rest_framework.response import Response

from scores import validation
from scores.players import profiles, whereabouts
from seasons.api import bodies
from seasons.api.base import Api
from seasons.api.schema import operation
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.models import Season
from seasons.reach import OutOfReach, Reach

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


def _store(changes: list[validation.ProfileChange], reach: Reach) -> list[Player]:
    hidden = _check_reach({change.player_id for change in changes}, reach) if reach.is_limited else set()
    cards, unknown = profiles.upsert(changes), asdict(profiles.Card(None, None, None))

    def shown(change: validation.ProfileChange) -> dict[str, Any]:
        return {**unknown, **change.fields} if change.player_id in hidden else asdict(cards[change.player_id])

    return [Player(change.player_id, **shown(change)) for change in changes]


def _check_reach(player_ids: set[str], reach: Reach) -> set[str]:
    """Refuse players who have played elsewhere. Gives those who are not ranked, whose profiles the key may not read."""
    if elsewhere := whereabouts.with_entries(Season.objects.exclude(reach.season_filter()), player_ids):
        detail = f"{min(elsewhere)!r} has an entry in a season that this key does not reach."
        raise OutOfReach(detail, field="player_id")
    return player_ids - whereabouts.with_scores(Season.objects.filter(reach.season_filter()), player_ids)


class Players(Api):
    tag = "players"
    scope = "write"
    body_limits = {"batch_upsert": bodies.BATCH}
    applies_reach_itself = ("update", "batch_upsert")

    @operation("put_player", "Set a profile", {200: Player}, body=validation.ProfileFields, sent=SENT)
    def update(self, request: Request, **path: Any) -> Response:
        """A field that is left out stays as it is; null clears it.

        A key that is limited to seasons may set it only if the player has no entry in any other.
        """
        change = validation.profile_change(self.player_id, self.body(validation.ProfileFields))
        return Response(_store([change], self.reach)[0])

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
        return Response(PlayerList(_store(changes, self.reach)))
