import pytest

from tests.support.client import ok, unique

GOLD = {"name": "gold", "max_rank": 10}


def warnings(api, **fields):
    return ok(api.post("/internal/v1/seasons", json={"season_id": unique(), **fields}), 201).get("warnings", [])


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"tiers": [GOLD, {"name": "gold", "max_rank": 20}]}, "2 tiers are named “gold”"),
        ({"tiers": [GOLD, {"name": "b", "max_rank": 10, "score": 5}]}, "everyone who fits it gets “gold” first"),
        ({"tiers": [{"name": "a", "top_percent": 100}, GOLD]}, "gets “a” first"),
        ({"tiers": [{"name": "a", "score": 0}, GOLD]}, "gets “a” first"),
        ({"tiers": [{"name": "a", "score": 9}, {"name": "b", "score": 5}], "order": "asc"}, "gets “a” first"),
        ({"tiers": [{"name": "a", "score": 101}], "max_score": 100}, "outside the range"),
        ({"tiers": [{"name": "a", "score": -1}], "order": "asc", "policy": "sum"}, "outside the range"),
        ({"tiers": [{"name": "a", "top_percent": 0.3}]}, "not even the winner, on a board of fewer than 334 players"),
        ({"late_policy": "next_season", "next_season_id": "nowhere"}, "any season or series, so late results are held"),
        ({"next_season_id": "nowhere"}, "nowhere, is not the id of any season or series."),
    ],
)
def test_a_doubtful_rule_is_saved_with_a_warning(api, fields, told):
    [warning] = warnings(api, **fields)
    assert told in warning


@pytest.mark.parametrize(
    "fields",
    [
        {"tiers": [GOLD, {"name": "b", "top_percent": 10}, {"name": "c", "top_percent": 100}]},
        {"tiers": [{"name": "a", "max_rank": 10, "score": 5}, GOLD]},
        {"tiers": [{"name": "a", "score": 5}, {"name": "b", "score": 9}], "order": "asc"},
        {"tiers": [{"name": "a", "score": 500}, {"name": "b", "score": 200}], "max_score": 100, "policy": "sum"},
    ],
)
def test_sound_tiers_get_no_warning(api, fields):
    assert warnings(api, **fields) == []


def test_a_next_season_is_doubtful_only_if_it_cannot_take_results(api, season, make_series):
    def to(target):
        return warnings(api, late_policy="next_season", next_season_id=target.id)

    assert to(season) == to(make_series()) == []
    assert "is a series that has stopped" in to(make_series(active=False))[0]
    season.close()
    assert "has closed" in to(season)[0]


def test_a_final_season_is_still_warned_of_where_it_forwards(season):
    season.close()
    assert (
        "late results are held" in ok(season.edit(late_policy="next_season", next_season_id="nowhere"))["warnings"][0]
    )


def test_a_series_is_warned_of_its_tiers(make_series):
    assert "2 tiers are named" in ok(make_series().change(tiers=[GOLD, GOLD]))["warnings"][0]


def test_a_final_season_keeps_its_tiers_and_says_so(make_season):
    season = make_season(tiers=[GOLD])
    season.close()
    reply = ok(season.edit(tiers=[], name="Renamed"))
    assert (reply["name"], reply["tiers"], ok(season.get(""))["tiers"]) == ("Renamed", [GOLD], [GOLD])
    assert "The tiers were not changed" in reply["warnings"][0]
    assert "warnings" not in ok(season.edit(tiers=[GOLD]))
