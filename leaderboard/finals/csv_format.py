"""The standings file, format 1. A final's digest is of these bytes, so they never change."""

import csv
import io
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec import Struct

from seasons.common.spreadsheet import guard, unguard
from seasons.common.values import rfc3339

FORMAT = 1
COLUMNS = "position,rank,player_id,score,achieved_at,region,tier"
HEADER = f"{COLUMNS}\n".encode()


class Placing(Struct, gc=False):
    """A line of a final."""

    position: int
    rank: int
    player_id: str
    score: int
    achieved_at: datetime
    region: str | None
    tier: str | None


def encode(rows: Iterable[tuple[Any, ...]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        (position, rank, guard(player), score, rfc3339(at), region and guard(region), tier and guard(tier))
        for position, rank, player, score, at, region, tier in rows
    )
    return text.getvalue().encode()


def lines(data: bytes) -> list[str]:
    """No field holds a line feed, so each line is a row."""
    return data.removeprefix(HEADER).decode().split("\n")[:-1]


def decode(found: Iterable[str]) -> list[Placing]:
    return [
        Placing(
            int(position),
            int(rank),
            unguard(player),
            int(score),
            datetime.fromisoformat(at),
            unguard(region) or None,
            unguard(tier) or None,
        )
        for position, rank, player, score, at, region, tier in csv.reader(found)
    ]
