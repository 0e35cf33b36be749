"""A past rank that starts from the current version or the final equals one from the whole ledger."""

import random
from itertools import product

import pytest

from leaderboard.reads import quick_past_ranks
from scores.ledger import past_ranks
from seasons import epochs

PLAYERS = ["a", "B", "b", "é", "z", "😀"]
LAPS = {"board_id": "laps", "order": "asc", "policy": "latest", "tiebreakers": [{"name": "pit", "order": "desc"}]}


@pytest.fixture
def epochs_read(monkeypatch):
    spans, gained = [], past_ranks._gained

    def noting(*arguments, **params):
        spans.append((params["after"], params["version"]))
        return gained(*arguments, **params)

    monkeypatch.setattr(past_ranks, "_gained", noting)
    return spans


def play(season, pick):
    for player in pick.sample(PLAYERS, 3):
        season.send(player, pick.randrange(3))
        season.send(player, pick.randrange(2), board_id="laps", tiebreakers={"pit": pick.randrange(-1, 1)})


def compare_recent_versions(season):
    row = season.row
    versions = range(max(0, row.sealed_epoch - 3), row.sealed_epoch + 1)
    for player, version, board_id in product([*PLAYERS, "stranger"], versions, ("main", "laps")):
        whole = past_ranks.rank(row, player, version, board_id=board_id)
        assert quick_past_ranks.rank(row, player, version, board_id) == whole


@pytest.mark.parametrize("ties", ["shared", "first_to_reach"])
def test_it_agrees_with_the_whole_ledger_before_and_after_the_current_version(make_season, epochs_read, ties):
    season, pick = make_season(policy="latest", ties=ties, boards=[LAPS | {"ties": ties}]), random.Random(ties)
    for turn in range(8):
        play(season, pick)
        if turn in (5, 7):
            season.correct("ban" if turn == 5 else "unban", "a")
        published = season.publish()
    play(season, pick)
    unpublished = epochs.seal(season.row)
    compare_recent_versions(season)
    assert {(published - 2, published), (published, unpublished)} <= set(epochs_read)

    season.close()
    season.correct("ban", "b")
    season.settle()
    epochs_read.clear()
    compare_recent_versions(season)
    final = season.finals()[-1]
    assert final["revision"] == 2 and (final["leaderboard_version"] - 3, final["leaderboard_version"]) in epochs_read


def test_an_early_version_is_read_from_the_start_of_the_ledger(season, epochs_read):
    for turn in range(5):
        season.fill({f"p{turn}": turn, "mia": turn})
    assert quick_past_ranks.rank(season.row, "mia", 1, "main").total_players == 2
    assert epochs_read == [(0, 1)]


def test_the_ledger_alone_answers_when_the_index_is_lost(season, index, epochs_read):
    version = season.fill({"mia": 999_998, "zed": 999_999})
    index.redis.delete(*index.stored())
    assert quick_past_ranks.rank(season.row, "mia", version, "main").rank == 2
    assert epochs_read == [(0, version)]
