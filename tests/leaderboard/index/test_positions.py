"""A page from any position is exact, and takes few and short script calls, however the bucket has changed since."""

import random
from unittest import mock

import pytest

from leaderboard.index import seek
from tests.leaderboard.index.test_old_versions import counting_commands
from tests.reference import Reference
from tests.support.client import Board, code, ok
from tests.support.index_internals import IndexInternals, dying_at

PLAYERS = [f"p{number:04}" for number in range(3000)]


@pytest.fixture(scope="module")
def history(api):
    """All players tie in version 1. Then some move, then a whole run of them, and then all."""
    board, model, pick = Board.create(api, policy="latest"), Reference(policy="latest"), random.Random(3)

    def play(turn, scores):
        sent = {"event_id": f"e{turn}", "finished_at": f"2024-01-01T00:00:{turn:02}Z"}
        results = [
            {**sent, "player_id": player, "score": score, "region": "DE" if int(player[1:]) % 3 else "FR"}
            for player, score in scores.items()
        ]
        for result, reply in zip(results, board.send_batch(results), strict=True):
            model.result(reply["visible_from_version"], **result)

    turns = [dict.fromkeys(PLAYERS, 100)]
    turns += [{player: pick.randrange(98, 103) for player in pick.sample(PLAYERS, 100)} for _ in range(5)]
    turns += [dict.fromkeys(PLAYERS[start : start + 500], 900) for start in range(0, 3000, 500)]
    for turn, scores in enumerate(turns, 1):
        play(turn, scores)
        assert board.publish() == turn
    play(13, dict.fromkeys(PLAYERS[::7], 5))
    with dying_at("leaderboard.index.writer.complete"):  # The shards now also hold a version that is not complete.
        IndexInternals(board).publish_once()
    return board, model


@pytest.mark.parametrize("region", [None, "DE", "FR"])
@pytest.mark.parametrize("version", [1, 5, 8, 12])
def test_a_page_from_any_position_is_exact(history, monkeypatch, version, region):
    monkeypatch.setattr(seek, "VERSIONS_PER_CALL", 4)
    board, model = history
    expected, query = model.board(version, region), {"version": version, **({"region": region} if region else {})}
    for position in (1, 2, 65, 66, 67, len(expected), *random.Random(version).sample(range(1, len(expected)), 10)):
        page = ok(board.get("leaderboard/top", from_position=position, limit=5, **query))
        assert page["members"] == expected[position - 1 : position + 4]


@pytest.mark.parametrize("version", [1, 5, 12])
def test_a_deep_page_reads_none_of_the_players_before_it(history, version):
    board, _ = history
    for position in (700, 1500, 2900):
        with counting_commands(board) as calls, mock.patch.object(seek, "Scan", wraps=seek.Scan) as scan:
            ok(board.get("leaderboard/top", from_position=position, limit=5, version=version))
        assert len(calls) < 30
        assert max(commands for commands, _ in calls) < 150
        ((_, _, keys_read),) = [call.args for call in scan.call_args_list]
        assert keys_read <= seek.LONGEST_WALK + 5


def test_a_bucket_that_lost_a_key_gives_no_page(season):
    season.fill(dict.fromkeys(PLAYERS[:200], 1))
    index = IndexInternals(season)
    index.redis.zpopmin(index.bucket()[1])
    assert code(season.get("leaderboard/top", from_position=150)) == (503, "index_unavailable")
