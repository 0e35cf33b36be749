"""The standings file. A final's digest is of these bytes, so they never change.

A plain season's file has format 1. Format 2, for boards or tie-breakers, has two more columns, and each board in turn.
Format 3, for a league, has four more again.
"""

import csv
import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType

from leaderboard.index.boards import Details
from seasons.boards import Boards
from seasons.common.spreadsheet import guard, unguard
from seasons.models import Season

FORMAT = 1
COLUMNS = "position,rank,player_id,score,achieved_at,region,tier"
HEADER = f"{COLUMNS}\n".encode()
BOARDS_FORMAT = 2
BOARDS_COLUMNS = f"{COLUMNS},board_id,tiebreakers"
BOARDS_HEADER = f"{BOARDS_COLUMNS}\n".encode()
LEAGUE_FORMAT = 3
LEAGUE_COLUMNS = f"{BOARDS_COLUMNS},division,cohort_id,cohort_rank,move"
LEAGUE_HEADER = f"{LEAGUE_COLUMNS}\n".encode()
_COLUMNS = {FORMAT: COLUMNS, BOARDS_FORMAT: BOARDS_COLUMNS, LEAGUE_FORMAT: LEAGUE_COLUMNS}
FORMATS = tuple(_COLUMNS)
_place = LEAGUE_COLUMNS.split(",").index
_TIME, _BOARD, _TIEBREAKERS, _COHORT_RANK = map(_place, ("achieved_at", "board_id", "tiebreakers", "cohort_rank"))
_NEVER_QUOTED = {_place(name) for name in ("position", "rank", "score", "achieved_at")}


class Placing(Details, gc=False):
    """A line of a final."""

    position: int
    rank: int
    player_id: str
    score: int
    achieved_at: datetime
    region: str | None
    tier: str | None
    board_id: Annotated[str | UnsetType, Meta(description="From format 2 on.")] = UNSET
    # These are on the lines of a league's board.
    division: str | UnsetType = UNSET
    cohort_id: str | UnsetType = UNSET
    cohort_rank: int | UnsetType = UNSET
    move: Annotated[str | UnsetType, Meta(description="up, stay or down.")] = UNSET


class Layout:
    """The format of a season's file. Its rows are those of `columns`."""

    def __init__(self, season: Season | None) -> None:
        self.format = FORMAT if season is None or season.is_plain else BOARDS_FORMAT
        if season and season.league is not None:
            self.format = LEAGUE_FORMAT
        self.boards = season.board_rules if season and self.format != FORMAT else None
        self.columns = _COLUMNS[self.format]
        self.header = f"{self.columns}\n".encode()

    def encode(self, rows: Iterable[tuple[Any, ...]]) -> bytes:
        return _encode(rows, self.boards)


def encode(rows: Iterable[tuple[Any, ...]]) -> bytes:
    return _encode(rows, None)


def _encode(rows: Iterable[tuple[Any, ...]], boards: Boards | None) -> bytes:
    """It works on whole columns, which takes a third of the time that the csv module needs for the same bytes."""
    columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
    if not columns:
        return b""
    columns[_TIME] = msgspec.to_builtins([at.astimezone(UTC) for at in columns[_TIME]])
    if boards:
        pairs = zip(columns[_BOARD], columns[_TIEBREAKERS], strict=True)
        columns[_TIEBREAKERS] = [own and msgspec.json.encode(boards.get(on).named(own)).decode() for on, own in pairs]
    if len(columns) > _COHORT_RANK:
        columns[_COHORT_RANK] = [rank and str(rank) for rank in columns[_COHORT_RANK]]
    cells = (column if place in _NEVER_QUOTED else _cells(column) for place, column in enumerate(columns))
    line = ",".join(["%s"] * len(columns)) + "\n"
    return "".join([line % row for row in zip(*cells, strict=True)]).encode()


def _cells(column: Sequence[str | None]) -> list[str]:
    texts = [text or "" for text in column]
    joined = "\n" + "\n".join(texts)
    if "\n-" not in joined and not any(mark in joined for mark in "\",'=+@\t\r"):
        return texts
    guarded = map(guard, texts)
    return ['"{}"'.format(text.replace('"', '""')) if '"' in text or "," in text else text for text in guarded]


def lines(data: bytes) -> list[str]:
    """No field holds a line feed, so each line is a row."""
    return data.removeprefix(HEADER).removeprefix(BOARDS_HEADER).removeprefix(LEAGUE_HEADER).decode().split("\n")[:-1]


def decode(found: Iterable[str]) -> list[Placing]:
    placings = []
    for position, rank, player, score, at, region, tier, *more in csv.reader(found):
        place = (int(position), int(rank), unguard(player), int(score), datetime.fromisoformat(at))
        placings.append(placing := Placing(*place, unguard(region) or None, unguard(tier) or None))
        if more:
            placing.board_id = unguard(more[0])
            if more[1]:
                placing.tiebreakers = json.loads(more[1])
        if any(more[2:]):
            placing.division, placing.cohort_id = map(unguard, more[2:4])
            placing.cohort_rank, placing.move = int(more[4]), more[5]
    return placings
