"""`from_position` and `prev_cursor`, on a live board, on a final one, and on a final's standings."""

import pytest

from tests.support.client import Board, code, ok

PLAYERS = [f"p{number:03}" for number in range(500)]


@pytest.fixture(scope="module", params=["live", "final", "standings"])
def read(api, request):
    """Reads a page of 500 tied players, of whom every tenth is in DE."""
    board = Board.create(api)
    regions = ["DE", *[None] * 9] * 50
    board.send_batch([{"player_id": p, "score": 7, "region": r} for p, r in zip(PLAYERS, regions, strict=True)])
    board.publish() if request.param == "live" else board.close()
    path = "finals/1/standings" if request.param == "standings" else "leaderboard/top"
    return lambda **query: board.get(path, **query)


def positions(page):
    return [member["position"] for member in page["members"]]


def test_a_page_starts_at_its_position_and_leads_both_ways(read):
    page = ok(read(from_position=401, limit=3))
    assert [(m["player_id"], m["rank"]) for m in page["members"]] == [("p400", 1), ("p401", 1), ("p402", 1)]
    earlier = ok(read(cursor=page["prev_cursor"], limit=2))
    assert (positions(earlier), positions(ok(read(cursor=page["next_cursor"], limit=2)))) == ([399, 400], [404, 405])
    assert ok(read(cursor=earlier["next_cursor"], limit=3)) == page


def test_the_last_page_back_is_short_and_has_no_cursor_back(read):
    top = ok(read(cursor=ok(read(from_position=4))["prev_cursor"]))
    assert (positions(top), top["prev_cursor"]) == ([1, 2, 3], None)
    assert ok(read())["prev_cursor"] is ok(read(from_position=1))["prev_cursor"] is None


@pytest.mark.parametrize("position", [501, 502, 2**53 - 1])
def test_a_position_beyond_the_end_is_empty_and_leads_back_to_the_last_players(read, position):
    page = ok(read(from_position=position))
    assert (page["members"], page["next_cursor"]) == ([], None)
    last = ok(read(cursor=page["prev_cursor"], limit=2))
    assert (positions(last), last["next_cursor"]) == ([499, 500], None)


@pytest.mark.parametrize("position", [0, -1, "x", "1.5", 2**53])
def test_a_position_is_a_whole_number_from_1(read, position):
    reply = read(from_position=position)
    assert code(reply) == (400, "invalid") and "from_position" in reply.json()["detail"]


def test_a_cursor_goes_only_with_the_position_and_region_that_it_began_with(read):
    page = ok(read(from_position=21, region="DE", limit=2))
    for cursor in (page["prev_cursor"], page["next_cursor"]):
        assert ok(read(cursor=cursor, from_position=21, region="DE")) == ok(read(cursor=cursor))
        assert {member["player_id"][-1] for member in ok(read(cursor=cursor))["members"]} == {"0"}
        assert code(read(cursor=cursor, from_position=22)) == code(read(cursor=cursor, region="FR")) == (400, "invalid")


def test_an_empty_board_has_no_cursors(season):
    pages = [ok(season.get("leaderboard/top", from_position=5))]
    season.close()
    pages += [ok(season.get(path, from_position=5)) for path in ("leaderboard/top", "finals/1/standings")]
    assert [(page["members"], page["prev_cursor"], page["next_cursor"]) for page in pages] == [([], None, None)] * 3


def test_paging_back_stays_on_its_version(season):
    season.fill({"a": 3, "b": 2, "c": 1})
    page = ok(season.get("leaderboard/top", from_position=3))
    season.fill({"c": 9})
    earlier = ok(season.get("leaderboard/top", cursor=page["prev_cursor"]))
    assert [member["player_id"] for member in earlier["members"]] == ["a", "b"]
