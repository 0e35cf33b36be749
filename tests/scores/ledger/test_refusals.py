from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.urls import reverse
from django.utils import timezone

from scores.kafka import messages
from scores.ledger import refusals
from scores.models import Refusal
from seasons.common import raw_sql
from tests.leaderboard.uploads.test_uploads import logged_in
from tests.scores.kafka.test_messages import result, take
from tests.support.client import code, ok, unique
from tests.support.factories import at


@pytest.fixture
def ended(make_season):
    return make_season(ends_at=at(0))


def counts(board):
    return list(Refusal.objects.filter(season__slug=board.id).order_by("id").values_list("count", flat=True))


def delivered(topic, values, *, start=0, sent=1000):
    return [messages.KafkaMessage(f"kafka:{topic}:0:{n}:{sent}", value, None) for n, value in enumerate(values, start)]


def test_repeats_of_a_refusal_are_counted_in_one_row(ended):
    same = {"event_id": "m1", "player_id": "mia", "score": 1}
    ended.send_batch([same] * 999 + [{**same, "score": 2}])
    assert code(ended.apply(**same)) == (409, "season_closed")
    repeated, single = ok(ended.audit("players/mia/history"))["entries"]
    assert (repeated["count"], single["count"], single["last_at"]) == (1000, 1, single["at"])
    assert repeated["at"] < single["at"] < repeated["last_at"]
    browser = logged_in("Operator")
    assert "Refused 1,000 times" in browser.get(reverse("rankbook:refusals"), {"season": ended.id}).text
    assert "Refused 1,000 times" in browser.get(reverse("rankbook:player", args=[ended.id]), {"id": "mia"}).text


def test_a_players_rows_are_bounded_and_every_refusal_is_counted_whoever_writes_at_once(ended):
    def send(_):
        try:
            ended.send_batch([{"player_id": "mia", "score": 1}] * 60)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(8)))
    ended.apply("zed", 1)
    assert counts(ended) == [1] * 100 + [380, 1]


def test_a_message_that_is_sent_again_is_counted_and_one_that_is_read_again_is_not(ended, monkeypatch):
    monkeypatch.setattr(refusals, "ROWS_PER_PLAYER", 2)
    topic, late, bad = unique(), result(ended.id), result(ended.id, score=0.5)
    batch = delivered(topic, [late, bad, late, result(ended.id), bad, result(ended.id), late])
    for part in (batch[:4], batch, batch, batch[2:]):
        take(*part)
    assert counts(ended) == [3, 2, 2]
    take(*delivered(topic, [late], sent=2000))  # The topic was made again.
    assert counts(ended) == [4, 2, 2]


def test_messages_without_a_season_or_a_player_are_bounded_too(season, monkeypatch):
    monkeypatch.setattr(refusals, "ROWS_WITHOUT_PLAYER", 3)
    topic = unique()
    values = [result(unique(), unique()) for _ in range(20)] + [result(season.id, None) for _ in range(20)]
    for _ in range(2):
        take(*delivered(topic, values))
    assert counts(season) == [1, 1, 1, 17]
    nameless = Refusal.objects.filter(season=None, source__startswith=f"kafka:{topic}:")
    assert len(nameless) <= 4
    assert sum(row.count for row in nameless) == 20


def test_only_refusals_that_were_not_repeated_within_the_retention_are_deleted(ended, settings, monkeypatch):
    now, season = timezone.now(), ended.row
    long_ago = now - timedelta(days=40)
    Refusal.objects.bulk_create(
        [Refusal(season=season, at=long_ago) for _ in range(5)]
        + [Refusal(season=season, at=long_ago, repeated_at=now, count=2), Refusal(season=season)]
    )
    assert refusals.delete_expired(now) == 0
    settings.RANKBOOK_REFUSAL_RETENTION_DAYS = 30
    monkeypatch.setattr(refusals, "EXPIRY_BATCH", 2)
    assert [refusals.delete_expired(now, batches=1), refusals.delete_expired(now)] == [2, 3]
    assert counts(ended) == [2, 1]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE scores_refusal SET count = 9, repeated_at = now() WHERE fingerprint IS NULL AND",
        "UPDATE scores_refusal SET count = 9, repeated_at = now(), code = '' WHERE fingerprint IS NOT NULL AND",
        "UPDATE scores_refusal SET count = 0, repeated_at = now() WHERE fingerprint IS NOT NULL AND",
        "DELETE FROM scores_refusal WHERE",
        "SET LOCAL rankbook.refusals_expire_before = '2020-01-01'; DELETE FROM scores_refusal WHERE",
    ],
)
def test_the_database_refuses_any_other_change_of_a_refusal(ended, statement):
    ended.apply("mia", 1)
    Refusal.objects.create(season=ended.row)
    with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
        raw_sql.results(f"{statement} season_id = {ended.row.pk}")


def test_a_score_out_of_range_leaves_a_refusal_and_does_not_use_up_its_event_id(make_season):
    board = make_season(max_score=10)
    assert [board.apply("mia", 11, event_id="m1").status_code for _ in range(2)] == [400, 400]
    (kept,) = board.audit("players/mia/history").json()["entries"]
    assert (kept["kind"], kept["code"], kept["sent_score"], kept["count"]) == ("refusal", "invalid", 11, 2)
    assert board.send("mia", 10, event_id="m1")["score"] == 10
