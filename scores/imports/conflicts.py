"""Finds rows that are each valid but contradict each other. Both checks need the rows sorted by player."""

from datetime import datetime
from typing import NamedTuple

from scores.imports import staging
from scores.imports.external_sort import Staged
from scores.imports.rows import Fault, shown
from scores.ledger import duplicates


def reused_id(first: Staged, again: Staged, now: datetime) -> Fault | None:
    field = duplicates.difference(staging.result_of(first, now), staging.result_of(again, now))
    if field is None:
        return None
    if not again.line:
        return staging.fault(0, again.player_id, f"the {field} changed while it was read; stop the writers first")
    return Fault(
        again.line,
        f"event_id {shown(again.event_id)} is on line {first.line} too, for the same player with another {field}; "
        "give each result its own",
    )


class Newest(NamedTuple):
    time: datetime
    row: Staged
    rival: Staged | None = None


class LatestTies:
    """Under `latest`, finds a player whose last result would be chosen by a hash or by the clock."""

    def __init__(self) -> None:
        self._by_board: dict[tuple[str, str], Newest] = {}

    def see(self, season_id: str, row: Staged, now: datetime) -> None:
        board = (season_id, row.board_id)
        time, newest = row.finished_at or now, self._by_board.get(board)
        if newest is None or time > newest.time:
            self._by_board[board] = Newest(time, row)
        elif time == newest.time and row.run != newest.row.run and (row.derived or not row.finished_at):
            self._by_board[board] = newest._replace(rival=row)

    def end_of_player(self) -> list[Fault]:
        tied = [sorted((row.line, rival.line)) for _, row, rival in self._by_board.values() if rival]
        self._by_board.clear()
        return [
            Fault(
                later,
                f"this season keeps a player's latest result, and no time tells this one from that on line {earlier}; "
                "give each its own finished_at, or delete the older",
            )
            for earlier, later in tied
        ]
