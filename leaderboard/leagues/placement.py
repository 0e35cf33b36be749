"""Works out the division in which a player is seated next."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Max

from leaderboard.finals import rows
from leaderboard.models import Final
from seasons import leagues
from seasons.common import raw_sql
from seasons.leagues import League
from seasons.models import Season


class Placement(NamedTuple):
    """The fields of a Seat that say where a player goes, and why. Without a division, they are pending."""

    division: str | None
    previous_season_id: int | None = None
    previous_division: str | None = None
    previous_revision: int | None = None
    previous_move: str | None = None
    correction_id: int | None = None


class _Past(NamedTuple):
    """A row of player_pasts.sql."""

    player_id: str
    season_id: int | None
    division: str | None
    correction_id: int | None
    corrected_in: int | None
    set_division: str | None


class Placer:
    """It goes by the finals that existed when it was made."""

    def __init__(self, season: Season) -> None:
        self.season = season
        self.league = leagues.of(season)
        periods = Season.objects.filter(series=season.series_id).exclude(league=None) if season.series_id else None
        self.leagues: dict[int, Any] = (
            dict(periods.values_list("pk", "league")) if periods else {season.pk: season.league}
        )
        self.earlier = [pk for pk in self.leagues if pk < season.pk]
        finals = Final.objects.filter(season__in=self.earlier).values("season").annotate(newest=Max("revision"))
        self.revisions: dict[int, int] = dict(finals.values_list("season", "newest"))

    def place(self, player_ids: Sequence[str], version: int | None = None) -> dict[str, Placement]:
        """With `version`, a set_division that this period took in a later epoch is left for the next seat."""
        params = {"players": raw_sql.text_array(player_ids), "season": self.season.pk, "periods": list(self.leagues)}
        params["version"] = version
        pasts = list(map(_Past._make, raw_sql.rows(raw_sql.load("leaderboard.leagues", "player_pasts"), params)))
        unfinished = self._in_unfinished_periods(player_ids)
        placed, by_period = {}, defaultdict(list)
        for past in pasts:
            last = max(past.season_id or 0, unfinished.get(past.player_id, 0)) or None
            division = past.division if last == past.season_id else None
            # An earlier period that has yet to seat the player has the first claim on a set_division.
            claimed = last and not division and (past.corrected_in or 0) <= last
            if past.set_division in self.league.divisions and not claimed:
                placed[past.player_id] = Placement(past.set_division, last, division, correction_id=past.correction_id)
            elif last is None:
                placed[past.player_id] = Placement(self.league.lowest)
            elif last not in self.revisions:
                placed[past.player_id] = Placement(None, last, division)
            else:
                by_period[last].append(past)
        for period, own in by_period.items():
            placed.update(self._after_final(period, own))
        return placed

    def _in_unfinished_periods(self, player_ids: Sequence[str]) -> dict[str, int]:
        """The ledger is asked, as a result there may not have been sealed and seated yet."""
        found = {}
        for period in sorted(set(self.earlier) - self.revisions.keys()):
            params = {"season": period, "board": self.leagues[period]["board_id"]}
            sql = raw_sql.load("leaderboard.leagues", "have_played")
            played = raw_sql.rows(sql, {**params, "players": raw_sql.text_array(player_ids)})
            found.update({player_id: period for (player_id,) in played})
        return found

    def _after_final(self, period: int, pasts: list[_Past]) -> dict[str, Placement]:
        earlier, revision = League(self.leagues[period]), self.revisions[period]
        sql = raw_sql.load("leaderboard.leagues", "final_moves").format(table=rows.table(period, revision))
        params = {"board": earlier.board_id, "players": raw_sql.text_array(past.player_id for past in pasts)}
        moves: dict[str, str] = dict(raw_sql.rows(sql, params))
        placed = {}
        for past in pasts:
            assert past.division
            name = earlier.divisions[past.division].after(move := moves.get(past.player_id))
            # A division is lost only if the series dropped its league, and later took up another.
            division = name if name in self.league.divisions else self.league.lowest
            placed[past.player_id] = Placement(division, period, past.division, revision, move)
        return placed
