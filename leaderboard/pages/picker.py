"""The ways to a season's other boards: the picker, a player's boards, and where an address without a board lands."""

import re
from typing import NamedTuple

from django.db.models import Q

from leaderboard.pages.query import Query
from leaderboard.reads import board_lists
from leaderboard.reads.snapshots import Snapshot
from seasons.boards import MAIN, Boards, sort_name
from seasons.common import paging
from seasons.models import BoardInUse

MOST = 24
MAX_WORDS = 8


class BoardLink(NamedTuple):
    board_id: str
    label: str
    link: str
    total: int
    rank: int | None = None  # that of a player
    score_text: str | None = None


class BoardLinks(NamedTuple):
    boards: list[BoardLink]
    more: str | None  # the address of the next ones


def label(boards: Boards, board_id: str) -> str:
    """A pattern's boards share its name, so their ids have to tell them apart."""
    if board_id == MAIN:
        return "Main board"
    name = boards.described(board_id).name
    return name if board_id in boards.listed or name == board_id else f"{name}: {board_id}"


def landing(at: Snapshot, query: Query) -> str | None:
    """The board to show in place of an empty `main`: the first of the player's, or else the first with players."""
    if query.board_id or at.season.boards is None or at.world.total():
        return None
    if query.player_id and (own := at.world.boards_of(query.player_id, "", "", 1).rows):
        return own[0]
    first = {board_id: at.world.sibling(board_id) for board_id in at.world.boards_in_use("", "", MOST)}
    at.world.members_on({board: [] for board in first.values()})
    return next((board_id for board_id, board in first.items() if board.total()), None)


def choices(at: Snapshot, query: Query) -> BoardLinks:
    """A page of the boards that match the picker's search. Many seasons never use `main`, so it is hidden if empty."""
    after = query.boards_after or None
    if query.board_search:
        board_ids, last = paging.page(lambda count: _matching(at, query, count), MOST, sort_name)
        views = [at.on(board_id) for board_id in board_ids]
        at.board.members_on({view.board: [] for view in views})
    else:
        views, last = board_lists.boards(at, after=after, limit=MOST)
    boards = at.season.board_rules
    found = [
        BoardLink(view.board_id, label(boards, view.board_id), query.on(view.board_id).link(), view.board.total())
        for view in views
        if view.board_id != MAIN or at.world.total()
    ]
    return BoardLinks(found, query.link(boards=query.board_search or "", boards_after=last) if last else None)


def _matching(at: Snapshot, query: Query, limit: int) -> list[str]:
    """Every word has to be a part of the board's id or of its name, whatever its case."""
    boards, words = at.season.board_rules, (query.board_search or "").casefold().split()[:MAX_WORDS]
    in_use = BoardInUse.objects.filter(season=at.season, epoch__lte=at.version, board_id__gt=query.boards_after)
    for word in words:
        named = [key[:-1] for key, entry in boards.listed.items() if key[-1] == "*" and word in _name(entry)]
        by_name = Q(board_id__regex=f"^({'|'.join(map(re.escape, named))})") if named else Q()
        in_use = in_use.filter(Q(board_id__icontains=word) | by_name)
    declared = [
        board_id
        for board_id in boards.declared
        if (not query.boards_after or sort_name(board_id) > query.boards_after)
        and all(word in f"{board_id} {label(boards, board_id)}".casefold() for word in words)
    ]
    by_pattern = in_use.exclude(board_id__in=boards.declared).order_by("board_id").values_list("board_id", flat=True)
    return sorted([*declared, *by_pattern[:limit]], key=sort_name)[:limit]


def _name(entry: dict[str, str]) -> str:
    return entry.get("name", "").casefold()


def of_player(at: Snapshot, player_id: str, query: Query) -> BoardLinks:
    """The player's places, other than the one on the board that is shown."""
    places, last = board_lists.ranks(at, player_id, after=query.ranks_after or None, limit=MOST)
    found = [
        BoardLink(
            view.board_id,
            label(at.season.board_rules, view.board_id),
            query.on(view.board_id).link(player=player_id),
            view.board.total(),
            member.rank,
            view.rules.text(member.score or 0),
        )
        for view, member in places
        if view.board_id != (query.board_id or MAIN)
    ]
    return BoardLinks(found, query.link(player=player_id, ranks_after=last) if last else None)
