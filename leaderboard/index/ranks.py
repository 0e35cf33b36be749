"""Counts ranks and lists players on one board, the world's or a region's, at one version."""

from collections.abc import Mapping, Sequence
from itertools import chain

from leaderboard.index import catalogue, keys, seek
from leaderboard.index.boards import Board, Member
from leaderboard.index.errors import Lost
from leaderboard.index.reader import IndexReader, Scan
from seasons.boards import MAIN, standing_key
from seasons.common.paging import Page

__all__ = ["Board", "IndexBoard", "Member"]

Asked = Mapping["IndexBoard", Sequence[str]]  # The boards share a reader.
Counts = dict[bytes, int]  # how many keys of the whole index sort before each bound


class IndexBoard:
    def __init__(self, reader: IndexReader, region: str | None = None, board_id: str = MAIN) -> None:
        self.reader = reader
        self.board_id = board_id
        self.codec = reader.manifest.codec_of(board_id)
        self.region = None if region is None else region.encode()
        self.low, self.high = keys.board(region, board_id)
        self._field = standing_key(board_id, "").encode()
        # A season's only board comes first in the index. Where any other board lies has to be counted.
        alone = region is None and board_id == MAIN and not reader.manifest.has_boards
        self._span = (0, reader.manifest.players) if alone else None

    def in_region(self, region: str | None) -> "IndexBoard":
        return IndexBoard(self.reader, region, self.board_id)

    def sibling(self, board_id: str) -> "IndexBoard":
        return IndexBoard(self.reader, None if self.region is None else self.region.decode(), board_id)

    def total(self) -> int:
        return self._known_span()[1]

    def page(self, after: Member | None, limit: int) -> list[Member]:
        last = self._standing_of(after) if after else b""
        start = self.codec.key(self.low, after.player_id.encode(), last) + b"\x00" if after else self.low
        scan = Scan(start, self.high, limit)
        self.reader.scan(scan)
        return self._numbered(scan.found, (after and after.position) or 0, (after and after.rank) or 0, last)

    def page_from(self, position: int, limit: int) -> list[Member]:
        if position == 1:
            return self.page(None, limit)
        start, total = self._known_span()
        if position > total:
            return []
        found = seek.keys_from(self.reader, start + position - 1, min(limit, total - position + 1))
        members = self._counted(found, self._counts([self], self._window_bounds(found)))
        if members[0].position != position:
            raise Lost("a bucket's keys disagree with its counts")
        return members

    def members(self, player_ids: Sequence[str]) -> list[Member]:
        return self.members_on({self: player_ids})[0]

    def members_on(self, asked: Asked) -> list[list[Member]]:
        standings = self._standings(asked)
        bounds = [board._bounds(own) for board, own in zip(asked, standings, strict=True)]
        counts = self._counts(list(asked), [bound for own in bounds for pair in own.values() for bound in pair])
        return [
            board._members(player_ids, own, own_bounds, counts)
            for (board, player_ids), own, own_bounds in zip(asked.items(), standings, bounds, strict=True)
        ]

    def in_order(self, player_ids: Sequence[str]) -> list[Member]:
        """Those who are on the board, in its order. They get no positions, which would double the counting."""
        codec, low = self.codec, self.low
        levels = sorted(
            (codec.key(low, player.encode(), standing) if codec.timed else codec.level(low, standing), player, standing)
            for player, standing in self._standings({self: player_ids})[0].items()
        )
        counts = self._counts([self], [level for level, _, _ in levels])
        before, found = self._known_span()[0] - 1, []
        for level, player_id, standing in levels:
            score, achieved_at = codec.values(standing)
            found.append(member := Member(player_id, score, counts[level] - before, None, achieved_at))
            if codec.names:
                member.tiebreakers = codec.tiebreakers(standing)
        return found

    def around(self, player_id: str, radius: int) -> list[Member]:
        return self.around_each([player_id], radius)[0]

    def around_each(self, player_ids: Sequence[str], radius: int) -> list[list[Member]]:
        return self.around_on({self: player_ids}, radius)[0]

    def around_on(self, asked: Asked, radius: int) -> list[list[list[Member]]]:
        """Each player and their neighbours, in as many round trips as one player takes."""
        own = {
            (board, player_id): board.codec.key(board.low, player_id.encode(), standing)
            for board, standings in zip(asked, self._standings(asked), strict=True)
            for player_id, standing in standings.items()
        }
        scans = [
            (Scan(board.low, key, radius, backwards=True), Scan(key, board.high, radius + 1))
            for (board, _), key in own.items()
        ]
        self.reader.scan(*chain.from_iterable(scans))
        if any(after.found[:1] != [key] for key, (_, after) in zip(own.values(), scans, strict=True)):
            raise Lost("a bucket lacks a key that the directory has")
        windows = {place: before.found[::-1] + after.found for place, (before, after) in zip(own, scans, strict=True)}
        bounds = [bound for (board, _), window in windows.items() for bound in board._window_bounds(window)]
        counts = self._counts(list(asked), bounds)
        found = {place: place[0]._counted(window, counts) for place, window in windows.items()}
        return [[found.get((board, player_id), []) for player_id in ids] for board, ids in asked.items()]

    def extremes(self) -> tuple[int, int] | None:
        ends = Scan(self.low, self.high, 1), Scan(self.low, self.high, 1, backwards=True)
        self.reader.scan(*ends)
        scores = [self.codec.values(self.codec.split(self.low, key)[1])[0] for end in ends for key in end.found]
        return (scores[0], scores[1]) if scores else None

    def count_better(self, scores: Sequence[int]) -> list[int]:
        bounds = [self.codec.score_key(self.low, score) for score in scores]
        counts = self._counts([self], bounds)
        return [counts[bound] - self._known_span()[0] for bound in bounds]

    def boards_in_use(self, prefix: str, after: str, limit: int) -> list[str]:
        return catalogue.board_ids(self.reader, prefix, after, limit)

    def boards_of(self, player_id: str, prefix: str, after: str, limit: int) -> Page[str, str]:
        return catalogue.boards_of(self.reader, player_id, prefix, after, limit)

    def _standings(self, asked: Asked) -> list[dict[str, bytes]]:
        """For each board, the standings of those of its players who are on it."""
        fields = [{board._field + player_id.encode(): player_id for player_id in ids} for board, ids in asked.items()]
        found = self.reader.standings(chain.from_iterable(fields))
        return [
            {
                player_id: standing
                for field, player_id in own.items()
                if (standing := found.get(field)) and (not board.region or board.codec.region(standing) == board.region)
            }
            for board, own in zip(asked, fields, strict=True)
        ]

    def _known_span(self) -> tuple[int, int]:
        """How many keys lie before this board, and how many it has."""
        if self._span is None:
            self._counts([self], [])
        assert self._span
        return self._span

    def _counts(self, boards: Sequence["IndexBoard"], bounds: list[bytes]) -> Counts:
        """The same call finds out where each of the boards lies."""
        unplaced = [board for board in boards if board._span is None]
        counts = self.reader.counts(chain(bounds, *((board.low, board.high) for board in unplaced)))
        for board in unplaced:
            board._span = (counts[board.low], counts[board.high] - counts[board.low])
        return counts

    def _bounds(self, standings: dict[str, bytes]) -> dict[str, tuple[bytes, bytes]]:
        """For each player, the bounds that their position and their rank are counted from."""
        codec, low = self.codec, self.low
        return {player: codec.bounds(low, player.encode(), standing) for player, standing in standings.items()}

    def _members(
        self,
        player_ids: Sequence[str],
        standings: dict[str, bytes],
        bounds: dict[str, tuple[bytes, bytes]],
        counts: Counts,
    ) -> list[Member]:
        codec, before, found = self.codec, self._known_span()[0] - 1, []
        for player_id in player_ids:
            if standing := standings.get(player_id):
                (key, level), (score, achieved_at) = bounds[player_id], codec.values(standing)
                found.append(Member(player_id, score, counts[level] - before, counts[key] - before, achieved_at))
                if codec.names:
                    found[-1].tiebreakers = codec.tiebreakers(standing)
            else:
                found.append(Member(player_id))
        return found

    def _standing_of(self, member: Member) -> bytes:
        assert member.score is not None and member.achieved_at
        columns = [member.score, *((member.tiebreakers or {})[name] for name in self.codec.names)]
        return self.codec.standing(columns, keys.micros(member.achieved_at))

    def _window_bounds(self, window: list[bytes]) -> list[bytes]:
        """The bounds that give the position and the rank at which a run of consecutive keys starts."""
        return [window[0], self.codec.level(self.low, self.codec.split(self.low, window[0])[1])]

    def _counted(self, window: list[bytes], counts: Counts) -> list[Member]:
        before, ahead = (counts[bound] - self._known_span()[0] for bound in self._window_bounds(window))
        return self._numbered(window, before, ahead + 1, self.codec.split(self.low, window[0])[1])

    def _numbered(self, found: list[bytes], before: int, rank: int, previous: bytes) -> list[Member]:
        """Members for consecutive keys that follow `before` others. Those level with `previous` have this rank."""
        codec, members = self.codec, []
        last_level = previous[:-7]  # A standing without its region ends in its time.
        for position, (player, level, score, achieved_at) in enumerate(codec.unpack(self.low, found), before + 1):
            if level != last_level or codec.timed:
                rank, last_level = position, level
            members.append(member := Member(player.decode(), score, rank, position, achieved_at))
            if codec.names:
                member.tiebreakers = codec.tiebreakers(level)
        return members
