"""The versioned reads of one board."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from django.http import HttpResponse
from msgspec.structs import asdict
from rest_framework.request import Request

from leaderboard.api import shapes
from leaderboard.api.shapes import BoardMember, BoardQuery, FriendMember, PlayerIds
from leaderboard.api.versioned import VersionedApi
from leaderboard.index.ranks import Board, Member
from leaderboard.reads import details, queries
from leaderboard.reads.snapshots import Snapshot
from seasons.api import bodies, cursors
from seasons.api.base import json_response
from seasons.api.batching import Asked, Item
from seasons.api.schema import operation
from seasons.boards import MAIN
from seasons.common import values
from seasons.common.errors import Problem

IDS = {"player_ids": ["mia", "zed"]}
VERSIONED = {
    "season_id": "s1",
    "leaderboard_version": 42,
    "as_of": "2027-01-09T18:00:01Z",
    "stale": False,
    "total_players": 250,
    "revision": None,
    "board_id": "main",
    "region": None,
}
MIA = {"player_id": "mia", "score": 1200, "rank": 1, "position": 1, "achieved_at": "2027-01-09T17:59:58Z"}
MEMBERS = {**VERSIONED, "members": [MIA]}

T = TypeVar("T")


def _reply(shape: Callable[..., T], at: Snapshot, *fields: object, **named: object) -> T:
    """Call it last: a board's total comes free with any other count."""
    header: tuple[str, int, datetime, bool] = at.season.slug, at.version, at.as_of, at.stale
    return shape(*header, at.board.total(), at.revision, *fields, board_id=at.board_id, region=at.region, **named)


def _top_page(board: Board, query: shapes.TopQuery, place: shapes.TopCursor | None) -> list[Member]:
    if place is None:
        return board.page_from(query.from_position or 1, query.limit)
    if place.last:
        return board.page(Member(*place.last, tiebreakers=place.tiebreakers), query.limit)
    first = max(1, place.before - query.limit)
    return board.page_from(first, place.before - first)


def _board(at: Snapshot, board_id: str | None, query: BoardQuery) -> Snapshot:
    view = at.on(board_id or query.board_id or MAIN)
    if query.include and "metadata" in query.include:
        details.check_metadata_is_shown(view.rules)
    return view


