import json
from datetime import timedelta

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from scores.kafka import messages, options
from scores.models import Entry, LateResult, Refusal
from seasons import series
from seasons.common import raw_sql
from seasons.common.errors import Invalid
from seasons.models import Season
from tests.leaderboard.uploads.test_uploads import logged_in
from tests.scores.imports.test_import_scores import standings
from tests.support.client import unique


def result(season_id, player_id="a", score=1, **fields):
    fields = {"season_id": season_id, "event_id": unique("e"), "player_id": player_id, "score": score, **fields}
    return json.dumps(fields).encode()


def message(value, sent_at=None):
    return messages.KafkaMessage(unique("kafka:"), value, sent_at)


def take(*batch):
    return messages.take(batch, now=timezone.now())


@pytest.fixture(autouse=True)
def no_earlier_refusals_without_a_season(stores):
    """A message that another test has sent would only be counted in that test's row."""
    with transaction.atomic():
        raw_sql.results("SET LOCAL rankbook.refusals_expire_before = 'infinity'")
        Refusal.objects.filter(season=None).delete()


BAD = {
    "broken JSON": (lambda s: result(s)[:-1], "invalid", "not JSON"),
    "binary": (lambda s: b"\0\0\0\0\x01\xff", "invalid", "not JSON in UTF-8"),
    "deep JSON": (lambda s: b"[" * 60_000, "invalid", "not JSON"),
    "empty": (lambda s: b"", "invalid", "not JSON"),
    "tombstone": (lambda s: None, "invalid", "tombstone"),
    "array": (lambda s: b"[]", "invalid", "one JSON object"),
    "oversized": (lambda s: result(s, metadata={"a": "x" * 70_000}), "too_large", "limit is 65,536"),
    "no season": (lambda s: result(None), "invalid", "season_id"),
    "unknown season": (lambda s: result("absent"), "season_not_found", "absent"),
    "NUL in the season": (lambda s: result("a\0\ud800"), "season_not_found", "season_id"),
    "NUL in an id": (lambda s: result(s, "a\0"), "invalid", "player_id"),
    "NUL in metadata": (lambda s: result(s, metadata={"a": "\0"}), "invalid", "metadata"),
    "NUL in a key": (lambda s: result(s, **{"a\0b": 1}), "invalid", "unknown field"),
    "surrogate": (lambda s: result(s, "\ud800"), "invalid", "surrogate"),
    "not a number": (lambda s: result(s, score=float("nan")), "invalid", "score"),
    "huge score": (lambda s: result(s, score=10**30), "invalid", "score"),
    "out of the season's range": (lambda s: result(s, score=-1), "invalid", "from 0 to"),
    "year 1": (lambda s: result(s, finished_at="0001-01-01T00:00:00+23:00"), "invalid", "finished_at"),
    "unknown board": (lambda s: result(s, board_id="wins"), "board_not_found", "wins"),
    "needless tie-breakers": (lambda s: result(s, tiebreakers={"lap": 1}), "invalid", "tiebreakers"),
    "conflict": (lambda s: result(s, "before", 2, event_id="e"), "event_conflict", "another score"),
}


@pytest.mark.parametrize(("make", "code", "cause"), BAD.values(), ids=BAD)
def test_a_bad_message_is_refused_once_and_stops_no_other(season, make, code, cause):
    bad = message(make(season.id))
    batch = [message(result(season.id, "before", event_id="e")), bad, message(result(season.id, "after"))]
    assert take(*batch) == {"accepted": 2, "refused": 1}
    assert take(*batch) == {"duplicate": 2, "refused": 1}
    refusal = Refusal.objects.get(source=bad.source)
    assert (refusal.code, refusal.message) == (code, bad.text())
    assert cause in refusal.detail
    assert Refusal.objects.filter(season__slug=season.id).exclude(pk=refusal.pk).count() == 0
    assert standings(season.id) == {"before": 1, "after": 1}


