"""How a season is doing. A page goes on without the index: all else that it shows is in PostgreSQL."""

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


class Index:
    """Asks questions for one page. Once Redis has failed it is not waited for again."""

    def __init__(self) -> None:
        self.down = False
        self.trouble = ""

    def ask(self, season: Season, question: Callable[[Snapshot], T]) -> T | None:
        if self.down and season.state != State.FINAL:
            return None
        try:
            return snapshots.read(season, None, None, question)
        except IndexFailure:
            self.down, self.trouble = True, "Redis does not answer, so live ranks cannot be shown."
        except Problem:
            self.trouble = "The index is being rebuilt from the ledger, so live ranks cannot be shown yet."
        return None


@dataclass
class IndexReading:
    players: int
    version: int
    as_of: datetime
    stale: bool
    revision: int | None

    @classmethod
    def of(cls, snapshot: Snapshot) -> "IndexReading":
        return cls(snapshot.world.total(), snapshot.version, snapshot.as_of, snapshot.stale, snapshot.revision)


@dataclass
class SeasonHealth:
    season: Season
    reading: IndexReading | None
    rate: float | None


def rate(season: Season, now: datetime) -> float | None:
    return None if season.state == State.FINAL else activity.rate(season, now)


def survey(seasons: Iterable[Season], now: datetime) -> tuple[list[SeasonHealth], str]:
    """Also says what is wrong with the index, if anything."""
    index = Index()
    return [
        SeasonHealth(season, index.ask(season, IndexReading.of), rate(season, now)) for season in seasons
    ], index.trouble
