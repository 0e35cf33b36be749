"""How an operator names results. An event's id stands for it on every board, and `board/event` on that board alone."""

from collections.abc import Collection

from django.db.models import Q
from msgspec.structs import replace

from scores.corrections.parsing import CorrectionRequest
from scores.models import Entry
from seasons.boards import MAIN, split_key
from seasons.models import Season


def of(season: Season, board_id: str, event_id: str | None) -> set[str]:
    return {str(event_id)} if season.boards is None else {str(event_id), f"{board_id}/{event_id}"}


def candidates(names: Collection[str]) -> Q:
    """Selects every entry that these names may stand for. `of` then says which they do."""
    return Q(event_id__in={*names, *(name.partition("/")[2] for name in names)})


def find(season: Season, player_id: str, names: Collection[str]) -> list[Entry]:
    entries = Entry.objects.filter(candidates(names), season=season, player_id=player_id).order_by("id")
    return [entry for entry in entries if not of(season, entry.board_id, entry.event_id).isdisjoint(names)]


def revoke_on(board_id: str, event_ids: Collection[str], *, like: CorrectionRequest) -> CorrectionRequest:
    """A revoke with the player and the reason of `like`. Its id is the same each time, and differs by board."""
    if board_id == MAIN:
        return replace(like, params={"event_ids": sorted(event_ids)})
    params = {"event_ids": sorted(event_ids), "board_id": board_id}
    return replace(like, correction_id=f"{like.correction_id}:{board_id}", params=params)


def standing(key: str) -> str:
    """A standing's key in words: "mia", or "mia on track-1"."""
    board_id, player_id = split_key(key)
    return player_id if board_id == MAIN else f"{player_id} on {board_id}"
