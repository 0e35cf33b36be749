import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from scores.ledger import change_feed, submission
from scores.models import Entry
from seasons import epochs
from seasons.api import cursors
from tests.support import examples
from tests.support.client import code, ok


class Follower:
    """A consumer of the feed, as docs/change-feed.md describes one."""

    def __init__(self, board):
        self.board, self.cursor, self.changes, self.scores = board, "", [], {}

    def catch_up(self, limit=1000):
        while True:
            page = ok(self.board.audit("changes", limit=limit, cursor=self.cursor))
            for change in page["changes"]:
                assert change["old_score"] == self.scores.get(change["player_id"]), change
                self.scores[change["player_id"]] = change["new_score"]
            self.changes += page["changes"]
            self.cursor = page["next_cursor"]
            if not page["has_more"]:
                return self

    @property
    def on_the_board(self):
        return {player: score for player, score in self.scores.items() if score is not None}


def in_thread(pool, work, *arguments):
    def run():
        try:
            return work(*arguments)
        finally:
            connection.close()

    return pool.submit(run)


@pytest.mark.parametrize("policy", ["best", "latest", "sum"])
def test_replaying_the_feed_gives_the_standings_at_every_version(make_season, policy):
    board, chance = make_season(policy=policy), random.Random(policy)
    follower, players = Follower(board), [f"p{n}" for n in range(8)]

    def agrees():
        replayed = {change["player_id"]: change for change in follower.catch_up(limit=7).changes}
        for region in ("", "eu"):
            here = [c for c in replayed.values() if c["new_score"] is not None and region in ("", c["region"])]
            assert {(c["player_id"], c["new_score"], c["achieved_at"]) for c in here} == {
                (m["player_id"], m["score"], m["achieved_at"]) for m in board.top(region=region)
            }

    for turn, kind in enumerate(["ban", "revoke", "set_score", "unban", "set_region", "ban"]):
        results = [{"event_id": f"m{turn}", "player_id": p, "score": chance.randrange(9)} for p in players]
        board.send_batch(results * 2)
        fields = {"revoke": {"event_ids": ["m0", "m1"]}, "set_score": {"score": 4}, "set_region": {"region": "eu"}}
        for player in ("p0", chance.choice(players[1:])):
            board.correct(kind, player, **fields.get(kind, {}))
        version = board.publish()
        agrees()
        assert follower.changes[-1]["leaderboard_version"] == version
    board.close()
    board.correct("unban", "p0")
    board.settle()
    agrees()
    assert Follower(board).catch_up().changes == follower.changes
    assert len(follower.changes) == 6 * (8 + 2) + 1


def test_a_writer_that_commits_after_a_later_one_is_not_skipped(season):
    season.fill({"first": 1})
    follower = Follower(season).catch_up()
    with ThreadPoolExecutor(2) as pool:
        with transaction.atomic():
            submission.submit_raw(season.id, [{"event_id": "e", "player_id": "slow", "score": 2}], now=timezone.now())
            in_thread(pool, season.send, "quick", 3).result()
            with pytest.raises(OperationalError, match="lock timeout"):
                in_thread(pool, epochs.seal, season.row).result()
            # A feed that went by ids would give quick here, and so step past slow for good.
            assert in_thread(pool, follower.catch_up).result().scores == {"first": 1}
        season.publish()
    assert [change["player_id"] for change in follower.catch_up().changes] == ["first", "slow", "quick"]


def test_the_feed_has_no_gaps_under_concurrent_writers(make_season):
    board = make_season(policy="sum")
    follower, players = Follower(board), [f"p{n}" for n in range(12)]

    def write(seed):
        chance = random.Random(seed)
        for _ in range(25):
            board.send_batch([{"player_id": player, "score": 1} for player in chance.sample(players, 3)])

    with ThreadPoolExecutor(4) as pool:
        writers = [in_thread(pool, write, seed) for seed in range(4)]
        while not all(writer.done() for writer in writers):
            with suppress(OperationalError):
                epochs.seal(board.row)
            follower.catch_up(limit=5)
        for writer in writers:
            writer.result()
    epochs.seal(board.row)

    versions = [change["leaderboard_version"] for change in follower.catch_up().changes]
    assert versions == sorted(versions) and len(set(versions)) > 1
    assert sum(follower.scores.values()) == len(versions) == Entry.objects.filter(season=board.row).count() == 300
    board.close()
    assert follower.on_the_board == {player: score for player, score, _ in board.ranks()}


def test_a_cursor_that_this_feed_did_not_give_is_refused(season, make_season):
    other = make_season()
    for board in (season, other):
        board.fill({"mia": 1, "zed": 2})
    place, signature = ok(season.audit("changes", limit=1))["next_cursor"].split(".")
    later_place = ok(season.audit("changes"))["next_cursor"].split(".")[0]
    for forged in (
        f"{later_place}.{signature}",
        place,
        "\0",
        "玩家.玩家",
        cursors.write(f"changes:{season.id}", "no place"),
        ok(other.audit("changes"))["next_cursor"],
        ok(season.get("leaderboard/top", limit=1))["next_cursor"],
    ):
        assert code(season.audit("changes", cursor=forged)) == (400, "invalid")


def test_a_cursor_from_a_past_that_a_backup_has_undone_is_refused_instead_of_skipping_changes(season):
    season.fill({"mia": 1})
    route = f"changes:{season.id}"
    epoch, entry, seal = cursors.read(route, Follower(season).catch_up().cursor, change_feed.Mark)
    for undone in ((epoch + 1, entry, seal), (epoch, entry, seal - 1)):
        assert code(season.audit("changes", cursor=cursors.write(route, undone))) == (410, "cursor_expired")


def test_the_documented_follower_keeps_a_true_copy(season):
    catch_up, copy = examples.run("change-feed.md")["catch_up"], {"scores": {}}
    season.fill({"mia": 1, "zed": 2})
    catch_up(season.api, season.id, copy)
    season.correct("ban", "zed")
    season.fill({"abe": 0})
    catch_up(season.api, season.id, copy)
    assert copy["scores"] == {"mia": 1, "abe": 0}
