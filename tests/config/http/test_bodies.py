"""Each route takes its largest valid body, and a body that it refuses costs little and leaves nothing."""

import gc
import json
import re
import tracemalloc
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import pytest
from django.http.multipartparser import MultiPartParser

from scores import validation
from seasons.common.errors import Invalid
from tests.support.client import Board, code, in_process, ok, unique
from tests.support.factories import at

MIB = 2**20
GOOD = '{"event_id": "m1", "player_id": "mia", "score": 10}'
LONGEST_IDS = [f"{number:0128}" for number in range(1000)]
GROUNDS = {"reason": "🎮" * 2000, "evidence": "🎮" * 10_000, "requested_by": "🎮" * 200, "approved_by": "🎲" * 200}


@pytest.fixture(scope="module")
def board(api):
    return Board.create(api, public=True)


def send(board, path, text, method="POST"):
    url = path.format(v1=f"/v1/seasons/{board.id}", internal=f"/internal/v1/seasons/{board.id}")
    return board.api.request(method, url, content=text, headers={"Content-Type": "application/json"})


def at_its_longest(body):
    """Indented, and with every character of every string escaped."""

    def escaped(string):
        units = json.loads(string[0]).encode("utf-16-be").hex(" ", 2).split()
        return '"' + "".join(f"\\u{unit}" for unit in units) + '"'

    return re.sub(r'"[^"]*"', escaped, json.dumps(body, indent=8))


def with_metadata(text):
    return f'{GOOD[:-1]}, "metadata": {{"a": {text}}}}}'


def empty_objects(size):
    return "[" + "{}," * (size // 3 - 100) + "{}]"


@contextmanager
def memory():
    """The most that the block held, and what it left to the garbage collector."""
    seen = SimpleNamespace()
    gc.disable()
    tracemalloc.start()
    try:
        yield seen
        seen.peak = tracemalloc.get_traced_memory()[1]
        own = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, json.decoder.__file__)])
        seen.decoded = sum(trace.size for trace in own.traces)
    finally:
        tracemalloc.stop()
        gc.enable()


def test_the_largest_valid_requests_are_taken(board):
    deep = [0] * 980
    for _ in range(30):
        deep = [deep]
    ids = dict.fromkeys(("event_id", "player_id", "match_id", "region"), LONGEST_IDS[0])
    profile = {"display_name": "🎮" * 128, "avatar_url": "https://a/" + "🎮" * 2038, "region": LONGEST_IDS[0]}
    tiers = [{"name": name, "max_rank": 1, "top_percent": 1, "score": 1} for name in LONGEST_IDS[:100]]
    revoke = {"kind": "revoke", "player_id": "many", "event_ids": LONGEST_IDS, **GROUNDS}
    board.send_batch([{"player_id": "many", "event_id": event, "score": 1} for event in LONGEST_IDS])
    for method, path, body in [
        ("POST", "{v1}/players:lookup", {"player_ids": LONGEST_IDS}),
        ("POST", "{v1}/players/mia/friends", {"player_ids": LONGEST_IDS}),
        ("POST", "{internal}/scores:apply", {**ids, "score": 1, "metadata": {"a": deep}}),
        ("POST", "{internal}/corrections", revoke),
        ("PATCH", "{internal}", {"name": "🎮" * 200, "tiers": tiers}),
        ("PUT", f"/internal/v1/players/{unique()}", profile),
    ]:
        reply = send(board, path, at_its_longest(body), method)
        assert reply.is_success, (path, reply.text)


