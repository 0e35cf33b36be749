"""Pairs a file's rows with imported results that have the same player and score under another event id.

Here a `player` is a standing's key, which names the board too, a `score` has its tie-breakers, and a `line` is a row's
`place`. Rows and results wait in a temporary SQLite file, which keeps memory flat however many one player has.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

from msgspec.structs import replace

from scores.imports.external_sort import MAX_CELLS, Staged
from scores.imports.times import EPOCH, is_midnight, microseconds

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
ZONE_STEP = 15 * MINUTE
# Short of a whole day, so that tomorrow's round at the same hour is not taken for another zone.
MAX_SHIFT = DAY - 2 * MINUTE
EVER = 2**62
SAMPLE_ROWS = 500
SAMPLE_NEIGHBOURS = 2000

# How a row's time can differ from that of its twin, the imported result that it repeats.
# A number is a change of zone in microseconds, and 0 means that only the seconds were dropped.
Change = int | str
TIME_ADDED, TIME_DROPPED, DATE_ONLY, DATE_SWAPPED = "time added", "time dropped", "date only", "date swapped"

SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE earlier (player, event, score, match, at, timed, PRIMARY KEY (player, event)) WITHOUT ROWID;
CREATE INDEX earlier_by_score ON earlier (player, score, timed, at);
CREATE INDEX earlier_by_time ON earlier (player, at);
CREATE TABLE exact (player, score, at, PRIMARY KEY (player, score, at)) WITHOUT ROWID;
CREATE TABLE fresh (line INTEGER PRIMARY KEY, player, score, match, at);
CREATE INDEX fresh_by_time ON fresh (player, at);
CREATE TABLE pairs (line INTEGER PRIMARY KEY, player, event, score, match, at, timed);
"""
# Rows of one table for which the other has a row of the same player within a change of zone.
NEAR = f"""FROM {{0}} AS a WHERE EXISTS (
    SELECT 1 FROM {{1}} AS b WHERE b.player = a.player AND b.at BETWEEN a.at - {MAX_SHIFT} AND a.at + {MAX_SHIFT})"""
SHARED = "FROM {0} AS a WHERE EXISTS (SELECT 1 FROM {1} AS b WHERE b.player = a.player)"


class Imported(NamedTuple):
    """A result of an earlier import. Unless it is `timed`, `at` is only the time of that import."""

    player_id: str
    event_id: str
    score: int | str
    match_id: str | None
    at: int
    timed: bool

    @property
    def finished_at(self) -> datetime:
        return EPOCH + timedelta(microseconds=self.at)


class Fresh(NamedTuple):
    """A row whose event id is not recorded."""

    line: int
    player_id: str
    score: int | str
    match_id: str | None
    at: int | None


