from datetime import timedelta
from itertools import permutations
from unittest import mock

import psycopg
import pytest
from django.conf import settings

from scores.ledger import decisions
from scores.models import Entry
from seasons.models import AuditEvent, Season, Series
from tests.support.client import code, ok, unique


def test_a_new_series_has_its_current_period_open_and_the_next_ready(make_series):
    series = make_series("weekly", timezone="Europe/Berlin", name="Cup", policy="sum", max_score=50)
    assert series.listed("state", "starts_at", "ends_at", "previous_season_id") == [
        ("2024-02-26", "open", "2024-02-25T23:00:00Z", "2024-03-03T23:00:00Z", None),
        ("2024-03-04", "scheduled", "2024-03-03T23:00:00Z", "2024-03-10T23:00:00Z", f"{series.id}-2024-02-26"),
    ]
    assert series.listed("name", "policy", "max_score")[1] == ("2024-03-04", "Cup 2024-03-04", "sum", 50)


def test_a_series_made_in_the_repeated_hour_starts_with_that_day(make_series, clock):
    clock.set("2024-10-27T01:10")  # 02:10 in Berlin, for the second time
    series = make_series("30 2 * * *", timezone="Europe/Berlin")
    assert series.listed("starts_at") == [
        ("2024-10-27", "2024-10-27T00:30:00Z"),
        ("2024-10-28", "2024-10-28T01:30:00Z"),
    ]


def test_the_old_season_does_not_leak_into_the_new(make_series, clock):
    series = make_series()
    old, new = series.period("2024-03-01"), series.period("2024-03-02")
    assert ok(series.play("A", 99))["season_id"] == old.id
    clock.run_to("2024-03-02T00:00")
    assert ok(series.play("B", 5))["season_id"] == new.id
    old.publish(), new.publish()

    rank = series.rank("B")
    assert (rank["season_id"], rank["rank"], rank["total_players"]) == (new.id, 1, 1)
    assert series.rank("A")["rank"] is None
    assert old.ranks() == [("A", 99, 1)]
    assert code(series.get("leaderboard/top", version=1)) == (400, "invalid")


def test_a_result_goes_to_the_period_in_which_it_finished_without_waiting_for_the_scheduler(make_series, clock):
    series = make_series(grace_seconds=600)
    clock.set("2024-03-02T00:01")
    times = ["2024-03-01T23:59:59.999999Z", "2024-03-02T00:00:00Z", "2024-02-29T23:59:59Z", None]
    replies = series.send_batch([{"player_id": "A", "score": 1, "finished_at": at} for at in times])
    assert [reply.get("code") or reply["season_id"][-10:] for reply in replies] == [
        "2024-03-01",
        "2024-03-02",
        "season_not_open",
        "invalid",
    ]
    assert ok(series.get(""))["season_id"].endswith("2024-03-02")
    clock.set("2024-03-05T08:00")
    assert ok(series.play("A", 1))["season_id"].endswith("2024-03-05")


def test_a_late_result_is_forwarded_to_the_next_period(make_series, clock):
    series = make_series(late_policy="next_season")
    clock.run_to("2024-03-02T00:02")
    reply = ok(series.play("A", 7, at="2024-03-01T23:59"))
    assert (reply["outcome"], reply["season_id"]) == ("forwarded", f"{series.id}-2024-03-02")


def test_after_downtime_across_summer_time_each_period_closes_into_its_own_final(make_series, clock):
    clock.set("2024-03-29T10:00")
    series = make_series("30 2 * * *", timezone="Europe/Berlin")
    ok(series.play("A", 1))
    clock.set("2024-03-30T10:00")
    ok(series.play("B", 2))
    for _ in range(2):
        clock.run_to("2024-04-02T10:00")
    for (day,) in series.listed():
        series.period(day).settle()

    assert series.listed("state", "cutoff_at") == [
        ("2024-03-29", "final", "2024-03-30T01:30:00Z"),
        ("2024-03-30", "final", "2024-03-31T01:00:00Z"),
        ("2024-03-31", "final", "2024-04-01T00:30:00Z"),
        ("2024-04-01", "final", "2024-04-02T00:30:00Z"),
        ("2024-04-02", "open", None),
        ("2024-04-03", "scheduled", None),
    ]
    closed = [series.period(day) for (day,) in series.listed()[:4]]
    assert [period.ranks() for period in closed] == [[("A", 1, 1)], [("B", 2, 1)], [], []]
    assert [[final["total_players"] for final in period.finals()] for period in closed] == [[1], [1], [0], [0]]


