"""Corrections and a player's history. They sit in this layer because their replies name final revisions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from django.utils import timezone
from msgspec import UNSET, Meta, Struct, UnsetType
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.finals import revisions
from scores.corrections import batches, parsing
from scores.models import Correction
from scores.players import history
from seasons.api import bodies, cursors
from seasons.api.base import Api, PageQuery
from seasons.api.schema import operation
from seasons.boards import MAIN
from seasons.common import values
from seasons.common.errors import NotFound
from seasons.models import Season, State

SENT = {
    "correction_id": "case-311",
    "kind": "revoke",
    "player_id": "mia",
    "event_ids": ["match-8841"],
    "reason": "Speed hack.",
    "evidence": "https://replays.example.com/8841",
    "requested_by": "anti-cheat",
    "approved_by": "live-ops",
}


class CorrectionBatch(values.Body):
    corrections: Annotated[list[parsing.CorrectionBody], Meta(min_length=1, max_length=values.MAX_BATCH)]
    dry_run: bool = False


class _RawCorrections(values.Body):
    corrections: list[Any]
    dry_run: bool = False


class CorrectionInfo(Struct, kw_only=True):
    season_id: str
    correction_id: str
    kind: str
    player_id: str
    reason: str
    evidence: str
    requested_by: str
    approved_by: str | None
    actor: Annotated[str, Meta(description="The key or the login that made it.")]
    created_at: datetime
    old_score: Annotated[int | None, Meta(description="Null while the player is not on the board.")]
    new_score: int | None
    duplicate: bool
    leaderboard_version: Annotated[int, Meta(description="The first version that shows it.")]
    visible_from_version: Annotated[int, Meta(description="The same, under the name that results use.")]
    revision: Annotated[int | None, Meta(description="The first final revision that shows it, once there is one.")]
    event_ids: list[str] | UnsetType = UNSET
    score: int | UnsetType = UNSET
    achieved_at: datetime | UnsetType = UNSET
    region: str | UnsetType = UNSET
    whole_series: bool | UnsetType = UNSET
    everywhere: Annotated[bool | UnsetType, Meta(description="It is part of a global ban, unban or erasure.")] = UNSET
    global_correction_id: str | UnsetType = UNSET
    held_id: int | UnsetType = UNSET
    division: str | UnsetType = UNSET
    board_id: Annotated[str | None, Meta(description="Null if it holds on every board.")] = MAIN
    tiebreakers: dict[str, int] | UnsetType = UNSET


class CorrectionList(Struct):
    dry_run: bool
    corrections: list[CorrectionInfo]


class RevisionPlace(Struct):
    revision: int
    rank: int | None = None
    position: int | None = None
    score: int | None = None
    tier: str | None = None


class History(Struct):
    season_id: str
    player_id: str
    score: int | None
    region: str | None
    banned: bool
    revisions: list[RevisionPlace]
    entries: list[history.HistoryItem]
    next_cursor: str | None
    board_id: Annotated[str, Meta(description="The board that `score` and `revisions` are of.")] = MAIN


class HistoryQuery(PageQuery):
    board_id: Annotated[str | None, Meta(description="Only this board's entries, and those that hold on all.")] = None


def _info(season: Season, correction: Correction, duplicate: bool = False) -> CorrectionInfo:
    copied = ("correction_id", "kind", "player_id", "reason", "evidence", "requested_by", "actor", "created_at")
    settled = season.state == State.FINAL and correction.epoch <= (season.high_water or 0)
    final = revisions.showing(season, correction.epoch) if settled else None
    return CorrectionInfo(
        season_id=season.slug,
        **{field: getattr(correction, field) for field in (*copied, "old_score", "new_score")},
        **correction.params | {"board_id": correction.board_id},
        approved_by=correction.approved_by or None,
        duplicate=duplicate,
        leaderboard_version=correction.epoch,
        visible_from_version=correction.epoch,
        revision=final.revision if final else None,
    )


class Corrections(Api):
    tag = "corrections"
    body_limits = {"create": bodies.LARGE, "batch_apply": bodies.BATCH_BY_ITEM}

    def _check_reach_of(self, asked: Sequence[parsing.CorrectionRequest]) -> None:
        if self.season.series and any(request.params.get("whole_series") for request in asked):
            self.reach.require(self.season.series.slug, "whole_series")

    @operation(
        "create_correction",
        "Correct a player's standing",
        {200: CorrectionInfo, 201: CorrectionInfo},
        body=parsing.CorrectionBody,
        sent=SENT,
    )
    def create(self, request: Request, **path: Any) -> Response:
        """200 for a repeat. On a final season an amended revision follows."""
        season, now = self.season, timezone.now()
        asked = parsing.correction(self.payload(), actor=self.actor, now=now)
        self._check_reach_of([asked])
        (done,) = batches.apply(season, [asked], actor=self.actor, now=now)
        return Response(_info(season, *done), status=200 if done.duplicate else 201)

    @operation(
        "apply_corrections",
        "Make up to 1,000 corrections, all or none",
        {200: CorrectionList},
        body=CorrectionBatch,
        sent={"corrections": [SENT], "dry_run": True},
    )
    def batch_apply(self, request: Request, **path: Any) -> Response:
        """They share one version and one revision. A dry run gives the same reply and stores nothing."""
        season, body, now = self.season, self.body(_RawCorrections), timezone.now()
        asked = batches.parse(body.corrections, actor=self.actor, now=now)
        self._check_reach_of(asked)
        applied = batches.apply(season, asked, actor=self.actor, now=now, dry_run=body.dry_run)
        return Response(CorrectionList(body.dry_run, [_info(season, *done) for done in applied]))

    @operation("get_correction", "A correction, and the version and revision that show it", {200: CorrectionInfo})
    def retrieve(self, request: Request, correction_id: str, **path: Any) -> Response:
        known = Correction.objects.filter(season=self.season)
        if not (found := known.filter(correction_id=values.text(correction_id, "correction_id", 200)).first()):
            raise NotFound("correction_not_found", "this season has no such correction.", field="correction_id")
        return Response(_info(self.season, found))


class Histories(Api):
    tag = "audit"

    @operation("get_history", "Everything that happened to a player, oldest first", {200: History}, query=HistoryQuery)
    def retrieve(self, request: Request, **path: Any) -> Response:
        player_id, query = self.player_id, self.query(HistoryQuery)
        route = f"history:{player_id}"
        season, after = self.resume(route, query.cursor, history.Mark)
        board_id = query.board_id or MAIN
        season.board_rules.get(board_id)
        entries, mark = history.page(season, player_id, limit=query.limit, after=after, board_id=query.board_id)
        places = [
            RevisionPlace(final.revision, *((at.rank, at.position, at.score, at.tier) if at else ()))
            for final, at in revisions.placings(season, player_id, board_id)
        ]
        own = history.standing(season, player_id, board_id)
        row = own or history.any_standing(season, player_id)
        banned = row.banned if row else history.banned_on_arrival(season, player_id)
        now = (own.score if own else None, row.region if row else None, banned)
        more = mark and cursors.write(route, (season.slug, mark))
        return Response(History(season.slug, player_id, *now, places, entries, more, board_id))
