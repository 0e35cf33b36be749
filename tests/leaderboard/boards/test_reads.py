import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from leaderboard.verification import reconciliation
from seasons.common import raw_sql
from seasons.models import Event
from tests.support.client import code, ok

TRACKS = {"board_id": "track-*", "order": "asc", "format": "duration", "decimals": 3, "max_score": 9_000_000}


@pytest.fixture
def racing(make_season):
    season = make_season(boards=[{"board_id": "wins", "policy": "sum", "name": "Wins"}, TRACKS], decimals=2)
    season.send("mia", 283_000, board_id="track-1", region="DE", metadata={"car": "red"})
    season.send("zed", 3_723_004, board_id="track-1")
    season.send("mia", 1250)
    season.publish()
    return season


def test_scores_are_shown_as_their_board_says(racing):
    assert [member["score_text"] for member in racing.top(board_id="track-1")] == ["4:43.000", "1:02:03.004"]
    assert (racing.rank("mia")["score_text"], racing.rank("zed")["score_text"]) == ("12.50", None)
    assert "score_text" not in racing.rank("mia", board_id="wins")
    assert racing.friends("zed", ["mia"], board_id="track-1")[0]["score_text"] == "4:43.000"


def test_a_read_names_its_board_and_its_region(racing):
    found = racing.rank("mia", board_id="track-1", region="DE")
    assert (found["board_id"], found["region"], found["total_players"]) == ("track-1", "DE", 1)
    assert (racing.rank("mia")["board_id"], racing.rank("mia")["region"]) == ("main", None)
    bands = ok(racing.get("leaderboard/distribution", board_id="track-1"))["bands"]
    assert [band["players"] for band in bands if band["players"]] == [1, 1]


@pytest.mark.parametrize("final", [False, True], ids=["live", "final"])
def test_a_patterns_board_reads_as_empty_and_any_other_is_not_found(racing, final):
    if final:
        racing.close()
    assert (racing.top(board_id="track-2"), racing.rank("mia", board_id="track-2")["total_players"]) == ([], 0)
    paths = ["leaderboard/top", "players/mia/rank", "players/mia/neighbors", "leaderboard/distribution", "finals"]
    for path in [*paths, *["finals/1/standings", "finals/1/changes"] * final]:
        for board_id in ("kills", "track-*", "track-\0", "null"):
            assert code(racing.get(path, board_id=board_id)) == (404, "board_not_found"), path
    for path in ("players/mia/rank", "players/mia/history"):
        assert code(racing.audit(path, board_id="kills")) == (404, "board_not_found")


def test_the_list_of_boards_has_their_rules_and_can_be_narrowed(racing):
    listed = ok(racing.get("boards"))["boards"]
    assert [(b["board_id"], b["name"], b["order"], b["total_players"]) for b in listed] == [
        ("main", racing.id, "desc", 1),
        ("track-1", "track-1", "asc", 2),
        ("wins", "Wins", "desc", 0),
    ]
    assert [board["board_id"] for board in racing.pages("boards", "boards", prefix="tr", limit=1)] == ["track-1"]
    assert [rank["board_id"] for rank in ok(racing.get("players/mia/ranks", prefix="m"))["ranks"]] == ["main"]


def test_a_players_ranks_are_found_across_pages_that_end_early(make_season, monkeypatch):
    monkeypatch.setattr("leaderboard.index.catalogue.CHUNK", 2)
    monkeypatch.setattr("leaderboard.index.catalogue.BOARDS_PER_SEARCH", 4)
    season = make_season(boards=[{"board_id": "*"}])
    season.send_batch(
        {"player_id": "mia" if n in (0, 11) else "zed", "board_id": f"b{n:02}", "score": 1} for n in range(12)
    )
    season.publish()
    first = ok(season.get("players/mia/ranks"))
    season.send("mia", 1, board_id="b10")
    season.publish()
    rest = season.pages("players/mia/ranks", "ranks", cursor=first["next_cursor"])
    assert [[rank["board_id"] for rank in ranks] for ranks in (first["ranks"], rest)] == [["b00"], ["b11"]]


def test_only_the_read_of_metadata_runs_sql(racing):
    ok(racing.edit(boards=[{"board_id": "wins", "policy": "sum"}, {**TRACKS, "show_metadata": True}]))
    racing.rank("mia")
    with CaptureQueriesContext(connection) as queries:
        for path in ("boards", "players/mia/ranks", "players/mia/neighbors", "leaderboard/top"):
            ok(racing.get(path, board_id="track-1"))
    assert not queries.captured_queries
    found = racing.rank("mia", board_id="track-1", include="profile,metadata")
    assert (found["metadata"], "profile" in found) == ({"car": "red"}, True)
    ranks = ok(racing.get("players/mia/ranks", include="metadata"))["ranks"]
    assert [rank.get("metadata", "hidden") for rank in ranks] == ["hidden", {"car": "red"}]


def test_metadata_stays_private_unless_the_board_shows_it(racing):
    assert code(racing.get("leaderboard/top", board_id="track-1", include="metadata")) == (400, "invalid")
    racing.close()
    assert code(racing.get("finals/1/standings", board_id="track-1", include="metadata")) == (400, "invalid")
    assert "red" not in racing.get("finals/1/standings.csv").text


def test_a_cursor_keeps_its_board(racing):
    racing.close()
    for path in ("leaderboard/top", "finals/1/standings"):
        cursor = ok(racing.get(path, board_id="track-1", limit=1))["next_cursor"]
        assert [member["player_id"] for member in ok(racing.get(path, cursor=cursor))["members"]] == ["zed"]
        assert code(racing.get(path, cursor=cursor, board_id="wins")) == (400, "invalid")


def test_the_feed_the_history_and_the_events_name_the_board(racing):
    event = ok(racing.audit("players/mia/history", board_id="track-1"))["entries"][0]["event_id"]
    assert racing.correct("revoke", "mia", board_id="track-1", event_ids=[event])["board_id"] == "track-1"
    assert racing.correct("ban", "mia")["board_id"] is None
    racing.close()
    feed = [(c["kind"], c["board_id"]) for c in ok(racing.audit("changes"))["changes"] if c["player_id"] == "mia"]
    assert feed == [
        ("result", "track-1"),
        ("result", "main"),
        ("revoke", "track-1"),
        ("ban", "main"),
        ("ban", "track-1"),
    ]
    history = ok(racing.audit("players/mia/history"))["entries"]
    assert [(item["board_id"], item["revoked"]) for item in history] == [
        ("track-1", True),
        ("main", False),
        ("track-1", False),
        (None, False),
    ]
    events = Event.objects.filter(payload__season_id=racing.id).exclude(kind="season.closing").order_by("id")
    assert [event.payload["board_id"] for event in events] == ["track-1", None, "main"]
    assert (events.last().payload["total_boards"], events.last().payload["total_standings"]) == (1, 1)


@pytest.mark.parametrize("damage", ["tiebreakers = '{9}'", "banned = true", "region = 'FR'"])
def test_a_damaged_standing_on_a_board_is_found_and_mended(make_season, damage):
    season = make_season(boards=[{"board_id": "t", "tiebreakers": [{"name": "lap"}]}])
    season.send("mia", 5, board_id="t", tiebreakers={"lap": 1}, region="DE")
    season.publish()
    before = season.top(board_id="t", region="DE")
    raw_sql.results(f"UPDATE scores_standing_{season.row.pk} SET {damage} WHERE board_id = 't'")
    assert "t/mia" in reconciliation.check(season.row, "check").failures
    assert season.rebuild().passed
    assert season.top(board_id="t", region="DE") == before
