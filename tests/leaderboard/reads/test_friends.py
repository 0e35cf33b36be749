import pytest

from tests.support.client import code


def places(members):
    return [(m["player_id"], m["rank"], m["position"], m["global_rank"]) for m in members]


def test_the_viewer_is_included_and_unknown_and_repeated_ids_change_nothing(season):
    season.fill({"stranger": 40, "A": 30, "me": 20, "B": 10, "banned": 50})
    season.correct("ban", "banned")
    expected = [("A", 1, 1, 2), ("me", 2, 2, 3), ("B", 3, 3, 4)]
    for step in (season.publish, season.close):
        step()
        assert places(season.friends("me", ["A", "B"])) == expected
        assert places(season.friends("me", ["B", "nobody", "me", "A", "B", "banned"])) == expected
        assert places(season.friends("me", [])) == [("me", 1, 1, 3)]
        assert places(season.friends("new", ["B"])) == [("B", 1, 1, 4), ("new", None, None, None)]


@pytest.mark.parametrize(
    ("ties", "expected"),
    [
        ("shared", [("abe", 1, 1, 1), ("mia", 1, 2, 1), ("zed", 1, 3, 1), ("last", 4, 4, 5)]),
        ("first_to_reach", [("mia", 1, 1, 1), ("zed", 2, 2, 3), ("abe", 3, 3, 4), ("last", 4, 4, 5)]),
    ],
)
@pytest.mark.parametrize(("order", "worse"), [("desc", 40), ("asc", 60)])
def test_friends_are_ranked_by_the_seasons_tie_rule(make_season, ties, expected, order, worse):
    season = make_season(ties=ties, order=order)
    for minute, player in enumerate(["last", "mia", "stranger", "zed", "abe"]):
        season.send(player, worse if player == "last" else 50, finished_at=f"2025-01-01T12:0{minute}:00Z")
    for step in (season.publish, season.close):
        step()
        assert places(season.friends("zed", ["last", "abe", "mia"])) == expected


def test_friends_are_read_at_one_version_and_in_one_region(season):
    for player, score, region in (("A", 30, "FR"), ("me", 20, "DE"), ("B", 10, "DE")):
        season.send(player, score, region=region)
    before = season.publish()
    season.fill({"B": 99})
    assert places(season.friends("me", ["A", "B"], version=before, region="DE")) == [("me", 1, 1, 2), ("B", 2, 2, 3)]
    assert places(season.friends("me", ["A", "B"], region="DE")) == [("B", 1, 1, 1), ("me", 2, 2, 3)]


def test_a_thousand_friends_are_the_most(season):
    friends = [f"f{number}" for number in range(1000)]
    season.fill({"me": 0} | dict.fromkeys(friends, 1))
    assert places(season.friends("me", friends))[1000:] == [("me", 1001, 1001, 1001)]
    assert code(season.ask("players/me/friends", [*friends, "more"])) == (400, "invalid")
