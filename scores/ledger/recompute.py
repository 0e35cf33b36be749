"""Standings recomputed from the ledger by SQL alone, to check the standings table against and to mend it from."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db import DatabaseError, InterfaceError
from msgspec import convert
from msgspec.structs import replace

from scores.ledger import archived, writer
from scores.ledger.writer import LedgerWriter
from scores.rules import Standing
from seasons import audit
from seasons.common import raw_sql, values
from seasons.locks import LockedSeason
from seasons.models import Season


def _params(season: Season, version: int, players: list[str] | None = None) -> raw_sql.Params:
    return {
        "season": season.pk,
        "version": version,
        "policy": season.policy,
        "order": season.order,
        "everyone": players is None,
        "players": raw_sql.text_array(players or []),
    }


@contextmanager
def table(season: Season, version: int) -> Iterator[None]:
    """Within the block, this connection has a temporary table `recomputed`, with every standing at a sealed version."""
    archived.check_not_archived(season.archived_at)
    select = raw_sql.load("scores.ledger", "recompute_standings")
    create = f"DROP TABLE IF EXISTS pg_temp.recomputed; CREATE TEMP TABLE recomputed AS {select};"
    raw_sql.results(f"{create} ANALYZE recomputed (player_id, score, banned, region)", _params(season, version))
    try:
        yield
    finally:
        with suppress(DatabaseError, InterfaceError):  # A connection that is gone has taken the table with it.
            raw_sql.results("DROP TABLE IF EXISTS pg_temp.recomputed")


def damaged(season: Season, version: int) -> Iterator[list[str]]:
    """Pages of the players whose standing differs from `recomputed`."""
    sql = raw_sql.load("scores.ledger", "damaged_standings")
    for page in raw_sql.pages(sql, _params(season, version), size=values.MAX_BATCH):
        yield [player for (player,) in page]


def repair(season: Season, *, actor: str) -> int:
    """Rebuild the rows of the standings table that are wrong, while writes go on. Gives their number."""
    count = 0
    with table(season, season.sealed_epoch):
        for players in damaged(season, season.sealed_epoch):
            count += writer.transact([season.pk], players, partial(_repair, season, players))
    if count:
        audit.record("standings.repaired", actor=actor, season=season, rows=count)
    return count


def _repair(season: Season, players: list[str], locked: dict[int, LockedSeason]) -> int:
    ledger = LedgerWriter(locked[season.pk], players)
    params = _params(season, ledger.season.open_epoch, players)
    recomputed = _by_player("recompute_standings", params)
    last_entries = _by_player("last_entries", params)
    for player in players:
        row = recomputed.get(player, {"epoch": 0})
        standing = convert(row, Standing)
        as_last_recorded = replace(standing, **last_entries.get(player, {}))
        ledger.put(player, as_last_recorded, row["epoch"])
        if as_last_recorded != standing:
            # Results were folded onto the damaged row, so the ledger's before and after went wrong too. The index and
            # the change feed follow those, so they need an entry that leads to the right standing.
            ledger.append("repair", player, standing)
    ledger.write()
    return len(players)


def _by_player(query: str, params: raw_sql.Params) -> dict[str, raw_sql.Record]:
    return {row.pop("player_id"): row for row in raw_sql.records(raw_sql.load("scores.ledger", query), params)}
