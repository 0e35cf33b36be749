"""How many players a period's league has seated in each division, and how many are pending."""

from typing import NamedTuple

from config.admin import pending_work
from leaderboard.leagues import seating
from leaderboard.models import Seat
from seasons import leagues
from seasons.models import Season, State


class Sizes(NamedTuple):
    season: Season
    league: leagues.League
    seated: dict[str, int]
    pending: str  # a capped count

    @property
    def total(self) -> int:
        return sum(self.seated.values())

    @property
    def from_the_top(self) -> list[tuple[leagues.Division, int, int]]:
        """Each division, with its numbers of players and of cohorts."""
        divisions, size = self.league.divisions, self.league.cohort_size
        return [(divisions[name], seats, -(-seats // size)) for name, seats in reversed(self.seated.items())]


def of(season: Season) -> Sizes:
    waiting = Seat.objects.filter(season=season, version=None)
    pending = "" if season.state == State.FINAL else pending_work.capped_count(waiting)
    return Sizes(season, leagues.of(season), seating.sizes(season), pending)
