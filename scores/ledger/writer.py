"""The only writer of the ledger and the standings.

A LedgerWriter serves one season within one transaction. It locks the players that it is opened for, gathers entries
in memory, and writes them all with one round trip.

Rows travel as arrays here, because naming each field made a batch of 1,000 cost about 80% more CPU. The SQL takes
its columns and their positions from the fields of `NewEntry` and `Standing`.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import msgspec
from django.db import DatabaseError, connection, transaction
from msgspec.structs import astuple, replace
from psycopg.errors import DeadlockDetected, LockNotAvailable, UndefinedTable, UniqueViolation

from scores.ledger import archived, duplicates, partitions, series_bans
from scores.models import Entry, StandingRow
from scores.rules import Result, Standing
from seasons import locks
from seasons.common import raw_sql
from seasons.common.errors import Problem, Unavailable
from seasons.common.retries import retry
from seasons.locks import LockedSeason

ATTEMPTS = 6
NO_STANDING = Standing()

T = TypeVar("T")


class NewEntry(msgspec.Struct, array_like=True, gc=False):
    """A row of the ledger that is not written yet. The fields are named after its columns."""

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


_STANDING_COLUMNS = ("player_id", "epoch", *Standing.__struct_fields__)


@cache
def _from_array(model: Any, columns: tuple[str, ...]) -> dict[str, str]:
    """The parts of an INSERT that reads these columns from a JSON array `r`."""
    types = (model._meta.get_field(column).db_type(connection) for column in columns)
    values = (f"nullif(r->{at}, 'null')" if kind == "jsonb" else f"(r->>{at})::{kind}" for at, kind in enumerate(types))
    return {"columns": ", ".join(columns), "values": ", ".join(values)}


class LedgerWriter:
    def __init__(self, season: LockedSeason, players: Collection[str], results: Sequence[Result] = ()) -> None:
        archived.check_not_archived(season.archived_at)
        self.season = season
        self.entries: list[NewEntry] = []
        self.touched: set[str] = set()
        lock = partitions.sql("lock_standings", season.id, columns=", ".join(_STANDING_COLUMNS))
        find_known, params = duplicates.query(season.id, results) if results else ("", {})
        locked, regions, *known = raw_sql.results(lock + find_known, {"players": raw_sql.text_array(players), **params})
        self.known = duplicates.KnownResults(season, *known)
        self.epochs: dict[str, int] = {}
        self.standings: dict[str, Standing] = {}
        for player, epoch, *fields in locked:
            self.epochs[player], self.standings[player] = epoch, Standing(*fields)
        self.stored = set(self.standings)
        self.profile_regions: dict[str, str] = dict(regions)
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
        if self.season.cancelled:
            raise Problem("season_closed", "This period was cancelled, so its final stays empty.")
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
        """Set a player's standing without adding an entry to the ledger."""
        self.standings[player_id] = standing
        self.epochs[player_id] = epoch
        self.touched.add(player_id)

    def reserve(self, player_id: str) -> None:
        """Give a player with no entry a row, so that two writers who both found none cannot both commit."""
        if player_id not in self.standings:
            self.put(player_id, NO_STANDING, 0)

    def write(self, *, commit: bool = False) -> None:
        """With `commit`, the same message ends the transaction. That saves a round trip, and frees the rows sooner."""
        season = self.season.id
        insert = partitions.sql("insert_standings", season, **_from_array(StandingRow, _STANDING_COLUMNS))
        parts: dict[str, tuple[str, Sequence[object]]] = {
            # A plain insert, first and sorted: if another writer has added the player meanwhile, this one starts again.
            "added": (insert.replace("{rows}", "added"), self._rows(self.touched - self.stored)),
            "changed": (
                f"{insert.replace('{rows}', 'changed')}\n{partitions.sql('overwrite_standings', season)}",
                self._rows(self.touched & self.stored),
            ),
            "entries": (
                partitions.sql("insert_entries", season, **_from_array(Entry, NewEntry.__struct_fields__)),
                self.entries,
            ),
        }
        if sql := ";".join(sql for sql, rows in parts.values() if rows):
            params = {name: msgspec.json.encode(rows).decode() for name, (_, rows) in parts.items() if rows}
            raw_sql.results(f"{sql};COMMIT" if commit else sql, {**params, "epoch": self.season.open_epoch})

    def _rows(self, players: set[str]) -> list[tuple[object, ...]]:
        return [(player, self.epochs[player], *astuple(self.standings[player])) for player in sorted(players)]


class _Collision(Unavailable):
    """An attempt met another writer, or the season had no tables yet. The caller sees only the last one."""


class PlayersLocked(Exception):
    """A shared batch gave up waiting for a player's row. Nothing was written."""


def locked_players(season_id: int, players: Collection[str]) -> set[str]:
    found = raw_sql.rows(partitions.sql("locked_players", season_id), {"players": raw_sql.text_array(players)})
    return {player for (player,) in found}


def transact(
    season_ids: Collection[int],
    players: Collection[str],
    work: Callable[[dict[int, LockedSeason]], T],
    *,
    shared: bool = False,
) -> T:
    """Run `work` in a transaction that holds the seasons' write locks, and return once it has committed.

    `work` must open its LedgerWriters in the order of the seasons that it is given, and may be run more than once.
    """
    ordered = sorted(season_ids)

    def attempt() -> T:
        locked = None
        try:
            with transaction.atomic():
                locked = {season_id: locks.for_writing(season_id, patient=not shared) for season_id in ordered}
                return work(locked)
        except DatabaseError as error:
            if shared and locked and isinstance(error.__cause__, LockNotAvailable):
                raise PlayersLocked from None
            if not isinstance(error.__cause__, UndefinedTable | UniqueViolation | DeadlockDetected):
                raise
            for season_id in ordered:
                if isinstance(error.__cause__, UndefinedTable):
                    partitions.create(season_id)
                else:  # With a row each to lock, the next attempt waits its turn instead of racing again.
                    reserve = partitions.sql("reserve_standings", season_id)
                    raw_sql.results(reserve, {"players": raw_sql.text_array(players)})
            raise _Collision("database_busy", "The write kept meeting others. Send it again.") from None

    return retry(attempt, on=_Collision, times=ATTEMPTS)
