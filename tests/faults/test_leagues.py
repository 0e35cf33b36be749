"""Workers that die while a league's period turns: as they make its final, and as they seat the next period."""

import pytest
from django.utils import timezone

from tests.reference import LeagueReference, SeasonReference
from tests.support.client import ok, unique
from tests.support.leagues import Period
from tests.support.live import LiveBoard

pytestmark = pytest.mark.faults

# A move that is applied twice shows only if there is a division beyond the next, in both directions.
LEAGUE = {"divisions": ["wood", "bronze", "silver", "gold", "elite"], "cohort_size": 5, "promote": 2, "relegate": 2}
PLAYERS = [f"p{n:02}" for n in range(24)]


class LivePeriod(LiveBoard, Period):
    """A period that waits for the workers."""


class Series:
    """Its first period has everybody in silver. The reference is told whatever the API acknowledges."""

    def __init__(self, rig):
        body = {"series_id": unique(), "cron": "weekly", "policy": "sum", "league": LEAGUE}
        ok(rig.api.post("/internal/v1/series", json=body | {"grace_seconds": 0, "finalize": "manual"}), 201)
        self.model, self.periods = LeagueReference(**LEAGUE), []
        self.add(LivePeriod(rig.api, ok(rig.api.get(f"/v1/seasons/{body['series_id']}"))["season_id"]))
        for player in PLAYERS:
            self.periods[0].correct("set_division", player, division="silver")
            self.model.set_division(0, player, "silver")
        self.periods[0].publish()

    def add(self, period):
        self.periods.append(period)
        self.model.add_period(SeasonReference(policy="sum"))

    def play(self, players):
        own = {"event_id": unique("e"), "finished_at": timezone.now().isoformat()}
        results = [{"player_id": player, "score": 7 * place % 11, **own} for place, player in enumerate(players)]
        for result, reply in zip(results, self.periods[-1].send_batch(results), strict=True):
            self.model.periods[-1].result(reply["visible_from_version"], **result)

    def compare(self, number, version):
        """Gives each player's placement and division."""
        self.model.publish(number, version)
        found = {player: self.periods[number].league(player, version=version) for player in [*PLAYERS, "new"]}
        for player, reply in found.items():
            expected = self.model.league(number, version, player)
            assert {name: reply[name] for name in expected} == expected, (number, version, player)
        return {player: reply["division"] or reply["placement"] for player, reply in found.items()}

    def compare_final(self, number):
        self.periods[number].settle()
        (final,) = self.periods[number].finals()
        self.model.finals[number] = final["leaderboard_version"]
        return self.compare(number, final["leaderboard_version"])


@pytest.mark.parametrize(
    ("publishing", "closing", "seating"),
    [
        ("after the seal", "after the high-water mark", "amid seating"),
        ("amid seating", "amid storing", "amid the directory"),
        ("after seating", "after waking the next period", "amid seating"),
        ("before the pointer", "after the commit", "amid the directory"),
    ],
)
def test_workers_killed_across_a_periods_turn_lose_no_move_and_apply_none_twice(rig, publishing, closing, seating):
    series = Series(rig)
    with rig.at(publishing).killing() as publisher:
        series.play(PLAYERS)
        publisher.wait()
        series.add(series.periods[0].turn())
        series.play([*PLAYERS[8:], "new"])
    first, second = series.periods
    first.publish()
    assert set(series.compare(1, second.publish()).values()) == {"pending", "none", "wood"}

    # Only the pending players are left to seat, and that begins as soon as the final is committed.
    with rig.at(seating).killing() as seater:
        with rig.at(closing).killing() as closer:
            ok(first.post(":finalize"), 202)
            closer.wait()
        seater.wait()
    series.compare_final(0)
    series.play(PLAYERS[::-1])
    second.turn()
    ok(second.post(":finalize"), 202)

    seated = series.compare_final(1)
    after = {"up": "gold", "stay": "silver", "down": "bronze"}
    moved = {line["player_id"]: after[line["move"]] for line in first.pages("finals/1/standings", "members")}
    assert seated == moved | {"new": "wood"} and set(moved.values()) == set(after.values())
    for period in series.periods:
        assert all(passed for (passed,) in rig.of_season(period, "passed", "leaderboard_verification"))
