"""The ledger as the index reads it: sealed epochs, and whole boards at a version. Times are Unix microseconds."""

from collections.abc import Iterator

from seasons.common import raw_sql
from seasons.common.raw_sql import Row
from seasons.models import Season

PAGE = 20_000

# The parts of a row of epoch_moves.sql. The index takes these rows as plain tuples.
_PLAYER, _PLAYER_AND_OLD, _NEW = 0, slice(0, 4), slice(4, None)


def newest_epoch(season: Season) -> int:
    return raw_sql.scalar(raw_sql.load("scores.ledger", "newest_epoch"), {"season": season.pk}) or 0


def epoch_size(season: Season, epoch: int, *, limit: int) -> int:
    """The number of entries, counted no further than `limit`."""
    params = {"season": season.pk, "epoch": epoch, "limit": limit}
    return int(raw_sql.scalar(raw_sql.load("scores.ledger", "epoch_size"), params))


def net_changes(
    season: Season, epoch: int, *, part: int = 0, parts: int = 1, small: bool = False
) -> Iterator[list[Row]]:
    """Pages of (player, old score, old time, old region, new score, new time, new region), one row for a player.

    The pages are the same every time, which lets the index recognise one that it has already applied.
    `small` says that the epoch is known to fit a page, and saves the cursor.
    """
    sql = raw_sql.load("scores.ledger", "epoch_moves")
    params = {"season": season.pk, "epoch": epoch, "part": part, "parts": parts}
    net: list[Row] = []
    for page in [raw_sql.rows(sql, params)] if small else raw_sql.pages(sql, params, size=PAGE):
        if len(net) > 1:
            yield net[:-1]  # The last player may go on in this page.
            del net[:-1]
        for row in page:
            if net and net[-1][_PLAYER] == row[_PLAYER]:
                net[-1] = net[-1][_PLAYER_AND_OLD] + row[_NEW]
            else:
                net.append(row)
    if net:
        yield net


def board_order(season: Season) -> str:
    """SQL for the order of a board."""
    first = "achieved_at, " if season.ties == "first_to_reach" else ""
    return f"score {'DESC' if season.order == 'desc' else 'ASC'}, {first}player_id"


def ranked(source: str, order: str, params: raw_sql.Params | None = None, where: str = "true") -> Iterator[list[Row]]:
    """Pages of (player, score, time, region) for the players of `source` who are on the boards."""
    return raw_sql.pages(
        "SELECT player_id, score, (extract(epoch FROM achieved_at) * 1000000)::bigint, region "
        f"FROM ({source}) AS standings WHERE score IS NOT NULL AND NOT banned AND {where} ORDER BY {order}",
        params,
        size=PAGE,
    )


def board_at(season: Season, version: int, *, regional: bool) -> Iterator[list[Row]]:
    """The global board in order or, with `regional`, each region's board in turn."""
    source, params = raw_sql.load("scores.ledger", "standings_at"), {"season": season.pk, "version": version}
    if regional:
        return ranked(source, f"region, {board_order(season)}", params, "region IS NOT NULL")
    return ranked(source, board_order(season), params)
