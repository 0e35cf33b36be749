"""Fills new shards: the parts of a bucket that is split, or a whole index."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from leaderboard.index import keys, scripts
from leaderboard.index.errors import Lost
from leaderboard.index.keys import MODULUS, checksum
from leaderboard.index.manifest import Manifest, Shard
from leaderboard.index.reader import IndexReader
from leaderboard.index.store import Store
from leaderboard.index.writer import CHUNK, FieldChange, Tally

HOT_CHANGES = 1000
FILL = 0.64  # of a new bucket; at the default limit, just under the size at which Redis doubles its table

Pages = Iterable[Sequence[tuple[Any, ...]]]  # of (a standing's key, score, time, region)


class BucketFiller:
    """Takes keys in order, and starts a new bucket after every `fill` of them."""

    def __init__(self, store: Store, manifest: Manifest, low: bytes, fill: int) -> None:
        self.store, self.manifest, self.fill = store, manifest, fill
        # From the sequence, garbage collection knows when no manifest can name an abandoned attempt any more.
        self.attempt = f"{manifest.namespace}.{manifest.sequence}-{secrets.token_hex(3)}"
        self.buckets = [Shard(f"{self.attempt}-0", low=low)]

    def add(self, ordered: Sequence[bytes]) -> None:
        calls, start = [], 0
        while start < len(ordered):
            if self.buckets[-1].size == self.fill:
                self.buckets.append(Shard(f"{self.attempt}-{len(self.buckets)}", low=ordered[start]))
            bucket = self.buckets[-1]
            chunk = ordered[start : start + min(CHUNK, self.fill - bucket.size)]
            calls.append(scripts.load(self.manifest.keys_of(bucket), "ZCARD", *chunk))
            self.buckets[-1] = _grown(bucket, chunk, self.manifest.version)
            start += len(chunk)
        self.store.run(calls)

    def finish(self) -> list[Shard]:
        _finish(self.store, self.manifest, "ZCARD", self.buckets)
        return self.buckets


def _grown(shard: Shard, items: Sequence[bytes], version: int) -> Shard:
    return Shard(shard.name, version, shard.size + len(items), (shard.checksum + checksum(items)) % MODULUS, shard.low)


def _finish(store: Store, manifest: Manifest, measure: str, shards: list[Shard]) -> None:
    filled = [shard for shard in shards if shard.size]
    store.run([scripts.finish_load(manifest.keys_of(shard), measure, shard.stamp, shard.size) for shard in filled])


def split_large(store: Store, manifest: Manifest, tally: Tally, limit: int) -> Manifest:
    """Replace each bucket that is over the limit, or that takes most of the writes, by copies of its parts."""
    writes = sum(delta.changes for delta in tally.buckets.values())
    buckets = list(manifest.buckets)
    for number in sorted(tally.buckets, reverse=True):
        size, changes = buckets[number].size, tally.buckets[number].changes
        hot = changes >= HOT_CHANGES and 2 * changes > writes and 4 * size > limit
        if size > limit or hot:
            parts = max(2, 2 * size // limit)
            buckets[number : number + 1] = _split(store, manifest, number, fill=min(limit, -(-size // parts)))
    return replace(manifest, buckets=buckets)


def _split(store: Store, manifest: Manifest, number: int, *, fill: int) -> list[Shard]:
    whole = manifest.buckets[number]
    filler = BucketFiller(store, manifest, whole.low, fill)
    for page in IndexReader(store, manifest).bucket_content(number):
        filler.add(page)
    parts = filler.finish()
    if (sum(p.size for p in parts), sum(p.checksum for p in parts) % MODULUS) != (whole.size, whole.checksum):
        raise Lost(f"bucket {whole.name} differs from its checksum")
    return parts


def build(
    store: Store,
    blank: Manifest,
    world: Pages,
    regions: Pages,
    limit: int,
    boards: Sequence[str] = (),
    fields: Iterable[Sequence[FieldChange]] = (),
) -> Manifest:
    """Fill an empty namespace with the boards at `blank.version`, given in board order."""
    filler = BucketFiller(store, blank, b"", max(1, int(limit * FILL)))
    directory = list(blank.directory)
    score_sum = 0
    for page in world:
        packed = pack(blank, page)
        filler.add([own[0] for _, _, own in packed])
        _fill_directory(store, blank, directory, [(name, standing) for name, standing, _ in packed])
        score_sum += sum(keys.points(score) for _, score, _, _ in page)
    for page in regions:
        filler.add([own[1] for _, _, own in pack(blank, page)])
    if boards:
        filler.add(keys.catalogue(boards))
    players = sum(shard.size for shard in directory)
    for changes in fields:
        _fill_directory(store, blank, directory, [(field, value) for field, _, value in changes])
    _finish(store, blank, "HLEN", directory)
    built = replace(blank, buckets=filler.finish(), directory=directory, players=players, score_sum=str(score_sum))
    return built.with_other_fields(sum(shard.size for shard in directory) - players)


def pack(manifest: Manifest, page: Sequence[tuple[Any, ...]]) -> list[tuple[bytes, bytes, tuple[bytes, ...]]]:
    """For each row: its field in the directory, its standing, and its keys."""
    packed: list[tuple[bytes, bytes, tuple[bytes, ...]]] = []
    for _, rows in by_board(manifest, page):
        standing_keys, scores, times, regions = zip(*rows, strict=True)
        names = list(map(str.encode, standing_keys))
        codec, prefix, first = manifest.locate(names[0])
        players = [name[start:] for name in names] if (start := len(names[0]) - len(first)) else names
        packed += zip(names, *codec.pack(prefix, players, scores, times, regions), strict=True)
    return packed


def by_board(manifest: Manifest, page: Sequence[tuple[Any, ...]]) -> list[tuple[str, Sequence[tuple[Any, ...]]]]:
    """Each run of rows on one board, with the start of their keys, which is empty for `main`."""
    if not manifest.has_boards:
        return [("", page)] if page else []
    return [(board, list(rows)) for board, rows in groupby(page, lambda row: row[0].rpartition("/")[0])]


def _fill_directory(
    store: Store, blank: Manifest, directory: list[Shard], standings: list[tuple[bytes, bytes]]
) -> None:
    tag = blank.version.to_bytes(4)
    groups: dict[int, list[tuple[bytes, bytes]]] = defaultdict(list)
    for pair in standings:
        groups[blank.directory_shard_of(pair[0])].append(pair)
    calls = []
    for number, group in groups.items():
        directory[number] = _grown(directory[number], [player + standing for player, standing in group], blank.version)
        for start in range(0, len(group), CHUNK):
            fields = [part for player, standing in group[start : start + CHUNK] for part in (player, tag + standing)]
            calls.append(scripts.load(blank.keys_of(directory[number]), "HLEN", *fields))
    store.run(calls)
