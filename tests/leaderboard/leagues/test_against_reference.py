"""Seeded series with ties, absences, bans, amendments and late finals, compared with the reference."""

import csv
import random

import pytest
from django.utils import timezone

from leaderboard.verification import reconciliation
from tests.reference import LeagueReference, SeasonReference
from tests.support.leagues import first_period

PLAYERS = [f"p{n}" for n in range(13)] + ["é", "=1+1", "P1"]
DIVISIONS = ["bronze", {"name": "=si-1/ver", "promote": 2}, {"name": "gold", "promote": 0, "relegate": 2}]
NAMES = ["bronze", "=si-1/ver", "gold"]
PERIODS = 6


class Run:
    def __init__(self, api, seed):
        self.pick = random.Random(seed)
        self.board_id = ["main", "cup"][seed % 2]
        league = {"divisions": DIVISIONS, "cohort_size": 4, "promote": 1, "relegate": 1, "board_id": self.board_id}
        self.rules = {"policy": "sum", "ties": "first_to_reach" if seed == 2 else "shared"}
        if self.board_id != "main":
            self.rules["boards"] = [{"board_id": "cup", "order": "asc", "tiebreakers": [{"name": "lap"}]}]
        self.model, self.periods, self.events = LeagueReference(**league), [], 0
        self.add(first_period(api, league, **self.rules))

    def add(self, period):
        self.periods.append(period)
        self.model.add_period(SeasonReference(**self.rules))

    def scored(self, board_id):
        columns = {"tiebreakers": {"lap": self.pick.randrange(2)}} if board_id != "main" else {}
        return {"board_id": board_id, "score": self.pick.randrange(3), **columns}

    def play(self):
        self.events += 1
        results = [
            {"event_id": f"e{self.events}", "player_id": player, "finished_at": timezone.now().isoformat()}
            | self.scored(self.pick.choice([self.board_id] * 5 + ["main"]))
            for player in self.pick.sample(PLAYERS, 7)
        ]
        for result, reply in zip(results, self.periods[-1].send_batch(results), strict=True):
            self.model.periods[-1].result(reply["visible_from_version"], **result)

    def correct(self, number, *kinds):
        kind, player = self.pick.choice(kinds), self.pick.choice(PLAYERS)
        fields = {
            "set_score": {**self.scored(self.board_id), "achieved_at": "2024-01-01T00:00:00Z"},
            "set_division": {"division": self.pick.choice(NAMES)},
        }.get(kind, {})
        version = self.periods[number].correct(kind, player, **fields)["leaderboard_version"]
        if kind == "set_division":
            self.model.set_division(number, player, fields["division"])
        else:
            self.model.periods[number].correction(version, kind=kind, player_id=player, **fields)

    def publish(self, number):
        self.model.publish(number, version := self.periods[number].publish())
        return version

    def check(self, number, version):
        for player in PLAYERS:
            expected = self.model.league(number, version, player)
            found = self.periods[number].league(player, version=version)
            assert {name: found[name] for name in expected} == expected, (number, version, player)

    def settle(self, number):
        period = self.periods[number]
        period.settle()
        final = period.finals()[-1]
        version = self.model.finals[number] = final["leaderboard_version"]
        self.model.publish(number, version)
        self.check(number, version)
        path = f"finals/{final['revision']}/standings"
        lines = [row for row in csv.DictReader(period.get(f"{path}.csv").text.splitlines()) if row["move"]]
        placings = period.pages(path, "members", board_id=self.board_id)
        assert [(row["move"], int(row["cohort_rank"])) for row in lines] == [
            (p["move"], p["cohort_rank"]) for p in placings
        ]
        for placing in placings:
            own = self.model.league(number, version, placing["player_id"])
            rank = next(m["rank"] for m in own["members"] if m["player_id"] == placing["player_id"])
            shown = ("division", "cohort_id", "move")
            assert [placing["cohort_rank"], *map(placing.get, shown)] == [rank, *map(own.get, shown)]
        for later in range(number + 1, len(self.periods)):
            if later not in self.model.finals:
                self.publish(later)


@pytest.mark.parametrize("seed", range(4))
def test_many_periods_of_a_league_agree_with_the_reference(api, settings, monkeypatch, seed):
    monkeypatch.setattr("leaderboard.leagues.seating.PAGE", 3)
    if seed == 2:
        monkeypatch.setattr("leaderboard.publishing.apply_epoch.THREAD_ENTRIES", 1)
    settings.RANKBOOK_PART_ENTRIES = 3 if seed == 3 else 1000
    run, placements = Run(api, seed), set()
    pick = run.pick
    for number in range(PERIODS):
        versions = []
        for _ in range(3):
            run.play()
            run.correct(number, "ban", "unban", "set_score", "set_division", "set_division")
            if rebuilt := pick.random() < 0.15:
                assert run.periods[number].rebuild().failures == ""
            versions = [*([] if rebuilt else versions), run.publish(number)]
            placements.update(run.model.league(number, versions[-1], player)["placement"] for player in PLAYERS)
            if len(run.model.finals) < number and pick.random() < 0.4:
                run.settle(len(run.model.finals))
            if run.model.finals and pick.random() < 0.4:
                run.correct(amended := len(run.model.finals) - 1, "ban", "ban", "set_score")
                run.settle(amended)
        for version in {versions[0], versions[-1]}:
            run.check(number, version)
        assert reconciliation.check(run.periods[number].row, "check").failures == ""
        for _ in range(3):
            run.correct(number, "set_division")
        run.play()
        run.add(run.periods[number].turn())
        if number % 2:  # Otherwise the next period is published before this one's last results.
            run.publish(number)
    while len(run.model.finals) < PERIODS:
        run.settle(len(run.model.finals))
    assert placements == {"seated", "pending", "none"}
    assert {seat[1] for seat in run.model.seats[PERIODS - 1].values()} == set(NAMES)
    for period in run.periods[:PERIODS]:
        assert reconciliation.check(period.row, "check").failures == ""
