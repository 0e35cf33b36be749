"""The only writer of the ledger and the standings.

A Book is one season within one transaction: it locks the players that it is opened for, gathers entries in memory,
and writes them all with one round trip.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from django.db import DatabaseError, transaction
from msgspec.structs import astuple, replace
from psycopg.errors import DeadlockDetected, UndefinedTable, UniqueViolation

from scores.ledger import archived, partitions, series_bans
from scores.rules import Result, Standing
from seasons import locks
from seasons.common import raw_sql
from seasons.common.errors import Unavailable
from seasons.locks import LockedSeason

ATTEMPTS = 6
NO_STANDING = Standing()

T = TypeVar("T")


class NewEntry(msgspec.Struct, array_like=True, gc=False):
    """In the order that insert_entries.sql reads."""

    kind: str
    player_id: str
    score_version: int
    old_score: int | None
    old_achieved_at: datetime | None
    old_region: str | None
    old_banned: bool
    new_score: int | None
    new_achieved_at: datetime | None
    new_region: str | None
    new_banned: bool
    region: str | None
    event_id: str | None = None
    score: int | None = None
    finished_at: datetime | None = None
    time_sent: bool = False
    sent_version: int | None = None
    match_id: str | None = None
    correction_id: str | None = None
    metadata: dict[str, Any] | None = None


class LedgerWriter:
    def __init__(self, season: LockedSeason, players: Collection[str], results: Sequence[Result] = ()) -> None:
        archived.check_not_archived(season.archived_at)
        self.season = season
        self.entries: list[NewEntry] = []
        self.touched: set[str] = set()
        params = {"players": raw_sql.text_array(players)}
        sql = partitions.sql("lock_standings", season.id)
        if results:
            sql += partitions.sql("known_events", season.id)
            params["event_players"] = raw_sql.text_array([result.player_id for result in results])
            params["events"] = raw_sql.text_array([result.event_id for result in results])
        locked, regions, *self.known = raw_sql.results(sql, params)
        self.epochs: dict[str, int] = {row[0]: row[1] for row in locked}
        self.standings = {row[0]: Standing(*row[2:]) for row in locked}
        self.stored = set(self.standings)
        self.profile_regions: dict[str, str] = {row[0]: row[1] for row in regions}
        self.series_bans = series_bans.inherited(season, [player for player in players if not self.epochs.get(player)])

    def standing(self, player_id: str) -> Standing:
        if self.series_bans and (details := self.series_bans.pop(player_id, None)):
            self.append("ban", player_id, replace(NO_STANDING, banned=True), metadata=details)
        return self.standings.get(player_id, NO_STANDING)

    def with_region(self, player_id: str, standing: Standing, offered: str | None = None) -> Standing:
        """A player keeps the first region known for them."""
        if standing.region is None and (region := self.profile_regions.get(player_id, offered)):
            return replace(standing, region=region)
        return standing

    def append(self, kind: str, player_id: str, new: Standing, **columns: Any) -> None:
        old = self.standings.get(player_id, NO_STANDING)
        given = new.region if kind == "set_region" or (kind != "repair" and new.region != old.region) else None
        self.entries.append(
            NewEntry(
                kind,
                player_id,
                new.score_version,
                *(old.score, old.achieved_at, old.region, old.banned),
                *(new.score, new.achieved_at, new.region, new.banned),
                given,
                **columns,
            )
        )
        self.put(player_id, new, self.season.open_epoch)

    def put(self, player_id: str, standing: Standing, epoch: int) -> None:
        """Set a row without an entry."""
        self.standings[player_id] = standing
        self.epochs[player_id] = epoch
        self.touched.add(player_id)

    def reserve(self, player_id: str) -> None:
        """Give a player with no entry a row, so that two writers who both found none cannot both commit."""
        if player_id not in self.standings:
            self.put(player_id, NO_STANDING, 0)

    def write(self) -> None:
        season = self.season.id
        insert = partitions.sql("insert_standings", season)
        parts: dict[str, tuple[str, Sequence[object]]] = {
            # A plain insert, first and sorted: if another writer has added the player meanwhile, this one starts again.
            "added": (insert.replace("{rows}", "added"), self._rows(self.touched - self.stored)),
            "changed": (
                f"{insert.replace('{rows}', 'changed')}\n{partitions.sql('overwrite_standings', season)}",
                self._rows(self.touched & self.stored),
            ),
            "entries": (partitions.sql("insert_entries", season), self.entries),
        }
        if sql := ";".join(sql for sql, rows in parts.values() if rows):
            params = {name: msgspec.json.encode(rows).decode() for name, (_, rows) in parts.items() if rows}
            raw_sql.results(sql, {**params, "epoch": self.season.open_epoch})

    def _rows(self, players: set[str]) -> list[tuple[object, ...]]:
        return [(player, self.epochs[player], *astuple(self.standings[player])) for player in sorted(players)]


def transact(season_ids: Collection[int], players: Collection[str], work: Callable[[dict[int, LockedSeason]], T]) -> T:
    """Run `work` in a transaction that holds the seasons' write locks, and return once it has committed.

    `work` opens its books in the order given to it, and may be run more than once.
    """
    ordered = sorted(season_ids)
    for _ in range(ATTEMPTS):
        try:
            with transaction.atomic():
                return work({season_id: locks.for_writing(season_id) for season_id in ordered})
        except DatabaseError as error:
            if not isinstance(error.__cause__, UndefinedTable | UniqueViolation | DeadlockDetected):
                raise
            for season_id in ordered:
                if isinstance(error.__cause__, UndefinedTable):
                    partitions.create(season_id)
                else:  # With a row each to lock, the next attempt waits its turn instead of racing again.
                    reserve = partitions.sql("reserve_standings", season_id)
                    raw_sql.results(reserve, {"players": raw_sql.text_array(players)})
    raise Unavailable("database_busy", "The write kept meeting others. Send it again.")
