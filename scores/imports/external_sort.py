"""An external sort, which keeps memory flat however long the source is."""

import heapq
import os
import tempfile
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Self

import msgspec

RUN = 50_000
BLOCK = 100


class Staged(msgspec.Struct, order=True, array_like=True, gc=False, kw_only=True):
    """A checked row. The first four fields are the sort order; a derived `event_id` has no count yet."""

    player_id: str
    turn: int = 0  # set to sort a player's rows by something other than event_id
    event_id: str
    line: int
    derived: bool
    score: int
    match_id: str | None
    finished_at: datetime | None
    region: str | None
    display_name: str | None


DECODER = msgspec.msgpack.Decoder(list[Staged])


class ExternalSort:
    """Takes rows in any order and gives them back sorted, as often as asked."""

    def __init__(self) -> None:
        self._rows: list[Staged] = []
        self._runs: list[tuple[int, int]] = []
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._file:
            self._file.close()

    def add(self, row: Staged) -> None:
        self._rows.append(row)
        if len(self._rows) >= RUN:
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
        self._rows = []

    def _read(self, at: int, end: int) -> Iterator[Staged]:
        assert self._file is not None
        while at < end:
            size = int.from_bytes(os.pread(self._file.fileno(), 4, at))
            yield from DECODER.decode(os.pread(self._file.fileno(), size, at + 4))
            at += 4 + size
