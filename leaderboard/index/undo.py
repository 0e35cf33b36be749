"""Takes counts and directory values back to an old version, in script calls that are all short.

A read's first script call undoes one version at most. The versions that remain are complete, so their undo entries
never change, and can be applied in any number of later calls. There are two ways to do that. Redis can visit each
version for each key, which suits a few keys. For many keys, this process fetches the entries once and keeps them, in
blocks of 1, 4, 16, ... versions, so that any span of versions takes only a few blocks. It also does so once reads of
fewer keys have together cost Redis as much as the fetching would.
"""

import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from operator import add, sub
from typing import Any, NamedTuple

from leaderboard.index import scripts
from leaderboard.index.errors import Lost
from leaderboard.index.manifest import Manifest, Shard
from leaderboard.index.store import Store
from seasons.common.process_cache import ProcessCache

ADDED = ord("+")
STEPS_PER_ROUND_TRIP = 1000  # A step is one key or one player in one version.
FEW_STEPS = 200  # These cost Redis no more than the rest of a read does.
ENTRIES_PER_CALL = 4000
ENTRIES_PER_STEP = 20  # Fetching this many costs a few steps, and serves later reads too.
STEPS_PER_FETCH = 20
MAX_FETCHED_ENTRIES = 500_000  # More would push each other out of the cache.
MAX_CACHED_BYTES = 64 * 2**20
BLOCK_GROWTH = 4
_BYTES_PER_BLOCK = 600
_BYTES_PER_KEY = sys.getsizeof(b"") + 16


@dataclass(slots=True)
class Answer:
    """What one call said about a shard: a count or a directory value for each thing asked, as of `reached`."""

    shard: Shard
    asked: Sequence[bytes]
    values: list[Any]
    reached: int = 0
    changes: int = 0  # the shard's undo entries after the version that is wanted, up to `reached`


class Block(NamedTuple):
    """A shard's undo entries for a run of versions."""

    entries: int
    size: int  # in bytes, roughly
    added: tuple[bytes, ...]  # a bucket's keys, sorted
    removed: tuple[bytes, ...]
    replaced: dict[bytes, bytes]  # a directory's values before each player's first change


_blocks: ProcessCache[tuple[str, str, int, int], Block] = ProcessCache(MAX_CACHED_BYTES, lambda block: block.size)
_steps_left_to_redis: ProcessCache[str, int] = ProcessCache(10_000)  # by season, since this process last fetched


