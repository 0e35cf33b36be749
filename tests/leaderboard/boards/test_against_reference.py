"""Seeded random seasons with boards, compared with the reference live, rebuilt, final, amended and archived."""

import csv
import hashlib
import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from leaderboard.verification import reconciliation
from tests import reference
from tests.leaderboard.archives.seasons import run
from tests.reference import SeasonReference, spelled
from tests.support.client import ok, player_path

PLAYERS = [f"p{n}" for n in range(9)] + ["é", "=1+1", "main"]
BOARDS = ["main", "a", "t", "t-1", "t-10", "t-x1", "-z"]
REGIONS = ["DE", "D"]
TIERS = [{"name": "gold", "max_rank": 2, "score": 1}, {"name": "silver", "top_percent": 50.5}]
START = datetime(2024, 1, 1, tzinfo=UTC)


def random_rules(pick, policy):
    return {
        "order": pick.choice(["asc", "desc"]),
        "policy": policy,
        "ties": pick.choice(["shared", "first_to_reach"]),
        "min_score": -1000,
        "show_metadata": True,
        "tiers": pick.choice([[], TIERS]),
        "tiebreakers": [
            {"name": name, "order": pick.choice(["asc", "desc"])} for name in "zbcd"[: pick.choice([0, 1, 2, 4])]
        ],
    }


