"""Limits, rates, request ids and logs, on a real web server with two processes behind one trusted proxy."""

import itertools
import json
import socket
import time

import pytest

from config.http.callers import forwarded_address, network_of
from config.http.rates import BURST_SECONDS
from tests.support import servers
from tests.support.client import Board, code, ok
from tests.support.credentials import token
from tests.support.live import Service
from tests.support.stack import wait_for

ADDRESS_RATE, KEY_RATE, BODY, UPLOAD = 3, 10, 10_000, 50_000
ID_RATE, PLAYER_RATE = 100, 5
_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def web(postgres_server):
    env = {
        "RANKBOOK_RATE_PER_ADDRESS": str(ADDRESS_RATE),
        "RANKBOOK_RATE_PER_KEY": str(KEY_RATE),
        "RANKBOOK_RATE_PER_PLAYER": str(PLAYER_RATE),
        "RANKBOOK_ID_RATE_PER_ADDRESS": str(ID_RATE),
        "RANKBOOK_TRUSTED_PROXIES": "1",
        "RANKBOOK_MAX_BODY_BYTES": str(BODY),
        "RANKBOOK_MAX_UPLOAD_BYTES": str(UPLOAD),
        "RANKBOOK_LOG_FORMAT": "json",
        "RANKBOOK_LOG_LEVEL": "info",
    }
    database = postgres_server.create_database("gate")
    with servers.redis() as redis, Service(database, redis.url, env, workers=2, only=["web"]) as running:
        running.redis = redis
        yield running


def stranger(web, key=None):
    """From an address of its own. Each request is a new connection, so that both processes get some."""
    client = web.client(key)
    client.headers.update({"X-Forwarded-For": f"192.0.2.{next(_numbers)}", "Connection": "close"})
    return client


def until_refused(client, path="/v1/seasons"):
    replies = (client.get(path) for _ in range(5000))
    return next(reply for reply in replies if reply.status_code == 429)


def test_an_address_past_its_rate_is_told_when_to_come_back_and_others_go_on(web):
    flooder = stranger(web)
    refused = until_refused(flooder)
    assert code(refused) == (429, "rate_limited")
    assert int(refused.headers["Retry-After"]) >= 1
    assert refused.headers["Access-Control-Allow-Origin"] == "*"
    ok(stranger(web).get("/v1/seasons"))
    ok(flooder.get("/healthz"))
    ok(flooder.get("/v1/seasons", headers={"Authorization": f"Bearer {web.key}"}))
    wait_for(lambda: flooder.get("/v1/seasons").status_code == 200)


def test_the_processes_share_one_rate(web):
    client, started, passed = stranger(web), time.monotonic(), 0
    while passed < 2 * ADDRESS_RATE * BURST_SECONDS + 3 * ADDRESS_RATE:
        passed += client.get("/v1/seasons").status_code == 200
        time.sleep(0.01)
    # Each process may spend one burst before it hears of the other. Separate rates would be done in half the time.
    assert passed <= 2 * ADDRESS_RATE * BURST_SECONDS + ADDRESS_RATE * (time.monotonic() - started) + 1


def test_a_made_up_forwarded_address_or_key_buys_no_new_allowance(web):
    client = stranger(web)
    real = client.headers["X-Forwarded-For"]
    claims = ({"X-Forwarded-For": f"198.51.100.{n % 256}, {real}"} for n in range(1000))
    assert any(client.get("/v1/seasons", headers=claim).status_code == 429 for claim in claims)
    guesses = (client.get("/v1/seasons", headers={"Authorization": f"Bearer rb_{n}"}) for n in range(1000))
    assert code(next(guesses)) == (401, "invalid_key")
    assert any(reply.status_code == 429 for reply in guesses)


@pytest.mark.parametrize("path", ["players:lookup", "players/mia/friends"])
def test_without_a_key_an_address_also_has_a_rate_in_ids(web, path):
    season, ids = web.make_season(public=True), list(range(10 * ID_RATE))
    greedy = Board(stranger(web), season.id)
    ok(greedy.ask(path, ids))
    refused = next(reply for reply in (greedy.ask(path, ids) for _ in range(5)) if reply.status_code != 200)
    assert code(refused) == (429, "rate_limited")
    assert f"{ID_RATE} ids a second" in refused.json()["detail"]
    assert int(refused.headers["Retry-After"]) > 1
    assert refused.headers["Access-Control-Allow-Origin"] == "*"
    ok(greedy.get("leaderboard/top"))
    ok(Board(stranger(web), season.id).ask(path, ids))
    greedy.api.headers["Authorization"] = f"Bearer {web.key}"
    ok(greedy.ask(path, ids))


def test_a_player_has_one_rate_for_all_their_tokens_and_loses_them_with_the_key(web):
    maker = web.client(web.run("create_key", "maker", "--scope=read", check=True).stdout.strip())
    season_id = web.make_season().id
    first, other = (stranger(web, token(maker, player, season_id)) for player in ("mia", "zed"))
    second = stranger(web, token(maker, "mia", season_id, ttl_seconds=600))
    assert f"A player may send {PLAYER_RATE}" in until_refused(first).json()["detail"]
    wait_for(lambda: (until_refused(first), second.get("/v1/seasons"))[1].status_code == 429)
    ok(other.get("/v1/seasons"))
    web.run("revoke_key", "maker", check=True)
    wait_for(lambda: other.get("/v1/seasons").status_code == 401)


