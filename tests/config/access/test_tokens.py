"""What a player's token may read, and when it ends. test_every_route.py says which routes take one."""

import time
from datetime import datetime, timedelta

import jwt
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from config.access import keys, tokens
from tests.support import client
from tests.support.client import Board, code, ok, player_path, unique
from tests.support.credentials import TOKENS, key_holder, token, token_holder
from tests.support.stack import wait_for


def seconds_left(reply):
    return datetime.fromisoformat(ok(reply, 201)["expires_at"]).timestamp() - time.time()


def test_a_token_lasts_an_hour_unless_told_otherwise_and_never_outlives_its_key(api, season):
    body = {"player_id": "mia", "seasons": [season.id]}
    assert seconds_left(api.post(TOKENS, json=body)) == pytest.approx(3600, abs=60)
    assert seconds_left(api.post(TOKENS, json={**body, "ttl_seconds": 86_400})) == pytest.approx(86_400, abs=60)
    short = key_holder(expires=timezone.now() + timedelta(minutes=10))
    assert seconds_left(short.post(TOKENS, json=body)) == pytest.approx(600, abs=60)


@pytest.mark.parametrize(
    ("field", "value", "status"),
    [
        ("ttl_seconds", 86_401, 400),
        ("ttl_seconds", 0, 400),
        ("player_id", "a/b", 400),
        ("seasons", [], 400),
        ("seasons", ["s*"], 400),
        ("seasons", ["s1"] * 51, 400),
        ("seasons", ["no-such-season"], 404),
    ],
)
def test_a_bad_request_for_a_token_names_its_field(api, season, field, value, status):
    reply = api.post(TOKENS, json={"player_id": "mia", "seasons": [season.id], field: value})
    assert ok(reply, status)["detail"].startswith(field)


def test_a_token_for_a_series_reads_its_periods_and_one_for_a_period_reads_no_other(api):
    name = ok(api.post("/internal/v1/series", json={"series_id": unique(), "cron": "monthly"}), 201)["series_id"]
    first = ok(Board(api, name).get(""))["season_id"]
    second = ok(Board(api, first).post(":close"), 202)["next_season_id"]
    for asked, statuses in ((name, [200, 200, 200]), (first, [403, 200, 403])):
        holder = token_holder(api, "mia", asked)
        assert [Board(holder, each).get("").status_code for each in (name, first, second)] == statuses


@pytest.mark.parametrize("player", ["mia", "Zoë 100%", "players"])
def test_pending_is_only_for_the_tokens_own_player(api, season, player):
    season.send(player, 7), season.send("zed", 9)
    own = Board(token_holder(api, player, season.id), season.id)
    assert own.rank(player, pending="true")["pending"]["score"] == 7
    assert code(own.get("players/zed/rank", pending="true")) == (403, "out_of_reach")
    season.publish()
    assert own.rank("zed")["rank"] == 1


def test_a_token_sees_only_the_profiles_of_ranked_players(api, season):
    ranked, other = unique("p"), unique("p")
    for player in (ranked, other):
        ok(api.put(f"/internal/v1/{player_path(player)}", json={"display_name": player}))
    season.fill({ranked: 1})
    for holder in (token_holder(api, other, season.id), key_holder(season.id)):
        first, second = Board(holder, season.id).lookup([ranked, other], include="profile")
        assert (first["profile"]["display_name"], second["profile"]) == (ranked, None)
    assert season.rank(other, include="profile")["profile"]["display_name"] == other


def test_a_browser_on_any_origin_can_send_a_token_and_read_its_refusal(api, anonymous, season, make_season):
    url = f"/v1/seasons/{season.id}/leaderboard/top"
    preflight = anonymous.options(url)
    assert (preflight.status_code, preflight.headers["Access-Control-Allow-Origin"]) == (204, "*")
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    holders = [token_holder(api, "mia", season.id), token_holder(api, "mia", make_season().id)]
    replies = [holder.get(url) for holder in (*holders, client.in_process("not.a.token"))]
    assert [reply.status_code for reply in replies] == [200, 403, 401]
    assert [reply.headers["Access-Control-Allow-Origin"] for reply in replies] == ["*"] * 3
    assert replies[0].headers["Cache-Control"] == "private, no-cache"
    assert "Access-Control-Allow-Origin" not in api.get(url).headers


def test_only_a_token_that_rankbook_signed_is_taken(api, season):
    real = token(api, "mia", season.id)
    claims = jwt.decode(real, options={"verify_signature": False})
    header, _, signature = real.split(".")
    wrong = [
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, "x" * 32, "HS256"),
        jwt.encode(claims, tokens._secret() * 2, "HS512"),
        jwt.encode({"sub": "mia"}, tokens._secret(), "HS256"),
        ".".join([header, token(api, "zed", season.id).split(".")[1], signature]),
        real[:-5],
        "." * 9000,
    ]
    for text in wrong:
        assert code(Board(client.in_process(text), season.id).get("")) == (401, "invalid_token")


def test_the_longest_token_is_taken(api, make_season):
    names = [make_season(season_id=unique().ljust(64, "x")).id for _ in range(50)]
    ok(Board(token_holder(api, "ë" * 64, *names), names[-1]).get(""))


def test_a_token_that_was_in_use_ends_on_time(api, season):
    own = Board(token_holder(api, "mia", season.id, ttl_seconds=3), season.id)
    ok(own.get(""))
    wait_for(lambda: own.get("").status_code != 200)
    assert code(own.get("")) == (401, "token_expired")


def test_revoking_a_key_ends_its_tokens_and_no_others(api, season):
    maker = key_holder(scopes=["read"])
    ended, other = (Board(token_holder(each, "mia", season.id), season.id) for each in (maker, api))
    ok(ended.get(""))
    keys.revoke(maker.row, actor="tests", now=timezone.now())
    wait_for(lambda: ended.get("").status_code != 200)
    assert code(ended.get("")) == (401, "invalid_token")
    ok(other.get(""))


def test_a_read_with_a_new_token_runs_no_sql(api, season, monkeypatch):
    monkeypatch.setattr("seasons.common.row_cache.TRUSTED_SECONDS", 3600)
    season.fill({"mia": 1})
    own = Board(token_holder(api, "mia", season.id), season.id)
    with CaptureQueriesContext(connection) as queries:
        assert own.rank("mia")["rank"] == 1
    assert not queries.captured_queries


def test_a_cached_reply_goes_only_to_a_caller_who_may_read_it(api, season, make_season, settings):
    settings.RANKBOOK_REPLY_CACHE_SECONDS = 5
    other = make_season().id
    for allowed in (api, key_holder(season.id), token_holder(api, "mia", season.id)):
        ok(Board(allowed, season.id).get("leaderboard/top"))
    for stranger in (key_holder(other), token_holder(api, "mia", other)):
        assert code(Board(stranger, season.id).get("leaderboard/top")) == (403, "out_of_reach")
