"""What the ledger would say to each row, found out without writing."""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime

from scores import rules
from scores.imports import conflicts, staging
from scores.imports.external_sort import Staged
from scores.imports.report import ImportReport
from scores.ledger import archived, duplicates, partitions
from scores.ledger.duplicates import KnownResults
from scores.rules import Timing
from seasons import catalog, series
from seasons.common import raw_sql
from seasons.common.errors import Invalid, Problem
from seasons.models import Season, Series


class Precheck:
    """Takes the rows sorted by player and event_id, and puts their outcomes and faults in the report."""

    def __init__(self, target: Season | Series, report: ImportReport, now: datetime) -> None:
        self._report = report
        self._now = now
        self._routed = isinstance(target, Series)
        self._first: Staged | None = None  # of the rows with the current player and event_id
        self._ties = conflicts.LatestTies()
        if isinstance(target, Series):
            series.season_holding(target, now, now)  # Adds the current season if the scheduler is behind.
            self.seasons = series.by_start(target)
        else:
            self.seasons = [catalog.reload(target)]
            archived.check_not_archived(self.seasons[0].archived_at)

    def recorded(self, batch: list[Staged]) -> set[tuple[str, str]]:
        """The players and event ids that the rows' seasons have by now."""
        return {key for known in self._known(batch).values() for key in known.by_event}

    def _known(self, batch: list[Staged]) -> dict[int, KnownResults]:
        by_season = defaultdict(list)
        for row in batch:
            if season := self._season_of(row):
                by_season[season].append(staging.result_of(row, self._now))
        known = {}
        for season, results in by_season.items():
            found = raw_sql.results(*duplicates.query(season.pk, results)) if partitions.exist(season.pk) else []
            known[season.pk] = KnownResults(season, *found)
        return known

    def add(self, batch: list[Staged]) -> None:
        known = self._known(batch)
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
        if first is None or (first.player_id, first.event_id) != (row.player_id, row.event_id):
            if first and first.player_id != row.player_id:
                self.finish()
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
        if season.policy == "latest":
            self._ties.see(season.slug, row, self._now)
        if timing is Timing.LATE:
            return "held" if season.late_policy == "review" else "forwarded"
        return "accepted"


def _no_season(row: Staged) -> Problem:
    if row.finished_at:
        return Problem("season_not_open", "is before the series' first season.", field="finished_at")
    return Invalid("a series needs it to pick the season. Add the column, or give --finished-at.", field="finished_at")


def _changed_since(field: str) -> Problem:
    return Problem("event_conflict", f"was imported before with another {field}. Use a correction, or a new season.")
