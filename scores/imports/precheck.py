"""What the ledger would say to each row, found out without writing."""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime

import msgspec

from scores import rules
from scores.imports import conflicts, staging
from scores.imports.external_sort import Staged
from scores.imports.report import ImportReport
from scores.ledger import archived, partitions
from scores.rules import Result, Timing
from seasons import catalog, series
from seasons.common import raw_sql
from seasons.common.errors import Invalid, Problem
from seasons.models import Season, Series

Known = dict[tuple[str, str], Result]


class Precheck:
    """Takes the rows in the spool's order, and puts their outcomes and faults in the report."""

    def __init__(self, target: Season | Series, report: ImportReport, now: datetime) -> None:
        self._report = report
        self._now = now
        self._routed = isinstance(target, Series)
        self._first: Staged | None = None  # of the rows with the current player and event_id
        self._ties = conflicts.LatestTies()
        if isinstance(target, Series):
            series.season_holding(target, now, now)  # Adds the current season if the scheduler is behind.
            self._seasons = list(target.seasons.select_related("series").order_by("id"))
        else:
            self._seasons = [catalog.reload(target)]
            archived.check_not_archived(self._seasons[0].archived_at)

    @property
    def seasons(self) -> list[Season]:
        return self._seasons

    def recorded(self, batch: list[Staged]) -> set[tuple[str, str]]:
        """The players and event ids that the rows' seasons have by now."""
        return {key for known in self._known(batch).values() for key in known}

    def _known(self, batch: list[Staged]) -> dict[int, Known]:
        by_season = defaultdict(list)
        for row in batch:
            if season := self._season_of(row):
                by_season[season.pk].append(row)
        return {season_id: _recorded(season_id, rows) for season_id, rows in by_season.items()}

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
            return self._seasons[0]
        if row.finished_at is None:
            return None
        started = bisect_right(self._seasons, row.finished_at, key=lambda season: season.starts_at or self._now)
        return self._seasons[started - 1] if started else None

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

    def _outcome(self, season: Season, row: Staged, known: Known) -> str:
        """In the ledger's order: a repeat comes before every rule, so a second run passes even after the close."""
        archived.check_not_archived(season.archived_at)
        result = staging.result_of(row, self._now)
        if first := known.get((row.player_id, row.event_id)):
            if field := rules.difference(first, result):
                raise rules.event_conflict(field) if row.line else _changed_since(field)
            return "duplicates"
        rules.check_range(season, result)
        timing = rules.timing(season, result, self._now)
        if timing is Timing.EARLY:
            raise rules.not_open(season)
        if timing is Timing.LATE and season.late_policy == "reject":
            raise rules.closed(season)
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


def _recorded(season_id: int, rows: list[Staged]) -> Known:
    """The results that the season already has under these rows' event ids, held and forwarded ones included."""
    if not partitions.exist(season_id):
        return {}
    players = raw_sql.text_array(row.player_id for row in rows)
    params = {"players": players, "event_players": players, "events": raw_sql.text_array(row.event_id for row in rows)}
    entries, late = raw_sql.results(partitions.sql("known_events", season_id), params)
    columns = ("player_id", "event_id", "score", "match_id", "finished_at", "time_sent", "sent_version")
    results = [Result(**dict(zip(columns, entry, strict=False))) for entry in entries]
    results += [msgspec.json.decode(sent, type=Result) for sent, _ in late]
    return {(result.player_id, result.event_id): result for result in results}
