"""The one byte order of the index. Sorted sets hold these keys with score 0, so no float is ever compared.

    standing     score (7) | time (7) | region
    first-to-reach key   board | score | time | player
    shared-ties key      board | score | player | 0 | time
    board        0 for the world, or 1 | region | 0

A score is stored so that the better one sorts first. Ids hold no control characters, so a zero byte ends one.
The time rides along in a shared-ties key so that a page of members needs no second look-up.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from zlib import crc32

WORLD = b"\x00"
END = b"\x02"  # after every key
MODULUS = 2**40  # checksums stay exact in Lua's doubles

_SCORE_BIAS = 2**55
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
    """Adds up, so a change can be applied to it without reading the rest."""
    return sum(map(crc32, items)) % MODULUS


def micros(moment: datetime) -> int:
    return (moment - _YEAR_1000) // _MICROSECOND - _TIME_BIAS


class Codec:
    def __init__(self, order: str, ties: str) -> None:
        self.sign = -1 if order == "desc" else 1
        self.timed = ties == "first_to_reach"

    def standing(self, score: int, time: int, region: str | None = None) -> bytes:
        packed = ((_SCORE_BIAS + self.sign * score) << 56 | (_TIME_BIAS + time)).to_bytes(14)
        return packed + region.encode() if region else packed

    def key(self, prefix: bytes, player: bytes, standing: bytes) -> bytes:
        if self.timed:
            return prefix + standing[:14] + player
        return b"".join((prefix, standing[:7], player, b"\x00", standing[7:14]))

    def keys(self, player: bytes, standing: bytes) -> tuple[bytes, ...]:
        """One for each board that the player is on."""
        world = self.key(WORLD, player, standing)
        return (world, b"".join((b"\x01", standing[14:], world))) if len(standing) > 14 else (world,)

    def score_key(self, prefix: bytes, score: int) -> bytes:
        """Sorts after every better score and before every key with this one."""
        return prefix + (_SCORE_BIAS + self.sign * score).to_bytes(7)

    def values(self, standing: bytes) -> tuple[int, datetime]:
        score = (int.from_bytes(standing[:7]) - _SCORE_BIAS) * self.sign
        return score, _YEAR_1000 + _MICROSECOND * int.from_bytes(standing[7:14])

    def split(self, prefix: bytes, key: bytes) -> tuple[bytes, bytes]:
        """The player, and their standing without its region."""
        body = key[len(prefix) :]
        return (body[14:], body[:14]) if self.timed else (body[7:-8], body[:7] + body[-7:])