def test_a_message_names_its_board_and_carries_its_tiebreakers(make_season):
    season = make_season(boards=[{"board_id": "track-*", "tiebreakers": [{"name": "lap", "order": "asc"}]}])

    def run(player_id, board_id="track-1", **columns):
        return message(result(season.id, player_id, 5, event_id="race", board_id=board_id, tiebreakers=columns))

    batch = [run("a", lap=90), run("b", lap=80), run("a", "track-2", lap=-1), run("a", "main")]
    assert take(*batch) == {"accepted": 4}
    assert take(*batch, run("a", lap=70), run("c")) == {"duplicate": 4, "refused": 2}
    season.publish()
    shown = [(member["player_id"], member["tiebreakers"]) for member in season.top(board_id="track-1")]
    assert (shown, season.ranks()) == ([("b", {"lap": 80}), ("a", {"lap": 90})], [("a", 5, 1)])
    refused = Refusal.objects.filter(season__slug=season.id).values_list("player_id", "board_id", "code")
    assert sorted(refused) == [("a", "track-1", "event_conflict"), ("c", "track-1", "invalid")]


def test_a_refused_message_shows_in_its_players_history(season):
    take(message(result(season.id, 7, score=0.5)))
    [entry] = season.audit("players/7/history").json()["entries"]
    assert (entry["kind"], entry["code"]) == ("refusal", "invalid")


def test_an_operator_finds_a_message_that_names_no_season_by_its_source(stores):
    take(bad := message(b"<b>\0\xff"))
    page = logged_in("Operator").get(reverse("rankbook:refusals"), {"source": bad.source}).text
    assert "not JSON in UTF-8" in page
    assert r"&lt;b&gt;\x00\xff" in page


def test_a_message_refused_for_its_season_is_taken_on_a_replay_once_the_season_exists(make_season):
    early = message(result(name := unique()))
    assert take(early) == {"refused": 1}
    make_season(season_id=name)
    assert take(early) == {"accepted": 1}


def test_a_message_without_a_time_counts_from_when_it_was_sent(make_season):
    board, now = make_season(policy="latest"), timezone.now()
    board.send("a", 20, finished_at=(now - timedelta(minutes=1)).isoformat())
    lagging = result(board.id, "a", 10)
    take(message(lagging, now - timedelta(hours=1)), message(result(board.id, "b"), now + timedelta(days=1)))
    assert standings(board.id) == {"a": 20, "b": 1}
    assert Entry.objects.get(season__slug=board.id, player_id="b").finished_at <= timezone.now()
    assert take(message(lagging, now)) == {"duplicate": 1}  # The producer sent it again.


def test_a_message_sent_in_time_is_taken_during_the_grace_period_and_held_after_it(make_season):
    board, now = make_season(late_policy="review", grace_seconds=3600), timezone.now()
    Season.objects.filter(slug=board.id).update(ends_at=now - timedelta(minutes=1))
    sent = now - timedelta(minutes=2)
    assert take(message(result(board.id), sent)) == {"accepted": 1}
    late = [message(result(board.id), sent)]
    assert messages.take(late, now=now + timedelta(hours=2)) == {"held": 1}
    assert messages.take(late, now=now + timedelta(hours=2)) == {"duplicate": 1}
    assert LateResult.objects.filter(season__slug=board.id).count() == 1


def test_a_series_routes_by_finished_at_and_needs_it(stores):
    name, now = unique(), timezone.now()
    then = now - timedelta(days=2)
    series.create(actor="test", now=then, slug=name, cron="daily", grace_seconds=5 * 86400)
    timed = [message(result(name, score=n, finished_at=at.isoformat())) for n, at in enumerate((then, now))]
    assert take(*timed, untimed := message(result(name), now)) == {"accepted": 2, "refused": 1}
    assert (standings(f"{name}-{then.date()}"), standings(f"{name}-{now.date()}")) == ({"a": 0}, {"a": 1})
    assert "finished_at: is required" in Refusal.objects.get(source=untimed.source).detail


@pytest.mark.parametrize(
    ("brokers", "extra", "cause"),
    [
        ("", "", "RANKBOOK_KAFKA_BROKERS"),
        ("broker", "sasl.password=secret", "JSON object"),
        ("broker", '{"sasl": {"password": "secret"}}', "JSON object"),
        ("broker", '{"enable.auto.offset.store": true}', "remove enable.auto.offset.store"),
    ],
)
def test_settings_that_cannot_work_are_refused_without_showing_a_password(brokers, extra, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        options.build(brokers, "group", extra)
    assert "secret" not in refusal.value.detail
