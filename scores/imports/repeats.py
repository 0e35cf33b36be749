"""Decides whether rows without an event id repeat an earlier import or are new, and stops where that is unclear."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from heapq import nsmallest

from msgspec.structs import replace

from scores.imports import staging, times
from scores.imports.earlier import EarlierImports
from scores.imports.external_sort import ExternalSort, Staged
from scores.imports.lookalikes import Imported, Lookalikes
from scores.imports.options import Options
from scores.imports.report import MAX_UNCLEAR_LISTED, ImportReport, Progress
from scores.imports.rows import Fault, shown
from seasons.boards import MAIN, split_key
from seasons.common import values
from seasons.models import Season

# How a file's rows were counted: by their derived ids, with look-alikes as repeats, or all as new.
BY_ID, AS_SAME, AS_NEW = "by id", "same results", "new results"


class Fingerprint:
    """A hash of the rows in sorted order, so it is the same however the file is sorted or saved."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self.rows = 0

    def add(self, row: Staged) -> None:
        self._hash.update(row.event_id.encode())
        self.rows += 1

    def __str__(self) -> str:
        return self._hash.hexdigest()[:32]


class Repeats:
    """Call `settle` once. Then `rows` gives each row with the event id under which it is written or recorded."""

    def __init__(
        self, sorted_rows: ExternalSort, options: Options, default_time: datetime | None, *, time_settles: bool
    ) -> None:
        self._sorted_rows = sorted_rows
        self._options = options
        self._zone = options.zone() or UTC
        self._default_time = default_time
        self._time_settles = time_settles
        self._counted = AS_NEW if options.new_results else BY_ID
        self._fingerprint = Fingerprint()
        self._vague_rows = 0
        self._span: tuple[datetime, datetime] | None = None
        for row in self._rows_with_derived_ids():
            self._fingerprint.add(row)
            self._vague_rows += self._lacks_match_and_time(row)
            if time := row.finished_at:
                first, last = self._span or (time, time)
                self._span = min(first, time), max(last, time)
        self._lookalikes = Lookalikes(self._zone)

    def close(self) -> None:
        self._lookalikes.close()

    def audit_details(self) -> dict[str, object]:
        """With these, a later import recognises the same rows, and counts them in the same way."""
        return {"fingerprint": str(self._fingerprint), "counted": self._counted, "vague_rows": self._vague_rows}

    def rows(self) -> Iterator[Staged]:
        salt = str(self._fingerprint)
        for row in staging.numbered(self._sorted_rows):
            if row.derived and self._counted == AS_NEW and self._lacks_match_and_time(row):
                yield replace(row, event_id=f"{row.event_id}-{salt}")
            elif row.derived and self._counted == AS_SAME:
                yield self._lookalikes.as_recorded(row)
            else:
                yield row

    def settle(self, seasons: list[Season], source: str, report: ImportReport, progress: Progress) -> None:
        if not self._fingerprint.rows or self._counted == AS_NEW:
            return
        earlier = EarlierImports(self._possible_periods(seasons))
        before = earlier.with_fingerprint(str(self._fingerprint))
        if before and before["counted"] == AS_NEW and before["vague_rows"] != self._vague_rows:
            before = None  # Its event ids cannot be derived again.
        if before and before["counted"] != AS_SAME:
            self._counted = before["counted"]
            return
        every_row_counts = self._every_row_counts(seasons)
        overlap = self._compare(earlier, progress)
        self._lookalikes.pair(every_untimed_row=every_row_counts or bool(before) or self._options.same_results)
        if before or self._options.same_results:
            self._counted = AS_SAME
            return
        if every_row_counts and overlap.vague_rows and not overlap.is_whole_import(earlier, source):
            report.add_unclear(overlap.vague_rows, [_overlap_fault(row) for row in overlap.examples])
        elif every_row_counts and overlap.vague_rows and overlap.rows.rows < self._fingerprint.rows:
            report.notes.append("The file holds every row of an earlier import, and those are not counted again.")
        pairs = self._lookalikes.first_pairs(MAX_UNCLEAR_LISTED)
        report.add_unclear(self._lookalikes.count, [_lookalike_fault(line, twin) for line, twin in pairs])

    def _every_row_counts(self, seasons: list[Season]) -> bool:
        """An equal score does not move a best, so there a row that is taken for a repeat loses nothing."""
        if not any(season.boards for season in seasons):
            return any(season.policy != "best" for season in seasons)

        @lru_cache(maxsize=4096)
        def counts(board_id: str) -> bool:
            return any((rules := season.board_rules.find(board_id)) and rules.policy != "best" for season in seasons)

        return any(counts(row.board_id) for row in self._sorted_rows if row.derived)

    def _rows_with_derived_ids(self) -> Iterator[Staged]:
        return (row for row in staging.numbered(self._sorted_rows) if row.derived)

    def _has_default_time(self, row: Staged) -> bool:
        return row.finished_at is not None and row.finished_at == self._default_time

    def _lacks_match_and_time(self, row: Staged) -> bool:
        """Such a row is called vague, as a different result could give exactly the same row."""
        if row.match_id not in (None, self._options.match_id):
            return False
        return not row.finished_at or self._has_default_time(row) or times.is_midnight(row.finished_at, self._zone)

    def _possible_periods(self, seasons: list[Season]) -> list[Season]:
        """The periods of a series that the rows fall in, or would fall in if read in another time zone."""
        if len(seasons) == 1 or not self._span:
            return seasons[:1]
        first, last = self._span
        margin = timedelta(days=0 if first == last == self._default_time else 1)
        return [
            season
            for season in seasons
            if (season.starts_at or last) - margin <= last and (season.cutoff or last) + margin >= first
        ]

    def _compare(self, earlier: EarlierImports, progress: Progress) -> "Overlap":
        overlap, loaded = Overlap(), ""
        for batch in staging.batches(self._rows_with_derived_ids(), "comparing", self._fingerprint.rows, progress):
            players = {row.player_id for row in batch} - {loaded}
            self._lookalikes.add_imported(earlier.of_players(players))
            loaded = batch[-1].player_id
            for row in batch:
                default_time = self._has_default_time(row)
                settled = default_time and self._time_settles
                if self._lookalikes.claim(row.key, row.event_id):
                    overlap.add(row, vague=self._lacks_match_and_time(row) and not settled)
                elif not settled:
                    self._lookalikes.add_row(row, timed=not default_time)
        return overlap


