"""What an import found and did."""

from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from scores.imports.options import Options
from scores.imports.rows import Fault

MAX_LISTED = 50
MAX_UNCLEAR_LISTED = 10
CANCELLED = "Cancelled. Nothing was written."
CURES = (
    "Give --match-id NAME if this is another round, --same-results if these rows repeat the earlier results, "
    "or --new-results to count them as they are."
)

# It is called with the phase (reading, comparing, checking, writing), the amount done, and the total.
Progress = Callable[[str, int, int], None]


class Cancelled(Exception):
    """A `Progress` raises it to stop the import."""


class Leader(NamedTuple):
    """A line of a board's top, as it is shown."""

    rank: int
    player_id: str
    score: str
    tiebreakers: str


@dataclass
class ImportReport:
    """Until `written` is set, the counts say what would happen."""

    season_id: str
    written: bool = False
    rows: int = 0
    accepted: int = 0
    duplicates: int = 0
    held: int = 0
    forwarded: int = 0
    fault_count: int = 0
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unclear: int = 0  # rows that may be new or may repeat an earlier import
    skipped: int = 0  # scores that a score word left out; they are not among the `rows`
    cancelled: bool = False
    suggestion: Options | None = None  # a guess at the options with which the file would import
    top_of: str = ""  # the season and board of the file's first row
    top: list[Leader] = field(default_factory=list)  # after a dry run: what the import would make of that board

    @property
    def ok(self) -> bool:
        return not self.fault_count

    def refuse(self, fault: Fault) -> None:
        self.fault_count += 1
        insort(self.faults, fault)
        del self.faults[MAX_LISTED:]

    def add_unclear(self, rows: int, examples: list[Fault]) -> None:
        self.unclear += rows
        self.fault_count += rows
        self.faults = sorted([*self.faults, *examples])[:MAX_UNCLEAR_LISTED]

    def count(self, outcome: str) -> None:
        """`outcome` is a reply's, or `duplicates`."""
        setattr(self, outcome, getattr(self, outcome) + 1)

    def start_writing(self) -> None:
        self.written = True
        self.accepted = self.duplicates = self.held = self.forwarded = 0

    def summary(self) -> str:
        if self.cancelled and not self.written:
            return CANCELLED
        if self.unclear:
            listed = f" (the first {MAX_UNCLEAR_LISTED} are listed)" if self.unclear > MAX_UNCLEAR_LISTED else ""
            rows = f"{self.unclear:,} of {_counted(self.rows, 'row')}"
            return f"{rows} may have been imported before{listed}. Nothing was written. {CURES}"
        if not (self.ok or self.written):
            listed = f" (the first {MAX_LISTED} are listed)" if self.fault_count > MAX_LISTED else ""
            return f"{_counted(self.fault_count, 'problem')}{listed}. Nothing was written."
        others = {
            "already recorded": self.duplicates,
            "late and held for review": self.held,
            "late and forwarded to the next season": self.forwarded,
            "refused while writing": self.fault_count,
        }
        counts = ", ".join([f"{self.accepted:,} new", *(f"{n:,} {label}" for label, n in others.items() if n)])
        rows = _counted(self.rows, "row")
        if self.cancelled:
            done = self.accepted + sum(others.values())
            return f"Cancelled after {done:,} of {rows}: {counts}. These stay; importing the file again adds the rest."
        counts += f", {self.skipped:,} skipped" if self.skipped else ""
        rows = _counted(self.rows + self.skipped, "row")
        if self.written:
            return f"Imported {rows} into {self.season_id}: {counts}."
        return f"Checked {rows} for {self.season_id}: {counts}. Dry run: nothing was written."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
