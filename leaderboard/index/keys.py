"""The one byte order of the index. Sorted sets hold these keys with score 0, so no float is ever compared.

    standing     score (1 to 8) | time (7) | region
    first-to-reach key   board | score | time | player
    shared-ties key      board | score | player | 0 | time
    board        0 for the world, or 1 | region | 0

A score is stored so that the better one sorts first. Ids hold no control characters, so a zero byte ends one.
A shared-ties key also holds the time, so that a page of members needs no second look-up.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from zlib import crc32

WORLD = b"\x00"
END = b"\x02"  # after every key
MODULUS = 2**40  # checksums stay exact in Lua's doubles

# A score's first byte is _MIDDLE plus or, for a negative one, minus the number of bytes that follow.
_MIDDLE = 0x80
_WIDTH = [1 + abs(head - _MIDDLE) for head in range(256)]
_ZERO = {size: (_MIDDLE + size + (size < 0)) << 8 * abs(size) for size in range(-_MIDDLE, _MIDDLE)}
_YEAR_1000 = datetime(1000, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_TIME_BIAS = (datetime(1970, 1, 1, tzinfo=UTC) - _YEAR_1000) // _MICROSECOND


def board(region: str | None) -> tuple[bytes, bytes]:
    """The prefix of a board's keys, and the first value after them."""
    if region is None:
        return WORLD, b"\x01"
    name = b"\x01" + region.encode()
    return name + b"\x00", name + b"\x01"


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
    def __init__(self, order: str, ties: str) -> None:
        self.sign = -1 if order == "desc" else 1
        self.timed = ties == "first_to_reach"

    def standing(self, score: int, time: int, region: str | None = None) -> bytes:
        packed = _sortable(self.sign * score) + (_TIME_BIAS + time).to_bytes(7)
        return packed + region.encode() if region else packed

    def key(self, prefix: bytes, player: bytes, standing: bytes) -> bytes:
        width = _WIDTH[standing[0]]
        if self.timed:
            return prefix + standing[: width + 7] + player
        return b"".join((prefix, standing[:width], player, b"\x00", standing[width : width + 7]))

    def keys(self, player: bytes, standing: bytes) -> tuple[bytes, ...]:
        """A key for each board that the player is on."""
        world, region = self.key(WORLD, player, standing), standing[_WIDTH[standing[0]] + 7 :]
        return (world, b"".join((b"\x01", region, world))) if region else (world,)

    def score_key(self, prefix: bytes, score: int) -> bytes:
        """Sorts after every better score and before every key with this one."""
        return prefix + _sortable(self.sign * score)

    def level(self, prefix: bytes, standing: bytes) -> bytes:
        """The score_key of a standing."""
        return prefix + standing[: _WIDTH[standing[0]]]

    def region(self, standing: bytes) -> bytes:
        return standing[_WIDTH[standing[0]] + 7 :]

    def values(self, standing: bytes) -> tuple[int, datetime]:
        head = standing[0]
        width = _WIDTH[head]
        score = (int.from_bytes(standing[:width]) - _ZERO[head - _MIDDLE]) * self.sign
        return score, _YEAR_1000 + _MICROSECOND * int.from_bytes(standing[width : width + 7])

    def split(self, prefix: bytes, key: bytes) -> tuple[bytes, bytes]:
        """The player, and their standing without its region."""
        start = len(prefix)
        end = start + _WIDTH[key[start]]
        return (key[end + 7 :], key[start : end + 7]) if self.timed else (key[end:-8], key[start:end] + key[-7:])
