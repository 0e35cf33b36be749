"""A player's lane is the same in Python and in SQL, and the lanes fill the shards of Citus evenly."""

import random

import pytest
from django.db import IntegrityError

from seasons import lanes
from seasons.common import raw_sql
from tests.support import citus

PLAYERS = [f"{prefix}{n}" for prefix in ("p", "Ünï😀", 'a\\"b') for n in range(200)]


@pytest.mark.parametrize("count", lanes.COUNTS)
def test_each_lane_has_an_equal_part_of_the_hashes_to_itself(stores, count):
    part = "SELECT (hashint2(lane) + 2::bigint ^ 31)::bigint * %(count)s >> 32 FROM unnest(%(ids)s::int2[]) AS lane"
    found = raw_sql.rows(part, {"count": count, "ids": list(lanes.IDS[:count])})
    assert sorted(number for (number,) in found) == list(range(count))


@pytest.mark.parametrize("count", lanes.COUNTS)
def test_the_database_works_out_the_same_lanes(stores, count):
    asked = {"count": count, "players": raw_sql.text_array(PLAYERS)}
    found = raw_sql.rows("SELECT p, rankbook_lane(p, %(count)s) FROM unnest(%(players)s::text[]) AS p", asked)
    assert dict(found) == {player: lanes.of_player(player, count) for player in PLAYERS}
    assert {lane for _, lane in found} == set(lanes.IDS[:count])
    assert {lane for (lane,) in raw_sql.rows("SELECT lane FROM seasons_lane")} == set(lanes.IDS)


def test_a_players_lane_never_changes():
    assert [lanes.of_player(player, 64) for player in ("mia", "zed", "Ünï")] == [82, 79, 59]


def test_a_season_keeps_the_lanes_that_it_was_made_with(make_season, settings):
    settings.RANKBOOK_LANES = 0
    assert make_season().row.lanes == (citus.SHARDS if citus.URL else 1)
    settings.RANKBOOK_LANES = 8
    season = make_season(policy="sum")
    settings.RANKBOOK_LANES = 2
    scores = {player: random.Random(player).randrange(50) for player in PLAYERS}
    for _ in range(2):
        season.fill(scores)
    for table in ("scores_entry", "scores_standing"):
        found = raw_sql.rows(f"SELECT DISTINCT player_id, lane FROM {table}_{season.row.pk}")
        assert sorted(found) == sorted((player, lanes.of_player(player, 8)) for player in PLAYERS)
    assert {player: score for player, score, _ in season.ranks()} == {p: 2 * score for p, score in scores.items()}


def test_a_writer_that_knows_no_lanes_is_refused(make_season, settings):
    settings.RANKBOOK_LANES = 4
    season = make_season()
    season.send("mia", 1)
    stranger = next(player for player in PLAYERS if lanes.of_player(player, 4))
    with pytest.raises(IntegrityError, match="in_own_lane"):
        raw_sql.results(
            f"INSERT INTO scores_standing_{season.row.pk} "
            "(season_id, player_id, epoch, nonzero, banned, score_version) "
            f"VALUES ({season.row.pk}, '{stranger}', 0, false, false, 0)"
        )
