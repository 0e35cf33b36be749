"""The versioned reads."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property, partial
from typing import Any, TypeVar

from django.http import HttpResponse
from django.utils import timezone
from msgspec.structs import astuple
from rest_framework.request import Request

from leaderboard.api import shapes
from leaderboard.api.shapes import BoardMember, BoardQuery, FriendMember, PlayerIds
from leaderboard.index.ranks import Board, Member
from leaderboard.reads import queries, snapshots
from leaderboard.reads.snapshots import Snapshot
from scores.players.profiles import Card
from seasons import catalog
from seasons.api import bodies, cursors
from seasons.api.base import PublicApi, json_response
from seasons.api.batching import MAY_WAIT, WAIT, Item, Wait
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

T = TypeVar("T")


def _header(at: Snapshot) -> tuple[str, int, datetime, bool, int, int | None]:
    """Call it last: a region's total comes free with any other count."""
    return at.season.slug, at.version, at.as_of, at.stale, at.board.total(), at.revision


def _current_version(season_id: str) -> int:
    return snapshots.read(catalog.current(season_id, timezone.now()), None, None, lambda at: at.version)


def _top_page(board: Board, query: shapes.TopQuery, place: shapes.TopCursor | None) -> list[Member]:
    if place is None:
        return board.page_from(query.from_position or 1, query.limit)
    if place.last:
        return board.page(Member(*place.last), query.limit)
    first = max(1, place.before - query.limit)
    return board.page_from(first, place.before - first)


class Boards(PublicApi):
    tag = "boards"
    batched = {"rank": Item.PLAYER, "neighbors": Item.PLAYER, "top": Item.NOTHING, "distribution": Item.NOTHING}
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

    def _read(self, query: BoardQuery, question: Callable[[Snapshot], T]) -> T:
        if not self.place:
            self.check_named_for(query.version)
            self.check_named_for(query.min_version, "min_version")
            if query.version is not None and query.min_version is not None:
                raise Invalid("does not go with version. Send one of the two.", field="min_version")
        season, region = self.season, values.optional_identifier(query.region, "region")
        if not (wanted := query.version is None and query.min_version):
            return snapshots.read(season, query.version, region, question)

        def once_published(at: Snapshot) -> T:
            if at.version < wanted:
                raise Wait(season.slug, wanted, partial(_current_version, season.slug))
            return question(at)

        try:
            return snapshots.read(season, None, region, once_published)
        except Wait as wait:
            if self.request.META.get(MAY_WAIT):
                self.request.META[WAIT] = wait
                raise
        self.may_be_cached = False
        return snapshots.read(season, None, region, question)

    def _ids(self) -> list[str]:
        given = self.body(PlayerIds).player_ids
        self.count_ids(len(given))
        return values.player_ids(given)

    def _cards(self, at: Snapshot, members: list[Any]) -> dict[str, Card | None]:
        return queries.cards(at, members, ranked_only=not self.sees_every_profile)

    def _with_profiles(
        self, at: Snapshot, lists: list[list[Any]], query: BoardQuery, shape: Callable[..., Any] = BoardMember
    ) -> list[list[Any]]:
        if not query.include:
            return lists
        cards = self._cards(at, [member for members in lists for member in members])
        return [[shape(*astuple(member), cards.get(member.player_id)) for member in members] for members in lists]

    @operation(
        "get_top",
        "The board, from the top",
        {200: shapes.Top},
        query=shapes.TopQuery,
        answered={**MEMBERS, "next_cursor": None, "prev_cursor": None},
    )
    def top(self, request: Request, **path: Any) -> HttpResponse:
        query, place = self.query(shapes.TopQuery), self.place
        if place:
            for name in ("version", "region", "from_position"):
                if getattr(query, name) not in (None, getattr(place, name)):
                    raise Invalid(f"belongs to another {name}.", field="cursor")
                setattr(query, name, getattr(place, name))

        def ask(at: Snapshot) -> shapes.Top:
            members, total = _top_page(at.board, query, place), at.board.total()
            cursor = partial(shapes.TopCursor, at.season.slug, query.region, at.version)
            first = (members[0].position or 1) if members else total + 1
            more = earlier = None
            if members and members[-1].position != total:
                more = cursors.write("top", cursor(astuple(members[-1]), query.from_position))
            if first > 1:
                earlier = cursors.write("top", cursor(None, query.from_position, first))
            return shapes.Top(*_header(at), self._with_profiles(at, [members], query)[0], more, earlier)

        return json_response(self._read(query, ask))

    @operation(
        "get_rank",
        "A player's rank",
        {200: shapes.Rank},
        query=shapes.RankQuery,
        answered={**VERSIONED, **MIA, "top_percent": 0.4, "tier": "gold"},
    )
    def rank(self, request: Request, **path: Any) -> HttpResponse:
        query = self.query(shapes.RankQuery)
        self.may_be_cached = not query.pending

        def ask(player_ids: list[str], at: Snapshot) -> list[shapes.Rank]:
            members = at.board.members(player_ids)
            header, cards = _header(at), self._cards(at, members) if query.include else {}
            ranks = []
            for member, tier in zip(members, queries.tiers_of(at, members), strict=True):
                place = (member.player_id, member.score, member.rank, member.position, member.achieved_at)
                ranks.append(rank := shapes.Rank(*header, *place, queries.top_percent(at, member), tier))
                if query.pending:
                    rank.pending = queries.pending(at, member.player_id)
                if query.include:
                    rank.profile = cards.get(member.player_id)
            return ranks

        return self.answer_each(lambda player_ids: self._read(query, partial(ask, player_ids)))

    @operation(
        "get_neighbors",
        "A player and those round them",
        {200: shapes.Members},
        query=shapes.NeighborsQuery,
        answered=MEMBERS,
    )
    def neighbors(self, request: Request, **path: Any) -> HttpResponse:
        query = self.query(shapes.NeighborsQuery)

        def ask(player_ids: list[str], at: Snapshot) -> list[shapes.Members]:
            windows = at.board.around_each(player_ids, query.radius)
            return [shapes.Members(*_header(at), members) for members in self._with_profiles(at, windows, query)]

        return self.answer_each(lambda player_ids: self._read(query, partial(ask, player_ids)))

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
        player_ids, query = self._ids(), self.query(BoardQuery)

        def ask(at: Snapshot) -> shapes.Members:
            (members,) = self._with_profiles(at, [at.board.members(player_ids)], query)
            return shapes.Members(*_header(at), members)

        return json_response(self._read(query, ask))

    @operation(
        "get_friends", "A player among friends", {200: shapes.Friends}, query=BoardQuery, body=PlayerIds, sent=IDS
    )
    def friends(self, request: Request, **path: Any) -> HttpResponse:
        query, player_id, friend_ids = self.query(BoardQuery), self.player_id, self._ids()

        def ask(at: Snapshot) -> shapes.Friends:
            circle = queries.friends(at, player_id, friend_ids)
            return shapes.Friends(*_header(at), self._with_profiles(at, [circle], query, FriendMember)[0])

        return json_response(self._read(query, ask))

    @operation(
        "get_distribution", "Players by band of score", {200: shapes.Distribution}, query=shapes.DistributionQuery
    )
    def distribution(self, request: Request, **path: Any) -> HttpResponse:
        query = self.query(shapes.DistributionQuery)

        def ask(at: Snapshot) -> shapes.Distribution:
            bands = queries.distribution(at, query.bands)
            return shapes.Distribution(*_header(at), bands)

        return json_response(self._read(query, ask))
