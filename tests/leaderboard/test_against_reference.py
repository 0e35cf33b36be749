"""Seeded random seasons, compared with the reference on every route and at every kept version."""

import csv
import hashlib
import io
import itertools
import random
from datetime import UTC, datetime, timedelta

import pytest

from leaderboard.publishing import current_version
from leaderboard.verification import reconciliation
from tests import reference
from tests.reference import Reference, spelled
from tests.support.client import ok, player_path

RULES = [
    {"order": order, "policy": policy, "ties": ties}
    for order, policy, ties in itertools.product(
        ["desc", "asc"], ["best", "latest", "sum"], ["shared", "first_to_reach"]
    )
]
# Prefixes of one another, and bytes either side of ASCII, as the order is by bytes.
PLAYERS = [f"p{n}" for n in range(30)] + [
    "P1",
    "p1 x",
    "é",
    "玩家",
    "😀",
    "\uffff",
    '"q",',
    "=1+1",
    "'=2",
    "a\\b",
    "NULL",
]
REGIONS = ["DE", "D", "DE x", "日本", "null"]
TIERS = [{"name": "gold", "max_rank": 3}, {"name": "=silver", "top_percent": 30}, {"name": "bronze", "score": 1}]
START = datetime(2024, 1, 1, tzinfo=UTC)


