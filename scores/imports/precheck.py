"""What the ledger would say to each row, found out without writing."""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime

from scores import rules
from scores.imports import conflicts, staging
from scores.imports.external_sort import Staged
from scores.imports.report import ImportReport
from scores.imports.top_ten import TopTen
from scores.ledger import archived, duplicates, lookups, partitions
from scores.ledger.attempts import Attempts, attempts_used
from scores.ledger.duplicates import KnownResults
from scores.rules import Result, Timing
from seasons import catalog, series
from seasons.boards import MAIN, Boards, split_key
from seasons.common.errors import Invalid, Problem
from seasons.models import Season, Series


class Precheck:
    """Takes the rows sorted by player, event_id and board, and puts their outcomes and faults in the report."""

    def __init__(self, target: Season | Series, report: ImportReport, now: datetime) -> None:
        self._report = report
        self._now = now
        self._routed = isinstance(target, Series)
        self._boards = Boards(target)
        self._first: Staged | None = None  # of the rows with the current player, event_id and board
        self._used: dict[tuple[int, str], int] = {}  # attempts, by season and standing
        self._top: TopTen | None = None
        self._ties = conflicts.LatestTies()
        if isinstance(target, Series):
            series.season_holding(target, now, now)  # Adds the current season if the scheduler is behind.
            self.seasons = series.by_start(target)
        else:
            self.seasons = [catalog.reload(target)]
            archived.check_not_archived(self.seasons[0].archived_at)
        listed = (board for s in self.seasons for board in (s.board_rules.main, *s.board_rules.entries))
        self._limits_attempts = any(board.max_attempts for board in listed)

    def show_top_for(self, row: Staged) -> None:
        """Have the report show the top of this row's board. Call it before `add`."""
        season = self._season_of(row)
        if season and season.board_rules.find(row.board_id):
            self._top = TopTen(season, row.board_id)

    def recorded(self, batch: list[Staged]) -> set[tuple[str, str]]:
        """The standings' keys and event ids that the rows' seasons have by now."""
        return {key for known in self._known(batch).values() for key in known.by_event}

    def _by_season(self, batch: list[Staged]) -> dict[Season, list[Result]]:
        by_season = defaultdict(list)
        for row in batch:
            if season := self._season_of(row):
                by_season[season].append(staging.result_of(row, self._now))
        return by_season

    def _known(self, batch: list[Staged]) -> dict[int, KnownResults]:
        known = {}
        for season, results in self._by_season(batch).items():
            asked = duplicates.find(season.pk, season.lanes, results) if partitions.exist(season.pk) else []
            known[season.pk] = KnownResults(season, *lookups.run(asked))
        return known

    def add(self, batch: list[Staged]) -> None:
        known = self._known(batch)
        self._load_attempts(batch)
        for row in batch:
            season = self._season_of(row)
            if self._repeats_a_row(row):
                continue
            try:
                if season is None:
                    raise _no_season(row)
                self._report.count(self._outcome(season, row, known[season.pk]))
            except Problem as problem:
                self._report.refuse(staging.fault(row.line, row.player_id, problem.detail))

    def finish(self) -> None:
        self._end_player()
        if self._top and self._report.ok:
            board = "" if self._top.board_id == MAIN else f", board {self._top.board_id}"
            self._report.top_of = self._top.season.slug + board
            self._report.top = self._top.leaders()

    def _load_attempts(self, batch: list[Staged]) -> None:
        """Only the player whose rows go on from the last batch has to be remembered."""
        self._used = {key: n for key, n in self._used.items() if split_key(key[1])[1] == batch[0].player_id}
        for season, results in self._by_season(batch).items() if self._limits_attempts else ():
            attempts = Attempts(season.pk, season.board_rules, season.lanes)
            limited = [result for result in results if attempts.limit(result)]
            if exists := partitions.exist(season.pk):
                attempts.load(limited)
            for result in limited:
                self._used.setdefault((season.pk, result.key), attempts.used(result) if exists else 0)

    def _use_attempt(self, season: Season, result: Result, limit: int) -> None:
        if self._used[season.pk, result.key] >= limit:
            raise attempts_used(limit)
        self._used[season.pk, result.key] += 1

    def _end_player(self) -> None:
        for fault in self._ties.end_of_player():
            self._report.refuse(fault)

    def _season_of(self, row: Staged) -> Season | None:
        if not self._routed:
            return self.seasons[0]
        if row.finished_at is None:
            return None
        started = bisect_right(self.seasons, row.finished_at, key=lambda season: season.starts_at or self._now)
        return self.seasons[started - 1] if started else None

    def _repeats_a_row(self, row: Staged) -> bool:
        first = self._first
        if first is None or (first.key, first.event_id) != (row.key, row.event_id):
            if first and first.player_id != row.player_id:
                self._end_player()
            self._first = row
            return False
        if fault := conflicts.reused_id(first, row, self._now):
            self._report.refuse(fault)
        else:
            self._report.count("duplicates")
        return True

    def _outcome(self, season: Season, row: Staged, known: KnownResults) -> str:
        """Make the checks of `BatchDecider.decide`. A repeat comes first, so a second run passes after the close."""
        archived.check_not_archived(season.archived_at)
        result = staging.result_of(row, self._now)
        if field := known.conflicting_field(result):
            raise duplicates.event_conflict(field) if row.line else _changed_since(field)
        if known.first_reply(result):
            return "duplicates"
        timing = rules.check_timing(season, result, self._now)
        board, read_by = season.board_rules.get(row.board_id), self._boards.find(row.board_id)
        if read_by and read_by.decimals != board.decimals:
            raise Invalid(f"{season.slug} has other decimals than its series. Import into that season.", field="score")
        if board.policy == "latest":
            self._ties.see(season.slug, row, self._now)
        if timing is Timing.LATE:
            return "held" if season.late_policy == "review" else "forwarded"
        if board.max_attempts:
            self._use_attempt(season, result, board.max_attempts)
        if self._top and (season, row.board_id) == (self._top.season, self._top.board_id):
            self._top.add(result)
        return "accepted"


def _no_season(row: Staged) -> Problem:
    if row.finished_at:
        return Problem("season_not_open", "is before the series' first season.", field="finished_at")
    return Invalid("a series needs it to pick the season. Add the column, or give --finished-at.", field="finished_at")


def _changed_since(field: str) -> Problem:
    return Problem("event_conflict", f"was imported before with another {field}. Use a correction, or a new season.")
