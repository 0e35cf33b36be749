"""Counts ranks and lists players on one board, the world's or a region's, at one version."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Protocol

from msgspec import Struct

from leaderboard.index import keys, seek
from leaderboard.index.errors import Lost
from leaderboard.index.reader import IndexReader, Scan


class Member(Struct, gc=False):
    """A place on a board. All but the id is null for a player who is not on it."""

    player_id: str
    score: int | None = None
    rank: int | None = None
    position: int | None = None
    achieved_at: datetime | None = None


class Board(Protocol):
    """The reads that both the index and a final serve."""

    def total(self) -> int: ...

    def page(self, after: Member | None, limit: int) -> list[Member]: ...

    def page_from(self, position: int, limit: int) -> list[Member]:
        """Empty if the board ends before that position."""

    def members(self, player_ids: Sequence[str]) -> list[Member]:
        """A member for each id, in the same order."""

    def around(self, player_id: str, radius: int) -> list[Member]: ...

    def around_each(self, player_ids: Sequence[str], radius: int) -> list[list[Member]]: ...

    def extremes(self) -> tuple[int, int] | None:
        """The best score and the worst."""

    def count_better(self, scores: Sequence[int]) -> list[int]: ...

    def in_region(self, region: str | None) -> "Board": ...


class IndexBoard:
    def __init__(self, reader: IndexReader, region: str | None = None) -> None:
        self.reader = reader
        self.codec = reader.manifest.codec
        self.region = None if region is None else region.encode()
        self.low, self.high = keys.board(region)
        # The world comes first in the index; where a region lies has to be counted.
        self._span = (0, reader.manifest.players) if region is None else None

    def in_region(self, region: str | None) -> "IndexBoard":
        return IndexBoard(self.reader, region)

    def total(self) -> int:
        return self._known_span()[1]

    def page(self, after: Member | None, limit: int) -> list[Member]:
        scan = Scan(self._key_of(after) + b"\x00" if after else self.low, self.high, limit)
        self.reader.scan(scan)
        return self._numbered(scan.found, after or Member("", rank=0, position=0))

    def page_from(self, position: int, limit: int) -> list[Member]:
        if position == 1:
            return self.page(None, limit)
        start, total = self._known_span()
        if position > total:
            return []
        found = seek.keys_from(self.reader, start + position - 1, min(limit, total - position + 1))
        (members,) = self._counted([found])
        if members[0].position != position:
            raise Lost("a bucket's keys disagree with its counts")
        return members

    def members(self, player_ids: Sequence[str]) -> list[Member]:
        players = [player_id.encode() for player_id in player_ids]
        standings = self._standings(players)
        codec, low = self.codec, self.low
        places = {player: codec.key(low, player, standing) for player, standing in standings.items()}
        levels = {} if codec.timed else {player: codec.level(low, standing) for player, standing in standings.items()}
        counts = self._counts([*places.values(), *levels.values()])
        found = []
        for player_id, player in zip(player_ids, players, strict=True):
            if key := places.get(player):
                score, achieved_at = codec.values(standings[player])
                found.append(
                    Member(player_id, score, counts[levels.get(player, key)] + 1, counts[key] + 1, achieved_at)
                )
            else:
                found.append(Member(player_id))
        return found

    def around(self, player_id: str, radius: int) -> list[Member]:
        return self.around_each([player_id], radius)[0]

    def around_each(self, player_ids: Sequence[str], radius: int) -> list[list[Member]]:
        """Each player and their neighbours, in as many round trips as one player takes."""
        players, codec, low = [player_id.encode() for player_id in player_ids], self.codec, self.low
        own = {player: codec.key(low, player, standing) for player, standing in self._standings(players).items()}
        scans = [(Scan(low, key, radius, backwards=True), Scan(key, self.high, radius + 1)) for key in own.values()]
        self.reader.scan(*chain.from_iterable(scans))
        if any(after.found[:1] != [key] for key, (_, after) in zip(own.values(), scans, strict=True)):
            raise Lost("a bucket lacks a key that the directory has")
        windows = [before.found[::-1] + after.found for before, after in scans]
        found = dict(zip(own, self._counted(windows), strict=True))
        return [found.get(player, []) for player in players]

    def extremes(self) -> tuple[int, int] | None:
        ends = Scan(self.low, self.high, 1), Scan(self.low, self.high, 1, backwards=True)
        self.reader.scan(*ends)
        scores = [self.codec.values(self.codec.split(self.low, key)[1])[0] for end in ends for key in end.found]
        return (scores[0], scores[1]) if scores else None

    def count_better(self, scores: Sequence[int]) -> list[int]:
        bounds = [self.codec.score_key(self.low, score) for score in scores]
        counts = self._counts(bounds)
        return [counts[bound] for bound in bounds]

    def _standings(self, players: Sequence[bytes]) -> dict[bytes, bytes]:
        found = self.reader.standings(set(players))
        if self.region is None:
            return found
        return {player: standing for player, standing in found.items() if self.codec.region(standing) == self.region}

    def _known_span(self) -> tuple[int, int]:
        """How many keys lie before this board, and how many it has."""
        if self._span is None:
            self._counts([])
        assert self._span
        return self._span

    def _counts(self, bounds: list[bytes]) -> dict[bytes, int]:
        """How many of this board's keys sort before each bound."""
        counts = self.reader.counts(bounds if self._span else [*bounds, self.low, self.high])
        if self._span is None:
            self._span = (counts[self.low], counts[self.high] - counts[self.low])
        start = self._span[0]
        return {bound: count - start for bound, count in counts.items()} if start else counts

    def _key_of(self, member: Member) -> bytes:
        assert member.score is not None and member.achieved_at
        standing = self.codec.standing(member.score, keys.micros(member.achieved_at))
        return self.codec.key(self.low, member.player_id.encode(), standing)

    def _counted(self, windows: list[list[bytes]]) -> list[list[Member]]:
        """Members for runs of consecutive keys. The index is asked for the rank and position that each starts at."""
        codec, low = self.codec, self.low
        leaders = [codec.split(low, window[0])[1] for window in windows]
        counts = self._counts([*(window[0] for window in windows), *(codec.level(low, first) for first in leaders)])
        found = []
        for window, first in zip(windows, leaders, strict=True):
            previous = Member("", codec.values(first)[0], counts[codec.level(low, first)] + 1, counts[window[0]])
            found.append(self._numbered(window, previous))
        return found

    def _numbered(self, found: list[bytes], previous: Member) -> list[Member]:
        """Members for consecutive keys, counting on from the one before them."""
        assert previous.position is not None
        codec, rank, last_score = self.codec, previous.rank, previous.score
        members = []
        for position, key in enumerate(found, previous.position + 1):
            player, standing = codec.split(self.low, key)
            score, achieved_at = codec.values(standing)
            if codec.timed or score != last_score:
                rank, last_score = position, score
            members.append(Member(player.decode(), score, rank, position, achieved_at))
        return members
