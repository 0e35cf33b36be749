"""What a key that is limited to seasons can do beyond the season in a route's path."""

import re
from datetime import UTC, datetime

import pytest
from django.core.cache import cache
from django.core.management import CommandError, call_command

from config.access import keys, last_use
from config.access.models import ApiKey
from tests.support.admin_client import AdminClient, words
from tests.support.client import Board, code, ok, unique
from tests.support.credentials import key_holder

OUT_OF_REACH = (403, "out_of_reach")


def make_series(api, name):
    """Gives the id of its current period."""
    ok(api.post("/internal/v1/series", json={"series_id": name, "cron": "monthly"}), 201)
    return ok(Board(api, name).get(""))["season_id"]


def listed(holder, path, field):
    def get(_, **query):
        return holder.get(path, params=query)

    return Board(holder, "").pages("", field, get=get, limit=100)


def test_the_lists_hold_what_the_key_reaches_and_what_is_public(api, make_season):
    game, own_series, other_series = unique(), unique(), unique()
    own, public, private = make_season(season_id=f"{game}-1"), make_season(public=True), make_season()
    own_period, other_period = make_series(api, own_series), make_series(api, other_series)
    holder = key_holder(f"{game}-*", own_series)
    seasons = {season["season_id"] for season in listed(holder, "/v1/seasons", "seasons")}
    assert seasons >= {own.id, public.id, own_period}
    assert not seasons & {private.id, other_period}
    assert ok(holder.get("/v1/seasons", params={"series_id": other_series}))["seasons"] == []
    assert [series["series_id"] for series in listed(holder, "/internal/v1/series", "series")] == [own_series]


def test_the_series_are_listed_oldest_first_in_pages(api):
    names = [unique() for _ in range(3)]
    for name in names:
        make_series(api, name)
    assert [series["series_id"] for series in listed(api, "/internal/v1/series", "series")][-3:] == names
    holder = key_holder(*names)
    first = ok(holder.get("/internal/v1/series", params={"limit": 2}))
    rest = ok(holder.get("/internal/v1/series", params={"cursor": first["next_cursor"]}))
    assert first["series"] + rest["series"] == [ok(api.get(f"/internal/v1/series/{name}")) for name in names]
    assert rest["next_cursor"] is None


def test_a_key_cannot_tell_a_private_season_from_one_that_does_not_exist(season):
    holder = key_holder(unique())
    assert [code(Board(holder, name).get("")) for name in (season.id, unique())] == [OUT_OF_REACH] * 2


def test_a_cursor_of_another_season_does_not_lead_into_it(season, make_season):
    own = make_season()
    season.fill({"secret": 2, "hidden": 1})
    limited = Board(key_holder(own.id), own.id)
    for get, other_get, path in (
        (limited.get, season.get, "leaderboard/top"),
        (limited.audit, season.audit, "changes"),
    ):
        assert code(get(path, cursor=ok(other_get(path, limit=1))["next_cursor"])) == (400, "invalid")


def test_a_key_creates_and_points_at_only_what_it_reaches(season):
    game = unique()
    holder = key_holder(f"{game}-*")
    own = Board.create(holder, season_id=f"{game}-1", next_season_id=f"{game}-2")
    make_series(holder, f"{game}-monthly")
    for body in ({"season_id": unique()}, {"season_id": f"{game}-3", "next_season_id": season.id}):
        assert code(holder.post("/internal/v1/seasons", json=body)) == OUT_OF_REACH
    assert code(own.edit(next_season_id=season.id)) == OUT_OF_REACH
    ok(Board(season.api, own.id).edit(next_season_id=season.id))
    assert code(own.edit(late_policy="next_season")) == OUT_OF_REACH
    ok(own.edit(grace_seconds=5))


