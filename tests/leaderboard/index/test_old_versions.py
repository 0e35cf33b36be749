"""Reads many versions back are exact, and no script call that serves them is long."""

import random
from contextlib import contextmanager
from unittest import mock

import pytest

from leaderboard import index_connections
from leaderboard.index import undo
from leaderboard.index.errors import Lost
from leaderboard.index.reader import IndexReader
from leaderboard.index.store import Store
from tests.support.client import Board, ok
from tests.support.index_internals import IndexInternals, dying_at, ranks_of

PLAYERS = [f"p{number:04}" for number in range(600)]
VERSIONS = 22


@pytest.fixture(scope="module")
def history(api):
    """A season, with its scores and manifest at each version. Players join, move and return to earlier scores."""
    board, pick = Board.create(api, policy="latest"), random.Random(7)
    index, scores, manifests = IndexInternals(board), {0: {}}, {}
    for version in range(1, VERSIONS + 1):
        moved = {player: pick.randrange(200) for player in pick.sample(PLAYERS, 300)}
        assert board.fill(moved) == version
        scores[version], manifests[version] = {**scores[version - 1], **moved}, index.manifest
    board.send_batch([{"player_id": player, "score": 500} for player in PLAYERS[::3]])
    with dying_at("leaderboard.index.writer.complete"):  # The shards now also hold a version that is not complete.
        index.publish_once()
    return board, scores, manifests


@pytest.fixture(autouse=True)
def cold():
    undo._blocks._entries.clear()
    undo._steps_left_to_redis._entries.clear()


@contextmanager
def counting_commands(board):
    """Collects, for each script call, how many Redis commands it ran and how many items it gave."""
    redis, run, calls = IndexInternals(board).redis, Store.run, []

    def commands():
        return sum(stat["calls"] for stat in redis.info("commandstats").values())

    def items(reply):
        return sum(map(items, reply)) if isinstance(reply, list) else 1

    def one_by_one(store, batch):
        replies = []
        for command in batch:
            before = commands()
            replies += run(store, [command])
            calls.append((commands() - before, items(replies[-1])))
        return replies

    with mock.patch.object(Store, "run", one_by_one):
        yield calls


def triples(members):
    return [(member["player_id"], member["score"], member["rank"]) for member in members if member["rank"]]


@pytest.mark.parametrize("fetched", [undo.MAX_FETCHED_ENTRIES, 0], ids=["in this process", "in Redis"])
@pytest.mark.parametrize("version", [1, 4, 7, 16, VERSIONS - 1, VERSIONS])
def test_every_read_of_an_old_version_is_exact_wherever_it_is_undone(history, monkeypatch, version, fetched):
    monkeypatch.setattr(undo, "MAX_FETCHED_ENTRIES", fetched)
    monkeypatch.setattr(undo, "ENTRIES_PER_CALL", 500)
    board, scores, _ = history
    expected = ranks_of(scores[version])
    for _ in ("cold", "warm"):
        assert sorted(triples(board.lookup(PLAYERS, version=version))) == sorted(expected)
    assert board.ranks(version=version) == expected
    assert triples(board.neighbors(expected[150][0], radius=100, version=version)) == expected[50:251]
    for band in ok(board.get("leaderboard/distribution", version=version, bands=200))["bands"]:
        assert band["players"] == sum(band["min_score"] <= score <= band["max_score"] for _, score, _ in expected)


def test_the_whole_directory_can_be_listed_at_an_old_version(history):
    _, scores, manifests = history
    reader = IndexReader(index_connections.for_reads(), manifests[2])
    listed = [item for shard in manifests[2].directory for page in reader.directory_content(shard) for item in page]
    found = reader.standings(player.encode() for player in PLAYERS)
    assert sorted(listed) == sorted(player + standing for player, standing in found.items())
    assert {player.decode(): manifests[2].codec.values(standing)[0] for player, standing in found.items()} == scores[2]


@pytest.mark.parametrize("fetched", [undo.MAX_FETCHED_ENTRIES, 0], ids=["in this process", "in Redis"])
def test_no_script_call_grows_with_the_age_of_the_version(history, monkeypatch, fetched):
    monkeypatch.setattr(undo, "MAX_FETCHED_ENTRIES", fetched)
    board, _, _ = history
    with counting_commands(board) as calls:
        board.lookup(PLAYERS, version=2)
        board.top(version=2)
    assert max(commands for commands, _ in calls) < 3100
    assert max(items for _, items in calls) < 6000


def test_a_warm_lookup_of_an_old_version_asks_no_more_of_redis_than_one_of_the_current_version(history):
    board, _, _ = history
    board.lookup(PLAYERS, version=5)
    totals = []
    for version in (5, VERSIONS):
        with counting_commands(board) as calls:
            board.lookup(PLAYERS, version=version)
        totals.append(sum(commands for commands, _ in calls))
    assert totals[0] < 1.2 * totals[1]


def test_reads_of_few_keys_fetch_the_changes_once_they_have_cost_redis_as_much(history):
    _, _, manifests = history
    reader = IndexReader(index_connections.for_reads(), manifests[1])
    bounds = [manifests[1].codec.score_key(b"\x00", score) for score in range(0, 200, 20)]
    answers, totals = [], []
    for _ in range(6):
        with counting_commands(history[0]) as calls:
            answers.append(reader.counts(bounds))
        totals.append(sum(commands for commands, _ in calls))

    assert all(answer == answers[0] for answer in answers)
    assert totals[0] > 2 * len(bounds) * (VERSIONS - 1) > 5 * totals[-1]


def test_changes_that_this_process_remembers_do_not_stand_in_for_a_shard(season):
    index = IndexInternals(season)
    for score in (1, 2, 3):
        season.fill({player: score * 1000 + place for place, player in enumerate(PLAYERS)})
    season.lookup(PLAYERS, version=1)
    assert undo._blocks._entries
    index.redis.delete(index.bucket()[2])
    assert season.ask("players:lookup", PLAYERS, version=1).status_code == 503


def test_remembered_changes_that_the_shard_no_longer_has_are_dropped(history):
    _, _, manifests = history
    reader, players = IndexReader(index_connections.for_reads(), manifests[3]), [player.encode() for player in PLAYERS]
    right = reader.standings(players)
    for name, (_, block) in list(undo._blocks._entries.items()):
        if name[1] == manifests[3].directory[manifests[3].directory_shard_of(players[0])].name:
            undo._blocks.put(name, block._replace(entries=block.entries + 1))
    with pytest.raises(Lost):
        reader.standings(players)
    assert reader.standings(players) == right
