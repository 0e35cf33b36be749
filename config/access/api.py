"""The route that makes players' tokens."""

from datetime import datetime
from typing import Annotated

from django.utils import timezone
from msgspec import Meta, Struct
from rest_framework.request import Request
from rest_framework.response import Response

from config.access import tokens
from seasons.api.base import Api
from seasons.api.schema import operation
from seasons.api.shapes import Slug
from seasons.common import values
from seasons.reach import MAX_PATTERNS


class NewPlayerToken(values.Body):
    player_id: values.Id
    seasons: Annotated[list[Slug], Meta(min_length=1, max_length=MAX_PATTERNS, description="Ids of seasons or series.")]
    ttl_seconds: Annotated[int, Meta(ge=1, le=tokens.MAX_SECONDS)] = tokens.DEFAULT_SECONDS


class PlayerToken(Struct):
    token: Annotated[str, Meta(description="The game client sends it as `Authorization: Bearer TOKEN`.")]
    expires_at: Annotated[datetime, Meta(description="It is never after the key's own expiry.")]


class PlayerTokens(Api):
    tag = "players"
    scope = "read"
    applies_reach_itself = ("create",)

    @operation(
        "create_player_token",
        "Make a token for a game client",
        {201: PlayerToken},
        body=NewPlayerToken,
        sent={"player_id": "mia", "seasons": ["s1"], "ttl_seconds": 3600},
    )
    def create(self, request: Request) -> Response:
        """It reads those seasons under /v1, from any origin. Revoking this key ends it within 5 s."""
        body = self.body(NewPlayerToken)
        made = tokens.issue(self.grant, str(body.player_id), body.seasons, seconds=body.ttl_seconds, now=timezone.now())
        return Response(PlayerToken(*made), status=201, headers={"Cache-Control": "no-store"})
