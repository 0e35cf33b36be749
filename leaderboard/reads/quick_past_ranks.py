"""A past rank that starts from the current version or the final, so that only the entries in between are read."""

from bisect import bisect_left
from contextlib import suppress
from datetime import datetime
from functools import partial
from operator import mul
from typing import Any

from leaderboard.index.errors import IndexFailure
from leaderboard.reads import snapshots
from leaderboard.reads.snapshots import Snapshot
from scores.ledger import past_ranks
from scores.ledger.past_ranks import Counts, PastRank
from scores.models import Entry
from seasons.boards import BoardRules
from seasons.common.errors import Unavailable
from seasons.models import Season


def rank(season: Season, player_id: str, version: int, board_id: str) -> PastRank:
    """The same answer as `past_ranks.rank`. If the index is down, the ledger alone gives it."""

    def count_now(own: Entry | None) -> tuple[int, Counts] | None:
        with suppress(IndexFailure, Unavailable):
            return snapshots.read(season, None, None, lambda at: (at.version, _count(at.on(board_id), own)))
        return None

    return past_ranks.rank(season, player_id, version, board_id=board_id, count_now=count_now)


def _count(at: Snapshot, own: Entry | None) -> Counts:
    """Where a standing would lie on the board, found by a binary search over positions."""
    total = at.board.total()
    if own is None:
        return Counts(total, 0, 0)
    order = partial(_order, at.rules)

    def order_at(index: int) -> tuple[Any, ...]:
        (member,) = at.board.page_from(index + 1, 1)
        return order([member.score, *(member.tiebreakers or {}).values()], member.achieved_at, member.player_id)

    mine = order([own.new_score, *(own.new_tiebreakers or ())], own.new_achieved_at, own.player_id)
    before = bisect_left(range(total), mine, key=order_at)
    return Counts(total, bisect_left(range(before), mine[:1], key=order_at), before)


def _order(rules: BoardRules, columns: list[Any], achieved_at: datetime | None, player_id: str) -> tuple[Any, ...]:
    """It sorts as the board does. Its first item has the score and the tie-breakers."""
    return list(map(mul, rules.signs, columns)), rules.ties == "first_to_reach" and achieved_at, player_id
