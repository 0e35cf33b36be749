"""The one byte order of the index. Sorted sets hold these keys with score 0, so no float is ever compared.

    standing             score (1 to 8) | tie-breakers (1 to 8 each) | time (7) | region
    first-to-reach key   area | board | score | tie-breakers | time | player
    shared-ties key      area | board | score | tie-breakers | player | 0 | time
    area                 0 for the world, or 1 | region | 0
    board                nothing for `main`, or 0xF0 | board | 0. No score starts with 0xF0.
    catalogue key        2 | board, for each board beside `main` that has entries

A score is stored so that the better one sorts first. Ids hold no control characters, so a zero byte ends one.
A shared-ties key also holds the time, so that a page of members needs no second look-up.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import repeat
from operator import add
from typing import Any
from zlib import crc32

from seasons.boards import MAIN, Ranking

WORLD = b"\x00"
REGIONS = b"\x01"
CATALOGUE = b"\x02"
END = b"\x03"  # after every key
OTHER_BOARD = b"\xf0"
MODULUS = 2**40  # checksums stay exact in Lua's doubles

# A score's first byte is _MIDDLE plus or, for a negative one, minus the number of bytes that follow.
_MIDDLE = 0x80
_WIDTH = [1 + abs(head - _MIDDLE) for head in range(256)]
_ZERO = {size: (_MIDDLE + size + (size < 0)) << 8 * abs(size) for size in range(-_MIDDLE, _MIDDLE)}
_YEAR_1000 = datetime(1000, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_TIME_BIAS = (datetime(1970, 1, 1, tzinfo=UTC) - _YEAR_1000) // _MICROSECOND


def board(region: str | None, board_id: str = MAIN) -> tuple[bytes, bytes]:
    """The prefix of a board's keys, and the first value after them."""
    area = WORLD if region is None else REGIONS + region.encode() + b"\x00"
    if board_id == MAIN:
        return area, area + OTHER_BOARD
    name = area + OTHER_BOARD + board_id.encode()
    return name + b"\x00", name + b"\x01"


def board_of(world_key: bytes) -> str:
    return world_key[2:].partition(b"\x00")[0].decode() if world_key[1:2] == OTHER_BOARD else MAIN


def catalogue(board_ids: Iterable[str]) -> list[bytes]:
    return [CATALOGUE + board_id.encode() for board_id in board_ids]


def points(score: int | list[int] | None) -> int:
    """What a standing adds to the sum of all scores."""
    return score[0] if isinstance(score, list) else score or 0


def checksum(items: Iterable[bytes]) -> int:
    """This is a sum, so a change can be applied to it without reading the other items."""
    return sum(map(crc32, items)) % MODULUS


def micros(moment: datetime) -> int:
    return (moment - _YEAR_1000) // _MICROSECOND - _TIME_BIAS


def _sortable(value: int) -> bytes:
    """A byte for the sign and the length, then only as many bytes as the value needs: most scores are small."""
    size = (value.bit_length() + 7) >> 3
    return (_ZERO[size if value >= 0 else -size] + value).to_bytes(size + 1)


