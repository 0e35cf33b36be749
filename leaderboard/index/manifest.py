"""A manifest is one version of one season's index: every shard, and what each must hold."""

import hashlib
import secrets
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from zlib import crc32

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from leaderboard.index.errors import Lost
from leaderboard.index.keys import END, OTHER_BOARD, WORLD, Codec, codec_for
from seasons.boards import MAIN, Boards, Ranking, listed_as

FORMAT = 1
BOARDS_FORMAT = 2  # of an index with boards, tie-breakers or seats, which the first release must not read
PLAYERS_PER_DIRECTORY_SHARD = 100_000


class Shard(Struct, frozen=True, array_like=True, gc=False):
    """A bucket or a directory shard. The name is `namespace.local`, and is never used twice."""

    name: str
    stamp: int = 0  # the last version that changed it; 0 if it was never written, and so has no keys
    size: int = 0
    checksum: int = 0
    low: bytes = b""  # a bucket holds the keys from here up to the next bucket's


class Kept(Struct, frozen=True, array_like=True, gc=False):
    """An earlier version that may still be read."""

    version: int
    digest: str
    until: float


class Manifest(Struct, frozen=True, kw_only=True, dict=True):
    format: int = FORMAT
    season: str
    order: str
    ties: str
    namespace: str
    sequence: int = 0
    version: int = 0
    sealed_at: float
    players: int = 0
    score_sum: str = "0"  # text, as it can pass 64 bits
    buckets: list[Shard]
    directory: list[Shard]
    kept: list[Kept] = []
    # By board or pattern, and empty in format 1. Keys are read by these rules, never by a cached season's.
    rankings: dict[str, Ranking] = {}
    other_fields: int = 0  # those of the directory that are not standings, such as a league's seats

    @cached_property
    def codec(self) -> Codec:
        """That of the board `main`."""
        return codec_for(self.rankings.get(MAIN) or Ranking(self.order, self.ties))

    @cached_property
    def _codecs(self) -> dict[str, Codec]:
        return {MAIN: self.codec}

    @property
    def has_boards(self) -> bool:
        return len(self.rankings) > 1

    def codec_of(self, board_id: str) -> Codec:
        """A board that this version does not know yet has no keys, so any codec reads it as empty."""
        name = board_id if board_id in self.rankings else listed_as(self.rankings, board_id) or MAIN
        if name not in self._codecs:
            self._codecs[name] = codec_for(self.rankings[name])
        return self._codecs[name]

    def locate(self, field: bytes) -> tuple[Codec, bytes, bytes]:
        """For a field of the directory: its board's codec and prefix in the world, and its player."""
        board, _, player = field.rpartition(b"/")
        if not board:
            return self.codec, WORLD, player
        return self.codec_of(board.decode()), b"".join((WORLD, OTHER_BOARD, board, b"\x00")), player

    def with_other_fields(self, added: int) -> "Manifest":
        return replace(self, other_fields=self.other_fields + added, format=BOARDS_FORMAT) if added else self

    def ranked_by(self, boards: Boards) -> "Manifest":
        """The same with today's rules. They differ only for boards that have no keys."""
        listed = [boards.main, *boards.entries] if boards.listed or boards.main.tiebreakers else []
        rankings = {rules.board_id: rules.ranking for rules in listed}
        if rankings == self.rankings:
            return self
        return replace(self, rankings=rankings, format=BOARDS_FORMAT if rankings else self.format)

    @cached_property
    def lows(self) -> list[bytes]:
        return [bucket.low for bucket in self.buckets] + [END]

    @cached_property
    def starts(self) -> list[int]:
        """How many keys lie before each bucket."""
        return list(accumulate((bucket.size for bucket in self.buckets), initial=0))

    @property
    def shards(self) -> list[Shard]:
        return self.buckets + self.directory

    def bucket_of(self, key: bytes) -> int:
        return bisect_right(self.lows, key) - 1

    def by_bucket(self, ordered: Sequence[bytes]) -> Iterator[tuple[int, Sequence[bytes]]]:
        start = 0
        while start < len(ordered):
            number = self.bucket_of(ordered[start])
            end = bisect_left(ordered, self.lows[number + 1], start)
            yield number, ordered[start:end]
            start = end

    def directory_shard_of(self, player: bytes) -> int:
        """`player` may be any standing's key. All of a player's standings lie in one shard."""
        return crc32(player.rpartition(b"/")[2]) % len(self.directory)

    def keys_of(self, shard: Shard) -> tuple[str, str, str]:
        """Its markers, its content and its undo set: one hash tag, so one Cluster slot."""
        tag = f"rb:{{{self.season}.{shard.name}}}:"
        return tag + "mark", tag + "live", tag + "undo"

    def oldest_readable(self, now: float) -> int:
        return min((kept.version for kept in self.kept if kept.until > now), default=self.version)


def empty(*, season: str, order: str, ties: str, sealed_at: float, expected_players: int = 0) -> Manifest:
    """Version 0 in a namespace of its own."""
    namespace = secrets.token_hex(4)
    shards = min(512, max(64, expected_players // PLAYERS_PER_DIRECTORY_SHARD))
    return Manifest(
        season=season,
        order=order,
        ties=ties,
        namespace=namespace,
        sealed_at=sealed_at,
        buckets=[Shard(f"{namespace}.first")],
        directory=[Shard(f"{namespace}.d{number}") for number in range(shards)],
    )


def encode(manifest: Manifest) -> tuple[str, bytes]:
    data = msgspec.msgpack.encode(manifest)
    return _digest(data), data


def decode(digest: str, data: bytes | None) -> Manifest:
    if data is None or _digest(data) != digest:
        raise Lost("the manifest is missing or damaged")
    try:
        manifest = msgspec.msgpack.decode(data, type=Manifest)
    except msgspec.DecodeError:
        raise Lost("the manifest has another format") from None
    if manifest.format not in (FORMAT, BOARDS_FORMAT):
        raise Lost(f"the index has format {manifest.format}, which this release cannot read")
    return manifest


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
