from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from leaderboard.leagues import seating
from leaderboard.models import Seat
from leaderboard.verification import reconciliation
from seasons import epochs, lifecycle
from seasons.common import raw_sql
from tests.leaderboard.archives.seasons import run
from tests.support.client import code, ok, unique
from tests.support.leagues import LEAGUE, MOVED, SCORES, Period, first_period


def test_the_best_go_up_and_the_worst_down_once(period, tmp_path):
    second = period.turn()
    period.settle()
    run("archive_season", period.id, tmp_path)
    second.play(dict.fromkeys("ABC", 1))
    assert second.divisions("ABCD") == MOVED | {"D": None}
    assert (second.league("A")["previous_division"], period.league("B")["move"]) == ("silver", "down")
    assert (period.finals()[0]["format"], period.league("A")["revision"]) == (3, 1)
    assert period.get("finals/1/standings.csv").text.splitlines()[1].endswith(",main,,silver,silver-1,1,up")


def test_a_player_who_sits_periods_out_keeps_their_division(period):
    for _ in range(3):
        period, closed = period.turn(), period
        closed.settle()
    period.play(SCORES)
    assert period.divisions("ABCD") == MOVED


def test_a_result_counts_at_once_but_its_seat_and_the_next_final_wait(period):
    second = period.turn()
    waiting = second.play({"A": 5, "new": 1})
    third = second.turn()
    second.settle()
    assert (second.rank("A")["rank"], second.finals(), lifecycle.awaited_period(second.row).slug) == (1, [], period.id)
    assert [second.league(p)["placement"] for p in ("A", "new", "B")] == ["pending", "seated", "none"]
    third.play({"A": 1})

    period.settle()
    second.publish()
    assert (second.league("A")["division"], third.league("A")["placement"]) == ("gold", "pending")
    assert second.league("A", version=waiting)["placement"] == "pending"
    second.settle()
    third.publish()
    assert third.league("A")["division"] == "gold"


def test_an_amendment_moves_nobody_who_is_seated_and_holds_for_the_others(period):
    second = period.turn()
    period.settle()
    second.play({"C": 1})
    period.correct("ban", "C")
    period.settle()
    second.play({"D": 1})
    assert second.divisions("CD") == {"C": "silver", "D": "silver"}
    moves = [
        (c["player_id"], c["old"]["move"], c["new"] and c["new"]["move"])
        for c in ok(period.get("finals/2/changes"))["changes"]
    ]
    assert moves == [("C", "up", None), ("D", "stay", "up")]
    assert reconciliation.check(second.row, "check").passed


def test_a_tie_on_either_line_favours_the_players_and_a_banned_one_keeps_their_seat(make_season, api):
    season = Period(api, make_season(league={**LEAGUE, "cohort_size": 6}).id)
    for player in "abcdefg":
        season.correct("set_division", player, division="silver")
    season.play({"a": 9, "b": 9, "c": 5, "d": 1, "e": 1, "f": 0, "g": 3})
    season.correct("ban", "f")
    season.publish()
    banned = season.league("f")
    assert [member["move"] for member in banned["members"]] == ["up", "up", "stay", "stay", "stay"]
    assert (banned["cohort_id"], banned["move"], season.league("g")["cohort_id"]) == ("silver-1", "stay", "silver-2")


@pytest.mark.parametrize("catch_up", [Period.publish, Period.rebuild])
def test_a_seat_belongs_to_its_version_however_late_the_workers_are(api, catch_up):
    period = first_period(api, LEAGUE)
    period.send("mia", 1)
    epochs.seal(period.row)
    period.correct("set_division", "mia", division="gold")
    catch_up(period)
    second = period.turn()
    second.play({"mia": 1})
    assert (period.league("mia")["division"], second.league("mia")["division"]) == ("bronze", "gold")


def test_a_set_division_goes_to_the_earlier_period_even_if_the_later_one_is_published_first(api):
    first = first_period(api, LEAGUE)
    for player in "AB":
        first.correct("set_division", player, division="silver")
    for player in "AB":
        first.send(player, SCORES[player])
    second = first.turn()
    second.correct("set_division", "B", division="gold")
    second.play({"A": 1, "B": 1})
    assert second.divisions("AB") == {"A": None, "B": "gold"}
    first.settle()
    second.publish()
    assert (first.divisions("AB"), second.league("A")["division"]) == (dict.fromkeys("AB", "silver"), "gold")


def test_a_live_league_is_read_without_sql_and_with_profiles(period, api):
    period.league("A")
    with CaptureQueriesContext(connection) as queries:
        period.league("C")
    assert not queries.captured_queries
    assert [
        set(member) >= {"profile", "global_rank"} for member in period.league("A", include="profile")["members"]
    ] == [True] * 2


