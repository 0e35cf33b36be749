"""The ledger as the index reads it: sealed epochs, and whole boards at a version. Times are Unix microseconds.

A row names its standing by `boards.standing_key`. Unless the season is plain, a score is a list with the tie-breakers.
"""

from collections.abc import Iterable, Iterator, Sequence

from scores.ledger import board_order as order_sql
from seasons.common import raw_sql
from seasons.common.raw_sql import Row
from seasons.models import BoardInUse, Season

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
    """Pages of (key, old score, old time, old region, new score, new time, new region), one row for a standing.

    The pages are the same every time, which lets the index recognise one that it has already applied.
    `small` says that the epoch is known to fit a page, and saves the cursor.
    """
    sql, params = _moves(season), {"season": season.pk, "epoch": epoch, "part": part, "parts": parts}
    yield from _netted([raw_sql.rows(sql, params)] if small else raw_sql.pages(sql, params, size=PAGE, binary=True))


def small_net_changes(epochs: Sequence[tuple[Season, int]], *, below: int) -> dict[int, list[list[Row]]]:
    """By season id, the pages of `net_changes` for those of these sealed epochs that have fewer entries than `below`.

    It takes two round trips, however many epochs there are.
    """
    size = raw_sql.load("scores.ledger", "epoch_size")
    sizes = _each([size % {"season": season.pk, "epoch": epoch, "limit": below} for season, epoch in epochs])
    small = [pair for pair, [(entries,)] in zip(epochs, sizes, strict=True) if entries < below]
    moves = _each([_moves(s) % {"season": s.pk, "epoch": epoch, "part": 0, "parts": 1} for s, epoch in small])
    return {season.pk: list(_netted([rows])) for (season, _), rows in zip(small, moves, strict=True)}


def _each(queries: list[str]) -> list[list[Row]]:
    """One season's locked table must not keep the other seasons waiting."""
    return raw_sql.results(";".join(["SET LOCAL lock_timeout = '50ms'", *queries])) if queries else []


def _moves(season: Season) -> str:
    old, new = order_sql.scores(season, "old_"), order_sql.scores(season, "new_")
    return raw_sql.load("scores.ledger", "epoch_moves").format(key=order_sql.standing_key(season), old=old, new=new)


def _netted(pages: Iterable[list[Row]]) -> Iterator[list[Row]]:
    net: list[Row] = []
    for page in pages:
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


def boards_begun(season: Season, first: int, last: int) -> list[str]:
    """The boards beside `main` whose first entry lies in these epochs, in order."""
    if season.boards is None:
        return []
    return sorted(
        BoardInUse.objects.filter(season=season, epoch__range=(first, last)).values_list("board_id", flat=True)
    )


def board_order(season: Season) -> str:
    """SQL for the order of the index: each board in turn."""
    return ("" if season.boards is None else f"{order_sql.BOARDS}, ") + order_sql.within_board(season)


def ranked(
    source: str, order: str, params: raw_sql.Params | None = None, where: str = "true", season: Season | None = None
) -> Iterator[list[Row]]:
    """Pages of (key, score, time, region) for the standings of `source` that are on the boards.

    Give the `season` unless it is plain, and call this inside `board_order.rules_table`.
    """
    columns = (
        f"{order_sql.standing_key(season)}, {order_sql.scores(season)} AS scores" if season else "player_id, score"
    )
    source = order_sql.with_rules(season, source) if season else source
    return raw_sql.pages(
        f"SELECT {columns}, (extract(epoch FROM achieved_at) * 1000000)::bigint, region "
        f"FROM ({source}) AS standings WHERE score IS NOT NULL AND NOT banned AND {where} ORDER BY {order}",
        params,
        size=PAGE,
        binary=True,
    )


def standings_at(season: Season, version: int) -> str:
    """A query for the standings table as it was at a sealed version."""
    return raw_sql.load("scores.ledger", "standings_at") % {"season": season.pk, "version": version}


def board_at(season: Season, version: int, *, regional: bool) -> Iterator[list[Row]]:
    """The world's boards in order or, with `regional`, each region's boards in turn."""
    source = standings_at(season, version)
    if regional:
        return ranked(source, f"region, {board_order(season)}", None, "region IS NOT NULL", season)
    return ranked(source, board_order(season), season=season)
