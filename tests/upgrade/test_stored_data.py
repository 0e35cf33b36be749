"""A database and a Redis that the release wrote come up under today's code, whole."""

import hashlib
import json
import re
from contextlib import ExitStack

import msgspec
import psycopg
import pytest
from redis import Redis

from tests.support import servers
from tests.support.client import code, ok
from tests.support.factories import from_now
from tests.support.live import LiveBoard, Service
from tests.support.receiver import Receiver
from tests.support.stack import wait_for
from tests.upgrade import stored
from tests.upgrade.stored import SECRETS


class Upgraded(Service):
    """It starts with web alone, so the first replies come from the release's own index."""

    def __init__(self, database_url, redis_url):
        env = {"SECRET_KEY": SECRETS["secret_key"], "RANKBOOK_WEBHOOK_NETWORKS": "127.0.0.1/32"}
        super().__init__(database_url, redis_url, env, only=["web"])

    def board(self, season_id):
        return LiveBoard(self.client(SECRETS["key"]), season_id)

    def sql(self, query, *params):
        with psycopg.connect(self.env["DATABASE_URL"], autocommit=True) as connection:
            cursor = connection.execute(query, params or None)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="module")
def upgraded(postgres_server):
    """The service, and what it answered to the recorded requests before anything else had happened."""
    url = postgres_server.create_database("upgraded")
    with psycopg.connect(url) as connection:
        connection.execute(stored.read("database.sql"))
    with ExitStack() as running:
        redis = running.enter_context(servers.redis())
        with Redis.from_url(redis.url) as client:
            for command in msgspec.msgpack.decode(stored.read("redis.msgpack")):
                client.execute_command(*command)
        service = running.enter_context(Upgraded(url, redis.url))
        api = service.client(SECRETS["key"])
        recorded = json.loads(stored.read("replies.json"))
        service.answers = [(old, api.request(old["method"], old["path"], json=old["body"])) for old in recorded]
        for name in ("publish", "jobs", "beat"):
            service.start(name)
        service.wait_until_ready()
        yield service


def test_every_recorded_request_gets_the_reply_that_the_release_gave(upgraded):
    assert len(upgraded.answers) > 100
    for old, new in upgraded.answers:
        expected, found = old["reply"], new.json() if "json" in new.headers["Content-Type"] else new.text
        if isinstance(expected, dict):  # Freshness depends on the clock, and a refusal's wording is not a promise.
            expected = {name: value for name, value in expected.items() if name not in ("stale", "detail")}
        assert (old["path"], new.status_code, [*stored.differences(expected, found)]) == (
            old["path"],
            old["status"],
            [],
        )


def test_a_live_season_publishes_what_was_waiting_and_takes_new_results(upgraded):
    live = upgraded.board("live")
    wait_for(lambda: live.rank("last")["rank"] == 1)
    before = live.rank("mia")["score"]
    assert live.send("mia", 6000)["score"] == before + 6000
    live.publish()
    assert live.ranks()[:2] == [("mia", before + 6000, 1), ("last", 5000, 2)]
    assert live.close()["total_players"] == 60
    assert upgraded.sql("SELECT action FROM seasons_auditevent WHERE action LIKE 'index.%'") == []


def test_a_season_of_the_release_takes_todays_writes_and_refuses_to_gain_boards(upgraded):
    race = upgraded.board("race")
    match = [{"event_id": "today", "player_id": p, "score": 1, "board_id": "main"} for p in ("new-1", "new-2")]
    for duplicate in (False, True):
        replies = ok(race.post("scores:batchApply", {"results": match, "atomic": True}))["results"]
        assert [(reply["board_id"], reply["duplicate"]) for reply in replies] == [("main", duplicate)] * 2
    race.correct("set_score", "new-1", board_id="main", score=2)
    race.publish()
    assert [(rank["board_id"], rank["score"]) for rank in ok(race.get("players/new-1/ranks"))["ranks"]] == [("main", 2)]

    for boards in ([], [{"board_id": "wins"}]):
        assert code(race.edit(boards=boards)) == (409, "boards_not_enabled")
    assert code(race.edit(tiebreakers=[{"name": "lap"}])) == (409, "board_has_results")
    assert code(race.apply("new-1", 1, board_id="wins")) == (404, "board_not_found")
    assert race.close()["format"] == 1


def test_a_series_takes_new_results_and_keeps_its_ban(upgraded):
    cup = upgraded.board("cup")
    replies = cup.send_batch([{"player_id": p, "score": 900, "finished_at": from_now(0)} for p in ("zed", "newcomer")])
    period = upgraded.board(replies[0]["season_id"])
    period.wait_for_version(replies[0]["visible_from_version"])
    assert (period.rank("newcomer")["rank"], period.rank("zed")["rank"]) == (1, None)


def test_a_held_result_is_accepted_into_a_new_revision(upgraded):
    held = upgraded.board("held")
    (late,) = ok(held.audit("held"))["held"]
    ok(held.post(f"held/{late['id']}:accept", {"requested_by": "support", "approved_by": "live-ops"}))
    wait_for(lambda: len(held.finals()) == 2)
    assert held.top()[0]["player_id"] == "mia"


def test_an_archive_restores_and_every_final_still_follows_from_its_ledger(upgraded):
    upgraded.run("restore_season", stored.FOLDER / "archive", check=True)
    for season_id, revisions in (("archived", 1), ("amended", 2)):
        board = upgraded.board(season_id)
        assert f"ok     revision_{revisions}_ledger" in upgraded.run("verify_season", season_id, check=True).stdout
        for final in board.finals():
            file = board.get(f"finals/{final['revision']}/standings.csv")
            assert hashlib.sha256(file.content).hexdigest() == final["sha256"]


def test_keys_keep_their_scopes_and_a_revoked_one_stays_revoked(upgraded):
    reader, revoked = upgraded.client(SECRETS["reader"]), upgraded.client(SECRETS["revoked"])
    assert ok(reader.get("/v1/seasons/race"))["order"] == "asc"
    assert code(reader.get("/internal/v1/seasons/race/held")) == (403, "scope_required")
    assert code(revoked.get("/v1/seasons/race")) == (401, "invalid_key")


@pytest.mark.parametrize(("name", "status"), [("ops", 200), ("help", 403)])
def test_logins_keep_their_passwords_and_roles(upgraded, name, status):
    browser = upgraded.client()
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/admin/login/").text)[1]
    browser.post(
        "/admin/login/", data={"username": name, "password": SECRETS["password"], "csrfmiddlewaretoken": token}
    )
    assert "Mia Schröder" in browser.get("/admin/season/amended/player/?id=mia").text
    assert browser.get("/admin/seasons/new/").status_code == status


def test_a_webhook_gets_the_events_that_waited_signed_with_its_secret(upgraded):
    with Receiver() as receiver:
        upgraded.sql("UPDATE leaderboard_webhook SET url = %s, active = true", receiver.url)

        def amendments():
            events = [call.verified(SECRETS["webhook"]) for call in receiver.accepted]
            return [e["data"] for e in events if (e["type"], e["data"]["season_id"]) == ("season.amended", "amended")]

        assert wait_for(amendments)[0]["sha256"] == upgraded.board("amended").finals()[1]["sha256"]
        upgraded.sql("UPDATE leaderboard_webhook SET active = false")
