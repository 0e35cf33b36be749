"""The lists of boards on the pages of a season, a final and a player. Their ids come from PostgreSQL."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Count, Q
from django.http import HttpRequest

from leaderboard.index.ranks import Member
from leaderboard.reads import board_lists, queries
from leaderboard.reads.snapshots import Snapshot
from scores.corrections.parsing import CorrectionRequest
from scores.models import StandingRow
from scores.models.corrections import PLAYER_WIDE
from seasons.boards import MAIN, BoardRules, listed_as, sort_name
from seasons.common import paging, values
from seasons.models import BoardInUse, Season

SHOWN = 10
SUGGESTED = 1000


class Place(NamedTuple):
    member: Member
    total: int
    tier: str | None


def query_board(request: HttpRequest, season: Season, default: str = MAIN) -> BoardRules:
    return season.board_rules.described(request.GET.get("board_id") or default)


def query_text(request: HttpRequest, name: str) -> str:
    return values.text(request.GET.get(name, ""), name, 200).strip()


def _page(board_ids: Sequence[str], after: str) -> paging.Page[str, str]:
    ordered = sorted(
        (board_id for board_id in set(board_ids) if not after or sort_name(board_id) > after), key=sort_name
    )
    return paging.page(lambda _: ordered, SHOWN, sort_name)


def _listed_matching(season: Season, text: str) -> list[str]:
    rules = season.board_rules
    named = {MAIN: "", **{key: entry.get("name", "") for key, entry in rules.listed.items()}}
    return [key for key in rules.declared if text.casefold() in f"{key} {named[key]}".casefold()]


def of_season(request: HttpRequest, season: Season) -> paging.Page[BoardRules, str]:
    """The boards that have the query's text anywhere in their id or name."""
    if season.boards is None:
        return paging.Page([])
    text, after = query_text(request, "boards_q"), query_text(request, "boards_after")
    in_use = BoardInUse.objects.filter(season=season, board_id__icontains=text, board_id__gt=after)
    played = in_use.order_by("board_id").values_list("board_id", flat=True)[: SHOWN + 1]
    board_ids, last = _page([*_listed_matching(season, text), *played], after)
    return paging.Page([season.board_rules.described(board_id) for board_id in board_ids], last)


def of_player(
    request: HttpRequest, season: Season, player_id: str, among: Collection[str] = ()
) -> paging.Page[StandingRow, str]:
    """The player's standings on the boards where they have had a score, even if it was revoked."""
    text, after = query_text(request, "boards_q"), query_text(request, "boards_after")
    matching = Q(board_id__icontains=text) | Q(board_id__in=_listed_matching(season, text))
    own = StandingRow.objects.filter(matching, season=season, player_id=player_id, score_version__gt=0)
    own = own.filter(board_id__in=among) if among else own
    others = own.filter(board_id__gt=after).exclude(board_id=MAIN).order_by("board_id")[: SHOWN + 1]
    rows = {row.board_id: row for row in (*own.filter(board_id=MAIN), *others)}
    board_ids, last = _page(list(rows), after)
    return paging.Page([rows[board_id] for board_id in board_ids], last)


def in_final(snapshot: Snapshot, player_id: str, text: str = "", after: str = "") -> paging.Page[StandingRow, str]:
    """The same for an archived season, whose standings are gone. `text` is the start of an id."""
    found, last = board_lists.ranks(snapshot, player_id, prefix=text, after=after or None, limit=SHOWN)
    return paging.Page([StandingRow(board_id=view.board_id, score=member.score) for view, member in found], last)


def totals(snapshot: Snapshot, boards: Sequence[BoardRules]) -> dict[str, int]:
    views = [snapshot.on(board.board_id) for board in boards]
    snapshot.board.members_on({view.board: [] for view in views})  # It counts them all in one round trip.
    return {view.board_id: view.world.total() for view in views}


def places(snapshot: Snapshot, player_id: str, rows: Sequence[StandingRow]) -> dict[str, Place]:
    views = [snapshot.on(row.board_id) for row in rows]
    members = snapshot.board.members_on({view.board: [player_id] for view in views})
    return {
        view.board_id: Place(member, view.world.total(), queries.tier(view, member))
        for view, (member,) in zip(views, members, strict=True)
    }


def suggestions(season: Season) -> list[str]:
    """The ids that a form's board field offers. Any other can be typed."""
    if season.boards is None:
        return []
    played = BoardInUse.objects.filter(season=season).order_by("board_id").values_list("board_id", flat=True)
    return sorted({*season.board_rules.declared, *played[:SUGGESTED]}, key=sort_name)


def reach(season: Season, batch: Sequence[CorrectionRequest]) -> dict[str, int]:
    """For the players of bans and moves, the number of boards on which each has a score."""
    players = [asked.player_id for asked in batch if asked.kind in PLAYER_WIDE]
    if season.boards is None or not players:
        return {}
    scored = StandingRow.objects.filter(season=season, player_id__in=players).exclude(score=None)
    return dict.fromkeys(players, 0) | dict(scored.values_list("player_id").annotate(Count("board_id")))


def entry_of(season: Season, board_id: str) -> str | None:
    """The listed id or pattern that gives a board its rules."""
    return listed_as(season.board_rules.listed, board_id) if board_id != MAIN else None