def test_one_deadline_does_not_hide_another(make_season, clock):
    ends = ["2024-03-01T12:00:00Z", "2024-03-01T12:01:00Z"]
    seasons = [make_season(ends_at=end) for end in ends]
    for moment in ("2024-03-01T11:59", "2024-03-01T12:05", "2024-03-01T12:06"):
        clock.run_to(moment)
    assert [ok(season.get(""))["cutoff_at"] for season in seasons] == ends
    assert [AuditEvent.objects.filter(season=season.row, action="season.closed").count() for season in seasons] == [
        1,
        1,
    ]


def test_a_series_that_is_busy_or_broken_holds_up_no_other(make_series, clock):
    busy, broken, healthy = make_series(), make_series(), make_series()
    Series.objects.filter(slug=broken.id).update(timezone="Gone/From_tzdata")
    with psycopg.connect(settings.DATABASE_URL) as other:
        other.execute("SELECT FROM seasons_series WHERE slug = %s FOR NO KEY UPDATE", [busy.id])
        clock.run_to("2024-03-02T00:00")
    assert [state for _, state in healthy.listed("state")] == ["closing", "open", "scheduled"]
    assert [state for _, state in busy.listed("state")] == ["closing", "open"]
    clock.run_to("2024-03-02T00:01")
    assert len(busy.listed()) == 3


def test_closing_early_starts_the_next_period_at_that_cutoff(make_series, clock):
    series = make_series()
    ok(series.post(":close"), 202)
    assert series.listed("state", "starts_at", "ends_at", "cutoff_at") == [
        ("2024-03-01", "closing", "2024-03-01T00:00:00Z", "2024-03-02T00:00:00Z", "2024-03-01T10:00:00Z"),
        ("2024-03-02", "open", "2024-03-01T10:00:00Z", "2024-03-03T00:00:00Z", None),
        ("2024-03-03", "scheduled", "2024-03-03T00:00:00Z", "2024-03-04T00:00:00Z", None),
    ]
    assert ok(series.play("A", 1, at="2024-03-01T09:59"))["season_id"].endswith("03-01")
    assert ok(series.play("A", 1, at="2024-03-01T10:00"))["season_id"].endswith("03-02")
    assert ok(series.get(""))["season_id"].endswith("03-02")
    ok(series.period("2024-03-01").post(":close"), 202)
    assert len(series.listed()) == 3
    assert code(series.period("2024-03-03").post(":close")) == (409, "season_not_open")


def test_closing_by_the_series_id_may_be_repeated(make_series, clock):
    series, closed = make_series(), []
    for moment in ("01T10:00:00", "01T10:00:59", "01T10:01:00", "04T00:00:01"):
        clock.run_to(f"2024-03-{moment}")
        closed.append(ok(series.post(":close"), 202)["season_id"][-5:])
    assert closed == ["03-01", "03-01", "03-02", "03-03"]
    assert series.listed("state")[3] == ("2024-03-04", "open")


@pytest.mark.parametrize("closes", [1, 2])
def test_a_retry_across_an_early_close_gives_its_first_reply(make_series, clock, closes):
    series = make_series(policy="sum")
    ahead = {"event_id": "m1", "player_id": "A", "score": 5, "finished_at": "2024-03-01T10:00:03Z"}
    first = series.send(**ahead)
    for second in range(closes):
        clock.set(f"2024-03-01T10:00:0{second + 1}")
        ok(series.period(f"2024-03-0{second + 1}").post(":close"), 202)
    other_player, reused_id = {**ahead, "player_id": "B"}, {**ahead, "finished_at": "2024-03-01T10:00:04Z"}
    new, again, reused = series.send_batch([other_player, ahead, reused_id])
    assert again == {**first, "duplicate": True}
    current = f"{series.id}-2024-03-0{1 + closes}"
    assert [(r["season_id"], r["duplicate"], r["score"]) for r in (new, reused)] == [(current, False, 5)] * 2


