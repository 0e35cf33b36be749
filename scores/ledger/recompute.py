"""Standings recomputed from the ledger by SQL alone, to check the standings table against and to mend it from."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db import DatabaseError, InterfaceError
from msgspec import convert
from msgspec.structs import replace

from scores.ledger import archived, board_order, writer
from scores.ledger.writer import LedgerWriter
from scores.rules import Standing
from seasons import audit
from seasons.boards import split_key, standing_key
from seasons.common import raw_sql, values
from seasons.locks import LockedSeason
from seasons.models import Season


def scope(season: Season, version: int, players: Collection[str] | None = None) -> raw_sql.Params:
    """The parameters of `counted`."""
    named = raw_sql.text_array(players or [])
    return {"season": season.pk, "version": version, "everyone": players is None, "players": named}


def counted(rules: str) -> str:
    """counted_entries.sql, for the boards in `rules`."""
    return raw_sql.load("scores.ledger", "counted_entries").format(rules=rules)


def _lane(season: Season) -> str:
    """Citus leaves a join or a group to the workers only if it names the lane. One lane is spared that sort."""
    return ", lane" if season.lanes > 1 else ""


def _select(season: Season) -> str:
    return raw_sql.load("scores.ledger", "recompute_standings").format(
        counted=counted(board_order.rules(season)),
        best=", ".join([*board_order.signed_columns(board_order.widest(season)), "finished_at"]),
        latest="finished_at DESC, event_id DESC",
        region="f.region" if season.boards is None else f"min(f.region) OVER (PARTITION BY player_id{_lane(season)})",
        lane=_lane(season),
    )


@contextmanager
def table(season: Season, version: int) -> Iterator[None]:
    """Within the block, this connection has a temporary table `recomputed`, with every standing at a sealed version.

    It also has `board_order.rules_table`.
    """
    archived.check_not_archived(season.archived_at)
    with board_order.rules_table(season):
        check = raw_sql.load("scores.ledger", "checked_standings")
        checked = check.format(recomputed=_select(season), lane=_lane(season))
        create = f"DROP TABLE IF EXISTS pg_temp.recomputed; CREATE TEMP TABLE recomputed AS {checked};"
        analyze = "ANALYZE recomputed (player_id, board_id, score, banned, region)"
        # Groups that are made by sorting are in the order that the joins need, while hashed ones spill to disk.
        raw_sql.results(f"SET LOCAL enable_hashagg = off; {create}{analyze}", scope(season, version))
        try:
            yield
        finally:
            with suppress(DatabaseError, InterfaceError):  # A connection that is gone has taken the table with it.
                raw_sql.results("DROP TABLE IF EXISTS pg_temp.recomputed")


def damaged(season: Season, version: int) -> Iterator[list[str]]:
    """Pages of the keys of the standings that differed from `recomputed` when it was made."""
    for page in raw_sql.pages("SELECT board_id, player_id FROM recomputed WHERE damaged", size=values.MAX_BATCH):
        yield [standing_key(board_id, player) for board_id, player in page]


def repair(season: Season, *, actor: str) -> int:
    """Rebuild the rows of the standings table that are wrong, while writes go on. Gives their number."""
    count = 0
    with table(season, season.sealed_epoch):
        for keys in damaged(season, season.sealed_epoch):
            players = {split_key(key)[1] for key in keys}
            count += writer.transact([season.pk], players, partial(_repair, season, players, keys))
    if count:
        audit.record("standings.repaired", actor=actor, season=season, rows=count)
    return count


def _repair(season: Season, players: set[str], keys: list[str], locked: dict[int, LockedSeason]) -> int:
    ledger = LedgerWriter(locked[season.pk], players, keys=keys)
    params = scope(season, ledger.season.open_epoch, players)
    recomputed = _by_key(_select(season), params)
    last_entries = _by_key(raw_sql.load("scores.ledger", "last_entries"), params)
    for key in keys:
        board_id, player = split_key(key)
        row = recomputed.get(key, {"epoch": 0})
        standing = convert(row, Standing)
        as_last_recorded = replace(standing, **last_entries.get(key, {}))
        ledger.put(key, as_last_recorded, row["epoch"])
        ledger.reserve(player)
        if as_last_recorded != standing:
            # Results were folded onto the damaged row, so the ledger's before and after went wrong too. The index and
            # the change feed follow those, so they need an entry that leads to the right standing.
            ledger.append("repair", player, standing, board_id)
    ledger.write()
    return len(keys)


def _by_key(sql: str, params: raw_sql.Params) -> dict[str, raw_sql.Record]:
    return {standing_key(row.pop("board_id"), row.pop("player_id")): row for row in raw_sql.records(sql, params)}