class Game:
    def __init__(self, make_season, seed, *, boards=True):
        pick = self.pick = random.Random(seed)
        policies = ["best", "latest", "sum"] * 3
        rules = random_rules(pick, policies[seed % 3])
        if boards:
            names = ["a", "t*", "t-x*", "-z", "unused"]
            rules["boards"] = [
                {"board_id": name, **random_rules(pick, policies[seed % 3 + n])} for n, name in enumerate(names)
            ]
        else:
            rules["tiebreakers"] = [{"name": "lap", "order": "asc"}]
        self.boards = BOARDS if boards else ["main"]
        self.season, self.model, self.sent = make_season(**rules), SeasonReference(**rules), []

    def run_on(self, board_id):
        pick, names = self.pick, [column["name"] for column in self.model.rules(board_id)["tiebreakers"]]
        return {
            "board_id": board_id,
            "score": pick.choice([0, 0, 1, 1, -300]),
            "tiebreakers": {name: pick.choice([0, 0, 0, -1, 70_000]) for name in names},
        }

    def moment(self):
        return spelled(START + timedelta(seconds=self.pick.randrange(3)))

    def play(self, count):
        pick = self.pick
        for _ in range(count // 20):
            fresh = [
                {
                    "event_id": f"e{len(self.sent)}",  # A match has one id on all its boards.
                    "player_id": player,
                    **self.run_on(board_id),
                    "finished_at": self.moment(),
                    "region": pick.choice([None] * 12 + REGIONS),
                    "metadata": pick.choice([None, {"car": pick.random()}, {"car": pick.random()}]),
                }
                for player, board_id in dict.fromkeys(
                    (pick.choice(PLAYERS), pick.choice(self.boards)) for _ in range(20)
                )
            ]
            batch = fresh + pick.sample(self.sent, min(3, len(self.sent)))
            body = {"results": batch, "atomic": pick.random() < 0.5}
            replies = ok(self.season.post("scores:batchApply", body))["results"]
            assert [reply["duplicate"] for reply in replies] == [place >= len(fresh) for place in range(len(batch))]
            for result, reply in zip(fresh, replies, strict=False):
                self.model.result(reply["visible_from_version"], **result)
            self.sent += fresh

    def correct(self, count):
        for _ in range(count):
            result, kind = (
                self.pick.choice(self.sent),
                self.pick.choice(["revoke"] * 3 + ["set_score", "ban", "unban", "set_region"]),
            )
            fields = {
                "revoke": {"board_id": result["board_id"], "event_ids": [result["event_id"]]},
                "set_score": {**self.run_on(self.pick.choice(self.boards)), "achieved_at": self.moment()},
                "set_region": {"region": self.pick.choice(REGIONS)},
            }.get(kind, {})
            made = self.season.correct(kind, result["player_id"], **fields)
            self.model.correction(made["leaderboard_version"], kind=kind, player_id=result["player_id"], **fields)

    def check(self, version):
        season, pick, own = self.season, self.pick, []
        player, region = pick.choice(PLAYERS), pick.choice([None, *REGIONS])
        where = {"version": version} | ({"region": region} if region else {})
        totals = {}
        for board_id in self.model.board_ids(version):
            model, query = self.model.on(board_id), {**where, "board_id": board_id}
            expected, metadata = model.board(version, region), model.metadata(version)
            totals[board_id] = len(expected)
            with_metadata = [{**member, "metadata": metadata[member["player_id"]]} for member in expected]
            assert season.top(**query, limit=5, include="metadata") == with_metadata, board_id
            assert season.neighbors(player, **query, radius=1) == reference.around(expected, player, 1)
            assert [m for m in season.lookup(PLAYERS, **query) if m["rank"]] == sorted(
                expected, key=lambda m: PLAYERS.index(m["player_id"])
            )
            assert season.pages_both_ways("leaderboard/top", **query, from_position=3, limit=4) == reference.split_at(
                expected, 3
            )
            if (member := reference.member(expected, player))["rank"]:
                own.append({**member, "board_id": board_id})
                if not season.row.archived_at:
                    assert member.items() <= ok(season.audit(f"{player_path(player)}/rank", **query)).items()
        listed = season.pages("boards", "boards", **where, limit=3)
        assert [(board["board_id"], board["total_players"]) for board in listed] == list(totals.items())
        ranks = season.pages(f"{player_path(player)}/ranks", "ranks", **where, limit=pick.choice([1, 2]))
        assert [{name: found[name] for name in member} for found, member in zip(ranks, own, strict=True)] == own

    def check_final(self, final):
        season, version, lines = self.season, final["leaderboard_version"], []
        for board_id in self.model.board_ids(version):
            model, rules = self.model.on(board_id), self.model.rules(board_id)
            board, standings, metadata = model.board(version), model.standings(version), model.metadata(version)
            expected = [
                {
                    **m,
                    "board_id": board_id,
                    "region": standings[m["player_id"]][2],
                    "tier": tier(rules, m, len(board)),
                    "metadata": metadata[m["player_id"]],
                }
                for m in board
            ]
            path = f"finals/{final['revision']}/standings"
            assert season.pages(path, "members", board_id=board_id, limit=4, include="metadata") == expected
            regional = season.pages(path, "members", board_id=board_id, region="DE", limit=2, include="metadata")
            assert regional == [member for member in expected if member["region"] == "DE"]
            lines += [(board_id, m["player_id"], m["rank"], m.get("tiebreakers")) for m in expected]
        file = season.get(f"finals/{final['revision']}/standings.csv")
        assert (final["format"], final["sha256"]) == (2, hashlib.sha256(file.content).hexdigest())
        assert final["total_standings"] == len(lines)
        assert lines == [
            (
                r["board_id"].lstrip("'"),
                r["player_id"].lstrip("'"),
                int(r["rank"]),
                json.loads(r["tiebreakers"] or "null"),
            )
            for r in csv.DictReader(file.text.splitlines())
        ]

    def check_changes(self, older, newer):
        def lines(board_id, final):
            found = self.season.pages(f"finals/{final['revision']}/standings", "members", board_id=board_id)
            return {member["player_id"]: member for member in found}

        def shown(member):
            return member and (member["score"], member.get("tiebreakers"), member["tier"])

        for board_id in self.boards:
            old, new = lines(board_id, older), lines(board_id, newer)
            moved = sorted((p for p in PLAYERS if shown(old.get(p)) != shown(new.get(p))), key=str.encode)
            found = self.season.pages(f"finals/{newer['revision']}/changes", "changes", board_id=board_id, limit=2)
            assert found == [{"player_id": p, "old": old.get(p), "new": new.get(p)} for p in moved]


def tier(rules, member, total):
    reached = member["score"] >= 1 if rules["order"] == "desc" else member["score"] <= 1
    fits = [member["rank"] <= 2 and reached, member["rank"] * 1000 <= 505 * total]
    return next((rule["name"] for rule, fit in zip(rules["tiers"], fits, strict=False) if fit), None)


@pytest.mark.parametrize("seed", range(6))
def test_a_season_with_boards_agrees_with_the_reference(make_season, settings, monkeypatch, tmp_path, seed):
    settings.RANKBOOK_BUCKET_LIMIT = 16
    settings.RANKBOOK_PART_ENTRIES = 30
    monkeypatch.setattr("leaderboard.finals.chunks.LINES", 5)
    game = Game(make_season, seed, boards=seed < 5)
    season, versions = game.season, []
    for count in (20, 100, 60):
        game.play(count)
        game.correct(8)
        versions.append(season.publish())
    for version in (versions[0], versions[-1]):
        game.check(version)
    assert reconciliation.check(season.row, "check").failures == ""
    assert season.rebuild().failures == ""
    game.play(20)
    game.check(season.publish())

    first = season.close()
    game.correct(8)
    season.settle()
    second = season.finals()[-1]
    game.check_changes(first, second)
    game.check_final(first)
    run("archive_season", season.id, tmp_path)
    game.check(second["leaderboard_version"])
    game.check_final(first)
    game.check_final(second)
    assert json.loads((tmp_path / "manifest.json").read_text())["format"] == 2
    run("restore_season", tmp_path)
    game.correct(3)
    season.settle()
    game.check(season.finals()[-1]["leaderboard_version"])
    assert "passed every check" in run("verify_season", season.id)
