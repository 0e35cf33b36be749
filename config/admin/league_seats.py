"""Explains a player's seat in a league: where it came from, how it stands, and what a set_division would do to it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import ProgrammingError, transaction
from django.db.models import QuerySet

from config.admin.season_health import PageReader
from leaderboard.finals import revisions
from leaderboard.finals.csv_format import Placing
from leaderboard.leagues.placement import Placement, Placer
from leaderboard.models import Seat
from leaderboard.reads import cohorts
from scores.models import Correction
from seasons import leagues
from seasons.common.retries import retry
from seasons.leagues import Division
from seasons.models import Season


class Origin(NamedTuple):
    """What the player's last period says about their seat."""

    board_id: str
    line: Placing | None  # in the revision that the seat followed from
    earned: str  # the division that it led to
    newest: int
    earned_now: str  # the division that the newest revision leads to


@dataclass
class SeatStory:
    """The seat is from PostgreSQL, and the cohort from one version. `members` is None if no version has the seat."""

    league: leagues.League
    seat: Seat | None
    next_seat: Seat | None
    unused: Correction | None  # the set_division that decides the next seat
    division: Division | None = None
    cohort_id: str | None = None
    origin: Origin | None = None
    members: Sequence[cohorts.CohortMember] | None = None
    revision: int | None = None
    # These two are for a player without a seat.
    would_get: str | None = None
    last_played: Season | None = None

    @property
    def own(self) -> cohorts.CohortMember | None:
        return next((each for each in self.members or () if self.seat and each.player_id == self.seat.player_id), None)

    @property
    def last_safe_rank(self) -> int:
        assert self.division
        return max(self.division.promote, len(self.members or ()) - self.division.relegate)


def _periods_from(season: Season) -> QuerySet[Season]:
    own = Season.objects.filter(series=season.series_id) if season.series_id else Season.objects.filter(pk=season.pk)
    return own.filter(pk__gte=season.pk).exclude(league=None)


def _seats_from(season: Season, player_ids: Collection[str]) -> QuerySet[Seat]:
    """The players' seats in this period and in later ones, oldest first."""
    seats = Seat.objects.filter(player_id__in=player_ids, season__in=_periods_from(season))
    return seats.order_by("player_id", "season_id")


def next_seats(season: Season, player_ids: Collection[str]) -> dict[str, Seat]:
    """Each player's first seat after this period."""
    later = _seats_from(season, player_ids).exclude(season=season).distinct("player_id")
    return {seat.player_id: seat for seat in later.prefetch_related("season")}


def _place(season: Season, player_ids: Sequence[str]) -> dict[str, Placement]:
    """An earlier period's rows are missing if an amendment has just replaced them."""
    return retry(transaction.atomic(lambda: Placer(season).place(player_ids)), on=ProgrammingError, times=2)


def _unused(season: Season, player_ids: Sequence[str]) -> dict[str, Correction]:
    placed = _place(_periods_from(season).latest("pk"), player_ids)
    found = Correction.objects.filter(pk__in=[each.correction_id for each in placed.values() if each.correction_id])
    return {correction.player_id: correction for correction in found}


def _origin(seat: Seat) -> Origin | None:
    if not (seat.previous_season and seat.previous_revision and seat.previous_division):
        return None
    league = leagues.of(seat.previous_season)
    division = league.divisions[seat.previous_division]
    lines = [line for _, line in revisions.placings(seat.previous_season, seat.player_id, league.board_id)]
    earned_now = division.after(str(lines[-1].move) if lines[-1] else None)
    line = lines[seat.previous_revision - 1]
    return Origin(league.board_id, line, division.after(seat.previous_move), len(lines), earned_now)


def story(season: Season, player_id: str, index: PageReader) -> SeatStory | None:
    if season.league is None:
        return None
    # The version is read first, so that the seat is at least as new.
    read = index.ask(season, lambda at: (cohorts.of_players(at, [player_id])[0], at.revision))
    seat = Seat.objects.filter(season=season, player_id=player_id).first()
    following, unused = next_seats(season, [player_id]), _unused(season, [player_id])
    told = SeatStory(leagues.of(season), seat, following.get(player_id), unused.get(player_id))
    if seat and seat.division and seat.number is not None:
        told.division, told.origin = told.league.divisions[seat.division], _origin(seat)
        told.cohort_id = told.league.cohort_id(seat.division, seat.number)
        if read and read[0].placement == "seated":
            told.members, told.revision = read[0].members, read[1]
    elif not seat:
        placed = _place(season, [player_id])[player_id]
        told.would_get = placed.division if season.high_water is None else None
        told.last_played = Season.objects.filter(pk=placed.previous_season_id or 0).first()
    return told


def effects_of_setting(season: Season, player_ids: Sequence[str], division: str) -> dict[str, str]:
    """What a set_division would do to each player. One who will never be seated again is left out."""
    seats: dict[str, list[Seat]] = defaultdict(list)
    for seat in _seats_from(season, player_ids).prefetch_related("season"):
        seats[seat.player_id].append(seat)
    unused, usual = _unused(season, player_ids), _place(season, player_ids)
    goes_on = bool(season.series and season.series.league is not None)
    periods = list(_periods_from(season).filter(high_water=None).values_list("pk", flat=True))
    effects = {}
    for player_id in player_ids:
        own = seats[player_id]
        taken = [seat for seat in own if seat.division]
        if not goes_on and {seat.season_id for seat in taken}.issuperset(periods):
            continue
        told = [f"Keeps their seat in {seat.division} in {seat.season}." for seat in taken]
        if pending := next((seat for seat in own if not seat.division), None):
            when = "with the next version" if pending.season_id == season.pk else "when that wait ends"
            told.append(f"Is pending in {pending.season}, and is seated there in {division} {when}.")
        elif taken:
            told.append(f"Is seated in {division} in the next season that they play, whatever their move.")
        else:
            otherwise = usual[player_id].division
            instead = f" instead of {otherwise}" if otherwise and otherwise != division else ""
            told.append(f"Has no seat yet. Is seated in {division}{instead} when they play in {season} or later.")
        if earlier := unused.get(player_id):
            told.append(f"From {season} on, this replaces an unused correction to {earlier.params['division']}.")
        effects[player_id] = " ".join(told)
    return effects
