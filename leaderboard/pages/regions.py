"""Which regions a season has, and which one a player is ranked in. That need not be the one in their profile."""

from collections.abc import Iterator, Sequence
from itertools import islice

from leaderboard.finals import rows
from leaderboard.index import keys
from leaderboard.index.ranks import IndexBoard
from leaderboard.index.reader import IndexReader, Scan
from leaderboard.reads.snapshots import Snapshot
from seasons.common import raw_sql
from seasons.common.shared_cache import SharedCache

MOST_LISTED = 500
KEPT_SECONDS = 10

_listed = SharedCache("regions.1", list[str], KEPT_SECONDS)


def listed(snapshot: Snapshot) -> list[str]:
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
        standings = snapshot.world.reader.standings(player_id.encode() for player_id in player_ids)
        region_of = snapshot.world.codec.region
        return {player.decode(): region_of(standing).decode() or None for player, standing in standings.items()}
    sql = f"SELECT player_id, region FROM {final_table(snapshot)} WHERE player_id = ANY (%(ids)s::text[])"
    return dict(raw_sql.rows(sql, {"ids": raw_sql.text_array(player_ids)}))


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
