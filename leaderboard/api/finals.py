"""Final revisions: what a reward service reads."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

from django.http import StreamingHttpResponse
from django.utils import timezone
from msgspec import UNSET, Meta, Struct, UnsetType, convert
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.api.shapes import BoardId, Position, PrevCursor
from leaderboard.finals import chunks, revisions, sections, stretches
from leaderboard.finals.csv_format import Placing
from leaderboard.finals.stand_ins import StandIns
from leaderboard.models import Final, Payout
from leaderboard.reads import details
from leaderboard.verification.verifier import Check
from seasons.api import cursors
from seasons.api.base import Api, PageQuery, PublicApi
from seasons.api.schema import operation
from seasons.boards import MAIN, BoardRules
from seasons.common import paging, values
from seasons.common.errors import Invalid, Problem
from seasons.models import Season
from seasons.tiers import Tier

Tiers = list[Tier]


class FinalInfo(Struct):
    revision: int
    leaderboard_version: int
    total_players: int
    sha256: Annotated[str, Meta(description="Of standings.csv.")]
    checks: list[Check]
    created_at: datetime
    tiers: list[Tier]
    format: int
    paid: Annotated[bool, Meta(description="Whether a payout was recorded from it.")]
    cancelled: Annotated[bool, Meta(description="The season was called off before it started.")] = False
    total_boards: Annotated[int | UnsetType, Meta(description="From format 2: those that have a line.")] = UNSET
    total_standings: Annotated[int | UnsetType, Meta(description="From format 2: the lines of all boards.")] = UNSET


class FinalsQuery(Struct):
    board_id: Annotated[str | None, Meta(description="Whose total_players and tiers to give. Default main.")] = None


class FinalList(Struct):
    season_id: str
    finals: list[FinalInfo]
    board_id: str = MAIN


class FinalPage(Struct):
    season_id: str
    revision: int
    leaderboard_version: int
    total_players: int
    sha256: str
    members: list[Placing]
    next_cursor: str | None
    prev_cursor: PrevCursor = None
    board_id: str = MAIN
    region: str | None = None


class StandingsQuery(PageQuery):
    region: Annotated[str | None, Meta(description="Only this region's lines, with their world ranks.")] = None
    from_position: Annotated[
        Position | None,
        Meta(description="The first member's position, from 1. It is the world's, even with `region`."),
    ] = None
    board_id: BoardId = None
    include: Annotated[Literal["metadata"] | None, Meta(description="It needs the board's show_metadata.")] = None


class StandingsCursor(Struct):
    position: int  # The page follows this position or, `backwards`, ends at it.
    region: str | None = None
    from_position: int | None = None  # of the request that the paging began with
    backwards: bool = False


class MovesQuery(PageQuery):
    from_revision: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    board_id: BoardId = None


class MovePage(Struct):
    season_id: str
    from_revision: int
    revision: int
    changes: list[revisions.Move]
    next_cursor: str | None
    board_id: str = MAIN


class PayoutBody(values.Body):
    reference: Annotated[str, Meta(description="The reward run's own id. A repeat records nothing more.")]


class PayoutInfo(Struct):
    season_id: str
    revision: int
    reference: str
    recorded_by: str
    created_at: datetime


def _season_by_own_id(view: Api) -> Season:
    if view.season.slug != view.kwargs["season_id"]:
        raise Invalid("finals belong to one season. Use the season's own id, not the series'.", field="season_id")
    return view.season


def _final(view: Api) -> Final:
    return revisions.get(_season_by_own_id(view), int(view.kwargs["revision"]))


def _board(view: Api, board_id: str | None) -> tuple[str, BoardRules]:
    return board_id or MAIN, view.season.board_rules.get(board_id or MAIN)


def _split_cursor(cursor: str | None, board_id: str | None) -> tuple[str | None, str | None]:
    """A cursor of another board than `main` starts with the board's id, which its signature covers."""
    named, _, rest = (cursor or "").rpartition("~")
    if cursor and board_id not in (None, named or MAIN):
        raise Invalid("belongs to another board_id.", field="cursor")
    return rest or cursor, named or board_id


def _on_board(board_id: str, text: str) -> str:
    return text if board_id == MAIN else f"{board_id}~{text}"


def _standings_place(route: str, query: StandingsQuery) -> StandingsCursor:
    if not query.cursor:
        region = values.optional_identifier(query.region, "region")
        return StandingsCursor((query.from_position or 1) - 1, region, query.from_position)
    found = cursors.read(route, query.cursor, int | tuple[int, str] | StandingsCursor)
    if isinstance(found, int):
        found = StandingsCursor(found, values.optional_identifier(query.region, "region"))
    place = found if isinstance(found, StandingsCursor) else StandingsCursor(*found)
    if query.region not in (None, place.region) or query.from_position not in (None, place.from_position):
        raise Invalid("belongs to another region or from_position.", field="cursor")
    return place


def _standings_cursor(route: str, place: StandingsCursor, position: int, *, backwards: bool) -> str:
    """Plain paging from the top keeps the first release's form, which its processes can read during an upgrade."""
    if backwards or place.from_position:
        return cursors.write(route, StandingsCursor(position, place.region, place.from_position, backwards))
    return cursors.write(route, position if place.region is None else (position, place.region))


