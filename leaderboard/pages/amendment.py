"""What a revision changed from the one before. It is read from the standings alone, so it holds no reason."""

from typing import NamedTuple

from leaderboard.finals import revisions
from leaderboard.finals.stand_ins import NAME, StandIns
from leaderboard.models import Final
from scores.players import profiles
from seasons.boards import MAIN
from seasons.common import raw_sql
from seasons.common.shared_cache import SharedCache

MOST_LISTED = 10
KEPT_SECONDS = 3600  # A revision never changes.


class Change(NamedTuple):
    """A score is None where the player was not on the board."""

    player_id: str
    old_score: int | None
    new_score: int | None
    old_tier: str | None
    new_tier: str | None
    tiebreakers_changed: bool
    changed_move: str | None  # in a league, if the new one differs
    name: str | None = None
    erased: bool = False


class Amendment(NamedTuple):
    players: int
    changes: list[Change]  # the first MOST_LISTED

    @property
    def unlisted(self) -> int:
        return self.players - len(self.changes)


_amendments = SharedCache("amendment.4", Amendment, KEPT_SECONDS)
_changed_boards = SharedCache("changed_boards.1", list[str], KEPT_SECONDS)


def of(final: Final, board_id: str = MAIN) -> Amendment | None:
    if final.revision == 1:
        return None
    name = f"{_name(final)}:{board_id}"
    if not (found := _amendments.get(name)):
        found = _load(final, board_id)
        if found.players or board_id == MAIN:  # A visitor can make up any number of a pattern's boards.
            _amendments.put(name, found)
    players, changes = found
    # Names are not cached here, as they can be erased. Only ranked players' profiles are public.
    cards = profiles.cards([change.player_id for change in changes if change.new_score is not None])
    names = {player_id: (card.display_name or "").strip() for player_id, card in cards.items() if card}
    hidden = StandIns(final.season).of([change.player_id for change in changes])
    shown = [
        change._replace(player_id=hidden[change.player_id], name=NAME, erased=True)
        if change.player_id in hidden
        else change._replace(name=names.get(change.player_id))
        for change in changes
    ]
    return Amendment(players, shown)


def changed_boards(final: Final) -> list[str]:
    """The first boards that the revision changed. One more than MOST_LISTED shows that there are others."""
    if final.revision == 1 or final.season.boards is None:
        return []
    if (found := _changed_boards.get(_name(final))) is not None:
        return found
    before = revisions.get(final.season, final.revision - 1)
    return _changed_boards.put(_name(final), revisions.changed_boards(before, final, limit=MOST_LISTED + 1))


def _name(final: Final) -> str:
    return f"{final.season.uid}:{final.revision}:{final.sha256}"


def _load(final: Final, board_id: str) -> Amendment:
    sign = final.season.board_rules.get(board_id).signs[0]
    params = {"season": final.season_id, "revision": final.revision, "sign": sign, "limit": MOST_LISTED}
    found = raw_sql.rows(raw_sql.load("leaderboard.pages", "amendment"), {**params, "board": board_id})
    return Amendment(found[0][0] if found else 0, [Change(*row[1:]) for row in found])
