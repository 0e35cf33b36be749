"""The top of one board as it would be after an import."""

from bisect import insort
from operator import mul
from typing import Any

from django.db.models.functions import Collate

from scores import rules
from scores.imports.report import Leader
from scores.models import StandingRow
from scores.rules import Result, Standing
from seasons.models import Season

SHOWN = 10
STANDING = ("score", "achieved_at", "event_id", "nonzero", "banned", "tiebreakers")


class TopTen:
    """Takes new results sorted by player, and walks the stored standings beside them, so it holds only ten."""

    def __init__(self, season: Season, board_id: str) -> None:
        self.season, self.board_id = season, board_id
        self._rules = season.board_rules.get(board_id)
        stored = StandingRow.objects.filter(season=season, board_id=board_id).order_by(Collate("player_id", "C"))
        rows = stored.values_list("player_id", *STANDING).iterator()
        self._stored = ((player, Standing(**dict(zip(STANDING, rest, strict=True)))) for player, *rest in rows)
        self._next = next(self._stored, None)
        self._current: tuple[str, Standing] | None = None
        self._best: list[tuple[list[Any], str, Standing]] = []

    def add(self, result: Result) -> None:
        player = result.player_id
        standing = self._current[1] if self._current and self._current[0] == player else self._move_to(player)
        columns = rules.columns(self._rules, result.tiebreakers)
        new = rules.fold(self._rules, standing, result.score, result.finished_at, result.event_id, columns)
        self._current = player, new

    def leaders(self) -> list[Leader]:
        self._move_to(None)
        orders = [order for order, _, _ in self._best]
        return [
            Leader(orders.index(order) + 1, player, self._rules.text(standing.score or 0), self._shown(standing))
            for order, player, standing in self._best
        ]

    def _shown(self, standing: Standing) -> str:
        return ", ".join(f"{name} {value}" for name, value in (self._rules.named(standing.tiebreakers) or {}).items())

    def _move_to(self, player: str | None) -> Standing:
        """Rank everyone before this player, or everyone, and give the player's stored standing."""
        if self._current:
            self._rank(*self._current)
        self._current = None
        while (stored := self._next) and (player is None or stored[0] <= player):
            self._next = next(self._stored, None)
            if stored[0] == player:
                return stored[1]
            self._rank(*stored)
        return Standing()

    def _rank(self, player: str, standing: Standing) -> None:
        if standing.shown_score is not None:
            order: list[Any] = list(map(mul, self._rules.signs, [standing.score, *(standing.tiebreakers or ())]))
            if self._rules.ties == "first_to_reach":
                order += [standing.achieved_at, player]
            insort(self._best, (order, player, standing))
            del self._best[SHOWN:]
