"""Counts a player's results on a board with max_attempts. The writer holds the player's lock meanwhile."""

from collections.abc import Iterable

from msgspec.structs import replace

from scores.ledger import lookups, partitions
from scores.rules import Reply, Result
from seasons.boards import MAX_ATTEMPTS, Boards, standing_key
from seasons.common.errors import Problem


def attempts_used(limit: int) -> Problem:
    return Problem("attempts_used", f"has no attempt left: this board allows {limit:,}.", field="player_id")


class Attempts:
    def __init__(self, season_id: int, boards: Boards, lane_count: int | None = None) -> None:
        self.season_id = season_id
        self.lane_count = lane_count
        self.boards = boards
        self._events: dict[str, list[str]] = {}  # by standing, in order. A revoked result stays.

    def limit(self, result: Result) -> int | None:
        rules = self.boards.find(result.board_id)
        return rules.max_attempts if rules else None

    def load(self, results: Iterable[Result]) -> None:
        if keys := list({result.key for result in results if self.limit(result)} - self._events.keys()):
            count, arrays = self.lane_count or partitions.lane_count(self.season_id), lookups.of_keys(keys)
            found = lookups.rows(lookups.by_lane("attempts", self.season_id, count, arrays, most=str(MAX_ATTEMPTS)))
            self._events.update((standing_key(board_id, player), events) for board_id, player, events in found)

    def check(self, result: Result) -> None:
        if limit := self.limit(result):
            self.load([result])
            if self.used(result) >= limit:
                raise attempts_used(limit)

    def used(self, result: Result) -> int:
        return len(self._events[result.key])

    def use(self, result: Result) -> None:
        if result.key in self._events:
            self._events[result.key].append(result.event_id)

    def told(self, result: Result, reply: Reply) -> Reply:
        """The reply with `attempts_left`. A retry is told what its first reply said."""
        if not (limit := self.limit(result)) or reply.outcome == "forwarded":
            return reply
        events = self._events[result.key]
        used = events.index(result.event_id) + 1 if result.event_id in events else len(events)
        return replace(reply, attempts_left=max(0, limit - used))
