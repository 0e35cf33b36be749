"""Lists a season's boards, and a player's. The index has one key for each board, and none for a player's list."""

from leaderboard.index import keys
from leaderboard.index.reader import CHUNK, IndexReader, Scan
from seasons.boards import standing_key
from seasons.common.paging import Page

BOARDS_PER_SEARCH = 10_000


def board_ids(reader: IndexReader, prefix: str, after: str, limit: int) -> list[str]:
    start, last = keys.catalogue([prefix, after])
    scan = Scan(max(start, last + b"\x00"), start + b"\xff", limit)
    reader.scan(scan)
    return [key[1:].decode() for key in scan.found]


def boards_of(reader: IndexReader, player_id: str, prefix: str, after: str, limit: int) -> Page[str, str]:
    """Look the player up on one board after another. A page ends early after BOARDS_PER_SEARCH of them."""
    found: list[str] = []
    for _ in range(BOARDS_PER_SEARCH // CHUNK):
        boards = board_ids(reader, prefix, after, CHUNK)
        fields = {standing_key(board_id, player_id).encode(): board_id for board_id in boards}
        ranked = reader.standings(fields)
        found += [board_id for field, board_id in fields.items() if field in ranked]
        if len(found) > limit:
            return Page(found[:limit], found[limit - 1] if limit else "")
        if len(boards) < CHUNK:
            return Page(found)
        after = boards[-1]
    return Page(found, after if board_ids(reader, prefix, after, 1) else None)