def test_seating_at_the_same_time_fills_each_cohort_once(make_season):
    season = make_season(league={**LEAGUE, "cohort_size": 7})
    row, versions = season.row, []
    for batch in range(4):
        season.send_batch({"player_id": f"p{number:02}-{batch}", "score": 1} for number in range(20))
        versions.append(epochs.seal(row))

    def seat(version):
        seating.seat(row, version)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(seat, versions * 2))
    seated = Seat.objects.filter(season=row).order_by("number").values_list("player_id", "version")
    assert list(seated) == [(f"p{number:02}-{batch}", batch + 1) for batch in range(4) for number in range(20)]
    assert seating.sizes(row) == {"bronze": 80, "silver": 0, "gold": 0}


@pytest.mark.parametrize(
    "damage", ["division = 'gold', number = 1", "number = 7", "previous_move = 'down'", "first_epoch = 0"]
)
def test_a_seat_is_permanent_and_one_that_is_changed_anyway_stops_the_final(period, damage):
    second = period.turn()
    period.settle()
    second.play(SCORES)
    change = f"UPDATE leaderboard_seat SET {damage} WHERE season_id = {second.row.pk} AND player_id = 'C'"
    with pytest.raises(IntegrityError):
        raw_sql.results(change)
    raw_sql.results(f"SET session_replication_role = replica; {change}; RESET session_replication_role")
    second.turn()
    second.settle()
    assert second.finals() == []
    assert "seats: " in second.row.verifications.latest("id").failures


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"promote": 20, "relegate": 11}, "but a cohort has 30"),
        ({"divisions": ["a", {"name": "b", "relegate": 30}]}, "in 'b'"),
        ({"divisions": ["a", {"name": "a"}]}, "a name of its own"),
        ({"divisions": []}, "league.divisions"),
        ({"divisions": ["a\tb"]}, "control character"),
        ({"divisions": list(map(str, range(21)))}, "league.divisions"),
        ({"cohort_size": 1}, "league.cohort_size"),
        ({"cohort_size": 201}, "league.cohort_size"),
        ({"board_id": "cup"}, "no board 'cup'"),
    ],
)
def test_rules_that_cannot_work_are_refused_with_the_reason(api, change, reason):
    reply = api.post("/internal/v1/series", json={"series_id": unique(), "cron": "weekly", "league": LEAGUE | change})
    assert code(reply) == (400, "invalid")
    assert reason in reply.json()["detail"]


def test_a_league_changes_only_for_periods_without_results(period, api, season):
    series = f"/internal/v1/series/{period.row.series.slug}"
    assert code(api.patch(series, json={"league": LEAGUE | {"divisions": ["bronze"]}})) == (409, "division_removed")
    assert code(period.edit(league=LEAGUE | {"promote": 2})) == (400, "invalid")
    wider = LEAGUE | {"divisions": ["wood", *LEAGUE["divisions"]]}
    ok(api.patch(series, json={"league": wider, "apply_to_running": True}))
    second = period.turn()
    period.settle()
    second.play(SCORES | {"new": 1})
    assert second.divisions([*SCORES, "new"]) == MOVED | {"new": "wood"}
    assert reconciliation.check(second.row, "check").passed
    season.send("mia", 1)
    assert code(season.edit(league=LEAGUE)) == (409, "season_has_results")


def test_set_division_needs_a_division_of_a_period_that_is_not_final(period, season):
    assert code(period.request_correction("set_division", "A", division="wood")) == (400, "invalid")
    assert code(season.request_correction("set_division", "A", division="gold")) == (400, "invalid")
    assert code(season.get("players/A/league")) == (404, "league_not_found")
    period.close()
    assert code(period.request_correction("set_division", "A", division="gold")) == (409, "season_closed")


def test_seating_does_not_read_the_whole_period_for_each_player_after_an_analyze_that_missed_it(api):
    first = first_period(api, LEAGUE)
    first.play({f"p{n}": n for n in range(2000)})
    second = first.turn()
    first.settle()
    raw_sql.results("ANALYZE leaderboard_seat")
    second.play({f"p{n}": n for n in range(500)})
    second.send_batch({"player_id": f"p{n}", "score": n} for n in range(500, 1000))
    version = epochs.seal(second.row)
    read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'leaderboard_seat'"

    with transaction.atomic():
        before = raw_sql.scalar(read)
        seating.seat(second.row, version)
        assert raw_sql.scalar(read) - before < 10 * 500

    assert sum(seating.sizes(second.row).values()) == 1000
