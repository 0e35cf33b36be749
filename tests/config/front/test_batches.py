"""Single requests that share a batch, compared with the same requests answered one by one."""

import asyncio
import json
import logging
import random
from contextlib import contextmanager

import psycopg
import pytest

from config.access import keys
from config.front import pools
from config.monitoring import traffic
from scores import validation
from seasons import lanes, locks
from tests.support.client import code, ok, unique
from tests.support.credentials import token

PLAYERS = [f"p{number}" for number in range(40)]
ODD_PLAYERS = ["nobody", "Zo%C3%AB", "%FF", "%EF%BF%BD", "%20x", "a%00b", "x" * 200, "a%2Fb", "a:b", "a%25b", "a%0A"]
QUERIES = ["", "", "", "", "region=DE", "include=profile", "pending=true", "radius=2", "version=1", "version=99"]
QUERIES += ["version=x", "region=%FF", "radius=1&radius=2", "min_version=1", "min_version=1&version=1", "limit=3"]
TIERS = [{"name": "gold", "max_rank": 5}]


def key_with(*scopes):
    return f"Bearer {keys.create(unique('k'), scopes, actor='tests')[1]}"


def seen(reply, *replace):
    headers = {name: value for name, value in reply.headers.items() if name != "content-length"}
    return reply.status_code, headers, reply.text.replace(*replace) if replace else reply.text


def result(api, season, player, **fields):
    body = {"event_id": unique("e"), "player_id": player, "score": 5, **fields}
    return api.build_request("POST", f"/internal/v1/seasons/{season.id}/scores:apply", json=body)


def rank(api, season, player, **query):
    return api.build_request("GET", f"/v1/seasons/{season.id}/players/{player}/rank", params=query)


@contextmanager
def holding(postgres_server, sql, season):
    with psycopg.connect(postgres_server.url) as other:
        (number,) = other.execute("SELECT id FROM seasons_season WHERE slug = %s", [season.id]).fetchone()
        psycopg.ClientCursor(other).execute(sql, {"season": number})
        yield


def test_a_seeded_mix_of_reads_gets_the_same_replies_both_ways(front, api, anonymous, make_season, monkeypatch):
    monkeypatch.setattr("leaderboard.reads.snapshots.STALE_SECONDS", 3600)  # No tick runs here.
    pick = random.Random(1)
    seasons = [make_season(public=True, tiers=TIERS), make_season(ties="first_to_reach"), make_season(tiers=TIERS)]
    for season in seasons:
        players = [*PLAYERS, "Zoë", "\ufffd", "a%b"]
        season.send_batch(
            [{"player_id": p, "score": pick.randrange(9), "region": pick.choice(["DE", "FR"])} for p in players]
        )
        season.publish()
    seasons[2].close()
    ok(api.put("/internal/v1/players/p1", json={"display_name": "One"}))
    callers = [api.headers["Authorization"]] * 4 + [None, None, key_with("write"), "Bearer wrong"]
    requests = []
    for _ in range(120):
        season, query, caller = (
            pick.choice([*(s.id for s in seasons), "none"]),
            pick.choice(QUERIES),
            pick.choice(callers),
        )
        route = pick.choice(["players/{}/rank"] * 3 + ["players/{}/neighbors"] * 2 + ["leaderboard/top"])
        method = pick.choice(["GET"] * 12 + ["OPTIONS", "POST"])
        for player in [*pick.sample(PLAYERS[:9], 3), pick.choice(ODD_PLAYERS)]:
            headers = {"X-Request-ID": unique("r"), **({"Authorization": caller} if caller else {})}
            url = f"/v1/seasons/{season}/{route.format(player)}?{query}"
            requests.append(anonymous.build_request(method, url, headers=headers))
    pick.shuffle(requests)

    alone = [anonymous.send(request) for request in requests]
    for request, reply in list(zip(requests, alone, strict=True))[::5]:
        request.headers["If-None-Match"] = reply.headers.get("ETag", '"none"')
    alone = [anonymous.send(request) for request in requests]

    for one, shared in zip(alone, front.together(requests), strict=True):
        assert seen(shared) == seen(one), one.request.url
    assert {200, 204, 304, 400, 401, 403, 404, 405, 410} <= {reply.status_code for reply in alone}
    assert max(front.batch_sizes) >= 4