def test_a_key_has_its_own_rate(web):
    key = web.run("create_key", "busy", "--scope=read", check=True).stdout.strip()
    assert f"This key may send {KEY_RATE}" in until_refused(stranger(web, key)).json()["detail"]
    ok(web.api.get("/v1/seasons"))


@pytest.mark.parametrize(
    ("path", "limit"),
    [("/internal/v1/seasons", BODY), ("/admin/login/", BODY), ("/boards/x/", BODY), ("/admin/auth/user/add/", UPLOAD)],
)
def test_a_body_is_refused_from_one_byte_past_its_limit(web, path, limit):
    client = stranger(web, web.key)
    assert client.post(path, content=b" " * limit).status_code != 413
    for size in (limit + 1, 5 * 2**20):
        refused = client.post(path, content=b" " * size)
        assert code(refused) == (413, "too_large")
        assert f"{limit:,} bytes" in refused.json()["detail"]


def test_a_huge_body_is_refused_before_it_is_sent(web):
    with socket.create_connection(("127.0.0.1", web.port), timeout=30) as connection:
        connection.sendall(
            b"POST /internal/v1/seasons HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_chunked_body_is_not_taken_for_an_empty_one_without_the_front(api):
    reply = api.post("/internal/v1/seasons", content=iter([b"{}"]), headers={"Content-Type": "application/json"})
    assert code(reply) == (411, "length_required")


def test_every_reply_has_a_request_id_and_the_callers_is_kept_if_it_is_plain(web):
    client = stranger(web)
    ids = {client.get(path).headers["X-Request-ID"] for path in ("/v1/seasons", "/v1/seasons", "/nowhere", "/healthz")}
    assert len(ids) == 4
    assert client.get("/healthz", headers={"X-Request-ID": "match-7"}).headers["X-Request-ID"] == "match-7"
    assert client.get("/healthz", headers={"X-Request-ID": 'a" b'}).headers["X-Request-ID"] != 'a" b'


def test_the_log_is_json_with_request_ids_and_no_key_player_or_waiting_for_readiness(web):
    assert code(web.api.get("/readyz")) == (503, "not_ready")
    request_id = web.api.get("/v1/seasons/none/players/mia/rank").headers["X-Request-ID"]
    lines = [json.loads(line) for line in web.log("web").splitlines()]
    [line] = [line for line in lines if line.get("request_id") == request_id]
    assert (line["route"], line["status"]) == ("/v1/seasons/<season_id>/players/<player_id>/rank", 404)
    assert {line["level"] for line in lines} == {"INFO"}
    assert web.key not in web.log("web")
    assert "mia" not in web.log("web")


def test_nobody_is_refused_while_redis_is_down_and_rates_hold_again_afterwards(web):
    client = stranger(web)
    until_refused(client)
    web.redis.kill()
    try:
        wait_for(lambda: all(client.get("/v1/seasons").status_code == 200 for _ in range(10 * ADDRESS_RATE)))
    finally:
        web.redis.start()
    until_refused(client)


def test_a_rate_of_zero_is_no_limit(web):
    env = {**web.env, "RANKBOOK_RATE_PER_ADDRESS": "0", "RANKBOOK_RATE_PER_KEY": "0"}
    env["RANKBOOK_ID_RATE_PER_ADDRESS"] = "0"
    with Service(env["DATABASE_URL"], env["REDIS_URL"], env, only=["web"], migrate=False) as free:
        for client in (free.api, free.client()):
            assert {client.get("/v1/seasons").status_code for _ in range(200)} == {200}
        board = Board(free.client(), free.make_season(public=True).id)
        assert {board.ask("players:lookup", list(range(1000))).status_code for _ in range(3)} == {200}


@pytest.mark.parametrize(
    ("header", "proxies", "address"),
    [
        ("192.0.2.1", 1, "192.0.2.1"),
        ("claimed, 192.0.2.1, 10.0.0.1", 2, "192.0.2.1"),
        ("192.0.2.1:4711", 1, "192.0.2.1"),
        ("[2001:db8::1]:4711", 1, "2001:db8::1"),
        ("2001:db8::1", 1, "2001:db8::1"),
        ("192.0.2.1", 2, None),
        ("unknown", 1, None),
        ("192.0.2.1,", 1, None),
    ],
)
def test_the_address_is_the_one_that_the_outermost_trusted_proxy_saw(header, proxies, address):
    assert forwarded_address(header, proxies) == address


def test_an_ipv6_subscriber_is_one_caller_and_mapped_ipv4_addresses_are_not():
    assert network_of("2001:db8::1") == network_of("2001:db8::ffff:2") != network_of("2001:db8:0:1::1")
    assert network_of("::ffff:192.0.2.1") != network_of("::ffff:192.0.2.2")
