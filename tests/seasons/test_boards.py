"""Defining boards, and changing them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.publishing import publisher
from scores.ledger import partitions, submission
from seasons import boards, score_text
from seasons.common import raw_sql
from seasons.models import Season
from tests.support import citus
from tests.support.client import Board, code, ok, unique

LAP = [{"name": "lap", "order": "asc"}]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"boards": [{"board_id": "main"}]}, "boards[0].board_id"),
        ({"boards": [{"board_id": "a"}, {"board_id": "a"}]}, "boards[1].board_id"),
        ({"boards": [{"board_id": "a*b"}]}, "boards[0].board_id"),
        ({"boards": [{"board_id": "a", "min_score": 2_000_000}]}, "boards[0].min_score"),
        ({"boards": [{"board_id": "a", "tiers": [{"name": "gold"}]}]}, "boards[0].tiers[0]"),
        ({"boards": [{"board_id": "a", "tiebreakers": LAP * 2}]}, "boards[0].tiebreakers"),
        ({"boards": [{"board_id": "a", "public": True}]}, "boards[0]"),
        ({"boards": [{"board_id": f"b{n}"} for n in range(boards.MAX_LISTED + 1)]}, "boards"),
        ({"tiebreakers": [{"name": name} for name in "abcde"]}, "tiebreakers"),
        ({"tiebreakers": [{"name": "a b"}]}, "tiebreakers"),
        ({"decimals": 7}, "decimals"),
        ({"format": "time"}, "format"),
    ],
)
def test_rules_that_cannot_work_are_refused_by_name(api, fields, named):
    reply = api.post("/internal/v1/seasons", json={"season_id": unique(), **fields})
    assert code(reply) == (400, "invalid")
    assert reply.json()["detail"].startswith(f"{named}:")


@pytest.mark.parametrize(
    ("score", "style", "decimals", "text"),
    [
        (283000, "duration", 3, "4:43.000"),
        (3723004, "duration", 3, "1:02:03.004"),
        (-5, None, 2, "-0.05"),
        (9, "duration", 0, "0:09"),
    ],
)
def test_a_score_is_written_as_people_read_it(score, style, decimals, text):
    assert score_text.show(score, style, decimals) == text


def test_a_board_has_a_seasons_defaults_and_its_list_can_be_sent_back(make_season):
    season = make_season(order="asc", policy="sum", boards=[{"board_id": "t-*"}])
    listed = ok(season.get(""))["boards"]
    assert [(b["order"], b["policy"], b["max_score"], b["format"]) for b in listed] == [
        ("desc", "best", 1_000_000, None)
    ]
    assert ok(season.edit(boards=listed))["boards"] == listed
    assert season.row.boards == [{"board_id": "t-*"}]


def test_the_longest_list_of_boards_can_be_sent_back(make_season):
    season = make_season(boards=[{"board_id": f"b{n}", "tiebreakers": LAP} for n in range(boards.MAX_LISTED)])
    assert len(ok(season.edit(boards=ok(season.get(""))["boards"]))["boards"]) == boards.MAX_LISTED


def test_an_exact_id_wins_and_then_the_longest_pattern(make_season):
    limits = {"*": 1, "t*": 2, "t-*": 3, "t-1": 4}
    season = make_season(boards=[{"board_id": name, "max_score": most} for name, most in limits.items()])
    found = {name: season.row.board_rules.get(name).max_score for name in ("x", "t", "t-", "t-10", "t-1", "main")}
    assert found == {"x": 1, "t": 2, "t-": 3, "t-10": 3, "t-1": 4, "main": 1_000_000}


def test_only_a_season_created_with_boards_gains_more(season, make_season):
    assert code(season.edit(boards=[])) == (409, "boards_not_enabled")
    opted_in = make_season(boards=[])
    opted_in.fill({"mia": 1})
    ok(opted_in.edit(boards=[{"board_id": "laps", "tiebreakers": LAP}]))
    opted_in.send("mia", 2, board_id="laps", tiebreakers={"lap": 3})
    opted_in.publish()
    assert (opted_in.ranks(), opted_in.top(board_id="laps")[0]["tiebreakers"]) == ([("mia", 1, 1)], {"lap": 3})
    assert [code(opted_in.edit(boards=gone)) for gone in ([], None)] == [(409, "board_removed")] * 2


@pytest.mark.parametrize(
    "change", [{"order": "asc"}, {"policy": "sum"}, {"ties": "first_to_reach"}, {"tiebreakers": LAP}, {"decimals": 1}]
)
def test_how_a_board_is_ranked_or_formatted_changes_only_while_it_has_no_results(make_season, change):
    pattern = {"board_id": "t-*"}
    season = make_season(boards=[pattern])
    season.send("mia", 1, board_id="t-1")
    for changed in (
        [pattern | change],
        [pattern, {"board_id": "t-1", **change}],
        [pattern, {"board_id": "t-1*", **change}],
    ):
        assert code(season.edit(boards=changed)) == (409, "board_has_results")
    ok(season.edit(boards=[pattern, {"board_id": "t-1", "max_score": 5}, {"board_id": "t-2", **change}]))


def test_main_can_gain_tiebreakers_until_it_has_a_result(season):
    season.correct("ban", "cheat")
    season.publish()
    stale = season.row
    ok(season.edit(tiebreakers=LAP, decimals=1))
    season.send_batch({"player_id": p, "score": 1, "tiebreakers": {"lap": lap}} for p, lap in (("a", 2), ("b", 1)))
    assert publisher.publish_if_quick(stale)
    assert season.ranks() == [("b", 1, 1), ("a", 1, 2)]
    assert [code(season.edit(**change)) for change in ({"tiebreakers": []}, {"decimals": 2})] == [
        (409, "board_has_results")
    ] * 2


def test_a_finals_boards_keep_their_tiers(make_season):
    season = make_season(boards=[{"board_id": "a"}])
    season.close()
    for listed in (
        [{"board_id": "a", "tiers": [{"name": "x", "max_rank": 1}]}],
        [{"board_id": "a"}, {"board_id": "b"}],
    ):
        assert code(season.edit(boards=listed)) == (409, "season_closed")
    ok(season.edit(boards=[{"board_id": "a", "name": "A", "show_metadata": True}]))


@citus.not_with("`distribute` gives every season new tables")
def test_a_series_gains_boards_for_its_next_period_even_one_with_older_tables(api, settings):
    settings.RANKBOOK_LANES = 1
    name = unique()
    ok(api.post("/internal/v1/series", json={"series_id": name, "cron": "weekly", "decimals": 1}), 201)
    running, coming = (Board(api, period.slug) for period in Season.objects.filter(series__slug=name).order_by("id"))
    partitions.create(number := coming.row.pk)
    raw_sql.results(
        f"ALTER TABLE scores_standing_{number} DROP CONSTRAINT scores_standing_{number}_pkey,"
        "ADD PRIMARY KEY (player_id);"
        f"ALTER TABLE scores_entry_{number} ADD UNIQUE (player_id, event_id),"
        f"DROP CONSTRAINT scores_entry_{number}_player_id_board_id_event_id_lane_key"
    )
    running.correct("ban", "cheat", whole_series=True)

    ok(api.patch(f"/internal/v1/series/{name}", json={"boards": [{"board_id": "t*"}]}))

    assert (running.row.boards, coming.row.boards, coming.row.decimals) == (None, [{"board_id": "t*"}], 1)
    then = coming.row.starts_at + timedelta(seconds=1)
    assert then > timezone.now()
    results = [
        {"event_id": "e", "player_id": player, "board_id": board, "score": 1, "finished_at": then.isoformat()}
        for player in ("mia", "cheat")
        for board in ("t1", "t2")
    ]
    assert [reply.season_id for reply in submission.submit_raw(name, results, now=then)] == [coming.id] * 4
    coming.publish()
    assert coming.ranks(board_id="t2") == [("mia", 1, 1)]
    assert code(api.patch(f"/internal/v1/series/{name}", json={"boards": []})) == (409, "board_removed")