class Overlap:
    """The file's rows whose event ids are recorded."""

    def __init__(self) -> None:
        self.rows = Fingerprint()
        self.vague_rows = 0
        self.examples: list[Staged] = []

    def add(self, row: Staged, *, vague: bool) -> None:
        self.rows.add(row)
        if vague:
            self.vague_rows += 1
            self.examples = nsmallest(MAX_UNCLEAR_LISTED, [*self.examples, row], key=lambda row: row.line)

    def is_whole_import(self, earlier: EarlierImports, source: str) -> bool:
        """Whether these rows are all of one earlier import, or of all imports. If so, the file has only grown."""
        return (
            earlier.with_fingerprint(str(self.rows)) is not None
            or not earlier.more_results_than(self.rows.rows)
            or earlier.written_without_fingerprint(self.rows.rows, source, self.examples)
        )


def _overlap_fault(row: Staged) -> Fault:
    return Fault(row.line, f"{shown(row.player_id)} with {row.run} is also in an earlier import that has other rows")


def _lookalike_fault(line: int, twin: Imported) -> Fault:
    match = f" in match {shown(twin.match_id)}" if twin.match_id else ""
    time = f"finished at {values.rfc3339(twin.finished_at)}" if twin.timed else "without a time"
    board_id, player_id = split_key(twin.player_id)
    board = "" if board_id == MAIN else f" on {board_id}"
    return Fault(line, f"{shown(player_id)} with {twin.score} was imported before{board}{match}, {time}")
