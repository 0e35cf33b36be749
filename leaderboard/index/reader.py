"""Reads keys and standings at a manifest's version. Each script checks its shard before it reads from it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from leaderboard.index import scripts
from leaderboard.index.manifest import Manifest, Shard
from leaderboard.index.scripts import Command
from leaderboard.index.store import Store
from leaderboard.index.undo import ADDED, Answer, Undo

CHUNK = 1000
PAGE = 5000


class Scan:
    """Collects up to `wanted` keys of [low, high), from the low end or, `backwards`, from the high end."""

    def __init__(self, low: bytes, high: bytes, wanted: int, *, backwards: bool = False) -> None:
        self.low, self.high, self.wanted, self.backwards = low, high, wanted, backwards
        self.found: list[bytes] = []
        self._slack = 0
        self._asked = (b"", b"", 0)

    def next_call(self, manifest: Manifest) -> Command | None:
        while len(self.found) < self.wanted and self.low < self.high:
            number = bisect_left(manifest.lows, self.high) - 1 if self.backwards else manifest.bucket_of(self.low)
            bucket = manifest.buckets[number]
            low, high = max(self.low, bucket.low), min(self.high, manifest.lows[number + 1])
            self._asked = (low, high, self.wanted - len(self.found) + self._slack)
            if bucket.size:
                keys = manifest.keys_of(bucket)
                return scripts.scan(keys, manifest.version, bucket.stamp, *self._asked, int(self.backwards))
            self.take([], [])
        return None

    def take(self, live: list[bytes], changes: list[bytes], edge: bytes | None = None) -> None:
        """`edge` is where the stretch that the call covered ends."""
        low, high, _ = self._asked
        if self.backwards:
            self.high = low = low if edge is None else edge
        else:
            self.low = high = high if edge is None else edge
        if changes:
            # A key's first change after the version says whether it was there.
            first = {change[5:]: change[4] for change in reversed(changes)}
            back = [key for key, change in first.items() if change != ADDED]
            then = [key for key in live if key not in first] + back
            cut_short = bool(live) and not low <= live[-1] < high
            live = sorted((key for key in then if low <= key < high), reverse=self.backwards)
            self._slack = self._slack // 2 if cut_short else min(PAGE, 2 * self._slack + len(changes))
        self.found += live[: self.wanted - len(self.found)]


class IndexReader:
    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store = store
        self.manifest = manifest

    def counts(self, keys: Iterable[bytes]) -> dict[bytes, int]:
        """How many keys of the whole index sort before each of these."""
        manifest = self.manifest
        counts: dict[bytes, int] = {}
        groups, starts = [], {}
        for number, group in manifest.by_bucket(sorted(set(keys))):
            bucket, start = manifest.buckets[number], manifest.starts[number]
            if bucket.size:
                groups.append((bucket, group))
                starts[bucket.name] = start
            else:
                counts.update(dict.fromkeys(group, start))
        answers = self._ask(scripts.count, groups)
        Undo(self.store, manifest).counts(answers)
        for answer in answers:
            start = starts[answer.shard.name]
            counts.update(zip(answer.asked, [start + count for count in answer.values], strict=True))
        return counts

    def scan(self, *scans: Scan) -> None:
        while calls := [(scan, call) for scan in scans if (call := scan.next_call(self.manifest))]:
            for (scan, _), reply in zip(calls, self.store.run([call for _, call in calls]), strict=True):
                scan.take(*reply)

    def standings(self, players: Iterable[bytes]) -> dict[bytes, bytes]:
        """The standings of those players who are ranked."""
        manifest = self.manifest
        groups: dict[int, list[bytes]] = defaultdict(list)
        for player in players:
            groups[manifest.directory_shard_of(player)].append(player)
        answers = self._ask(scripts.look_up, [(manifest.directory[number], group) for number, group in groups.items()])
        Undo(self.store, manifest).values(answers)
        return {
            player: value[4:]
            for answer in answers
            for player, value in zip(answer.asked, answer.values, strict=True)
            if value and len(value) > 4
        }

    def _ask(self, script: scripts.Script, groups: Iterable[tuple[Shard, Sequence[bytes]]]) -> list[Answer]:
        """Ask each shard that holds anything about its group, in one round trip."""
        manifest = self.manifest
        asked = [
            (shard, group[start : start + CHUNK])
            for shard, group in groups
            for start in range(0, len(group) if shard.size else 0, CHUNK)
        ]
        calls = [script(manifest.keys_of(shard), manifest.version, shard.stamp, *chunk) for shard, chunk in asked]
        replies = self.store.run(calls) if calls else []
        return [Answer(shard, chunk, *reply) for (shard, chunk), reply in zip(asked, replies, strict=True)]

    def bucket_content(self, number: int) -> Iterator[Sequence[bytes]]:
        low, high = self.manifest.lows[number : number + 2]
        while True:
            page = Scan(low, high, PAGE)
            self.scan(page)
            yield page.found
            if len(page.found) < PAGE:
                return
            low = page.found[-1] + b"\x00"

    def directory_content(self, shard: Shard) -> Iterator[Sequence[bytes]]:
        """Pages of player and standing joined, which is what the shard's checksum is of."""
        keys, cursor = self.manifest.keys_of(shard), b"0"
        while True:
            cursor, found = self.store.one(scripts.list_players(keys, self.manifest.version, shard.stamp, cursor))
            page = Answer(shard, found[::2], found[1::2])
            Undo(self.store, self.manifest).step_back([page])
            pairs = zip(page.asked, page.values, strict=True)
            yield [player + value[4:] for player, value in pairs if value and len(value) > 4]
            if cursor == b"0":
                return