class Finals(PublicApi):
    tag = "finals"
    refuses_tokens = ("csv",)

    @operation("list_finals", "A season's final revisions, oldest first", {200: FinalList}, query=FinalsQuery)
    def list(self, request: Request, **path: Any) -> Response:
        season, (board_id, _) = _season_by_own_id(self), _board(self, self.query(FinalsQuery).board_id)
        paid = set(Payout.objects.filter(final__season=season).values_list("final_id", flat=True))
        copied = ("revision", "sha256", "checks", "created_at", "format")
        finals = [
            FinalInfo(
                leaderboard_version=f.version,
                paid=f.pk in paid,
                cancelled=season.cancelled,
                total_players=sections.of(f, board_id).total_players,
                tiers=convert(revisions.tiers_of(f, board_id), Tiers),
                **sections.sizes(f),
                **{name: getattr(f, name) for name in copied},
            )
            for f in season.finals.order_by("revision")
        ]
        return Response(FinalList(season.slug, finals, board_id))

    @operation("get_final_standings", "A revision's standings, with tiers", {200: FinalPage}, query=StandingsQuery)
    def standings(self, request: Request, **path: Any) -> Response:
        """With `region`, a page may be short or empty before either end: go on until its cursor is null."""
        final, query = _final(self), self.query(StandingsQuery)
        query.cursor, named = _split_cursor(query.cursor, query.board_id)
        board_id, rules = _board(self, named)
        route = _on_board(board_id, f"standings:{self.season.slug}:{final.revision}")
        place = _standings_place(route, query)
        read = stretches.ending_at if place.backwards else stretches.following
        members, after, last = read(final, place.region, place.position, query.limit, board_id)
        if not self.has_key_for_season:
            StandIns(self.season).hide(members)
        details.add(rules, members)
        if query.include:
            details.check_metadata_is_shown(rules)
            details.add_metadata(self.season, board_id, final.version, final.revision, members)
        total = sections.of(final, board_id).total_players
        more = _on_board(board_id, _standings_cursor(route, place, last, backwards=False)) if last < total else None
        earlier = _on_board(board_id, _standings_cursor(route, place, after, backwards=True)) if after else None
        facts = (self.season.slug, final.revision, final.version, total, final.sha256)
        return Response(FinalPage(*facts, members, more, earlier, board_id, place.region))

    @operation("get_final_csv", "The bytes that `sha256` is of", {(200, "text/csv"): {"type": "string"}})
    def csv(self, request: Request, **path: Any) -> StreamingHttpResponse:
        """The file of a revision with an erased player needs a key, even in a public season."""
        final = _final(self)
        if not self.has_key_for_season and revisions.names_erased_player(final):
            detail = "this revision names a player who was erased, so its file needs a key that reads the season."
            code, status = ("key_required", 401) if self.grant is None else ("scope_required", 403)
            raise Problem(code, detail, field="Authorization", status=status)
        headers = {"Content-Disposition": f'attachment; filename="{self.season.slug}-r{final.revision}.csv"'}
        return StreamingHttpResponse(chunks.file(final), content_type="text/csv; charset=utf-8", headers=headers)

    @operation(
        "get_final_changes", "Who entered, left, or changed score, tier or move", {200: MovePage}, query=MovesQuery
    )
    def changes(self, request: Request, **path: Any) -> Response:
        """Since `from_revision`, or the revision before. Revision 1 has none."""
        newer, query = _final(self), self.query(MovesQuery)
        query.cursor, named = _split_cursor(query.cursor, query.board_id)
        board_id, rules = _board(self, named)
        route = _on_board(board_id, f"moves:{self.season.slug}:{newer.revision}")
        since, after, stand_ins = query.from_revision or max(1, newer.revision - 1), "", StandIns(self.season)
        if query.cursor:
            since, last = cursors.read(route, query.cursor, tuple[int, str | int])
            after = last if isinstance(last, str) else stand_ins.player_of(last)
        if since > newer.revision or query.from_revision not in (None, since):
            raise Invalid(f"must be {newer.revision} or less, and the same on every page.", field="from_revision")
        older = revisions.get(self.season, since)
        fetch = partial(revisions.moves, older, newer, after=after, board_id=board_id)
        moves = paging.page(lambda count: fetch(limit=count), query.limit, lambda move: move.player_id)
        placings = [placing for move in moves.rows for placing in (move.old, move.new) if placing]
        details.add(rules, placings)
        mark: str | int | None = moves.after
        if not self.has_key_for_season:
            stand_ins.hide([*moves.rows, *placings])
            moves.rows.sort(key=lambda move: move.player_id)
            # Anybody can read a cursor, so it names an erased player by the number of the erasure.
            mark = moves.after and stand_ins.erased([moves.after]).get(moves.after, moves.after)
        more = _on_board(board_id, cursors.write(route, (since, mark))) if mark else None
        return Response(MovePage(self.season.slug, since, newer.revision, moves.rows, more, board_id))


class Payouts(Api):
    tag = "finals"

    @operation(
        "record_payout",
        "Record that rewards were paid from a revision",
        {200: PayoutInfo, 201: PayoutInfo},
        body=PayoutBody,
        sent={"reference": "rewards-2027-01"},
    )
    def create(self, request: Request, **path: Any) -> Response:
        final, reference = _final(self), self.body(PayoutBody).reference
        payout, new = revisions.record_payout(final, reference, actor=self.actor, now=timezone.now())
        info = PayoutInfo(self.season.slug, final.revision, reference, payout.actor, payout.created_at)
        return Response(info, status=201 if new else 200)