def paused(make_series, clock, *, until, late_policy="review"):
    """A summed weekly series whose last period was closed early, and that period."""
    series = make_series("weekly", policy="sum", late_policy=late_policy)
    ok(series.change(active=False))
    for day in ("2024-02-26", "2024-03-04"):
        ok(series.period(day).post(":close"), 202)
    clock.run_to(until)
    return series, series.period("2024-03-04")


def counted_in(series):
    return list(
        Entry.objects.filter(season__series__slug=series.id, kind="result").values_list("season__slug", flat=True)
    )


@pytest.mark.parametrize("steps", list(permutations(["resume", "retry", "accept"])), ids="-".join)
@pytest.mark.parametrize(
    ("now", "finished_at", "late_policy"),
    [
        ("2024-03-01T10:00", "2024-03-01T10:00:30Z", "review"),
        ("2024-06-06T10:00", "2024-06-04T10:00:00Z", "next_season"),
    ],
)
def test_a_result_held_during_a_pause_counts_once(make_series, clock, steps, now, finished_at, late_policy):
    series, last = paused(make_series, clock, until=now, late_policy=late_policy)
    result = {"event_id": "m1", "player_id": "A", "score": 5, "finished_at": finished_at}
    first = series.send(**result)
    (held,) = ok(last.audit("held"))["held"]
    for step in (*steps, "retry"):
        if step == "resume":
            ok(series.change(active=True))
        elif step == "accept":
            ok(last.post(f"held/{held['id']}:accept"))
        else:
            assert series.send(**result) == {**first, "duplicate": True}
    assert counted_in(series) == [last.id]


def test_a_held_result_that_another_period_has_counted_cannot_be_accepted(make_series, clock):
    series, last = paused(make_series, clock, until="2024-03-01T10:00")
    result = {"event_id": "m1", "player_id": "A", "score": 5, "finished_at": "2024-03-01T10:00:30Z"}
    series.send(**result)
    ok(series.change(active=True))
    counted = series.period("2024-03-11").send(**result)
    assert series.send(**result) == {**counted, "duplicate": True}
    (held,) = ok(last.audit("held"))["held"]
    refused = last.post(f"held/{held['id']}:accept")
    assert code(refused) == (409, "already_counted")
    assert counted["season_id"] in refused.json()["detail"]
    ok(last.post(f"held/{held['id']}:reject"))
    assert counted_in(series) == [counted["season_id"]]


def test_of_two_held_copies_of_a_result_only_one_can_be_accepted(make_series, clock):
    series = make_series(policy="sum", late_policy="review")
    clock.run_to("2024-03-03T10:00")
    periods = [series.period("2024-03-01"), series.period("2024-03-02")]
    for period in periods:
        period.send("A", 5, event_id="m1", finished_at="2024-03-02T12:00:00Z")
    replies = [period.post(f"held/{ok(period.audit('held'))['held'][0]['id']}:accept") for period in periods]
    assert [reply.status_code for reply in replies] == [200, 409]
    assert counted_in(series) == [periods[0].id]


def test_a_forwarded_result_is_not_counted_again_in_the_period_of_its_time(make_series, clock):
    series = make_series(policy="sum", late_policy="next_season", grace_seconds=3600)
    clock.run_to("2024-03-02T23:58")
    result = {"event_id": "m1", "player_id": "A", "score": 5, "finished_at": "2024-03-02T23:57:00Z"}
    first = series.period("2024-03-01").send(**result)
    clock.run_to("2024-03-02T23:59")
    assert (first["outcome"], series.send(**result)["duplicate"]) == ("forwarded", True)
    assert counted_in(series) == [first["season_id"]]


def test_a_result_on_its_way_while_the_series_resumes_goes_to_the_new_period(make_series, clock):
    series, last = paused(make_series, clock, until="2024-03-01T10:00")
    apply = decisions.apply

    def resume_first(*args, **kwargs):
        ok(series.change(active=True))
        return apply(*args, **kwargs)

    with mock.patch.object(decisions, "apply", resume_first):
        assert ok(series.play("A", 5, at="2024-03-01T10:01"))["outcome"] == "accepted"
    assert ok(last.audit("held"))["held"] == []


