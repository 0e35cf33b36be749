"""A writer's statements reach each lane as one call."""

from datetime import UTC, datetime

import pytest
from psycopg.errors import LockNotAvailable

from scores.ledger import lane_calls
from scores.ledger.writer import LedgerWriter
from seasons import lanes
from seasons.common import raw_sql
from tests.support import citus
from tests.support.client import ok

AWKWARD = "o'b\\r\"ien %s %(x)s $1; {é}"


def test_text_and_times_come_back_from_a_call_as_they_went_in(stores):
    time = datetime(1000, 1, 1, 0, 0, 0, 1, UTC)
    columns = "%(text)s::text AS name, %(time)s AS seen_at, NULL::timestamptz AS left_at, ARRAY[%(score)s] AS scores"
    query = lane_calls.filled(f"SELECT {columns}", {"text": AWKWARD, "time": time, "score": 2**63 - 1})
    answer = raw_sql.scalar(*lane_calls.call(0, "SET LOCAL lock_timeout = '1s'", [query, "SELECT 1 WHERE false"]))
    assert lane_calls.rows_of(answer) == [[(AWKWARD, time, None, [2**63 - 1])], []]


def test_entries_keep_the_order_of_their_batch_across_lanes(make_season, settings):
    settings.RANKBOOK_LANES = citus.SHARDS
    season, players = make_season(policy="sum"), [f"{AWKWARD}{number % 12}" for number in range(30)]
    assert len(lanes.places(players, citus.SHARDS)) == citus.SHARDS
    for _ in range(2):
        season.send_batch({"player_id": player, "score": 1} for player in players)
    season.publish()
    assert [change["player_id"] for change in ok(season.audit("changes"))["changes"]] == players * 2


@citus.needed
def test_a_write_uses_one_connection_to_each_worker(season, postgres_server, monkeypatch):
    players, write, counts = dict.fromkeys(map(str, range(40)), 1), LedgerWriter.write, []
    season.fill(players)
    each = "SELECT count(*) FROM citus_stat_activity WHERE is_worker_query AND global_pid = %s GROUP BY nodeid"

    def count_before_the_commit(book, commit):
        write(book)
        counts.extend(citus.run(postgres_server.url, each, raw_sql.scalar("SELECT citus_backend_gpid()")))

    monkeypatch.setattr(LedgerWriter, "write", count_before_the_commit)
    season.fill(dict.fromkeys(map(str, range(80)), 2))
    assert counts == [(1,)] * len(postgres_server.workers)


@citus.needed
def test_no_shard_moves_between_a_writers_locks_and_its_commit(season, postgres_server, monkeypatch):
    season.fill({"mia": 1})
    write, lane = LedgerWriter.write, lanes.of_player("mia", season.row.lanes)
    move = f"""
        SET lock_timeout = '2s';
        SELECT citus_move_shard_placement(shardid, here.nodeid, there.nodeid, 'block_writes')
        FROM pg_dist_placement JOIN pg_dist_node here USING (groupid), pg_dist_node there
        WHERE shardid = get_shard_id_for_distribution_column('seasons_lane', {lane})
          AND there.groupid NOT IN (0, here.groupid) LIMIT 1"""

    def try_to_move(book, commit):
        with pytest.raises(LockNotAvailable):
            citus.run(postgres_server.url, move)
        write(book, commit=commit)

    monkeypatch.setattr(LedgerWriter, "write", try_to_move)
    assert season.send("mia", 2)["score"] == 2
