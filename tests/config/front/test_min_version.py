import asyncio

import pytest

from config.front import waiting
from tests.support.client import code, ok, unique

ROUTES = ["players/mia/rank", "players/mia/neighbors", "leaderboard/top", "leaderboard/distribution"]
ROUTES_WITH_BODIES = ["players:lookup", "players/mia/friends"]


def read(api, season_id, route, **query):
    body = {"player_ids": ["mia"]} if route in ROUTES_WITH_BODIES else None
    return api.build_request("POST" if body else "GET", f"/v1/seasons/{season_id}/{route}", params=query, json=body)


async def until_waiting(front, count):
    while front.front.waiters.count < count:
        await asyncio.sleep(0.01)


def test_every_live_read_waits_for_a_write_s_version(front, api, season):
    version = season.send("mia", 7)["visible_from_version"]

    async def send():
        sent = [front.start(read(api, season.id, route, min_version=version)) for route in ROUTES + ROUTES_WITH_BODIES]
        await until_waiting(front, len(sent))
        assert code(await front.start(read(api, season.id, "players/%20/rank", min_version=version))) == (
            400,
            "invalid",
        )
        await asyncio.to_thread(season.publish)
        return await asyncio.gather(*sent)

    replies = front.run(send())
    assert {(ok(reply)["leaderboard_version"], reply.json()["total_players"]) for reply in replies} == {(version, 1)}
    assert (replies[0].json()["rank"], replies[-2].json()["members"][0]["rank"]) == (1, 1)


def test_a_final_season_s_waiter_is_woken_by_an_amendment(front, api, season):
    season.fill({"mia": 7, "zed": 9})
    season.close()
    version = season.correct("ban", "zed")["visible_from_version"]

    async def send():
        sent = front.start(read(api, season.id, ROUTES[0], min_version=version))
        await until_waiting(front, 1)
        await asyncio.to_thread(season.settle)
        return ok(await sent)

    assert front.run(send())["rank"] == 1


@pytest.mark.parametrize("route", ROUTES)
def test_at_the_time_out_the_current_version_answers_and_is_not_cached(
    front, api, season, route, monkeypatch, settings
):
    settings.RANKBOOK_REPLY_CACHE_SECONDS = 600
    monkeypatch.setattr(waiting, "SECONDS", 0.2)
    request = read(api, season.id, route, min_version=2)
    season.fill({"mia": 7})
    for reply in (*front.together([request]), api.send(request)):
        assert (ok(reply)["leaderboard_version"], reply.headers["Cache-Control"]) == (1, "no-store")
    season.send("mia", 8)
    settings.RANKBOOK_REPLY_CACHE_SECONDS = 0
    season.publish()
    assert [ok(reply)["leaderboard_version"] for reply in (*front.together([request]), api.send(request))] == [2, 2]


def test_a_bad_request_is_refused_without_waiting(front, api, anonymous, season):
    series = ok(api.post("/internal/v1/series", json={"series_id": unique(), "cron": "daily"}), 201)["series_id"]
    requests = [
        read(api, series, ROUTES[0], min_version=5),
        read(api, season.id, ROUTES[0], min_version=5, version=0),
        read(api, season.id, ROUTES[0], min_version=-1),
        read(anonymous, season.id, ROUTES[0], min_version=5),
    ]
    replies = front.together(requests)
    assert [reply.status_code for reply in replies] == [400, 400, 400, 401]
    assert all(reply.json()["detail"].startswith("min_version: ") for reply in replies[:3])


def test_waiters_are_bounded_and_those_without_a_key_cannot_shut_out_a_key(
    front, api, anonymous, make_season, monkeypatch
):
    monkeypatch.setattr(waiting, "MAX_WAITERS", 2)
    season = make_season(public=True)

    async def send():
        sent = [front.start(read(anonymous, season.id, ROUTES[0], min_version=1)) for _ in range(2)]
        await until_waiting(front, 2)
        assert code(await front.start(read(anonymous, season.id, ROUTES[0], min_version=1))) == (503, "overloaded")
        sent.append(front.start(read(api, season.id, ROUTES[0], min_version=1)))
        await until_waiting(front, 3)
        await asyncio.to_thread(season.fill, {"mia": 1})
        return await asyncio.gather(*sent)

    assert [ok(reply)["rank"] for reply in front.run(send())] == [1, 1, 1]