@pytest.mark.parametrize("final", [False, True], ids=["live", "final"])
def test_reads_of_different_boards_share_a_batch_and_get_the_same_replies(front, api, make_season, monkeypatch, final):
    monkeypatch.setattr("leaderboard.reads.snapshots.STALE_SECONDS", 3600)
    shown = {"board_id": "t*", "order": "asc", "decimals": 1, "show_metadata": True, "tiers": TIERS}
    season, pick = make_season(boards=[shown, {"board_id": "wins"}]), random.Random(3)
    boards = ["main", "wins", "t1", "t2", "t3"]
    season.send_batch(
        {"player_id": p, "board_id": board, "score": pick.randrange(9), "region": "DE", "metadata": {"on": board}}
        for board in boards
        for p in pick.sample(PLAYERS[:9], 6)
    )
    season.close() if final else season.publish()
    requests = [
        api.build_request(
            "GET",
            f"/v1/seasons/{season.id}/players/{pick.choice(PLAYERS[:9])}/{route}?{query.format(board)}",
            headers={"X-Request-ID": "r"},
        )
        for route in ("rank", "neighbors")
        for query in (
            "board_id={}",
            "region=DE&board_id={}&include=metadata",
            "board_id={}&board_id=t1",
            "board_id={}%31",
        )
        for board in [*boards, "t-empty", "none"] * 2
    ]

    for request, shared in zip(requests, front.together(requests), strict=True):
        assert seen(shared) == seen(api.send(request)), request.url
    assert max(front.batch_sizes) > 2


@pytest.mark.parametrize("policy", ["best", "sum"])
def test_a_seeded_mix_of_results_gets_the_same_replies_both_ways(front, api, make_season, policy):
    pick, twins = random.Random(2), [make_season(policy=policy, max_score=90) for _ in range(2)]
    broken = [b"{", b"[]", b"null", b'{"player_id": "p1"}', b"\xff", b"[" * 2000, b'{"score": NaN}']
    bodies = []
    for _ in range(200):
        body = {"event_id": pick.randrange(6), "player_id": pick.choice(PLAYERS), "score": pick.choice([1, 2, 50, 99])}
        body |= pick.choice(
            [{}, {}, {}, {"region": "DE"}, {"typo": 1}, {"player_id": "a/b"}, {"metadata": {"a": "\0"}}]
        )
        bodies.append(pick.choice(broken) if pick.random() < 0.1 else json.dumps(body).encode())

    def requests(season):
        url, headers = f"/internal/v1/seasons/{season.id}/scores:apply", {"Content-Type": "application/json"}
        made = [
            api.build_request("POST", url, content=body, headers={**headers, "X-Request-ID": "r"}) for body in bodies
        ]
        return [*made, api.build_request("POST", url, content=b"x", headers={"X-Request-ID": "r"})]

    shared = front.together(requests(twins[1]))
    alone = [api.send(request) for request in requests(twins[0])]

    assert [seen(reply, twins[1].id, twins[0].id) for reply in shared] == list(map(seen, alone))
    assert {reply.status_code for reply in alone} == {200, 400, 409, 415}
    assert max(front.batch_sizes) > 100
    for season in twins:
        season.publish()
    assert twins[0].ranks() == twins[1].ranks()


def test_a_result_that_meets_a_bug_harms_no_other_in_its_batch(front, api, season, monkeypatch):
    def validate(data, *, now, original=validation.result):
        assert data["player_id"] != "p3"
        return original(data, now=now)

    monkeypatch.setattr(validation, "result", validate)
    replies = front.together([result(api, season, player) for player in PLAYERS[:6]])
    assert [reply.status_code for reply in replies] == [200, 200, 200, 500, 200, 200]
    assert not any(reply.json().get("duplicate") for reply in replies)


def test_a_player_whose_row_is_locked_holds_up_no_other_in_the_batch(front, api, season, postgres_server):
    season.fill(dict.fromkeys(PLAYERS[:6], 1))
    theirs = f"player_id = 'p0' AND lane = {lanes.of_player('p0', season.row.lanes)}"
    lock = f"SELECT 1 FROM scores_standing WHERE season_id = %(season)s AND {theirs} FOR UPDATE"

    async def send():
        with holding(postgres_server, lock, season):
            slow, *others = [front.start(result(api, season, player)) for player in PLAYERS[:6]]
            assert [ok(reply)["score"] for reply in await asyncio.gather(*others)] == [5] * 5
            assert not slow.done()
        assert ok(await slow)["score"] == 5

    front.run(send())


