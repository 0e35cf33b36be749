"""Bad input gets a 4xx that names the field, and writes nothing."""

import json

import pytest

from scores.models import Entry, StandingRow
from tests.support.client import Board, code, ok
from tests.support.factories import from_now

GOOD = {"event_id": "m1", "player_id": "mia", "score": 10}
BAD_IDS = ["", " mia", "mia\n", "a\0b", "a\x85b", "\ud800", "é" * 65, 1.5, True, None, ["mia"]]
BAD_FIELDS = [
    *(("score", value) for value in ("10", 0.3, 10.0, 1e400, True, None, -1, 1_000_001, 2**53, 10**400, [1])),
    *((field, value) for field in ("player_id", "event_id") for value in BAD_IDS),
    *((field, value) for field in ("match_id", "region") for value in BAD_IDS if value is not None),
    *(("player_id", value) for value in ("a/b", ".", "..")),
    *(
        ("finished_at", value)
        for value in ("2025-06-01T12:00:00", "yesterday", 1748779200, "0001-01-01T00:00:00+14:00")
    ),
    ("finished_at", "9999-12-31T23:59:59-14:00"),
    *(("metadata", value) for value in ([], "text", {"a": "x" * 2048}, {"a": "\0"}, {"\ud800": 1})),
    ("metadata", json.loads('{"a":' * 100 + "1" + "}" * 100)),
    ("score_version", 1),
    ("best_score", 10),
    ("scoer", 10),
]


@pytest.fixture(scope="module")
def board(api):
    board = Board.create(api)
    yield board
    assert not Entry.objects.filter(season=board.row).exists()
    assert not StandingRow.objects.filter(season=board.row).exists()


def post(board, route, content, content_type="application/json"):
    url = f"/internal/v1/seasons/{board.id}/{route}"
    return board.api.post(url, content=content, headers={"Content-Type": content_type})


@pytest.mark.parametrize(("field", "value"), BAD_FIELDS, ids=lambda value: ascii(value)[:24])
def test_a_bad_field_is_named_alone_and_in_a_batch(board, field, value):
    text = json.dumps({**GOOD, field: value}).replace("Infinity", "1e400")
    alone = post(board, "scores:apply", text)
    assert code(alone) == (400, "invalid")
    assert field in alone.json()["detail"]
    (item,) = ok(post(board, "scores:batchApply", f'{{"results": [{text}]}}'))["results"]
    assert item == {"outcome": "rejected", "code": "invalid", "detail": alone.json()["detail"]}


@pytest.mark.parametrize("field", GOOD)
def test_a_missing_field_is_named(board, field):
    reply = board.post("scores:apply", {name: value for name, value in GOOD.items() if name != field})
    assert code(reply) == (400, "invalid")
    assert field in reply.json()["detail"]


def test_a_time_may_be_five_minutes_ahead_and_no_more(board, season):
    assert season.send("mia", 1, finished_at=from_now(290))["outcome"] == "accepted"
    assert code(board.apply("mia", 1, finished_at=from_now(400))) == (400, "invalid")


@pytest.mark.parametrize("route", ["scores:apply", "scores:batchApply"])
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe{\x00}\x00",
        b'{"score": NaN}',
        b"[" * 100_000,
        b'{"score": ' + b"9" * 5000 + b"}",
    ],
    ids=lambda body: repr(body[:12]),
)
def test_a_body_that_is_no_json_object_is_refused(board, route, body):
    assert code(post(board, route, body)) == (400, "invalid")


def test_a_form_is_refused_with_the_type_to_send(board):
    reply = post(board, "scores:apply", json.dumps(GOOD), "application/x-www-form-urlencoded")
    assert code(reply) == (415, "unsupported_media_type")


def test_more_than_a_thousand_results_are_refused_whole(board):
    reply = board.post("scores:batchApply", {"results": [GOOD] * 1001})
    assert code(reply) == (400, "invalid")
    assert "results" in reply.json()["detail"]


@pytest.mark.parametrize("name", ["nowhere", "a%00b", "x" * 500])
def test_an_unknown_season_is_not_found(api, name):
    assert code(api.post(f"/internal/v1/seasons/{name}/scores:apply", json=GOOD)) == (404, "season_not_found")
    assert code(api.get(f"/v1/seasons/{name}/leaderboard/top")) == (404, "season_not_found")


def test_chunked_and_oversized_bodies_are_refused_by_the_real_server(service):
    board = service.make_season()
    assert code(post(board, "scores:apply", iter([b" " * 2**20, json.dumps(GOOD).encode()]))) == (413, "too_large")
    assert code(post(board, "scores:batchApply", b" " * (8 * 2**20 + 1))) == (413, "too_large")
    assert ok(board.audit("changes"))["changes"] == []
