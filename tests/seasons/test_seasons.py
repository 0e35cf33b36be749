from datetime import timedelta

import pytest
from django.utils import timezone

from seasons import lifecycle
from tests.support.client import code, ok, unique
from tests.support.factories import at, from_now


def state(board):
    return ok(board.get(""))["state"]


def test_a_season_needs_only_its_id(season):
    assert (
        ok(season.get("")).items()
        >= {
            "season_id": season.id,
            "name": season.id,
            "state": "open",
            **dict.fromkeys(("starts_at", "ends_at", "cutoff_at", "next_season_id")),
            "order": "desc",
            "policy": "best",
            "ties": "shared",
            "min_score": 0,
            "max_score": 1_000_000,
            "grace_seconds": 60,
            "late_policy": "reject",
            "finalize": "auto",
            "tiers": [],
            "public": False,
        }.items()
    )


def test_an_id_is_taken_once(api, season):
    assert code(api.post("/internal/v1/seasons", json={"season_id": season.id})) == (409, "season_exists")


@pytest.mark.parametrize(
    ("field", "fields"),
    [
        *(("season_id", {"season_id": slug}) for slug in ("", "a b", "a/b", "a\n", "x" * 65, 7)),
        ("order", {"order": "up"}),
        ("name", {"name": "a\0"}),
        ("min_score", {"min_score": 5, "max_score": 4}),
        ("max_score", {"max_score": 2**53}),
        ("grace_seconds", {"grace_seconds": -1}),
        ("starts_at", {"starts_at": "2025-06-01"}),
        ("ends_at", {"starts_at": at(1), "ends_at": at(1)}),
        ("next_season_id", {"late_policy": "next_season"}),
        ("tiers", {"tiers": [{"name": "gold"}]}),
        ("tiers", {"tiers": [{"name": "gold", "top_percent": 101}]}),
        ("state", {"state": "final"}),
    ],
)
def test_a_bad_definition_is_refused_by_its_field(api, field, fields):
    reply = api.post("/internal/v1/seasons", json={"season_id": unique(), **fields})
    assert code(reply) == (400, "invalid")
    assert field in reply.json()["detail"]


@pytest.mark.parametrize("change", [{"order": "asc"}, {"policy": "sum"}, {"ties": "first_to_reach"}])
def test_the_ranking_rules_are_fixed_at_creation(season, change):
    assert code(season.edit(**change)) == (400, "invalid")


def test_an_edit_holds_for_the_next_result(season):
    assert ok(season.edit(max_score=5, name="Spring", policy="best"))["name"] == "Spring"
    assert code(season.apply("mia", 6)) == (400, "invalid")


def test_a_scheduled_season_opens_at_its_start(make_season):
    board = make_season(starts_at=from_now(30))
    assert (state(board), code(board.apply("mia", 1))) == ("scheduled", (409, "season_not_open"))
    lifecycle.follow_calendar(timezone.now() + timedelta(seconds=31))
    assert state(board) == "open"


def test_a_season_that_ended_during_downtime_closes_at_its_own_end(make_season):
    board = make_season(starts_at=at(0), ends_at=at(60))
    lifecycle.follow_calendar(timezone.now())
    assert (state(board), ok(board.get(""))["cutoff_at"]) == ("closing", at(60))


def test_closing_again_keeps_the_first_cutoff(season):
    assert ok(season.post(":close"), 202) == ok(season.post(":close"), 202)


def test_the_final_waits_for_the_grace_period(season):
    ok(season.post(":close"), 202)
    season.settle()
    assert state(season) == "closing"
    season.settle(timezone.now() + timedelta(seconds=61))
    assert state(season) == "final"


def test_a_manual_season_waits_for_an_operator(make_season):
    board = make_season(finalize="manual", grace_seconds=0)
    assert code(board.post(":finalize")) == (409, "season_not_closing")
    ok(board.post(":close"), 202)
    board.settle()
    assert state(board) == "closing"
    ok(board.post(":finalize"), 202)
    board.settle()
    assert state(board) == "final"
