"""An external sort, which keeps memory flat however long the source is."""

import heapq
import os
import tempfile
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Self

import msgspec

from seasons.boards import MAIN, standing_key

MAX_CELLS = 2**16
RUN = 50_000
RUN_METADATA_BYTES = 2**24
BLOCK = 100


class Staged(msgspec.Struct, order=True, array_like=True, gc=False, kw_only=True):
    """A checked row. The first six fields are the sort order; a derived `event_id` has no count yet."""

    player_id: str
    turn: int = 0  # set to sort a player's rows by something other than event_id
    event_id: str
    board_id: str = MAIN
    line: int
    cell: int = 0
    derived: bool
    score: int
    match_id: str | None
    finished_at: datetime | None
    region: str | None
    display_name: str | None
    tiebreakers: dict[str, int] | None = None
    metadata: bytes | None = None  # as JSON, whose numbers have no limit

    @property
    def key(self) -> str:
        """Names the standing that it counts towards."""
        return standing_key(self.board_id, self.player_id)

    @property
    def run(self) -> int | str:
        return run_of(self.score, self.tiebreakers)

    @property
    def place(self) -> int:
        """A number that follows the order of the file, and that no other result of the file has."""
        return self.line * MAX_CELLS + self.cell


def run_of(score: int, tiebreakers: dict[str, int] | None) -> int | str:
    """A score with its tie-breakers as one value, to compare and to show."""
    named = ", ".join(f"{name} {value}" for name, value in sorted((tiebreakers or {}).items()))
    return f"{score} ({named})" if named else score


DECODER = msgspec.msgpack.Decoder(list[Staged])


class ExternalSort:
    """Takes rows in any order and gives them back sorted, as often as asked."""

    def __init__(self) -> None:
        self._rows: list[Staged] = []
        self._runs: list[tuple[int, int]] = []
        self._metadata_bytes = 0
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._file:
            self._file.close()

    def add(self, row: Staged) -> None:
        self._rows.append(row)
        self._metadata_bytes += len(row.metadata or b"")
        if len(self._rows) >= RUN or self._metadata_bytes >= RUN_METADATA_BYTES:
            self._spill()

    def __iter__(self) -> Iterator[Staged]:
        self._rows.sort()
        return heapq.merge(self._rows, *(self._read(*run) for run in self._runs))

    def _spill(self) -> None:
        # The file has no name, so even a killed import leaves nothing behind.
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        start = self._file.tell()
        self._rows.sort()
        for at in range(0, len(self._rows), BLOCK):
            block = msgspec.msgpack.encode(self._rows[at : at + BLOCK])
            self._file.write(len(block).to_bytes(4) + block)
        self._file.flush()
        self._runs.append((start, self._file.tell()))
        self._rows, self._metadata_bytes = [], 0

    def _read(self, at: int, end: int) -> Iterator[Staged]:
        assert self._file is not None
        while at < end:
            size = int.from_bytes(os.pread(self._file.fileno(), 4, at))
            yield from DECODER.decode(os.pread(self._file.fileno(), size, at + 4))
            at += 4 + size
