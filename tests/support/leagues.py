"""A series with a league, whose periods a test turns by closing them early."""

from django.utils import timezone

from seasons.models import Season
from tests.support.client import Board, ok, player_path, unique

LEAGUE = {"divisions": ["bronze", "silver", "gold"], "cohort_size": 30, "promote": 1, "relegate": 1}
SCORES = {"A": 9, "B": 1, "C": 8, "D": 2}
MOVED = {"A": "gold", "B": "bronze", "C": "silver", "D": "bronze"}


class Period(Board):
    def league(self, player_id, **query):
        return ok(self.get(f"{player_path(player_id)}/league", **query))

    def play(self, scores):
        """Send {player: score}, finished now, and publish it."""
        self.send_batch(
            {"player_id": p, "score": s, "finished_at": timezone.now().isoformat()} for p, s in scores.items()
        )
        return self.publish()

    def divisions(self, players):
        return {player: self.league(player)["division"] for player in players}

    def turn(self):
        """Close this period, and give the next. Its final is made by `settle`."""
        return type(self)(self.api, ok(self.post(":close"), 202)["next_season_id"])


def first_period(api, league, **rules):
    name = unique()
    body = {"series_id": name, "cron": "weekly", "grace_seconds": 0, "policy": "sum", "league": league, **rules}
    ok(api.post("/internal/v1/series", json=body), 201)
    return Period(api, Season.objects.filter(series__slug=name).earliest("id").slug)