def test_a_series_that_was_stopped_by_closing_early_goes_on_as_soon_as_it_is_switched_on(make_series, clock):
    series = make_series("monthly")
    ok(series.change(active=False))
    for month in ("03", "04"):
        ok(series.period(f"2024-{month}-01").post(":close"), 202)
    clock.run_to("2024-03-05T10:00")
    ok(series.change(active=True))
    assert series.listed("state", "starts_at", "ends_at")[2:] == [
        ("2024-05-01", "open", "2024-03-05T10:00:00Z", "2024-06-01T00:00:00Z"),
        ("2024-06-01", "scheduled", "2024-06-01T00:00:00Z", "2024-07-01T00:00:00Z"),
    ]
    assert ok(series.play("A", 1))["season_id"].endswith("05-01")


def test_an_edit_of_the_series_keeps_what_else_was_set_on_the_waiting_period(make_series):
    series, prizes = make_series(), [{"name": "gold", "max_rank": 3}]
    ok(series.period("2024-03-02").edit(name="Grand final", tiers=prizes, min_score=100))
    ok(series.change(public=True))
    assert series.listed("name", "tiers", "min_score", "public")[1] == ("2024-03-02", "Grand final", prizes, 100, True)
    ok(series.change(name="Cup", max_score=50))
    assert series.listed("name", "tiers", "min_score", "max_score")[1][1:] == ("Cup 2024-03-02", prizes, 0, 50)


def test_a_history_and_the_held_list_can_be_finished_after_the_series_turns(make_series, make_season, clock):
    series = make_series(late_policy="review")
    old = series.period("2024-03-01")
    clock.set("2024-03-01T23:59")
    for score in (1, 2):
        old.send("A", score, finished_at="2024-03-02T00:00:00Z")
    lists = {"players/A/history": "entries", "held": "held"}
    cursors = {path: ok(series.audit(path, limit=1))["next_cursor"] for path in lists}
    clock.run_to("2024-03-02T10:00")
    for path, field in lists.items():
        assert ok(series.audit(path, cursor=cursors[path]))[field] == ok(old.audit(path))[field][1:] != []
        for other in (series.period("2024-03-02"), make_season()):
            assert code(other.audit(path, cursor=cursors[path])) == (400, "invalid")


def test_a_past_version_needs_the_period_named(make_series):
    series = make_series()
    assert code(series.audit("players/A/rank", version=0)) == (400, "invalid")
    ok(series.period("2024-03-01").audit("players/A/rank", version=0))


def test_a_history_shows_a_series_wide_ban_before_the_player_has_a_result_in_the_period(make_series, clock):
    series = make_series()
    series.correct("ban", "cheat", whole_series=True)
    clock.run_to("2024-03-05T10:00")
    assert [ok(series.audit(f"players/{player}/history"))["banned"] for player in ("cheat", "fair")] == [True, False]


def test_a_series_wide_ban_reaches_later_periods_until_it_is_lifted(make_series, clock):
    series = make_series()

    def ranked_on(day):
        clock.run_to(f"{day}T10:00")
        for player in ("cheat", "rude", "fair"):
            ok(series.play(player, 5))
        series.period(day).publish()
        return [player for player, *_ in series.ranks()]

    series.correct("ban", "cheat", whole_series=True)
    series.correct("ban", "rude")
    assert ranked_on("2024-03-01") == ["fair"]
    assert ranked_on("2024-03-02") == ranked_on("2024-03-06") == ["fair", "rude"]
    series.correct("unban", "cheat", whole_series=True)
    assert ranked_on("2024-03-06") == ranked_on("2024-03-09") == ["cheat", "fair", "rude"]


