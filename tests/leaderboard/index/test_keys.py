import random

import pytest

from leaderboard.index import keys
from leaderboard.index.keys import Codec
from seasons.common.values import EARLIEST, LATEST, MAX_INTEGER

EDGES = [sign * (256**size + step) for sign in (1, -1) for size in range(7) for step in (-1, 0, 1)]


@pytest.mark.parametrize("ties", ["shared", "first_to_reach"])
@pytest.mark.parametrize("order", ["desc", "asc"])
def test_keys_sort_as_the_board_does_and_read_back_whole(order, ties):
    pick, codec = random.Random(5), Codec(order, ties)
    times = [EARLIEST, LATEST, EARLIEST.replace(year=1969, microsecond=1), EARLIEST.replace(year=2026)]
    places = [
        (score, pick.choice(times), player.encode())
        for score in {*EDGES, MAX_INTEGER, -MAX_INTEGER}
        for player in ("a", "a b", "ab", "玩家")
    ]
    by_key = {
        codec.key(keys.WORLD, player, codec.standing(score, keys.micros(at), "DE")): (score, at, player)
        for score, at, player in places
    }
    sign = -1 if order == "desc" else 1
    places.sort(key=lambda place: (sign * place[0], place[1] if ties == "first_to_reach" else 0, place[2]))
    assert [by_key[key] for key in sorted(by_key)] == places
    for key, place in by_key.items():
        player, standing = codec.split(keys.WORLD, key)
        assert (*codec.values(standing), player) == place
        assert codec.score_key(keys.WORLD, place[0]) < key < codec.score_key(keys.WORLD, place[0] + sign)


@pytest.mark.parametrize("regions", [[None], [None, "DE", "玩"]])
@pytest.mark.parametrize("ties", ["shared", "first_to_reach"])
def test_packing_many_gives_what_packing_each_does(ties, regions):
    pick, codec = random.Random(6), Codec("desc", ties)
    rows = [(b"p%d" % n, score, pick.randrange(2**50), pick.choice(regions)) for n, score in enumerate(EDGES)]
    standings = [codec.standing(*row[1:]) for row in rows]
    own = [codec.keys(row[0], standing) for row, standing in zip(rows, standings, strict=True)]
    assert codec.pack(keys.WORLD, *zip(*rows, strict=True)) == (standings, own)
