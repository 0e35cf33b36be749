"""What a revision changed from the one before. It is read from the standings alone, so it holds no reason."""

from typing import NamedTuple

from leaderboard.models import Final
from scores.players import profiles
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
    name: str | None = None


class Amendment(NamedTuple):
    players: int
    changes: list[Change]  # the first MOST_LISTED

    @property
    def unlisted(self) -> int:
        return self.players - len(self.changes)


_amendments = SharedCache("amendment.1", Amendment, KEPT_SECONDS)


def of(final: Final) -> Amendment | None:
    if final.revision == 1:
        return None
    name = f"{final.season.uid}:{final.revision}:{final.sha256}"
    players, changes = _amendments.get(name) or _amendments.put(name, _load(final))
    # Names are not cached here, as they can be erased. Only ranked players' profiles are public.
    cards = profiles.cards([change.player_id for change in changes if change.new_score is not None])
    names = {player_id: (card.display_name or "").strip() for player_id, card in cards.items() if card}
    return Amendment(players, [change._replace(name=names.get(change.player_id)) for change in changes])


def _load(final: Final) -> Amendment:
    sign = -1 if final.season.order == "desc" else 1
    params = {"season": final.season_id, "revision": final.revision, "sign": sign, "limit": MOST_LISTED}
    found = raw_sql.rows(raw_sql.load("leaderboard.pages", "amendment"), params)
    return Amendment(found[0][0] if found else 0, [Change(*row[1:]) for row in found])