class Undo:
    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store = store
        self.manifest = manifest
        self.version = manifest.version
        self._too_new = _tag(manifest.version + 1)  # A directory value begins with the version that wrote it.

    def counts(self, answers: Sequence[Answer]) -> None:
        """Change the answers' counts to those of the manifest's version."""
        if not (behind := [answer for answer in answers if answer.changes]):
            return
        if not self._worth_fetching(behind, sum(len(answer.asked) for answer in behind)):
            self._count_in_redis(behind)
            return
        for answer in behind:
            for block in self._blocks(answer, "ZCARD"):
                for keys, undo in ((block.added, sub), (block.removed, add)):
                    if keys:
                        answer.values = list(map(undo, answer.values, map(bisect_left, repeat(keys), answer.asked)))

    def values(self, answers: Sequence[Answer]) -> None:
        """Change the answers' directory values to those of the manifest's version."""
        behind = [(answer, places) for answer in answers if answer.changes and (places := self._newer(answer))]
        if not behind:
            return
        if not self._worth_fetching([answer for answer, _ in behind], sum(len(places) for _, places in behind)):
            self.step_back([answer for answer, _ in behind])
            return
        for answer, places in behind:
            blocks = self._blocks(answer, "HLEN")
            for place in places:
                for block in blocks:
                    if (value := block.replaced.get(answer.asked[place])) is not None:
                        answer.values[place] = value
                        break
                else:
                    raise Lost("a directory shard cannot undo a change")

    def step_back(self, answers: Sequence[Answer]) -> None:
        """Have Redis follow each directory value back to the manifest's version."""
        while behind := [(answer, places) for answer in answers if (places := self._newer(answer))]:
            steps = max(1, STEPS_PER_ROUND_TRIP // sum(len(places) for _, places in behind))
            calls = []
            for answer, places in behind:
                pairs = [part for place in places for part in (answer.asked[place], answer.values[place])]
                calls.append(self._call(scripts.step_back, answer.shard, steps, *pairs))
            for (answer, places), reply in zip(behind, self.store.run(calls), strict=True):
                for place, value in zip(places, reply, strict=True):
                    answer.values[place] = value

    def _newer(self, answer: Answer) -> list[int]:
        return [place for place, value in enumerate(answer.values) if value and value >= self._too_new]

    def _worth_fetching(self, answers: Sequence[Answer], asked: int) -> bool:
        steps = asked * (max(answer.reached for answer in answers) - self.version)
        shards = {answer.shard.name: answer for answer in answers}.values()
        changes = sum(answer.changes for answer in shards)
        if steps <= FEW_STEPS or changes > MAX_FETCHED_ENTRIES:
            return False
        if steps > STEPS_PER_ROUND_TRIP and changes <= ENTRIES_PER_STEP * steps:
            return True
        cached = [_blocks.get(name) for answer in shards for name in self._block_names(answer)]
        missing = changes - sum(block.entries for block in cached if block)
        spent = steps + (_steps_left_to_redis.get(self.manifest.season) or 0)
        # Each missing block takes a round trip, however few entries it has.
        worth = missing / ENTRIES_PER_STEP + cached.count(None) * STEPS_PER_FETCH <= spent
        _steps_left_to_redis.put(self.manifest.season, 0 if worth else spent)
        return worth

    def _count_in_redis(self, answers: Sequence[Answer]) -> None:
        waiting = [(answer, self.version) for answer in answers]
        while waiting:
            versions = max(1, STEPS_PER_ROUND_TRIP // sum(len(answer.asked) for answer, _ in waiting))
            calls = [
                self._call(scripts.count_changes, answer.shard, done, answer.reached, versions, *answer.asked)
                for answer, done in waiting
            ]
            replies, waiting = zip(waiting, self.store.run(calls), strict=True), []
            for (answer, _), (gains, done) in replies:
                answer.values = list(map(sub, answer.values, gains))
                if done < answer.reached:
                    waiting.append((answer, done))

    def _blocks(self, answer: Answer, measure: str) -> list[Block]:
        """Oldest first. Together they must hold as many entries as the shard has just counted."""
        names = self._block_names(answer)
        cached = {name: _blocks.get(name) for name in names}
        fetched = {name: self._fetch(answer.shard, measure, *name[2:]) for name in names if not cached[name]}
        blocks = [cached[name] or fetched[name] for name in names]
        if sum(block.entries for block in blocks) != answer.changes:
            for name in names:
                _blocks.drop(name)
            raise Lost("a shard's past changes are not what they were")
        for name, block in fetched.items():
            _blocks.put(name, block)
        return blocks

    def _block_names(self, answer: Answer) -> list[tuple[str, str, int, int]]:
        return [(self.manifest.season, answer.shard.name, *span) for span in _spans(self.version, answer.reached)]

    def _fetch(self, shard: Shard, measure: str, after: int, last: int) -> Block:
        entries = list(self._entries(shard, measure, after, last))
        size = _BYTES_PER_BLOCK + sum(map(len, entries)) + _BYTES_PER_KEY * len(entries)
        if measure == "HLEN":
            parts = (entry[4:].partition(b"\x00") for entry in reversed(entries))
            return Block(len(entries), 2 * size, (), (), {player: value for player, _, value in parts})
        added = sorted(entry[5:] for entry in entries if entry[4] == ADDED)
        removed = sorted(entry[5:] for entry in entries if entry[4] != ADDED)
        return Block(len(entries), size, tuple(added), tuple(removed), {})

    def _entries(self, shard: Shard, measure: str, after: int, last: int) -> Iterator[bytes]:
        start = _tag(after + 1)
        while True:
            page = self.store.one(self._call(scripts.list_changes, shard, measure, start, last, ENTRIES_PER_CALL))
            yield from page
            if len(page) < ENTRIES_PER_CALL:
                return
            start = page[-1]

    def _call(self, script: scripts.Script, shard: Shard, *arguments: scripts.Argument) -> scripts.Command:
        return script(self.manifest.keys_of(shard), self.version, shard.stamp, *arguments)


def _tag(version: int) -> bytes:
    return version.to_bytes(4)


@lru_cache(256)
def _spans(after: int, last: int) -> list[tuple[int, int]]:
    """Cut (after, last] into runs that start at a multiple of their length, so that other reads need the same ones."""
    spans = []
    while after < last:
        length = 1
        while after % (length * BLOCK_GROWTH) == 0 and after + length * BLOCK_GROWTH <= last:
            length *= BLOCK_GROWTH
        spans.append((after, after + length))
        after += length
    return spans