class Lookalikes:
    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._db = sqlite3.connect("")  # The file has no name, so even a killed import leaves nothing behind.
        self._db.executescript(SCHEMA)
        self.count = 0

    def close(self) -> None:
        self._db.close()

    def add_imported(self, results: Iterable[Imported]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO earlier VALUES (?, ?, ?, ?, ?, ?)", results)

    def claim(self, player_id: str, event_id: str) -> bool:
        """Whether this event id was imported before. If so, no other row can be paired with that result."""
        self._db.execute(
            "INSERT OR IGNORE INTO exact SELECT player, score, at FROM earlier WHERE player = ? AND event = ?",
            (player_id, event_id),
        )
        return self._remove_imported(player_id, event_id)

    def _remove_imported(self, player_id: str, event_id: str) -> bool:
        taken = self._db.execute("DELETE FROM earlier WHERE player = ? AND event = ?", (player_id, event_id))
        return taken.rowcount > 0

    def add_row(self, row: Staged, *, timed: bool) -> None:
        at = microseconds(row.finished_at) if timed and row.finished_at else None
        self._db.execute(
            "INSERT INTO fresh SELECT ?, ?, ?, ?, ? WHERE EXISTS (SELECT 1 FROM earlier WHERE player = ?)",
            (row.place, row.key, row.run, row.match_id, at, row.key),
        )

    def pair(self, *, every_untimed_row: bool) -> None:
        """Equal scores an hour apart happen by chance, so a change of time counts only if most rows show it."""
        changes = self._usual_changes(NEAR) + self._usual_changes(SHARED)
        if every_untimed_row:
            changes.append(TIME_DROPPED)
        for change in dict.fromkeys(changes):
            waiting = "SELECT * FROM fresh WHERE line NOT IN (SELECT line FROM pairs) ORDER BY player, at, line"
            for row in map(Fresh._make, self._db.execute(waiting)):
                if twin := self._twin(row, change):
                    self._remove_imported(twin.player_id, twin.event_id)
                    self._db.execute("INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?)", (row.line, *twin))
                    self.count += 1

    def first_pairs(self, limit: int) -> list[tuple[int, Imported]]:
        found = self._db.execute("SELECT * FROM pairs ORDER BY line LIMIT ?", (limit,))
        return [(place // MAX_CELLS, Imported(*twin)) for place, *twin in found]

    def as_recorded(self, row: Staged) -> Staged:
        """A paired row becomes a retry of its result."""
        query = "SELECT player, event, score, match, at, timed FROM pairs WHERE line = ?"
        found = self._db.execute(query, (row.place,)).fetchone()
        if not found:
            return row
        twin = Imported(*found)
        return replace(row, event_id=twin.event_id, match_id=twin.match_id, finished_at=twin.finished_at)

    def _usual_changes(self, scope: str) -> list[Change]:
        """The change that most of the rows in `scope` show, judged by a sample."""
        rows, results = (
            self._db.execute(f"SELECT count(*) {scope.format(*tables)}").fetchone()[0]
            for tables in (("fresh", "earlier"), ("earlier", "fresh"))
        )
        stride = rows // SAMPLE_ROWS + 1
        votes: Counter[Change] = Counter()
        for place, row in enumerate(self._db.execute(f"SELECT * {scope.format('fresh', 'earlier')}")):
            if place % stride == 0:
                changes = self._near_changes(Fresh(*row)) if scope == NEAR else self._far_changes(Fresh(*row))
                votes.update(dict.fromkeys(changes, stride))
        if not votes:
            return []
        [(usual, count)], possible = votes.most_common(1), min(rows, results)
        # Summer time moves a part of the file by an hour more or less.
        others = [shift for shift in (usual - HOUR, usual + HOUR) if votes[shift]] if isinstance(usual, int) else []
        other = max(others, key=votes.__getitem__, default=None)
        if other is not None and count < possible <= count + votes[other] + stride - 1:
            return [usual, other]
        return [usual] if 2 * count > possible else []

    def _near_changes(self, row: Fresh) -> Iterator[Change]:
        assert row.at is not None
        for twin in self._between(row, row.at - MAX_SHIFT, row.at + MAX_SHIFT):
            shift = round((twin.at - row.at) / ZONE_STEP) * ZONE_STEP
            if _same_but_for_seconds(row.at + shift, twin.at):
                yield shift
        if self._twin(row, DATE_ONLY):
            yield DATE_ONLY

    def _far_changes(self, row: Fresh) -> list[Change]:
        return [change for change in (TIME_ADDED, TIME_DROPPED, DATE_SWAPPED) if self._twin(row, change)]

    def _twin(self, row: Fresh, change: Change) -> Imported | None:
        if row.at is None:
            if change != TIME_DROPPED:
                return None
            return next(self._between(row, timed=False), None) or next(self._between(row), None)
        if change == TIME_ADDED:
            return next(self._between(row, timed=False), None)
        moment = EPOCH + timedelta(microseconds=row.at)
        if change == DATE_ONLY:
            if is_midnight(moment, self._zone):
                return next(self._between(row, row.at, row.at + DAY - 1), None)
            that_day = self._between(row, row.at - DAY + 1, row.at)
            return next((twin for twin in that_day if is_midnight(twin.finished_at, self._zone)), None)
        at = self._shifted(row, row.at, change) if isinstance(change, int) else None
        if change == DATE_SWAPPED:
            with suppress(ValueError, OverflowError):
                local = moment.astimezone(self._zone)
                at = microseconds(local.replace(day=local.month, month=local.day))
        if at is None:
            return None
        near = self._between(row, at - MINUTE, at + MINUTE)
        return next((twin for twin in near if _same_but_for_seconds(at, twin.at)), None)

    def _shifted(self, row: Fresh, at: int, shift: int) -> int:
        """Where to look for the twin. If another row has claimed the result at that time, look one shift further."""
        taken = "SELECT 1 FROM exact WHERE player = ? AND score = ? AND at = ?"
        at += shift
        while shift and self._db.execute(taken, (row.player_id, row.score, at)).fetchone():
            at += shift
        return at

    def _between(self, row: Fresh, low: int = -EVER, high: int = EVER, *, timed: bool = True) -> Iterator[Imported]:
        """A row that names a match can only repeat a result of that match."""
        found = self._db.execute(
            """SELECT * FROM earlier INDEXED BY earlier_by_score
            WHERE player = ? AND score = ? AND timed = ? AND at BETWEEN ? AND ? AND match IS coalesce(?, match)
            ORDER BY at LIMIT ?""",
            (row.player_id, row.score, timed, low, high, row.match_id, SAMPLE_NEIGHBOURS),
        )
        return map(Imported._make, found)


def _same_but_for_seconds(first: int, second: int) -> bool:
    """Whether one time is the other, perhaps cut or rounded to a whole millisecond, second or minute."""
    return any(
        abs(first - second) < unit and not (first % unit and second % unit) for unit in (1, 1000, SECOND, MINUTE)
    )
