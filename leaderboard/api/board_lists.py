"""The reads that go across a season's boards."""

from datetime import datetime
from typing import Any

from django.http import HttpResponse
from msgspec import UNSET
from msgspec.structs import asdict
from rest_framework.request import Request

from leaderboard.api import shapes
from leaderboard.api.shapes import BoardListCursor, BoardListQuery
from leaderboard.api.versioned import VersionedApi
from leaderboard.index.ranks import Member
from leaderboard.reads import board_lists, queries
from leaderboard.reads.snapshots import Snapshot
from seasons.api import cursors
from seasons.api.base import json_response
from seasons.api.schema import operation
from seasons.common import values


class BoardLists(VersionedApi):
    cursor_shapes = {"boards": BoardListCursor, "ranks": BoardListCursor}

    def _paging(self, query: BoardListQuery) -> dict[str, Any]:
        self.follow_cursor(query, "version", "region", "prefix")
        prefix = values.optional_identifier(query.prefix, "prefix") or ""
        return {"prefix": prefix, "after": self.place and self.place.after, "limit": query.limit}

    def _header(
        self, at: Snapshot, query: BoardListQuery, last: str | None
    ) -> tuple[str, int, datetime, bool, int | None, str | None, str | None]:
        place = BoardListCursor(at.season.slug, at.region, at.version, query.prefix, last or "")
        cursor = None if last is None else cursors.write(self.action, place)
        return at.season.slug, at.version, at.as_of, at.stale, at.revision, at.region, cursor

    @operation("list_boards", "A season's boards, with their rules", {200: shapes.BoardList}, query=BoardListQuery)
    def boards(self, request: Request, **path: Any) -> HttpResponse:
        """`main` comes first, and the others by id. A pattern's board is listed once it has had a result."""
        query = self.query(BoardListQuery)
        paging = self._paging(query)

        def listed(at: Snapshot) -> shapes.ListedBoard:
            rules: dict[str, Any] = asdict(at.season.board_rules.described(at.board_id)) | {"tiers": at.tiers}
            return shapes.ListedBoard(**rules, total_players=at.board.total())

        def ask(at: Snapshot) -> shapes.BoardList:
            views, last = board_lists.boards(at, **paging)
            return shapes.BoardList(*self._header(at, query, last), list(map(listed, views)))

        return json_response(self.read(query, ask))

    @operation(
        "list_player_ranks", "A player's place on each board", {200: shapes.PlayerRanks}, query=shapes.PlayerRanksQuery
    )
    def ranks(self, request: Request, **path: Any) -> HttpResponse:
        """Only the boards on which they are ranked. A page may be short or empty: go on until its cursor is null."""
        query, player_id = self.query(shapes.PlayerRanksQuery), self.player_id
        paging = self._paging(query)

        def shown(at: Snapshot, member: Member) -> shapes.BoardRank:
            cards = self.add_details(at, [member], query.include)
            return shapes.BoardRank(
                *member.place(),
                **member.details(),
                profile=UNSET if cards is None else cards.get(player_id),
                board_id=at.board_id,
                total_players=at.board.total(),
                top_percent=queries.top_percent(at, member),
                tier=queries.tier(at, member),
            )

        def ask(at: Snapshot) -> shapes.PlayerRanks:
            places, last = board_lists.ranks(at, player_id, **paging)
            return shapes.PlayerRanks(*self._header(at, query, last), player_id, [shown(*place) for place in places])

        return json_response(self.read(query, ask))