def test_a_late_result_is_held_when_the_key_does_not_reach_the_next_season(season, make_season):
    closed = make_season(late_policy="next_season", next_season_id=season.id)
    ok(closed.post(":close"), 202)
    limited = Board(key_holder(closed.id), closed.id)
    assert limited.send("mia", 1)["outcome"] == "held"
    assert closed.send("zed", 2, event_id="m1")["outcome"] == "forwarded"
    assert code(limited.apply("zed", 2, event_id="m1")) == OUT_OF_REACH
    assert Board(key_holder(closed.id, season.id), closed.id).send("ada", 3)["outcome"] == "forwarded"
    season.publish()
    assert season.ranks() == [("ada", 3, 1), ("zed", 2, 2)]


def test_a_key_for_one_period_cannot_ban_from_the_whole_series(api):
    name = unique()
    period = make_series(api, name)
    limited = Board(key_holder(period), period)
    assert code(limited.request_correction("ban", "mia", whole_series=True)) == OUT_OF_REACH
    ban = {"kind": "ban", "player_id": "mia", "whole_series": True, "reason": "A test.", "requested_by": "support"}
    assert code(limited.post("corrections:batchApply", {"corrections": [ban]})) == OUT_OF_REACH
    limited.correct("ban", "zed")
    Board(key_holder(name), period).correct("ban", "mia", whole_series=True)


def test_a_key_sets_a_profile_only_if_the_player_has_no_entry_elsewhere(api, season, make_season):
    own, shared, new = unique("p"), unique("p"), unique("p")
    season.fill({own: 1, shared: 2})
    make_season().send(shared, 1)
    for player in (own, shared, new):
        ok(api.put(f"/internal/v1/players/{player}", json={"display_name": "Before", "region": "DE"}))
    holder, name = key_holder(season.id), {"display_name": "After"}
    assert code(holder.put(f"/internal/v1/players/{shared}", json=name)) == OUT_OF_REACH
    batch = {"players": [{"player_id": player, **name} for player in (own, shared)]}
    assert code(holder.post("/internal/v1/players:batchUpsert", json=batch)) == OUT_OF_REACH
    assert [m["profile"]["display_name"] for m in season.lookup([own, shared], include="profile")] == ["Before"] * 2
    # The reply shows no more of an unranked player's profile than the key sent.
    assert [ok(holder.put(f"/internal/v1/players/{p}", json=name))["region"] for p in (own, new)] == ["DE", None]


def test_the_command_limits_a_key(stores, capsys):
    call_command("create_key", unique(), "--scope=read", "--season=kart-*", "--season=s1", "--expires=2999-01-02")
    grant = keys.check(capsys.readouterr().out.strip())
    assert (grant.reach.patterns, grant.expires) == (("kart-*", "s1"), datetime(2999, 1, 2, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--season=*", "neither an id nor a prefix"),
        ("--season=a*b", "neither an id nor a prefix"),
        ("--season=", "neither an id nor a prefix"),
        ("--expires=2020-01-01", "in the future"),
        ("--expires=soon", "give a day"),
    ],
)
def test_the_command_refuses_a_limit_that_makes_no_sense(stores, flag, message):
    name = unique()
    with pytest.raises(CommandError, match=message):
        call_command("create_key", name, "--scope=read", flag)
    assert not ApiKey.objects.filter(name=name).exists()


def test_the_admin_makes_a_limited_key_and_shows_its_reach_and_last_use(anonymous):
    operator, name = AdminClient("Operator"), unique()
    assert "neither an id" in words(operator.post("keys/new/", name=name, scopes="read", seasons="Kart!"))
    made = operator.post("keys/new/", name=name, scopes="read", seasons="kart-*, s1", expires="2999-01-02T03:04")
    key = re.search(r"rb_\w+", words(made))[0]
    row = f"{name} {key[:10]}… read kart-*, s1"
    assert f"{row} No use recorded 2999-01-02 03:04" in operator.read("keys/")
    ok(anonymous.get("/v1/seasons", headers={"Authorization": f"Bearer {key}"}))
    assert row in operator.read("keys/") and f"{row} No use" not in operator.read("keys/")
    cache.delete("key-use.1-saved")
    last_use.save()
    assert ApiKey.objects.get(name=name).last_used_at
