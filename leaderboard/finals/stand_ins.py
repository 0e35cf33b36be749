"""Hides the erased players of a final from callers who have no key. Their places stay, under stand-in ids."""

from collections.abc import Collection, Sequence
from typing import Protocol

from django.db.models import Exists, OuterRef
from django.utils.crypto import salted_hmac
from msgspec import UnsetType

from leaderboard.index.boards import Board
from scores.corrections import redaction
from scores.models import GlobalCorrection
from seasons.models import Season

NAME = "Erased player"


class Line(Protocol):
    player_id: str
    erased: bool | UnsetType


class StandIns:
    """One request's stand-ins. A player's is the same throughout a season, and cannot be matched across seasons."""

    def __init__(self, season: Season) -> None:
        self.season = season
        self.real_ids: dict[str, str] = {}  # of the stand-ins that this request has been shown

    def erased(self, player_ids: Collection[str]) -> dict[str, int]:
        """Those who are erased, each with the number of an erasure of theirs."""
        erasures = redaction.erased_since_cutoff(self.season).filter(player_id__in=player_ids)
        return dict(erasures.values_list("player_id", "pk"))

    def player_of(self, erasure: int) -> str:
        return redaction.erased_since_cutoff(self.season).get(pk=erasure).player_id

    def of(self, player_ids: Collection[str]) -> dict[str, str]:
        """The stand-in of each one who is erased."""
        found = {player_id: self._stand_in(player_id) for player_id in self.erased(player_ids)}
        self.real_ids.update({stand_in: player_id for player_id, stand_in in found.items()})
        return found

    def hide(self, lines: Sequence[Line]) -> None:
        found = self.of({line.player_id for line in lines})
        for line in lines:
            if line.player_id in found:
                line.player_id, line.erased = found[line.player_id], True

    def to_look_up(self, player_ids: Collection[str]) -> dict[str, str]:
        """The id under which each is stored. An erased player's own id is left out, so that it finds nobody."""
        erased = self.erased(player_ids)
        return {asked: self.real_ids.get(asked, asked) for asked in player_ids if asked not in erased}

    def whose_seats_show(self, player_ids: Collection[str], board: Board) -> set[str]:
        """An erasure before the cutoff leaves only a seat. It shows if the player has started afresh on the board."""
        since_cutoff = Exists(redaction.erased_since_cutoff(self.season).filter(pk=OuterRef("pk")))
        erasures = GlobalCorrection.objects.filter(kind=GlobalCorrection.Kind.ERASE, player_id__in=player_ids)
        found = list(erasures.values_list("player_id", since_cutoff))
        hidden = {player_id for player_id, is_since_cutoff in found if is_since_cutoff}
        if earlier := list({player_id for player_id, _ in found} - hidden):
            hidden |= {member.player_id for member in board.members(earlier) if not member.rank}
        return set(player_ids) - hidden

    def _stand_in(self, player_id: str) -> str:
        return f"erased-{salted_hmac(f'stand-in:{self.season.uid}', player_id, algorithm='sha256').hexdigest()[:24]}"