def test_a_corrected_final_keeps_the_series_bans_that_held_when_it_was_fixed(make_series, clock):
    series = make_series()
    series.correct("ban", "pardoned", whole_series=True, reason="Aim bot.")
    clock.run_to("2024-03-04T10:00")
    old = series.period("2024-03-03")
    old.settle()
    series.correct("ban", "later", whole_series=True)
    series.correct("unban", "pardoned", whole_series=True)

    def banned():
        return [ok(old.audit(f"players/{player}/history"))["banned"] for player in ("later", "pardoned")]

    before = banned()
    for player in ("later", "pardoned"):
        old.correct("set_score", player, score=5, requested_by="ann", approved_by="bob")
    old.settle()
    assert old.ranks() == [("later", 5, 1)]
    assert before == banned() == [False, True]
    ban = Entry.objects.get(season=old.row, kind="ban").metadata
    assert (ban["reason"], ban["season_id"]) == ("Aim bot.", f"{series.id}-2024-03-01")


def test_an_edit_reaches_only_the_periods_that_have_not_started(make_series, clock):
    series = make_series()
    ok(series.change(cron="weekly", timezone="Asia/Tokyo", max_score=10))
    clock.run_to("2024-03-02T00:00")
    assert series.listed("ends_at", "max_score") == [
        ("2024-03-01", "2024-03-02T00:00:00Z", 1_000_000),
        ("2024-03-02", "2024-03-03T15:00:00Z", 10),
        ("2024-03-04", "2024-03-10T15:00:00Z", 10),
    ]
    assert code(series.change(policy="sum")) == (400, "invalid")


def test_a_series_that_was_switched_off_goes_on_without_the_periods_it_missed(make_series, clock):
    series = make_series()
    ok(series.change(active=False))
    clock.run_to("2024-03-10T10:00")
    assert code(series.play("A", 1)) == (409, "season_closed")
    ok(series.change(active=True))
    assert [day[-2:] for (day,) in series.listed()] == ["01", "02", "10", "11"]
    assert [following[-2:] for _, following in series.listed("next_season_id")] == ["02", "10", "11", "12"]
    assert ok(series.play("A", 1))["season_id"].endswith("03-10")


def test_a_page_of_the_old_period_can_be_finished_after_the_series_turns(make_series, clock):
    series = make_series()
    ok(series.play("A", 2)), ok(series.play("B", 1))
    series.period("2024-03-01").publish()
    cursor = ok(series.get("leaderboard/top", limit=1))["next_cursor"]
    clock.now += timedelta(days=1)
    assert [member["player_id"] for member in ok(series.get("leaderboard/top", cursor=cursor))["members"]] == ["B"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"cron": "hourly"}, "cron: give five fields"),
        ({"cron": "0 0 0 * * *"}, "cron: give five fields"),
        ({"cron": ""}, "cron: give five fields"),
        ({"cron": "61 0 * * *"}, "cron: Bad minute"),
        ({"cron": "0 0 30 2 *"}, "cron: Bad day-of-month"),
        ({"cron": "0 0 * * Mondayish"}, "cron: Bad day-of-week"),
        ({"cron": "0 0 */31 * 1#2"}, "never happens"),
        ({"cron": "0 */6 * * *"}, "daily at most"),
        ({"cron": "0 0 * * *\0"}, "cron: remove the NUL"),
        *[
            ({"timezone": zone}, "is not an IANA name")
            for zone in ("Mars/Olympus", "+02:00", "", "../UTC", "localtime")
        ],
    ],
)
def test_a_bad_cron_line_or_time_zone_is_refused_with_the_reason(api, make_series, fields, reason):
    name, series = unique(), make_series()
    created = api.post("/internal/v1/series", json={"series_id": name, "cron": "daily", **fields})
    for reply in (created, series.change(**fields)):
        assert code(reply) == (400, "invalid")
        assert reason in reply.json()["detail"]
    assert not Season.objects.filter(slug__startswith=name).exists()
    assert Series.objects.values_list("cron", "timezone").get(slug=series.id) == ("daily", "UTC")


def test_a_series_and_a_season_never_share_an_id(api, make_series, season):
    series = make_series()
    for taken in (series.id, f"{series.id}-2031-01-01"):
        assert code(api.post("/internal/v1/seasons", json={"season_id": taken})) == (409, "season_exists")
    for taken in (series.id, season.id):
        assert code(api.post("/internal/v1/series", json={"series_id": taken, "cron": "daily"})) == (
            409,
            "series_exists",
        )
