"""The routes about one player in every season."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from django.http import StreamingHttpResponse
from django.utils import timezone
from msgspec import Meta, Struct
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.players import export, global_corrections
from scores.corrections.parsing import Justification
from scores.models import GlobalCorrection
from seasons.api.base import Api
from seasons.api.schema import F, operation
from seasons.common.values import Id

Kind = GlobalCorrection.Kind


class GlobalCorrectionBody(Justification, kw_only=True):
    correction_id: Annotated[Id | None, Meta(description="Unique among global corrections; a retry repeats it.")] = None
    reason: str


class GlobalCorrectionInfo(Struct):
    correction_id: str
    kind: str
    player_id: str
    reason: str
    actor: str
    created_at: datetime
    duplicate: bool
    finished: Annotated[bool, Meta(description="If it is not, the status is 202, and a worker finishes it.")]
    seasons: Annotated[list[str], Meta(description="Those in which it has changed the player's standing.")]


def _documented(name: str, summary: str, reason: str) -> Callable[[F], F]:
    sent = {"correction_id": "case-412", "reason": reason}
    return operation(
        name, summary, dict.fromkeys((200, 202), GlobalCorrectionInfo), body=GlobalCorrectionBody, sent=sent
    )


class PlayersEverywhere(Api):
    tag = "players"

    @operation("export_player", "Everything that is held about a player", {200: export.PlayerExport})
    def export(self, request: Request, **path: Any) -> StreamingHttpResponse:
        chunks = export.stream(self.player_id, actor=self.actor, now=timezone.now())
        return StreamingHttpResponse(chunks, content_type="application/json", headers={"Cache-Control": "no-store"})

    @_documented("ban_player", "Ban a player from every season", "Sold the account.")
    def ban(self, request: Request, **path: Any) -> Response:
        """It holds in every season whose final is not fixed, and in every later one."""
        return self._correct(Kind.BAN)

    @_documented("unban_player", "Lift a player's global ban", "The appeal was upheld.")
    def unban(self, request: Request, **path: Any) -> Response:
        """A season's or a series' own ban stays, and so does every fixed final."""
        return self._correct(Kind.UNBAN)

    @_documented("erase_player_everywhere", "Erase a player's data", "The player asked for it.")
    def erase(self, request: Request, **path: Any) -> Response:
        """This cannot be undone. Their places in finals stay, under a stand-in for callers without a key."""
        return self._correct(Kind.ERASE)

    def _correct(self, kind: str) -> Response:
        body = self.body(GlobalCorrectionBody)
        done = global_corrections.apply(kind, self.player_id, body, actor=self.actor, now=timezone.now())
        made, finished = done.correction, done.correction.finished_at is not None
        facts = (made.correction_id, made.kind, made.player_id, made.reason, made.actor, made.created_at)
        info = GlobalCorrectionInfo(*facts, done.duplicate, finished, done.seasons)
        return Response(info, status=200 if finished else 202)
