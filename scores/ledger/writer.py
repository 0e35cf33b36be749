"""The only writer of the ledger and the standings.

A LedgerWriter serves one season within one transaction. It locks the players that it is opened for, gathers entries
in memory, and writes them all in one message. It keeps standings by `boards.standing_key`, which on the board
`main` is the player's id.

A ban and a region belong to the player. When either changes, the writer adds an entry to each of the player's other
standings, so that everything which follows the ledger sees only changes of single standings.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from django.db import DatabaseError, transaction
from msgspec.structs import astuple, replace
from psycopg.errors import DeadlockDetected, LockNotAvailable, UndefinedTable, UniqueViolation

from scores.ledger import archived, duplicates, global_bans, inserts, lookups, partitions, series_bans
from scores.ledger.attempts import Attempts
from scores.ledger.inserts import NewEntry
from scores.ledger.lookups import Lookup
from scores.ledger.new_boards import NewBoards
from scores.models.corrections import PLAYER_WIDE
from scores.rules import Result, Standing
from seasons import lanes, locks
from seasons.boards import MAIN, Boards, split_key, standing_key
from seasons.common import raw_sql
from seasons.common.errors import Problem, Unavailable
from seasons.common.retries import retry
from seasons.locks import LockedSeason

ATTEMPTS = 6
NO_STANDING = Standing()

T = TypeVar("T")
_SELECTED = ", ".join(inserts.STANDING_COLUMNS)


class LedgerWriter:
    def __init__(
        self, season: LockedSeason, players: Collection[str], results: Sequence[Result] = (), keys: Iterable[str] = ()
    ) -> None:
        """It can write the players' standings on `main`, those of the `results`, and those that `keys` name."""
        archived.check_not_archived(season.archived_at)
        self.season = season
        self.players = players
        self.boards = Boards(season)
        self.new_boards = NewBoards(season)
        self.attempts = Attempts(season.id, self.boards, season.lanes) if self.boards.limits_attempts else None
        self.entries: list[NewEntry] = []
        self.touched: set[str] = set()
        self.epochs: dict[str, int] = {}
        self.standings: dict[str, Standing] = {}
        self.stored: set[str] = set()
        # Only in a season with boards: a standing that has each player's region and ban, and the boards of some.
        self._any_standing: dict[str, Standing] = {}
        self._boards_of: dict[str, set[str]] = {}
        asked = {"players": list(players)}
        reads = [
            self._by_lane("lock_standings", asked, columns=_SELECTED),
            lookups.whole("profile_regions", season.id, asked),
            *(duplicates.find(season.id, season.lanes, results) if results else ()),
        ]
        if season.boards is None:
            locked, regions, *known = lookups.run_for_writer(reads, season.lock_timeout)
            self._keep(locked)
        else:
            wanted = {result.key for result in results} | set(keys)
            regions, *known = self._read_with_boards(reads, wanted, players)
        self.known = duplicates.KnownResults(season, *known, boards=self.boards)
        if self.attempts:
            self.attempts.load(results)
        self.profile_regions: dict[str, str] = dict(regions)
        newcomers = [player for player in players if not (self.epochs.get(player) or player in self._any_standing)]
        self._newcomers = set(newcomers)
        # A newcomer's ban is recorded with their first entry.
        self.series_bans = series_bans.inherited(season, newcomers)
        for player in self.global_bans.keys() & newcomers if newcomers else ():
            self.series_bans.setdefault(player, self.global_bans[player])

    @cached_property
    def global_bans(self) -> series_bans.Bans:
        """Only a newcomer or an unban needs these, so most writes save the query."""
        return global_bans.current(self.players)

    def _by_lane(self, name: str, arrays: lookups.Arrays, **parts: str) -> Lookup:
        return lookups.by_lane(name, self.season.id, self.season.lanes, arrays, **parts)

    def _read_with_boards(
        self, reads: list[Lookup], wanted: set[str], players: Collection[str]
    ) -> list[list[raw_sql.Row]]:
        """Keeps the standings, and gives the rows of the other reads."""
        keys = lookups.of_keys(wanted)
        standings = self._by_lane("board_standings", keys, columns=_SELECTED)
        locked, *others, asked = lookups.run_for_writer([*reads, standings], self.season.lock_timeout)
        self._keep(locked)
        # A row on `main` that appeared after the lock was tried is not locked. Inserting it again starts a new attempt.
        self._keep(row for row in asked if row[0] != MAIN)
        self._any_standing = {split_key(key)[1]: row for key, row in self.standings.items() if self.epochs[key]}
        rest = [player for player in players if player not in self._any_standing]
        played = {board_id for board_id, _, epoch, *_ in asked if epoch}
        boards = set(keys["boards"]) - played - {MAIN}
        in_use = lookups.whole("boards_in_use", self.season.id, {"boards": list(boards)}) if boards else lookups.NOTHING
        elsewhere, begun = lookups.run([self._by_lane("regions_and_bans", {"players": rest}), in_use])
        for player, region, banned in elsewhere:
            self._any_standing[player] = Standing(region=region, banned=banned)
        self._boards_of = {player: set() for player in players if player not in self._any_standing}
        self.new_boards.expect(boards, played.union(board_id for (board_id,) in begun))
        return others

    def _keep(self, rows: Iterable[raw_sql.Row]) -> None:
        """Each row has `inserts.STANDING_COLUMNS`."""
        for row in rows:
            if (key := standing_key(row[0], row[1])) not in self.standings:
                self.epochs[key], self.standings[key] = row[2], Standing(*row[3:])
                self.stored.add(key)

    def load_every_board(self, players: Collection[str], *, limit: int | None = None) -> int:
        """Read all of these players' standings, but no more than `limit`. Gives the number that were read."""
        if not (players := [p for p in players if p in self._any_standing and p not in self._boards_of]):
            return 0
        most = "ALL" if limit is None else str(limit)
        rows = lookups.rows(self._by_lane("all_standings", {"players": players}, columns=_SELECTED, limit=most))[:limit]
        self._keep(row for row in rows if row[0] != MAIN)
        self._boards_of.update({player: set() for player in players})
        unwritten = ((entry.board_id, entry.player_id) for entry in self.entries)
        for board_id, player, *_ in (*rows, *unwritten):
            self._boards_of.get(player, set()).add(board_id)
        return len(rows)

    def boards_of(self, player_id: str) -> list[str]:
        """`main`, and every other board on which the player has a standing. Call `load_every_board` first."""
        return [MAIN, *sorted(self._boards_of.get(player_id, set()) - {MAIN})]

    def standing(self, player_id: str, board_id: str = MAIN) -> Standing:
        if self.series_bans and (details := self.series_bans.pop(player_id, None)):
            self.append("ban", player_id, replace(NO_STANDING, banned=True), metadata=details)
        key = standing_key(board_id, player_id)
        if (other := self._any_standing.get(player_id)) and not self.epochs.get(key):
            return Standing(region=other.region, banned=other.banned)
        return self.standings.get(key, NO_STANDING)

    def with_region(self, player_id: str, standing: Standing, offered: str | None = None) -> Standing:
        """A player keeps the first region known for them."""
        if standing.region is None and (region := self.profile_regions.get(player_id, offered)):
            return replace(standing, region=region)
        return standing

    def append(self, kind: str, player_id: str, new: Standing, board_id: str = MAIN, **columns: Any) -> None:
        if self.season.cancelled:
            raise Problem("season_closed", "This period was cancelled, so its final stays empty.")
        key = standing_key(board_id, player_id)
        if board_id != MAIN and not self.epochs.get(key):
            self.new_boards.admit(board_id, by_pattern=board_id not in self.boards.listed)
        before = self._any_standing.get(player_id) or self.standings.get(key, NO_STANDING)
        given = new.region if kind == "set_region" or (kind != "repair" and new.region != before.region) else None
        self._add(kind, player_id, board_id, new, given, columns)
        if self.season.boards is None or kind == "repair":
            return
        self.reserve(player_id)
        if (new.region, new.banned) != (before.region, before.banned):
            self.load_every_board([player_id])
            kind, named = (kind, columns.get("correction_id")) if kind in PLAYER_WIDE else ("region", None)
            for other in sorted(self._boards_of[player_id] - {board_id}):
                old = self.standings.get(standing_key(other, player_id), NO_STANDING)
                spread = replace(old, region=new.region, banned=new.banned)
                self._add(kind, player_id, other, spread, given, {"correction_id": named})
        self._any_standing[player_id] = new
        if player_id in self._boards_of:
            self._boards_of[player_id].add(board_id)

    def _add(
        self, kind: str, player_id: str, board_id: str, new: Standing, region: str | None, columns: dict[str, Any]
    ) -> None:
        key = standing_key(board_id, player_id)
        old = self.standings.get(key, NO_STANDING)
        entry = NewEntry(
            kind,
            player_id,
            new.score_version,
            old.score,
            old.achieved_at,
            old.region,
            old.banned,
            new.score,
            new.achieved_at,
            new.region,
            new.banned,
            region,
            **columns,
        )
        entry.board_id, entry.lane = board_id, lanes.of_player(player_id, self.season.lanes)
        entry.old_tiebreakers, entry.new_tiebreakers = old.tiebreakers, new.tiebreakers
        self.entries.append(entry)
        self.put(key, new, self.season.open_epoch)

    def put(self, player_id: str, standing: Standing, epoch: int) -> None:
        """Set a standing without adding an entry to the ledger. `player_id` may be any standing's key."""
        self.standings[player_id] = standing
        self.epochs[player_id] = epoch
        self.touched.add(player_id)

    def reserve(self, player_id: str) -> None:
        """Give a player a row on `main`, so that two writers who both found none to lock cannot both commit."""
        if player_id not in self.standings:
            self.put(player_id, NO_STANDING, 0)

    def write(self, *, commit: bool = False) -> None:
        """With `commit`, the same message ends the transaction. That saves a round trip, and frees the rows sooner."""
        self.new_boards.write()
        added, changed = self._rows(self.touched - self.stored), self._rows(self.touched & self.stored)
        if not (added or changed or self.entries):
            return
        sql, params = inserts.statements(self.season, added, changed, self.entries)
        if newcomers := self._newcomers and self._newcomers & {entry.player_id for entry in self.entries}:
            sql += ";" + raw_sql.load("scores.ledger", "add_words")
            params["newcomers"] = raw_sql.text_array(newcomers)
        raw_sql.results(f"{sql};COMMIT" if commit else sql, params)

    def _rows(self, keys: set[str]) -> list[raw_sql.Row]:
        count, ordered = self.season.lanes, sorted(keys)
        return [
            (lanes.of_player(player, count), board_id, player, self.epochs[key], *astuple(self.standings[key]))
            for key, (board_id, player) in zip(ordered, map(split_key, ordered), strict=True)
        ]


class _Collision(Unavailable):
    """An attempt met another writer, or the season had no tables yet. The caller sees only the last one."""


class PlayersLocked(Exception):
    """A shared batch gave up waiting for a player's row. Nothing was written."""


def locked_players(season_id: int, players: Collection[str]) -> set[str]:
    return {player for (player,) in lookups.rows(_of_players("locked_players", season_id, players))}


def _of_players(name: str, season_id: int, players: Collection[str]) -> Lookup:
    return lookups.by_lane(name, season_id, partitions.lane_count(season_id), {"players": list(players)})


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
                    if locked and locked[season_id].boards is not None:
                        partitions.make_room_for_boards(season_id)
                    lookups.run([_of_players("reserve_standings", season_id, players)])
            raise _Collision("database_busy", "The write kept meeting others. Send it again.") from None

    return retry(attempt, on=_Collision, times=ATTEMPTS)
