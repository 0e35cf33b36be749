"""The real server, with clients that are slow, many or gone."""

import json
import resource
import secrets
import signal
import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPResponse

import psutil
import psycopg
import pytest

from config.local.ports import LOOPBACK
from seasons import locks
from tests.support.client import code, ok
from tests.support.live import Service
from tests.support.stack import wait_for

WAITERS = 5000
# The server's own application, with less patience.
IMPATIENT = """
from config.asgi import application
from config.front import bodies, process, waiting
bodies.PATIENCE_SECONDS, process.UNREAD_REPLY_SECONDS, waiting.SECONDS = 2, 3, 100
"""


@pytest.fixture(scope="module")
def web(django_db_setup, postgres_server, redis_server):
    """One web process on this process's stores, so that a test publishes when it chooses."""
    with Service(postgres_server.url, redis_server.url, only=[], migrate=False) as service:
        (service.folder / "impatient.py").write_text(IMPATIENT)
        service.env["PYTHONPATH"] += f":{service.folder}"
        service.start("web", [*service.commands["web"][:-1], "impatient:application"])
        yield service


def open_request(web, method, path, body=b"", *, length=None, buffer=None):
    connection = socket.socket()
    if buffer:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer)
    connection.settimeout(120)
    connection.connect((LOOPBACK, web.port))
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {web.key}\r\n"
    if body:
        head += f"Content-Type: application/json\r\nContent-Length: {length or len(body)}\r\n"
    connection.sendall(f"{head}\r\n".encode() + body)
    return connection


def reply_of(connection):
    with closing(connection), closing(HTTPResponse(connection)) as reply:
        reply.begin()
        return reply.status, json.load(reply)


def open_connections():
    return {(found.laddr, found.raddr) for found in psutil.net_connections("tcp")}


def worker(web):
    return max(psutil.Process(web.pid("web")).children(), key=lambda child: child.memory_info().rss)


def result(player):
    return json.dumps({"event_id": "e", "player_id": player, "score": 5}).encode()


def test_a_chunked_body_is_taken_under_the_same_limits(web, season):
    def post(route, pieces):
        url = f"/internal/v1/seasons/{season.id}/{route}"
        return web.api.post(url, content=iter(pieces), headers={"Content-Type": "application/json"})

    assert ok(post("scores:apply", [result("mia")[:9], result("mia")[9:]]))["score"] == 5
    assert code(post("scores:apply", [b" " * 2**20, result("zed")])) == (413, "too_large")
    assert code(post("scores:batchApply", [b" " * 2**20] * 9)) == (413, "too_large")


def test_a_large_form_from_somebody_who_is_not_logged_in_is_sent_to_the_login(web):
    for content in (b"x" * 2**20, iter([b"x" * 2**20])):
        reply = web.client().post("/admin/keys/new/", content=content)
        assert (reply.status_code, reply.headers["Location"].partition("?")[0]) == (302, "/admin/login/")


def test_stalled_senders_hold_no_thread_and_are_timed_out(web, season):
    path = f"/internal/v1/seasons/{season.id}/scores:apply"
    stalled = [open_request(web, "POST", path, result("slow"), length=500) for _ in range(50)]
    open_request(web, "POST", path, result("gone"), length=500).close()
    assert reply_of(open_request(web, "POST", path, result("mia")))[0] == 200
    assert {(status, body["code"]) for status, body in map(reply_of, stalled)} == {(408, "request_timeout")}
    season.publish()
    assert season.ranks() == [("mia", 5, 1)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux closes such a connection")
def test_readers_that_stop_hold_no_thread_and_are_cut_off(web, season):
    season.fill({secrets.token_hex(64): score for score in range(20_000)})
    season.close()
    path = f"/v1/seasons/{season.id}/finals/1/standings.csv"
    with ExitStack() as stack:
        stalled = [stack.enter_context(open_request(web, "GET", path, buffer=4096)) for _ in range(6)]
        ends = {(connection.getpeername(), connection.getsockname()) for connection in stalled}
        assert ends <= open_connections()
        assert web.api.get(path).content == season.get("finals/1/standings.csv").content
        wait_for(lambda: not ends & open_connections())


def test_one_process_holds_5000_waiters_without_a_thread_for_each(web, season):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4 * WAITERS), hard))
    season.send_batch([{"player_id": f"p{number}", "score": number} for number in range(WAITERS)])
    path = f"/v1/seasons/{season.id}/players/p{{}}/rank"
    waiting = [open_request(web, "GET", f"{path.format(number)}?min_version=1") for number in range(WAITERS)]
    assert reply_of(open_request(web, "GET", path.format(0)))[1]["rank"] is None
    assert worker(web).num_threads() < 40
    season.publish()
    replies = [reply_of(connection) for connection in waiting]
    assert not [body for status, body in replies if status != 200][:1]
    assert [body["rank"] for _, body in replies] == list(range(WAITERS, 0, -1))


def test_sigterm_finishes_what_was_taken_and_answers_the_waiters(web, season, postgres_server):
    season.fill({"mia": 1})
    blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'advisory'"
    with psycopg.connect(postgres_server.url) as other:
        psycopg.ClientCursor(other).execute(locks.EXCLUSIVE, {"season": season.row.pk})
        waiter = open_request(web, "GET", f"/v1/seasons/{season.id}/players/mia/rank?min_version=9")
        path = f"/internal/v1/seasons/{season.id}/scores:apply"
        writes = [open_request(web, "POST", path, result(f"p{number}")) for number in range(20)]
        wait_for(lambda: other.execute(blocked).fetchone()[0])
        ok(web.api.get("/healthz"))
        psutil.Process(web.pid("web")).send_signal(signal.SIGTERM)
        assert reply_of(waiter)[1]["leaderboard_version"] == 1
    assert [status for status, _ in map(reply_of, writes)] == [200] * 20
    wait_for(lambda: not web.running("web"))
    assert not web.log("web")
    web.start("web")
