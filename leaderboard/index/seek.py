"""Finds keys by their offset in the index, without reading the keys before them.

The manifest says which bucket holds an offset. Redis can pick a key of that bucket by rank, but only as the bucket is
now. So a picked key is only a guess, and an exact count at the manifest's version says where it really stood. Guesses
narrow a range until the offset is a short walk from its start. One round is enough unless the bucket has changed much.
"""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from leaderboard.index import scripts
from leaderboard.index.errors import Lost
from leaderboard.index.manifest import Shard
from leaderboard.index.reader import IndexReader, Scan

LONGEST_WALK = 64
VERSIONS_PER_CALL = 200


class Sample(NamedTuple):
    """One set's keys in a range."""

    size: int
    middle: bytes
    aimed: bytes


def keys_from(reader: IndexReader, offset: int, wanted: int) -> list[bytes]:
    """The `wanted` keys that follow the index's first `offset` keys. The manifest must have that many."""
    low, skipped = _start_near(reader, offset)
    scan = Scan(low, reader.manifest.lows[-1], skipped + wanted)
    reader.scan(scan)
    if len(scan.found) != scan.wanted:
        raise Lost("the buckets have fewer keys than the manifest says")
    return scan.found[skipped:]


def _start_near(reader: IndexReader, offset: int) -> tuple[bytes, int]:
    """A bound shortly before the key at `offset`, and how many keys lie between the two."""
    manifest = reader.manifest
    number = bisect_right(manifest.starts, offset) - 1
    (low, high), (start, end) = manifest.lows[number : number + 2], manifest.starts[number : number + 2]
    while offset - start > LONGEST_WALK:
        # It aims at the middle of the walk, so that a small miss on either side is still a hit.
        fraction = (offset - start - LONGEST_WALK // 2) / (end - start)
        guesses = _guesses(_samples(reader, manifest.buckets[number], low, high, fraction))
        for key, count in reader.counts(guesses).items():
            if count <= offset and key > low:
                low, start = key, count
            elif count > offset and key < high:
                high, end = key, count
    return low, offset - start


def _guesses(samples: list[Sample]) -> tuple[bytes, bytes]:
    """The first is usually close. The second, a weighted median, always rules out a quarter of the sets' keys."""
    if not samples:
        raise Lost("a bucket has fewer keys than the manifest says")
    ordered = sorted(samples, key=lambda sample: sample.middle)
    sizes = list(accumulate(sample.size for sample in ordered))
    return max(samples).aimed, ordered[bisect_left(sizes, sizes[-1] / 2)].middle


def _samples(reader: IndexReader, bucket: Shard, low: bytes, high: bytes, fraction: float) -> list[Sample]:
    manifest = reader.manifest
    asked = (manifest.version, bucket.stamp, low, high, fraction)
    samples: list[Sample] = []
    reached = manifest.version
    while reached:
        found, reached = reader.store.one(scripts.sample(manifest.keys_of(bucket), *asked, reached, VERSIONS_PER_CALL))
        samples += map(Sample._make, found)
    return samples
