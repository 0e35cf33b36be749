import random
from itertools import pairwise

import pytest

from tests.support.client import ok

MOST = 2**53 - 1
_chance = random.Random(7)
SHAPES = {
    "bell": [round(_chance.gauss(1500, 300)) for _ in range(300)],
    "heaped on zero": [0] * 200 + [1, 999, 1000],
    "one score": [7, 7],
    "round zero": [-1, 0, 1, -100, 100, -99, 99],
    "the extremes": [-MOST, -MOST + 1, 0, MOST - 1, MOST],
}


@pytest.mark.parametrize("order", ["desc", "asc"])
@pytest.mark.parametrize("scores", SHAPES.values(), ids=SHAPES)
def test_the_bands_cover_every_score_once_and_count_exactly(make_season, settings, scores, order):
    settings.RANKBOOK_BUCKET_LIMIT = 64
    season = make_season(order=order, min_score=-MOST, max_score=MOST)
    season.send_batch([{"player_id": f"d{n}", "score": s, "region": f"r{n % 2}"} for n, s in enumerate(scores)])
    for step in (season.publish, season.close):
        step()
        for query, own in (({}, scores), ({"region": "r1"}, scores[1::2])):
            for most in (1, 2, 40, 200):
                bands = ok(season.get("leaderboard/distribution", bands=most, **query))["bands"]
                assert len(bands) <= most
                assert (bands[0]["min_score"], bands[-1]["max_score"]) == (min(own), max(own))
                assert all(low["max_score"] + 1 == high["min_score"] for low, high in pairwise(bands))
                counted = [sum(band["min_score"] <= score <= band["max_score"] for score in own) for band in bands]
                assert [band["players"] for band in bands] == counted


def test_an_older_version_keeps_its_distribution(season):
    before = season.fill({"A": 1, "B": 1, "C": 3})
    season.fill({"A": 3})
    bands = [ok(season.get("leaderboard/distribution", **query))["bands"] for query in ({"version": before}, {})]
    assert [[band["players"] for band in version] for version in bands] == [[2, 0, 1], [1, 0, 2]]
