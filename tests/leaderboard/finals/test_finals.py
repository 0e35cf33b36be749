import hashlib
import io

import pytest
from django.core.management import call_command
from django.db import IntegrityError

from leaderboard import index_connections
from leaderboard.finals import chunks
from seasons.api import cursors
from seasons.common import raw_sql
from tests.support import citus
from tests.support.client import Board, code, ok
from tests.support.factories import at

# Format 1. Rewards have been paid on digests of such bytes, so this file may never come out differently.
FORMAT_1 = """\
position,rank,player_id,score,achieved_at,region,tier
1,1,'=1+1,90,2025-06-01T12:00:00Z,'@home,gold
2,1,"a,""b""\",90,2025-06-01T12:00:00.000250Z,,gold
3,3,玩家,0,2025-06-01T12:01:00Z,DE,'+silver
4,4,''-x,-3,2025-06-01T12:02:00Z,,
""".encode()


def closed_season(api):
    tiers = [{"name": "gold", "max_rank": 1}, {"name": "+silver", "score": 0}]
    board = Board.create(api, min_score=-5, tiers=tiers)
    board.send("=1+1", 90, finished_at=at(0), region="@home")
    board.send('a,"b"', 90, finished_at="2025-06-01T14:00:00.00025+02:00")
    board.send("玩家", 0, finished_at=at(1), region="DE")
    board.send("'-x", -3, finished_at=at(2))
    board.close()
    return board


@pytest.fixture
def board(api):
    return closed_season(api)


def test_a_final_is_the_same_bytes_on_every_route_with_their_digest(board, capsysbinary):
    (final,) = board.finals()
    assert board.get("finals/1/standings.csv").content == FORMAT_1
    assert (final["sha256"], final["total_players"]) == (hashlib.sha256(FORMAT_1).hexdigest(), 4)
    assert {check["passed"] for check in final["checks"]} == {True}
    call_command("export_standings", board.id)
    assert capsysbinary.readouterr().out == FORMAT_1
    members = board.pages("finals/1/standings", "members", limit=3)
    assert [(m["player_id"], m["tier"]) for m in members] == [
        ("=1+1", "gold"),
        ('a,"b"', "gold"),
        ("玩家", "+silver"),
        ("'-x", None),
    ]


def test_a_final_season_keeps_nothing_in_the_index(make_season):
    board = make_season()
    board.fill({"mia": 1})
    pattern = f"rb:{{{board.row.uid}*"
    assert list(index_connections.for_reads().keys(pattern))
    board.close()
    assert list(index_connections.for_reads().keys(pattern)) == []
    assert board.ranks() == [("mia", 1, 1)]


def test_a_season_without_players_has_an_empty_final(season):
    assert season.close()["total_players"] == 0
    assert season.top() == season.pages("finals/1/standings", "members") == []


def test_an_amendment_adds_a_revision_and_leaves_the_first_byte_for_byte(board):
    ok(board.edit(tiers=[]))
    ok(board.post("finals/1/payouts", {"reference": "run-1"}), 201)
    board.correct("ban", "=1+1")
    board.correct("set_score", "玩家", score=100)
    board.settle()
    assert [(final["revision"], final["paid"]) for final in board.finals()] == [(1, True), (2, False)]
    assert board.get("finals/1/standings.csv").content == FORMAT_1
    assert board.ranks() == [("玩家", 100, 1), ('a,"b"', 90, 2), ("'-x", -3, 3)]
    changes = board.pages("finals/2/changes", "changes", limit=2)
    assert [(c["player_id"], c["old"]["tier"], c["new"] and c["new"]["tier"]) for c in changes] == [
        ("=1+1", "gold", None),
        ('a,"b"', "gold", "+silver"),
        ("玩家", "+silver", "gold"),
    ]
    assert code(board.get("finals/3/standings")) == (404, "revision_not_found")
    report = io.StringIO()
    call_command("verify_season", board.id, stdout=report)
    assert "revision_2_ledger" in report.getvalue()


@pytest.mark.parametrize("limit", [1, 4, 5, 11])
def test_pages_of_a_revision_cross_its_chunks(season, monkeypatch, limit):
    monkeypatch.setattr(chunks, "LINES", 4)
    season.fill({f"p{n}": n for n in range(22)})
    season.close()
    members = season.pages("finals/1/standings", "members", limit=limit)
    assert [(member["position"], member["score"]) for member in members] == [(n + 1, 21 - n) for n in range(22)]


@pytest.fixture(scope="module")
def amended(api):
    board = closed_season(api)
    board.apply("late", 1)
    board.correct("ban", "玩家")
    board.settle()
    ok(board.post("finals/1/payouts", {"reference": "run-1"}), 201)
    return board.row


@pytest.mark.parametrize("statement", ["UPDATE {} SET {column} = {column}", "DELETE FROM {}", "TRUNCATE {} CASCADE"])
@pytest.mark.parametrize(
    ("table", "column"),
    [
        *((table, "season_id") for table in ("scores_entry", "scores_entry_{}", "scores_correction", "scores_refusal")),
        *((f"leaderboard_final{part}", "season_id") for part in ("", "chunk", "change", "row", "row_{}_2")),
        ("leaderboard_payout", "reference"),
        ("seasons_auditevent", "action"),
        ("seasons_epoch", "number"),
    ],
)
def test_the_database_itself_refuses_to_rewrite_the_record(amended, table, column, statement):
    if citus.URL and table == "leaderboard_finalrow":
        pytest.skip("on Citus, the revisions are not partitions of this table")
    with pytest.raises(IntegrityError, match="permanent"):
        raw_sql.results(statement.format(table.format(amended.pk), column=column))


def test_the_database_itself_refuses_to_reopen_a_season(amended):
    with pytest.raises(IntegrityError, match="permanent"):
        raw_sql.results(f"UPDATE seasons_season SET state = 'open' WHERE id = {amended.pk}")


def test_a_region_filters_the_standings_of_every_revision_in_bounded_pages(season, monkeypatch, tmp_path):
    monkeypatch.setattr(chunks, "LINES", 4)
    monkeypatch.setattr(chunks, "LINES_PER_SEARCH", 10)
    regions = ["DE", "de", 'a,"b"', "=x", None, "DE", "DE"] * 3 + [None] * 25 + ["DE"]
    season.send_batch(
        [{"player_id": f"Z,DE,{n}", "score": 100 - n, "region": region} for n, region in enumerate(regions)]
    )
    season.close()
    season.correct("set_region", "Z,DE,0", region="=x")
    season.settle()
    call_command("archive_season", season.id, tmp_path / "archive", stdout=io.StringIO())
    for path in ("finals/1/standings", "finals/2/standings"):
        everyone = season.pages(path, "members")
        for region in ("DE", 'a,"b"', "=x", "FR"):
            for limit in (2, 1000):
                expected = [member for member in everyone if member["region"] == region]
                assert season.pages(path, "members", region=region, limit=limit) == expected

    first = ok(season.get("finals/1/standings", region="DE"))
    assert [member["position"] for member in first["members"]] == [1, 6, 7, 8]
    following = ok(season.get("finals/1/standings", cursor=first["next_cursor"]))
    assert [member["position"] for member in following["members"]] == [13, 14, 15, 20]
    assert code(season.get("finals/1/standings", cursor=first["next_cursor"], region="de")) == (400, "invalid")
    bare_position = cursors.write(f"standings:{season.id}:1", 5)
    assert ok(season.get("finals/1/standings", cursor=bare_position, region="DE"))["members"][0]["position"] == 6