def test_commas_and_brackets_in_text_are_not_taken_for_values(board):
    noise = '\\"],[{,' * 18
    assert [m["player_id"] for m in board.lookup([noise] * 1000)] == [noise] * 1000
    results = [{"player_id": f"n{n}", "score": 1, "metadata": {noise: ["\\", [0] * 700]}} for n in range(100)]
    assert {reply["outcome"] for reply in board.send_batch(results)} == {"accepted"}


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("{v1}/players:lookup", MIB),
        ("{v1}/players/mia/friends", MIB),
        ("{internal}/scores:apply", MIB),
        ("{internal}/corrections", MIB),
        ("/internal/v1/seasons", MIB),
        ("{internal}/held/1:reject", MIB // 4),
        ("/admin/login/", MIB // 16),
        ("/boards/any/", MIB // 16),
    ],
)
def test_a_route_refuses_a_body_from_one_byte_past_its_own_limit(board, path, limit):
    assert send(board, path, b" " * limit).status_code != 413
    refused = send(board, path, b" " * (limit + 1))
    assert code(refused) == (413, "too_large")
    assert f"{limit:,} bytes" in refused.json()["detail"]


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("{v1}/players:lookup", "player_ids"),
        ("{internal}/scores:batchApply", "results"),
        ("{internal}/corrections:batchApply", "corrections"),
        ("/internal/v1/players:batchUpsert", "players"),
    ],
)
def test_a_body_of_too_many_values_is_refused_before_they_are_built(board, path, field):
    text = f'{{"{field}": {empty_objects(MIB)}}}'.encode()
    with memory() as seen:
        reply = send(board, path, text)
    assert code(reply) == (400, "invalid")
    assert reply.json()["detail"].startswith(f"{field}: ")
    assert seen.peak < 8 * MIB


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("{v1}/players:lookup", f'{{"player_ids": {empty_objects(12_000)}}}'),
        ("{internal}/scores:apply", with_metadata(empty_objects(12_000))),
        ("{internal}/scores:batchApply", f'{{"results": [{with_metadata(empty_objects(12_000))}]}}'),
        ("{internal}/corrections:batchApply", f'{{"corrections": [{empty_objects(12_000)}]}}'),
    ],
    ids=["lookup", "result", "results", "corrections"],
)
def test_a_refusal_keeps_nothing_of_what_was_decoded(board, path, text):
    with memory() as seen:
        assert b'"invalid"' in send(board, path, text).content
    assert seen.decoded < 100_000  # The decoded body takes 280,000.


@pytest.mark.parametrize("value", ["[" * 990 + "]" * 990, "[" * 50_000 + "]" * 50_000, empty_objects(MIB)], ids=len)
def test_an_item_that_is_too_deep_or_too_large_is_rejected_in_its_place(season, value):
    bad = with_metadata(value)
    alone = send(season, "{internal}/scores:apply", bad)
    assert code(alone) == (400, "invalid")
    assert alone.json()["detail"] == "metadata: holds too many values, or is nested more than 32 deep."
    batch = f'{{"results": [{bad}, 7, {GOOD}, {bad}]}}'
    replies = ok(send(season, "{internal}/scores:batchApply", batch))["results"]
    assert [reply["outcome"] for reply in replies] == ["rejected", "rejected", "accepted", "rejected"]
    assert replies[0]["detail"] == replies[3]["detail"] == alone.json()["detail"]


@pytest.mark.parametrize("other", ["Infinity", "NaN", "{", '"'])
def test_a_batch_that_is_not_json_is_refused_whole_even_beside_a_deep_item(board, other):
    batch = f'{{"results": [{other}, {with_metadata("[" * 2000 + "]" * 2000)}, {GOOD}]}}'
    assert code(send(board, "{internal}/scores:batchApply", batch)) == (400, "invalid")


def test_large_metadata_from_a_file_or_a_topic_is_refused_without_walking_it():
    result = {**json.loads(GOOD), "finished_at": at(0), "metadata": {"a": [["x"] * 100] * 1000}}
    with mock.patch.object(validation.values, "text") as visited, pytest.raises(Invalid, match="metadata"):
        validation.result(result, now=validation.values.LATEST)
    assert visited.call_count <= validation.MAX_METADATA_BYTES


def test_a_visitor_cannot_have_the_admin_read_a_large_form(stores):
    visitor = in_process()
    visitor.get("/admin/login/")
    with mock.patch.object(MultiPartParser, "parse", autospec=True, side_effect=MultiPartParser.parse) as parse:
        reply = visitor.post("/admin/uploads/upload/add/", files={"file": b"x" * MIB})
    assert not parse.called
    assert reply.headers["Location"].startswith("/admin/login/?next=")
