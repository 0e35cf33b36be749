"""The versioned reads."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec
from django.http import HttpResponse
from django.utils import timezone
from msgspec.structs import astuple
from rest_framework.request import Request

from leaderboard.api import shapes
from leaderboard.api.shapes import BoardMember, BoardQuery, FriendMember, PlayerIds
from leaderboard.index.ranks import Member
from leaderboard.reads import queries, snapshots
from leaderboard.reads.snapshots import Snapshot
from scores.players.profiles import Card
from seasons import catalog
from seasons.api import bodies, cursors
from seasons.api.base import PublicApi
from seasons.api.schema import operation
from seasons.common import values
from seasons.common.errors import Invalid
from seasons.models import Season

IDS = {"player_ids": ["mia", "zed"]}
VERSIONED = {
    "season_id": "s1",
    "leaderboard_version": 42,
    "as_of": "2027-01-09T18:00:01Z",
    "stale": False,
    "total_players": 250,
    "revision": None,
}
MIA = {"player_id": "mia", "score": 1200, "rank": 1, "position": 1, "achieved_at": "2027-01-09T17:59:58Z"}
MEMBERS = {**VERSIONED, "members": [MIA]}


def _header(at: Snapshot) -> tuple[str, int, datetime, bool, int, int | None]:
    """Call it last: a region's total comes free with any other count."""
    return at.season.slug, at.version, at.as_of, at.stale, at.board.total(), at.revision


class Boards(PublicApi):
    tag = "boards"
    body_limits = {"lookup": bodies.LARGE, "friends": bodies.LARGE}

    @cached_property
    def place(self) -> shapes.TopCursor | None:
        cursor = self.action == "top" and self.request.query_params.get("cursor")
        return cursors.read("top", cursor, shapes.TopCursor) if cursor else None

    @cached_property
    def season(self) -> Season:
        if self.place:
            return self.pinned(self.place.season_id)
        return catalog.current(self.kwargs["season_id"], timezone.now())

    def _read(self, query: BoardQuery, question: Callable[[Snapshot], object]) -> HttpResponse:
        if not self.place:
            self.check_named_for(query.version)
        region = values.optional_identifier(query.region, "region")
        answer = snapshots.read(self.season, query.version, region, question)
        # There is one format to negotiate, and DRF's deferred rendering costs a tenth of a rank.
        return HttpResponse(msgspec.json.encode(answer), content_type="application/json")

    def _ids(self) -> list[str]:
        given = self.body(PlayerIds).player_ids
        self.count_ids(len(given))
        return values.player_ids(given)

    def _cards(self, at: Snapshot, members: list[Any]) -> dict[str, Card | None]:
        return queries.cards(at, members, ranked_only=not self.sees_every_profile)

    def _with_profiles(
        self, at: Snapshot, members: list[Any], query: BoardQuery, shape: Callable[..., Any] = BoardMember
    ) -> list[Any]:
        if not query.include:
            return members
        cards = self._cards(at, members)
        return [shape(*astuple(member), cards.get(member.player_id)) for member in members]

    @operation(
        "get_top",
        "The board, from the top",
        {200: shapes.Top},
        query=shapes.TopQuery,
        answered={**MEMBERS, "next_cursor": None},
    )
    def top(self, request: Request, **path: Any) -> HttpResponse:
        query, place = self.query(shapes.TopQuery), self.place
        if place:
            if query.version not in (None, place.version) or query.region not in (None, place.region):
                raise Invalid("belongs to another version or region.", field="cursor")
            query.version, query.region = place.version, place.region

        def ask(at: Snapshot) -> shapes.Top:
            members = at.board.page(Member(*place.last) if place else None, query.limit)
            more = None
            if members and members[-1].position != at.board.total():
                more = cursors.write("top", (at.season.slug, query.region, at.version, astuple(members[-1])))
            return shapes.Top(*_header(at), self._with_profiles(at, members, query), more)

        return self._read(query, ask)

    @operation(
        "get_rank",
        "A player's rank",
        {200: shapes.Rank},
        query=shapes.RankQuery,
        answered={**VERSIONED, **MIA, "top_percent": 0.4, "tier": "gold"},
    )
    def rank(self, request: Request, **path: Any) -> HttpResponse:
        query, player_id = self.query(shapes.RankQuery), self.player_id

        def ask(at: Snapshot) -> shapes.Rank:
            (member,) = at.board.members([player_id])
            place = (member.score, member.rank, member.position, member.achieved_at)
            standing = (queries.top_percent(at, member), queries.tier(at, member))
            rank = shapes.Rank(*_header(at), player_id, *place, *standing)
            if query.pending:
                rank.pending = queries.pending(at, player_id)
            if query.include:
                rank.profile = self._cards(at, [member]).get(player_id)
            return rank

        response = self._read(query, ask)
        if query.pending:
            response["Cache-Control"] = "no-store"
        return response

    @operation(
        "get_neighbors",
        "A player and those round them",
        {200: shapes.Members},
        query=shapes.NeighborsQuery,
        answered=MEMBERS,
    )
    def neighbors(self, request: Request, **path: Any) -> HttpResponse:
        query, player_id = self.query(shapes.NeighborsQuery), self.player_id
        return self._members(query, lambda at: at.board.around(player_id, query.radius))

    @operation(
        "look_up_players",
        "Up to 1,000 players, in the order asked",
        {200: shapes.Members},
        query=BoardQuery,
        body=PlayerIds,
        sent=IDS,
        answered=MEMBERS,
    )
    def lookup(self, request: Request, **path: Any) -> HttpResponse:
        player_ids = self._ids()
        return self._members(self.query(BoardQuery), lambda at: at.board.members(player_ids))

    def _members(self, query: BoardQuery, find: Callable[[Snapshot], list[Member]]) -> HttpResponse:
        def ask(at: Snapshot) -> shapes.Members:
            members = find(at)
            return shapes.Members(*_header(at), self._with_profiles(at, members, query))

        return self._read(query, ask)

    @operation(
        "get_friends", "A player among friends", {200: shapes.Friends}, query=BoardQuery, body=PlayerIds, sent=IDS
    )
    def friends(self, request: Request, **path: Any) -> HttpResponse:
        query, player_id, friend_ids = self.query(BoardQuery), self.player_id, self._ids()

        def ask(at: Snapshot) -> shapes.Friends:
            circle = queries.friends(at, player_id, friend_ids)
            return shapes.Friends(*_header(at), self._with_profiles(at, circle, query, FriendMember))

        return self._read(query, ask)

    @operation(
        "get_distribution", "Players by band of score", {200: shapes.Distribution}, query=shapes.DistributionQuery
    )
    def distribution(self, request: Request, **path: Any) -> HttpResponse:
        query = self.query(shapes.DistributionQuery)
        return self._read(query, lambda at: shapes.Distribution(*_header(at), queries.distribution(at, query.bands)))
