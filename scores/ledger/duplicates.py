"""Recognises a result that was sent before, so that it gets its first reply again and is not counted twice.

Within a season, a result is known by its board, its player and its event_id. `series_duplicates.py` finds the period of
a series that already has a result.
"""

from collections import namedtuple
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from scores import rules
from scores.ledger import lookups
from scores.ledger.lookups import Lookup
from scores.rules import Reply, Result
from seasons.boards import Boards
from seasons.common.errors import Problem
from seasons.common.raw_sql import Row
from seasons.locks import LockedSeason
from seasons.models import Season

# The queries select these columns in this order.
_Entry = namedtuple(
    "_Entry",
    "player_id event_id score match_id finished_at time_sent sent_version "
    "new_score score_version epoch new_region board_id tiebreakers new_tiebreakers changed",
)
_CHANGED = (
    "(old_score, old_tiebreakers, old_achieved_at) IS DISTINCT FROM (new_score, new_tiebreakers, new_achieved_at)"
)
_COLUMNS = ", ".join([*_Entry._fields[:-1], _CHANGED])


def find(season_id: int, lane_count: int, results: Sequence[Result]) -> list[Lookup]:
    """What finds the `entries` and the `late` results for `KnownResults`. A writer sends it with its locks."""
    players = [result.player_id for result in results]
    keys = {"players": players, "boards": [r.board_id for r in results], "events": [r.event_id for r in results]}
    return [
        lookups.by_lane("known_events", season_id, lane_count, keys, columns=_COLUMNS),
        lookups.whole("known_late_results", season_id, {"players": players}),
    ]


class KnownResults:
    """The results that a season already has, each with its first reply."""

    def __init__(
        self,
        season: Season | LockedSeason,
        entries: Iterable[Row] = (),
        late: Iterable[Row] = (),
        *,
        boards: Boards | None = None,
    ) -> None:
        self.season = season
        self.boards = boards or Boards(season)
        found = self._from_entries(entries)
        # These come last, so that a held result repeats its first reply even after an operator has accepted it.
        for result, reply in late:
            found.append((msgspec.json.decode(result, type=Result), msgspec.json.decode(reply, type=Reply)))
        self.by_event = {(result.key, result.event_id): (result, reply) for result, reply in found}
        self._version_setters: dict[str, tuple[Result, Reply]] = {}

    def _from_entries(self, rows: Iterable[Row]) -> list[tuple[Result, Reply]]:
        found, slug = [], self.season.slug
        for e in map(_Entry._make, rows):
            board = self.boards.get(e.board_id)
            result = Result(
                event_id=e.event_id,
                player_id=e.player_id,
                score=e.score,
                match_id=e.match_id,
                finished_at=e.finished_at,
                time_sent=e.time_sent,
                sent_version=e.sent_version,
                board_id=e.board_id,
                tiebreakers=board.named(e.tiebreakers),
            )
            standing = (e.new_score, e.score_version, e.epoch, e.new_region)
            shown = board.named(e.new_tiebreakers) or UNSET
            reply = Reply("accepted", False, e.changed, slug, e.player_id, *standing, e.board_id, shown)
            found.append((result, reply))
        return found

    def load_version_setters(self, players: set[str]) -> None:
        """Load the result that gave each standing its score_version. A best_score can repeat it under a new id."""
        if players:
            season = self.season
            keys = lookups.of_keys(players)
            rows = lookups.rows(lookups.by_lane("version_setters", season.id, season.lanes, keys, columns=_COLUMNS))
            self._version_setters = {result.key: (result, reply) for result, reply in self._from_entries(rows)}

    def add(self, result: Result, reply: Reply) -> None:
        """Remember a result of the current batch, as a later one in the batch may repeat it."""
        key = result.key
        self.by_event[key, result.event_id] = pair = (result, reply)
        if reply.outcome == "accepted":
            self._version_setters[key] = pair

    def conflicting_field(self, result: Result) -> str | None:
        original, _ = self.by_event.get((result.key, result.event_id), (None, None))
        return difference(original, result) if original else None

    def first_reply(self, result: Result) -> Reply | None:
        """The first reply if this is a retry, or None if it is a new result with a valid score. Otherwise it raises.

        A retry is recognised before any rule is checked, as the season's rules may have changed since.
        """
        field = None
        if first := self.by_event.get((result.key, result.event_id)):
            original, reply = first
            if not (field := difference(original, result)):
                return replace(reply, duplicate=True)
        board = self.boards.get(result.board_id)
        rules.check_range(board, result)
        rules.columns(board, result.tiebreakers)
        if field:
            raise event_conflict(field)
        if result.sent_version is not None and (last := self._version_setters.get(result.key)):
            setter, reply = last
            best = reply if setter.sent_version is None else setter
            same = (best.score, best.tiebreakers or None) == (result.score, result.tiebreakers)
            if same and reply.score_version == result.sent_version:
                return replace(reply, duplicate=True)
        return None


def difference(first: Result, again: Result) -> str | None:
    """The field in which two results with the same event_id differ, or None if the second is a retry."""
    if first.score != again.score:
        return "score"
    if first.tiebreakers != again.tiebreakers:
        return "tiebreakers"
    if first.match_id != again.match_id:
        return "match_id"
    if first.sent_version != again.sent_version:
        return "score_version"
    if first.time_sent and again.time_sent and first.finished_at != again.finished_at:
        return "finished_at"
    return None


def event_conflict(field: str) -> Problem:
    return Problem("event_conflict", f"was already sent with another {field}. Use a new event_id.", field="event_id")
