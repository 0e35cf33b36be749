"""Standings recomputed from the ledger by SQL alone, to check the standings table against and to mend it from."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db import DatabaseError, InterfaceError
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
        yield [row[0] for row in page]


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
    true = {
        row[0]: (row[1], Standing(*row[2:]))
        for row in raw_sql.rows(raw_sql.load("scores.ledger", "recompute_standings"), params)
    }
    told = {row[0]: row[1:] for row in raw_sql.rows(raw_sql.load("scores.ledger", "last_entries"), params)}
    for player in players:
        epoch, standing = true.get(player, (0, writer.NO_STANDING))
        ledger.put(player, standing, epoch)
        shown = (standing.score, standing.achieved_at, standing.region, standing.banned)
        if told.get(player, shown) != shown:
            # Results were folded onto the damaged row, so the ledger's before and after, which the index and the
            # change feed follow, went wrong too. An entry leads them back.
            score, achieved_at, region, banned = told[player]
            ledger.put(
                player, replace(standing, score=score, achieved_at=achieved_at, region=region, banned=banned), epoch
            )
            ledger.append("repair", player, standing)
    ledger.write()
    return len(players)
