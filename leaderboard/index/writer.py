"""Applies one epoch's net changes, and proves that every shard took them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from operator import add
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from leaderboard.index import scripts
from leaderboard.index.keys import MODULUS, catalogue, checksum, points
from leaderboard.index.manifest import Manifest, Shard
from leaderboard.index.scripts import Command
from leaderboard.index.store import Outbox, Store

CHUNK = 1000  # Lua's unpack stops at 8,000 values, and readers must wait while a script runs.
CHANGES_PER_CALL = 50  # on average: enough to pay for a call, and few enough that Redis soon has work

# a standing's key, then score, time and region before, and the same after; a null score is no place
Change = tuple[Any, ...]
FieldChange = tuple[bytes, bytes, bytes]  # a field of the directory, and its value before and after; empty for none


class Delta(Struct, array_like=True, gc=False):
    changes: int = 0
    size: int = 0
    checksum: int = 0

    def add(self, changes: int, size: int, checksum: int) -> None:
        self.changes += changes
        self.size += size
        self.checksum = (self.checksum + checksum) % MODULUS


class Tally(Struct):
    """What was sent to each shard, by its number in the manifest."""

    buckets: dict[int, Delta] = field(default_factory=dict)
    directory: dict[int, Delta] = field(default_factory=dict)
    score_sum: int = 0
    other_fields: int = 0

    def merge(self, other: "Tally") -> None:
        self.score_sum += other.score_sum
        for mine, theirs in ((self.buckets, other.buckets), (self.directory, other.directory)):
            for number, delta in theirs.items():
                mine.setdefault(number, Delta()).add(delta.changes, delta.size, delta.checksum)


def apply(
    store: Store | Outbox, base: Manifest, pages: Iterable[Sequence[Change]], new_boards: Sequence[str] = ()
) -> Tally:
    """Send the changes of the version after `base`. Sending the same pages again does nothing."""
    tally = Tally()
    if new_boards:
        store.run(_bucket_calls(base, [], catalogue(new_boards), tally))
    step = CHANGES_PER_CALL * (len(base.buckets) + len(base.directory))
    store.stream(_calls(base, page[at : at + step], tally) for page in pages for at in range(0, len(page), step))
    return tally


def apply_fields(store: Store, base: Manifest, pages: Iterable[Sequence[FieldChange]], tally: Tally) -> None:
    """The same for fields that are not standings, and so have no keys."""

    def calls(page: Sequence[FieldChange]) -> list[Command]:
        groups = defaultdict(list)
        for change in page:
            groups[base.directory_shard_of(change[0])].append(change)
        tally.other_fields += sum(bool(new) - bool(old) for _, old, new in page)
        return _directory_calls(base, groups, tally)

    store.stream(map(calls, pages))


def _calls(base: Manifest, page: Sequence[Change], tally: Tally) -> list[Command]:
    locate, shard_of = base.locate, base.directory_shard_of
    directory: dict[int, list[tuple[bytes, bytes, bytes]]] = defaultdict(list)
    removed: list[bytes] = []
    added: list[bytes] = []
    for key, old_score, old_time, old_region, score, time, region in page:
        name = key.encode()
        codec, prefix, player = locate(name)
        old = b"" if old_score is None else codec.standing(old_score, old_time, old_region)
        new = b"" if score is None else codec.standing(score, time, region)
        if old == new:
            continue
        directory[shard_of(player)].append((name, old, new))
        tally.score_sum += points(score) - points(old_score)
        # A move between regions leaves the world's key as it is, and a key has at most one change in a version.
        skip = 1 if old_score == score and old_time == time else 0
        if old:
            removed += codec.keys(player, old, prefix)[skip:]
        if new:
            added += codec.keys(player, new, prefix)[skip:]
    return _directory_calls(base, directory, tally) + _bucket_calls(base, sorted(removed), sorted(added), tally)


def _directory_calls(
    base: Manifest, groups: dict[int, list[tuple[bytes, bytes, bytes]]], tally: Tally
) -> list[Command]:
    calls = []
    for number, group in groups.items():
        shard = base.directory[number]
        for start in range(0, len(group), CHUNK):
            players, olds, news = zip(*group[start : start + CHUNK], strict=True)
            gone = list(compress(map(add, players, olds), olds))
            come = list(compress(map(add, players, news), news))
            change = (checksum(come) - checksum(gone)) % MODULUS
            tally.directory.setdefault(number, Delta()).add(len(players), len(come) - len(gone), change)
            arguments = (base.version + 1, shard.stamp, change, *players, *olds, *news)
            calls.append(scripts.change_directory(base.keys_of(shard), *arguments))
    return calls


def _bucket_calls(base: Manifest, removed: list[bytes], added: list[bytes], tally: Tally) -> list[Command]:
    removals, additions = dict(base.by_bucket(removed)), dict(base.by_bucket(added))
    calls = []
    for number in sorted(removals.keys() | additions.keys()):
        bucket, going, coming = base.buckets[number], removals.get(number, ()), additions.get(number, ())
        for start in range(0, max(len(going), len(coming)), CHUNK):
            gone, come = going[start : start + CHUNK], coming[start : start + CHUNK]
            change = (checksum(come) - checksum(gone)) % MODULUS
            tally.buckets.setdefault(number, Delta()).add(len(gone) + len(come), len(come) - len(gone), change)
            arguments: Command = (base.version + 1, bucket.stamp, change, len(gone), *gone, *come)
            calls.append(scripts.change_bucket(base.keys_of(bucket), *arguments))
    return calls


def complete(store: Store | Outbox, base: Manifest, tally: Tally, *, sealed_at: float, keep_from: int) -> Manifest:
    """Verify every shard that was touched. Only then is there a manifest for the new version."""
    version = base.version + 1
    buckets, directory = list(base.buckets), list(base.directory)
    calls = []
    for measure, shards, deltas in (("ZCARD", buckets, tally.buckets), ("HLEN", directory, tally.directory)):
        for number, delta in deltas.items():
            old = shards[number]
            new = Shard(old.name, version, old.size + delta.size, (old.checksum + delta.checksum) % MODULUS, old.low)
            shards[number] = new
            arguments = (measure, version, delta.changes, delta.checksum, new.size, keep_from)
            calls.append(scripts.complete(base.keys_of(old), *arguments))
    if calls:
        store.run(calls)
    return replace(
        base,
        version=version,
        sealed_at=sealed_at,
        players=base.players + sum(delta.size for delta in tally.directory.values()) - tally.other_fields,
        score_sum=str(int(base.score_sum) + tally.score_sum),
        buckets=buckets,
        directory=directory,
    ).with_other_fields(tally.other_fields)


def probes(manifest: Manifest, *, keep_from: int, turn: int = 0, share: int | None = None) -> list[Command]:
    """Calls that check shards against the manifest and trim them: all, or `share` of them, others at each `turn`."""
    total = len(manifest.buckets) + len(manifest.directory)
    share = min(share or total, total)
    calls = []
    for place in range(turn * share, (turn + 1) * share):
        number = place % total - len(manifest.buckets)
        measure, shard = ("ZCARD", manifest.buckets[number]) if number < 0 else ("HLEN", manifest.directory[number])
        calls.append(scripts.probe(manifest.keys_of(shard), measure, manifest.version, shard.stamp, keep_from))
    return calls
