"""Which regions a board has, and which one a player is ranked in. That need not be the one in their profile."""

from collections.abc import Iterator, Sequence
from itertools import islice

from leaderboard.finals import rows
from leaderboard.index import keys
from leaderboard.index.ranks import IndexBoard
from leaderboard.index.reader import IndexReader, Scan
from leaderboard.reads.snapshots import Snapshot
from seasons.boards import standing_key
from seasons.common import raw_sql
from seasons.common.shared_cache import SharedCache

MOST_LISTED = 500
KEPT_SECONDS = 10

_listed = SharedCache("regions.1", list[str], KEPT_SECONDS)


def listed(snapshot: Snapshot) -> list[str]:
    """The regions that have a player on the snapshot's board."""
    found = _of_season(snapshot)
    if snapshot.season.boards is None or not found:
        return found
    if isinstance(snapshot.world, IndexBoard):
        boards = {region: snapshot.world.in_region(region) for region in found}
        snapshot.world.members_on({board: [] for board in boards.values()})
        return [region for region, board in boards.items() if board.total()]
    sql = raw_sql.load("leaderboard.pages", "board_regions").format(table=final_table(snapshot))
    params = {"regions": raw_sql.text_array(found), "board": snapshot.board_id}
    return [region for (region,) in raw_sql.rows(sql, params)]


def _of_season(snapshot: Snapshot) -> list[str]:
    """The list is cached, as finding it takes one look-up for each region."""
    name = f"{snapshot.season.uid}:{snapshot.revision}"
    if found := _listed.get(name):
        return found
    if isinstance(snapshot.world, IndexBoard):
        return _listed.put(name, list(islice(_in_index(snapshot.world.reader), MOST_LISTED)))
    sql = raw_sql.load("leaderboard.pages", "final_regions").format(table=final_table(snapshot))
    return _listed.put(name, [region for (region,) in raw_sql.rows(sql, {"most": MOST_LISTED})])


def of_players(snapshot: Snapshot, player_ids: Sequence[str]) -> dict[str, str | None]:
    if isinstance(snapshot.world, IndexBoard):
        fields = {standing_key(snapshot.board_id, player_id).encode(): player_id for player_id in player_ids}
        standings = snapshot.world.reader.standings(fields)
        region_of = snapshot.world.codec.region
        return {fields[field]: region_of(standing).decode() or None for field, standing in standings.items()}
    theirs = "player_id = ANY (%(ids)s::text[]) AND board_id = %(board)s"
    sql = f"SELECT player_id, region FROM {final_table(snapshot)} WHERE {theirs}"
    real_ids = snapshot.stand_ins.real_ids if snapshot.stand_ins else {}
    shown = {real_ids.get(player_id, player_id): player_id for player_id in player_ids}
    found = raw_sql.rows(sql, {"ids": raw_sql.text_array(list(shown)), "board": snapshot.board_id})
    return {shown[player_id]: region for player_id, region in found}


def final_table(snapshot: Snapshot) -> str:
    assert snapshot.revision
    return rows.table(snapshot.season.pk, snapshot.revision)


def _in_index(reader: IndexReader) -> Iterator[str]:
    """List the regions. The first key after one region's keys belongs to the next region."""
    start = keys.REGIONS
    while True:
        first = Scan(start, keys.CATALOGUE, 1)
        reader.scan(first)
        if not first.found:
            return
        area = first.found[0].partition(b"\x00")[0]
        yield area[1:].decode()
        start = area + b"\x01"