class Boards(VersionedApi):
    batched = {"rank": Item.PLAYER, "neighbors": Item.PLAYER, "top": Item.NOTHING, "distribution": Item.NOTHING}
    body_limits = {"lookup": bodies.LARGE, "friends": bodies.LARGE}
    cursor_shapes = {"top": shapes.TopCursor}

    def _answer(self, query: BoardQuery, question: Callable[[Snapshot], object]) -> HttpResponse:
        return json_response(self.read(query, lambda at: question(_board(at, None, query))))

    def _answer_each(
        self,
        query: BoardQuery,
        fetch: Callable[[Board, dict[Board, list[str]]], list[T]],
        replies: Callable[[Snapshot, T], Sequence[object]],
    ) -> HttpResponse:
        """Merged requests may name different boards. One `fetch` serves them all, and gives a part for each board."""

        def ask(items: list[Asked], at: Snapshot) -> list[object]:
            players: dict[str | None, list[str]] = defaultdict(list)
            for player_id, board_id in items:
                players[board_id].append(player_id)
            views: dict[str | None, Snapshot] = {}
            answers: dict[str | None, Iterator[object]] = {}
            for board_id, ids in players.items():
                try:
                    views[board_id] = _board(at, board_id, query)
                except Problem as problem:
                    answers[board_id] = iter([problem.detached()] * len(ids))
            parts = fetch(at.board, {view.board: players[board_id] for board_id, view in views.items()})
            for (board_id, view), part in zip(views.items(), parts, strict=True):
                answers[board_id] = iter(replies(view, part))
            return [next(answers[board_id]) for _, board_id in items]

        return self.answer_each(lambda items: self.read(query, partial(ask, items)))

    def _ids(self) -> list[str]:
        given = self.body(PlayerIds).player_ids
        self.count_ids(len(given))
        return values.player_ids(given)

    def _shown(
        self, at: Snapshot, lists: list[list[Any]], query: BoardQuery, shape: Callable[..., Any] = BoardMember
    ) -> list[list[Any]]:
        cards = self.add_details(at, [member for members in lists for member in members], query.include)
        if cards is None:
            return lists
        return [
            [shape(**asdict(member), profile=cards.get(member.player_id)) for member in members] for members in lists
        ]

    @operation(
        "get_top",
        "The board, from the top",
        {200: shapes.Top},
        query=shapes.TopQuery,
        answered={**MEMBERS, "next_cursor": None, "prev_cursor": None},
    )
    def top(self, request: Request, **path: Any) -> HttpResponse:
        query, place = self.query(shapes.TopQuery), self.place
        self.follow_cursor(query, "version", "region", "from_position", "board_id")

        def ask(at: Snapshot) -> shapes.Top:
            members, total = _top_page(at.board, query, place), at.board.total()
            pinned = (at.season.slug, query.region, at.version)
            cursor = partial(shapes.TopCursor, *pinned, from_position=query.from_position, board_id=at.board_id)
            first = (members[0].position or 1) if members else total + 1
            more = earlier = None
            if members and (last := members[-1]).position != total:
                place_of_last: Any = last.place()
                more = cursors.write("top", cursor(place_of_last, tiebreakers=last.tiebreakers or None))
            if first > 1:
                earlier = cursors.write("top", cursor(None, before=first))
            return _reply(shapes.Top, at, self._shown(at, [members], query)[0], more, earlier)

        return self._answer(query, ask)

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
        if query.pending:
            self.check_own_player("pending")

        def replies(at: Snapshot, members: list[Member]) -> list[shapes.Rank]:
            cards, ranks = self.add_details(at, members, query.include), []
            for member, tier in zip(members, queries.tiers_of(at, members), strict=True):
                share = queries.top_percent(at, member)
                ranks.append(rank := _reply(shapes.Rank, at, *member.place(), share, tier, **member.details()))
                if query.pending:
                    rank.pending = queries.pending(at, member.player_id)
                if cards is not None:
                    rank.profile = cards.get(member.player_id)
            return ranks

        return self._answer_each(query, lambda board, asked: board.members_on(asked), replies)

    @operation(
        "get_neighbors",
        "A player and those round them",
        {200: shapes.Members},
        query=shapes.NeighborsQuery,
        answered=MEMBERS,
    )
    def neighbors(self, request: Request, **path: Any) -> HttpResponse:
        query = self.query(shapes.NeighborsQuery)

        def replies(at: Snapshot, windows: list[list[Member]]) -> list[shapes.Members]:
            return [_reply(shapes.Members, at, members) for members in self._shown(at, windows, query)]

        return self._answer_each(query, lambda board, asked: board.around_on(asked, query.radius), replies)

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
            (members,) = self._shown(at, [at.board.members(player_ids)], query)
            return _reply(shapes.Members, at, members)

        return self._answer(query, ask)

    @operation(
        "get_friends", "A player among friends", {200: shapes.Friends}, query=BoardQuery, body=PlayerIds, sent=IDS
    )
    def friends(self, request: Request, **path: Any) -> HttpResponse:
        query, player_id, friend_ids = self.query(BoardQuery), self.player_id, self._ids()

        def ask(at: Snapshot) -> shapes.Friends:
            circle = queries.friends(at, player_id, friend_ids)
            return _reply(shapes.Friends, at, self._shown(at, [circle], query, FriendMember)[0])

        return self._answer(query, ask)

    @operation(
        "get_distribution", "Players by band of score", {200: shapes.Distribution}, query=shapes.DistributionQuery
    )
    def distribution(self, request: Request, **path: Any) -> HttpResponse:
        query = self.query(shapes.DistributionQuery)

        def ask(at: Snapshot) -> shapes.Distribution:
            bands = queries.distribution(at, query.bands)
            return _reply(shapes.Distribution, at, bands)

        return self._answer(query, ask)