class Codec:
    """Packs and unpacks the standings of a board that has no tie-breakers."""

    names: Sequence[str] = ()

    def __init__(self, order: str, ties: str) -> None:
        self.sign = -1 if order == "desc" else 1
        self.timed = ties == "first_to_reach"

    def standing(self, score: int | list[int], time: int, region: str | None = None) -> bytes:
        """A list is the score and then its tie-breakers."""
        columns = self._columns(score) if isinstance(score, list) else _sortable(self.sign * score)
        packed = columns + (_TIME_BIAS + time).to_bytes(7)
        return packed + region.encode() if region else packed

    def _columns(self, columns: list[int]) -> bytes:
        return _sortable(self.sign * columns[0])

    def _end(self, data: bytes, start: int) -> int:
        """Where the score that begins at `start` ends, with its tie-breakers."""
        return start + _WIDTH[data[start]]

    def key(self, prefix: bytes, player: bytes, standing: bytes) -> bytes:
        width = self._end(standing, 0)
        if self.timed:
            return prefix + standing[: width + 7] + player
        return b"".join((prefix, standing[:width], player, b"\x00", standing[width : width + 7]))

    def bounds(self, prefix: bytes, player: bytes, standing: bytes) -> tuple[bytes, bytes]:
        """The keys before the first give the player's position, and those before the second their rank."""
        key = self.key(prefix, player, standing)
        return key, key if self.timed else key[: -len(player) - 8]

    def keys(self, player: bytes, standing: bytes, prefix: bytes = WORLD) -> tuple[bytes, ...]:
        """The key in the world and, if the player has a region, the key there."""
        world, region = self.key(prefix, player, standing), standing[self._end(standing, 0) + 7 :]
        return (world, b"".join((REGIONS, region, world))) if region else (world,)

    def pack(
        self,
        prefix: bytes,
        players: Iterable[bytes],
        scores: Sequence[Any],
        times: Iterable[int],
        regions: Sequence[str | None],
    ) -> tuple[list[bytes], list[tuple[bytes, ...]]]:
        """`standing` and `keys` for many players of one board, in half the time."""
        if isinstance(scores[0], list):
            heads = list(map(self._columns, scores))
        else:
            heads = list(map(_sortable, map(self.sign.__mul__, scores)))
        tails = [(_TIME_BIAS + time).to_bytes(7) for time in times]
        standings = list(map(add, heads, tails))
        parts = (standings, players) if self.timed else (heads, players, repeat(b"\x00"), tails)
        world = map(b"".join, zip(repeat(prefix), *parts, strict=False))
        if not any(regions):
            return standings, list(zip(world, strict=True))
        areas = [region.encode() if region else b"" for region in regions]
        own: list[tuple[bytes, ...]] = [
            (key, b"".join((REGIONS, area, key))) if area else (key,) for key, area in zip(world, areas, strict=True)
        ]
        return list(map(add, standings, areas)), own

    def unpack(self, prefix: bytes, keys: Iterable[bytes]) -> Iterator[tuple[bytes, bytes, int, datetime]]:
        """`split` and `values` for many keys of one board: the player, the packed columns, the score and the time."""
        start, number = len(prefix), int.from_bytes
        for key in keys:
            head = key[start]
            score_end = start + _WIDTH[head]
            end = self._end(key, start) if self.names else score_end
            player, time = (key[end + 7 :], key[end : end + 7]) if self.timed else (key[end:-8], key[-7:])
            score = (number(key[start:score_end]) - _ZERO[head - _MIDDLE]) * self.sign
            yield player, key[start:end], score, _YEAR_1000 + _MICROSECOND * number(time)

    def score_key(self, prefix: bytes, score: int) -> bytes:
        """Sorts after every better score and before every key with this one."""
        return prefix + _sortable(self.sign * score)

    def level(self, prefix: bytes, standing: bytes) -> bytes:
        """Sorts after every better standing, and before every key that shares this one's rank."""
        return prefix + standing[: self._end(standing, 0) if self.names else _WIDTH[standing[0]]]

    def region(self, standing: bytes) -> bytes:
        return standing[self._end(standing, 0) + 7 :]

    def values(self, standing: bytes) -> tuple[int, datetime]:
        head = standing[0]
        score = (int.from_bytes(standing[: _WIDTH[head]]) - _ZERO[head - _MIDDLE]) * self.sign
        end = self._end(standing, 0) if self.names else _WIDTH[head]
        return score, _YEAR_1000 + _MICROSECOND * int.from_bytes(standing[end : end + 7])

    def tiebreakers(self, standing: bytes) -> dict[str, int]:
        return {}

    def split(self, prefix: bytes, key: bytes) -> tuple[bytes, bytes]:
        """The player, and their standing without its region."""
        start = len(prefix)
        end = self._end(key, start)
        return (key[end + 7 :], key[start : end + 7]) if self.timed else (key[end:-8], key[start:end] + key[-7:])


class TiebreakerCodec(Codec):
    def __init__(self, ranking: Ranking) -> None:
        super().__init__(ranking.order, ranking.ties)
        self.names = [column.name for column in ranking.tiebreakers]
        self.signs = [self.sign, *(-1 if column.order == "desc" else 1 for column in ranking.tiebreakers)]

    def _columns(self, columns: list[int]) -> bytes:
        return b"".join([_sortable(sign * value) for sign, value in zip(self.signs, columns, strict=True)])

    def _end(self, data: bytes, start: int) -> int:
        for _ in self.signs:
            start += _WIDTH[data[start]]
        return start

    def tiebreakers(self, standing: bytes) -> dict[str, int]:
        found, start = {}, _WIDTH[standing[0]]
        for name, sign in zip(self.names, self.signs[1:], strict=True):
            head = standing[start]
            end = start + _WIDTH[head]
            found[name], start = (int.from_bytes(standing[start:end]) - _ZERO[head - _MIDDLE]) * sign, end
        return found


def codec_for(ranking: Ranking) -> Codec:
    return TiebreakerCodec(ranking) if ranking.tiebreakers else Codec(ranking.order, ranking.ties)