class Game:
    def __init__(self, board, rules, seed):
        self.board, self.rules = board, rules
        self.random = random.Random(seed)
        self.model = Reference(**rules)
        self.sent = []

    def moment(self):
        return spelled(START + timedelta(seconds=self.random.randrange(6), microseconds=self.random.choice([0, 0, 1])))

    def play(self, count):
        pick = self.random
        fresh = [
            {
                "event_id": f"e{len(self.sent) + n}",
                "player_id": pick.choice(PLAYERS),
                "score": pick.choice([0, 0, 0, 1, 2, -3, pick.randint(-50, 50)]),
                "finished_at": self.moment(),
                "region": pick.choice([None, *REGIONS]),
            }
            for n in range(count)
        ]
        known = {result["event_id"] for result in self.sent}
        self.sent += fresh
        batch = fresh + pick.choices(self.sent, k=count // 3)
        pick.shuffle(batch)
        for result, reply in zip(batch, self.board.send_batch(batch), strict=True):
            assert (reply["outcome"], reply["duplicate"]) == ("accepted", result["event_id"] in known)
            if not reply["duplicate"]:
                known.add(result["event_id"])
                self.model.result(reply["visible_from_version"], **result)

    def correct(self, count):
        for _ in range(count):
            victim = self.random.choice(self.sent)
            kind, fields = self.random.choice(
                [
                    ("revoke", {"event_ids": [victim["event_id"]]}),
                    (
                        "revoke",
                        {"event_ids": [r["event_id"] for r in self.sent if r["player_id"] == victim["player_id"]]},
                    ),
                    ("set_score", {"score": self.random.randint(-5, 5), "achieved_at": self.moment()}),
                    ("ban", {}),
                    ("unban", {}),
                    ("set_region", {"region": self.random.choice(REGIONS)}),
                ]
            )
            done = self.board.correct(kind, victim["player_id"], **fields)
            self.model.correction(done["leaderboard_version"], kind=kind, player_id=victim["player_id"], **fields)

    def check(self, version):
        for region in [None, self.random.choice([*REGIONS, "nowhere"])]:
            self._check_board(version, region)
        sizes = [len(self.board.top(version=version, region=region)) for region in REGIONS]
        homeless = sum(region is None for *_, region in self.model.standings(version).values())
        assert sum(sizes) + homeless == len(self.model.board(version))

    def _check_board(self, version, region):
        board, pick = self.board, self.random
        query = {"version": version, **({"region": region} if region else {})}
        expected, world = self.model.board(version, region), self.model.board(version)
        assert board.top(limit=pick.choice([7, 11, 1000]), **query) == expected
        start = pick.randint(1, len(expected) + 2)
        both_ways = board.pages_both_ways("leaderboard/top", from_position=start, limit=pick.choice([3, 8]), **query)
        assert both_ways == reference.split_at(expected, start)
        asked = [*pick.sample(PLAYERS, len(PLAYERS)), "nobody", "p1"]
        assert board.lookup(asked, **query) == [reference.member(expected, player) for player in asked]
        for player in asked[:2]:
            radius = pick.choice([0, 2, 9])
            assert board.neighbors(player, radius=radius, **query) == reference.around(expected, player, radius)
        player, member = asked[2], reference.member(expected, asked[2])
        past = ok(board.audit(f"{player_path(player)}/rank", **query))
        for reply in (board.rank(player, **query), past):
            assert {field: reply[field] for field in member} == member
            assert (reply["leaderboard_version"], reply["total_players"]) == (version, len(expected))
            assert reply["top_percent"] == (member["rank"] and 100 * member["rank"] / len(expected))
        tier = member["rank"] and self.tier(reference.member(world, player), len(world))
        assert board.rank(player, **query)["tier"] == tier
        circle = self.model.board(version, region, among={player, *asked[-12:]})
        circle = [{**m, "global_rank": reference.member(world, m["player_id"])["rank"]} for m in circle]
        outside = [] if member["rank"] else [{**member, "global_rank": None}]
        assert board.friends(player, asked[-12:], **query) == circle + outside
        bands = ok(board.get("leaderboard/distribution", bands=pick.choice([1, 2, 7]), **query))["bands"]
        assert sum(band["players"] for band in bands) == len(expected)
        for band in bands:
            assert band["players"] == sum(band["min_score"] <= m["score"] <= band["max_score"] for m in expected)

    def tier(self, member, total):
        good_enough = member["score"] >= 1 if self.rules["order"] == "desc" else member["score"] <= 1
        fits = [member["rank"] <= 3, member["rank"] * 100 <= 30 * total, good_enough]
        return next((tier["name"] for tier, fit in zip(TIERS, fits, strict=True) if fit), None)

    def placings(self, version):
        world, standings = self.model.board(version), self.model.standings(version)
        return {
            m["player_id"]: {**m, "region": standings[m["player_id"]][2], "tier": self.tier(m, len(world))}
            for m in world
        }

    def check_finals(self):
        finals = self.board.finals()
        tables = [self.placings(final["leaderboard_version"]) for final in finals]
        for final, table in zip(finals, tables, strict=True):
            path = f"finals/{final['revision']}"
            assert self.board.pages(f"{path}/standings", "members", limit=9) == list(table.values())
            for query in ({}, {"region": self.random.choice(REGIONS)}):
                start = self.random.randint(1, len(table) + 2)
                lines = [line for line in table.values() if query.get("region") in (None, line["region"])]
                both_ways = self.board.pages_both_ways(f"{path}/standings", from_position=start, limit=2, **query)
                assert both_ways == reference.split_at(lines, start)
            file = self.board.get(f"{path}/standings.csv").content
            assert hashlib.sha256(file).hexdigest() == final["sha256"]
            assert [int(row["rank"]) for row in csv.DictReader(io.StringIO(file.decode()))] == [
                placing["rank"] for placing in table.values()
            ]
            sides = [(player, tables[0].get(player), table.get(player)) for player in sorted(PLAYERS)]
            assert self.board.pages(f"{path}/changes", "changes", from_revision=1, limit=3) == [
                {"player_id": player, "old": old, "new": new}
                for player, old, new in sides
                if (old and (old["score"], old["tier"])) != (new and (new["score"], new["tier"]))
            ]
        for player in self.random.sample(PLAYERS, 5):
            places = ok(self.board.audit(f"{player_path(player)}/history"))["revisions"]
            lines = [table.get(player, {}) for table in tables]
            assert [(p["rank"], p["tier"]) for p in places] == [(line.get("rank"), line.get("tier")) for line in lines]


@pytest.mark.parametrize(("seed", "rules"), list(enumerate(RULES)), ids=["-".join(rules.values()) for rules in RULES])
def test_every_read_at_every_kept_version_equals_the_reference(make_season, settings, monkeypatch, seed, rules):
    settings.RANKBOOK_BUCKET_LIMIT = 4
    monkeypatch.setattr("leaderboard.finals.chunks.LINES", 6)
    monkeypatch.setattr("leaderboard.finals.chunks.LINES_PER_SEARCH", 15)
    monkeypatch.setattr("leaderboard.index.seek.LONGEST_WALK", seed % 3)
    monkeypatch.setattr("scores.ledger.epoch_reader.PAGE", 16)
    game = Game(make_season(**rules, min_score=-50, tiers=TIERS), rules, seed)
    board = game.board
    versions = [board.publish()]
    for turn in range(6):
        game.play(game.random.choice([3, 15, 40]))
        game.correct(turn)
        versions.append(board.publish())
        if turn == 3:
            assert board.rebuild().passed
    for version in versions:
        game.check(version)
    buckets = current_version.manifest_of(board.row, current_version.current(board.row)).buckets
    assert len(buckets) > 5 and max(bucket.size for bucket in buckets) <= 4
    assert reconciliation.check(board.row, "manual").passed

    game.play(10)
    game.check(board.close()["leaderboard_version"])
    for revision in (2, 3):
        game.correct(4)
        board.settle()
        assert board.finals()[-1]["revision"] == revision
    game.check(board.finals()[-1]["leaderboard_version"])
    game.check_finals()
    assert reconciliation.check(board.row, "manual").passed

    replayed = {}
    for change in ok(board.audit("changes", limit=1000))["changes"]:
        assert replayed.get(change["player_id"]) == change["old_score"]
        replayed[change["player_id"]] = change["new_score"]
    assert {p: s for p, s in replayed.items() if s is not None} == {m["player_id"]: m["score"] for m in board.top()}