def test_a_locked_season_holds_up_no_other_and_nothing_is_acknowledged_early(front, api, make_season, postgres_server):
    stuck, free = make_season(), make_season()
    batch = {"results": [{"event_id": "e", "player_id": "many", "score": 1}]}
    url = f"/internal/v1/seasons/{stuck.id}/scores:batchApply"

    async def send():
        with holding(postgres_server, locks.EXCLUSIVE, stuck):
            waiting = [front.start(result(api, stuck, player)) for player in PLAYERS]
            waiting += [front.start(api.build_request("POST", url, json=batch)) for _ in range(10)]
            for request in (result(api, free, "mia"), rank(api, stuck, "mia"), api.build_request("GET", "/healthz")):
                ok(await front.start(request))
            assert not any(reply.done() for reply in waiting)
        assert {reply.status_code for reply in await asyncio.gather(*waiting)} == {200}

    front.run(send())


def test_past_its_bound_a_season_is_refused_at_once_and_others_go_on(
    front, api, make_season, postgres_server, monkeypatch
):
    stuck, free = make_season(), make_season()
    monkeypatch.setattr(front.front.writes.capacity, "limit", 20 * pools.MERGED_REQUEST_BYTES)

    async def send():
        with holding(postgres_server, locks.EXCLUSIVE, stuck):
            sent = [front.start(result(api, stuck, player)) for player in PLAYERS]
            refused = await asyncio.gather(*sent[10:])
            assert {(*code(reply), reply.headers["Retry-After"]) for reply in refused} == {(503, "overloaded", "1")}
            ok(await front.start(result(api, free, "mia")))
            ok(await front.start(rank(api, stuck, "mia")))
        return [ok(reply)["player_id"] for reply in await asyncio.gather(*sent[:10])]

    taken = front.run(send())
    stuck.publish()
    assert sorted(player for player, _, _ in stuck.ranks()) == sorted(taken)


def test_a_caller_that_hangs_up_leaves_the_others_whole(front, api, season, postgres_server):
    async def send():
        with holding(postgres_server, locks.EXCLUSIVE, season):
            sent = [front.start(result(api, season, player)) for player in PLAYERS[:6]]
            while not front.batch_sizes:
                await asyncio.sleep(0.01)
            sent[0].cancel()
        return await asyncio.gather(*sent[1:])

    assert [ok(reply)["player_id"] for reply in front.run(send())] == PLAYERS[1:6]


def test_logs_and_metrics_count_each_request_of_a_batch(front, api, season, caplog):
    def totals():
        samples = [sample for metric in traffic.collect() for sample in metric.samples]
        wanted = [
            ("rankbook_results_total", {"outcome": "accepted"}),
            ("rankbook_refusals_total", {"code": "invalid"}),
            ("rankbook_request_duration_seconds_count", {"method": "POST"}),
        ]
        return [
            sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())
            for name, labels in wanted
        ]

    before = totals()
    with caplog.at_level(logging.INFO, "config.requests"):
        front.together([result(api, season, player, score=score) for player in PLAYERS[:3] for score in (1, 2, -1)])
    assert [now - then for now, then in zip(totals(), before, strict=True)] == [6, 3, 9]
    assert (
        sorted(record.status for record in caplog.records if record.name == "config.requests") == [200] * 6 + [400] * 3
    )
    assert len(front.batch_sizes) < 9


def test_many_players_tokens_share_a_batch_and_each_keeps_to_its_own_rights(front, api, season, make_season):
    season.fill({player: number for number, player in enumerate(PLAYERS)})

    def asked(holder, player, *, reach=season.id, **query):
        request = rank(api, season, player, **query)
        request.headers["Authorization"] = f"Bearer {token(api, holder, reach)}"
        return request

    front.together([asked("p0", "p0")])
    front.batch_sizes.clear()
    replies = front.together([asked(player, player) for player in PLAYERS[1:]])
    assert [ok(reply)["score"] for reply in replies] == list(range(1, len(PLAYERS)))
    assert len(front.batch_sizes) <= 2
    own, prying = asked("p1", "p1", pending="true"), asked("p2", "p1", pending="true")
    stranger = asked("p1", "p1", reach=make_season().id, pending="true")
    assert [reply.status_code for reply in front.together([own, prying, stranger] * 3)] == [200, 403, 403] * 3
