"""A league together with archives, rebuilds, restores, deletion, the change feed, webhooks and the schema."""

import json

import jsonschema_rs
from django.utils import timezone

from leaderboard.models import Seat, Seating
from leaderboard.publishing import version_skipping
from leaderboard.webhooks import messages
from seasons.models import Event
from tests.leaderboard.archives.seasons import run
from tests.support.client import code, ok
from tests.support.leagues import MOVED, SCORES


def cohorts(period):
    shown = ("placement", "division", "cohort_id", "previous_division", "move", "members")
    return [[reply[name] for name in shown] for reply in map(period.league, [*SCORES, "new", "nobody"])]


def test_an_archived_period_keeps_its_cohorts_and_is_amended_after_a_restore(period, tmp_path):
    period.correct("set_division", "D", division="gold")
    second = period.turn()
    period.settle()
    before = cohorts(period)
    run("archive_season", period.id, tmp_path)
    assert cohorts(period) == before
    second.play({"C": 1, "D": 1})
    for each in (period, second):
        run("verify_season", each.id)

    run("restore_season", tmp_path)
    period.correct("set_score", "B", score=10)
    period.correct("set_score", "new", score=20)
    period.settle()
    second.play({"A": 1, "B": 1, "new": 1})
    expected = {"A": "bronze", "B": "gold", "C": "silver", "D": "gold", "new": "silver"}
    assert second.divisions(expected) == expected
    for each in (period, second):
        run("verify_season", each.id)


def test_a_rebuilt_index_has_the_seated_and_the_pending_and_goes_on_seating(period):
    second = period.turn()
    second.play(SCORES | {"new": 1})
    before = cohorts(second)
    assert [placement for placement, *_ in before] == ["pending"] * 4 + ["seated", "none"]
    assert second.rebuild().passed and cohorts(second) == before

    # As after a restore from backup: the index is discarded, and the versions jump.
    version_skipping.skip(second.row, actor="tests", now=timezone.now())
    period.settle()
    assert second.rebuild().passed and second.divisions(SCORES) == MOVED
    run("verify_season", second.id)


def test_a_deleted_test_series_leaves_no_seat(period, api):
    second = period.turn()
    period.settle()
    second.play(SCORES)
    third = second.turn()
    third.play(SCORES)
    periods = [each.row.pk for each in (period, second, third)]
    assert Seat.objects.filter(season__in=periods).count() == 12
    assert api.delete(f"/internal/v1/series/{period.row.series.slug}").status_code == 204
    assert not Seat.objects.filter(season__in=periods) and not Seating.objects.filter(season__in=periods)
    assert code(third.get("players/A/league")) == (404, "season_not_found")


def test_the_change_feed_and_the_webhooks_name_the_division_that_was_set(period):
    changes = ok(period.audit("changes"))["changes"]
    told = [(change["kind"], change.get("division", "absent")) for change in changes]
    assert told == [("set_division", "silver")] * 2 + [("result", "absent")] * 4

    final = period.close()
    events = Event.objects.filter(payload__season_id=period.id).order_by("id")
    sent = {body["type"]: body["data"] for body in (json.loads(messages.body(event)) for event in events)}
    assert (sent["correction.applied"]["division"], sent["correction.applied"]["board_id"]) == ("silver", None)
    assert sent["season.finalized"]["sha256"] == final["sha256"]


def test_a_leagues_replies_fit_the_schema_and_have_no_field_that_it_lacks(period, api):
    schema = ok(api.get("/openapi.json"))
    for shape in schema["components"]["schemas"].values():
        shape["additionalProperties"] = False

    def check(route, reply):
        content = schema["paths"][route]["get"]["responses"]["200"]["content"]["application/json"]
        jsonschema_rs.validate({**content["schema"], "components": schema["components"]}, ok(reply))

    season, second = "/v1/seasons/{season_id}", period.turn()
    second.play({"A": 1, "new": 1})
    for player in ("A", "new", "nobody"):
        check(f"{season}/players/{{player_id}}/league", second.get(f"players/{player}/league", include="profile"))
    period.settle()
    period.correct("ban", "C")
    period.settle()
    check(season, period.get(""))
    check(f"/internal{season}/changes", period.audit("changes"))
    check(f"{season}/finals", period.get("finals"))
    for name in ("standings", "changes"):
        check(f"{season}/finals/{{revision}}/{name}", period.get(f"finals/2/{name}"))
