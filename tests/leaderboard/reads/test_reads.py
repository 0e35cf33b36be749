import time
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from config import tasks
from config.http import reply_cache
from leaderboard.reads import snapshots
from seasons.common import row_cache
from tests.reference import unranked
from tests.support.client import code, ok


def later(monkeypatch, module, seconds):
    """Put one module's clock forward."""
    clock = SimpleNamespace(time=lambda: time.time() + seconds, monotonic=lambda: time.monotonic() + seconds)
    monkeypatch.setattr(module, "time", clock)


def test_a_new_season_is_an_empty_board(season):
    top = ok(season.get("leaderboard/top"))
    assert [top[field] for field in ("leaderboard_version", "total_players", "members", "next_cursor")] == [
        0,
        0,
        [],
        None,
    ]


def test_an_idle_season_makes_no_new_version(season):
    assert season.fill({"mia": 1}) == season.publish() == 1


def test_an_unranked_player_has_nulls(season):
    season.fill({"mia": 1})
    assert season.rank("zed").items() >= {**unranked("zed"), "top_percent": None, "tier": None}.items()
    assert season.neighbors("zed") == []
    assert [member["rank"] for member in season.lookup(["zed", "mia", "zed", "mia"])] == [None, 1, None, 1]


def test_a_rank_has_its_percentile_and_the_first_tier_that_fits(make_season):
    tiers = [{"name": "gold", "max_rank": 1}, {"name": "silver", "top_percent": 50, "score": 75}]
    board = make_season(tiers=[*tiers, {"name": "bronze", "top_percent": 50}])
    board.fill({"a": 90, "b": 90, "c": 80, "d": 70, "e": 70, "f": 3, "g": 2, "h": 1})
    found = [(rank["top_percent"], rank["tier"]) for rank in map(board.rank, "abcdef")]
    assert found == [(12.5, "gold"), (12.5, "gold"), (37.5, "silver"), (50, "bronze"), (50, "bronze"), (75, None)]
    board.close()
    assert [(rank["top_percent"], rank["tier"]) for rank in map(board.rank, "abcdef")] == found


def test_pending_shows_what_is_accepted_but_not_published(season):
    season.fill({"mia": 1})
    assert season.rank("mia", pending="true")["pending"] is None
    season.send("mia", 9)
    rank = season.rank("mia", pending="true")
    assert (rank["score"], rank["pending"]) == (1, {"score": 9, "visible_from_version": 2})
    season.publish()
    assert season.rank("mia", pending="true")["pending"] is None


def test_a_superseded_version_is_kept_for_a_minute_and_the_current_one_always(season, monkeypatch):
    season.fill({"mia": 1})
    season.fill({"mia": 2})
    assert season.rank("mia", version=1)["score"] == 1
    later(monkeypatch, snapshots, 61)
    for version, refusal in ((1, (410, "version_expired")), (3, (404, "version_not_found"))):
        reply = season.get("players/mia/rank", version=version)
        assert (code(reply), reply.json()["current_version"]) == (refusal, 2)
    assert season.rank("mia", version=2)["score"] == 2


def test_a_reply_is_stale_once_the_publisher_has_been_silent_for_five_seconds(season, monkeypatch):
    season.fill({"mia": 1})
    assert not season.rank("mia")["stale"]
    later(monkeypatch, snapshots, 6)
    assert season.rank("mia")["stale"]


def test_a_remembered_pointer_is_read_again_before_a_version_is_refused(season, settings):
    settings.RANKBOOK_PROCESS_CACHE_SECONDS = 3600
    season.fill({"mia": 1})
    season.fill({"mia": 2})
    assert season.rank("mia", version=2)["score"] == 2


def test_reads_run_no_sql_once_warm(season, monkeypatch):
    monkeypatch.setattr(row_cache, "TRUSTED_SECONDS", 3600)  # Beat would renew the copies meanwhile.
    season.fill({"mia": 2, "zed": 1})
    tasks.refresh_caches()
    with CaptureQueriesContext(connection) as captured:
        assert len(season.top(limit=1)) == len(season.neighbors("mia")) == len(season.friends("mia", ["zed"])) == 2
        assert season.rank("zed")["rank"] == season.lookup(["zed"])[0]["rank"] == 2
        assert ok(season.get("leaderboard/distribution"))["bands"]
    assert captured.captured_queries == []


@pytest.mark.parametrize(
    ("route", "field", "value"),
    [
        *(("leaderboard/top", "limit", value) for value in ("0", "1001", "1.5", "ten", "1_0")),
        *(("leaderboard/top", "version", value) for value in ("-1", "x", "9" * 30)),
        *(("leaderboard/top", "cursor", value) for value in ("x", "e30", "a:b", "\0", "é")),
        ("leaderboard/top", "region", "\0"),
        ("leaderboard/top", "include", "everything"),
        ("players/mia/neighbors", "radius", "101"),
        ("players/mia/rank", "pending", "maybe"),
    ],
)
def test_a_bad_parameter_is_named(season, route, field, value):
    reply = season.get(route, **{field: value})
    assert code(reply) == (400, "invalid")
    assert field in reply.json()["detail"]


@pytest.mark.parametrize("player", ["a%00b", "a%0Ab", "%20mia", "%FF", "x" * 129])
def test_a_player_id_that_could_not_be_written_is_refused(season, player):
    assert code(season.get(f"players/{player}/rank")) == (400, "invalid")


def test_a_cursor_works_only_whole_and_on_its_own_board(season, make_season):
    other = make_season()
    for board in (season, other):
        board.fill({"mia": 2, "zed": 1})
    cursor = ok(season.get("leaderboard/top", limit=1))["next_cursor"]
    for board, query in (
        (other, {"cursor": cursor}),
        (season, {"cursor": cursor, "region": "DE"}),
        (season, {"cursor": cursor, "version": 0}),
        (season, {"cursor": cursor[:8] + cursor[8:].swapcase()}),
    ):
        assert code(board.get("leaderboard/top", **query)) == (400, "invalid")


def test_the_reply_cache_replays_for_a_moment_and_only_to_the_same_key(season, anonymous, settings, monkeypatch):
    settings.RANKBOOK_REPLY_CACHE_SECONDS = 3600
    season.fill({"mia": 1})
    first = season.get("players/mia/rank")
    season.fill({"mia": 2})
    assert season.get("players/mia/rank").content == first.content
    assert code(anonymous.get(first.request.url)) == (401, "key_required")
    later(monkeypatch, reply_cache, 3601)
    assert season.rank("mia")["score"] == 2


def test_the_reply_cache_keeps_no_refusal(season, settings):
    settings.RANKBOOK_REPLY_CACHE_SECONDS = 3600
    assert code(season.get("players/mia/rank", version=1)) == (404, "version_not_found")
    season.fill({"mia": 1})
    assert season.rank("mia", version=1)["score"] == 1


def test_an_unchanged_reply_is_not_sent_again(season):
    season.fill({"mia": 1})
    first = season.get("leaderboard/top")
    assert first.headers["Cache-Control"].startswith("private")
    again = {"url": first.request.url, "headers": {"If-None-Match": first.headers["ETag"]}}
    assert season.api.get(**again).status_code == 304
    season.fill({"mia": 2})
    assert season.api.get(**again).status_code == 200
