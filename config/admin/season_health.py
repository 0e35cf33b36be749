"""A season's live figures. If the index fails, a page still shows everything that PostgreSQL holds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from leaderboard.index.errors import IndexFailure
from leaderboard.reads import snapshots
from leaderboard.reads.snapshots import Snapshot
from scores.ledger import activity
from seasons.common.errors import Problem
from seasons.models import Season, State

T = TypeVar("T")


class PageReader:
    """Reads the index for one page. After Redis has failed once, the page does not wait for it again."""

    def __init__(self) -> None:
        self.down = False
        self.warning = ""

    def ask(self, season: Season, question: Callable[[Snapshot], T]) -> T | None:
        if self.down and season.state != State.FINAL:
            return None
        try:
            return snapshots.read(season, None, None, question)
        except IndexFailure:
            self.down, self.warning = True, "Redis does not answer, so live ranks cannot be shown."
        except Problem:
            self.warning = "The index is being rebuilt from the ledger, so live ranks cannot be shown yet."
        return None


@dataclass
class IndexReading:
    players: int
    version: int
    as_of: datetime
    stale: bool
    revision: int | None

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot) -> "IndexReading":
        return cls(snapshot.world.total(), snapshot.version, snapshot.as_of, snapshot.stale, snapshot.revision)


@dataclass
class SeasonHealth:
    season: Season
    reading: IndexReading | None
    rate: float | None


def rate(season: Season, now: datetime) -> float | None:
    return None if season.state == State.FINAL else activity.rate(season, now)


def read_all(seasons: Iterable[Season], now: datetime) -> tuple[list[SeasonHealth], str]:
    """Return each season's figures, and a warning that is empty unless the index could not be read."""
    index = PageReader()
    rows = [SeasonHealth(item, index.ask(item, IndexReading.from_snapshot), rate(item, now)) for item in seasons]
    return rows, index.warning
