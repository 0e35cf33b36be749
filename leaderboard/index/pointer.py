"""A season's pointer, which tells readers the current manifest, and the manifests themselves."""

import threading
from collections.abc import Collection
from typing import Any, NamedTuple

from cachetools import LRUCache

from leaderboard.index import manifest as manifests
from leaderboard.index import scripts
from leaderboard.index.manifest import Manifest
from leaderboard.index.scripts import Command
from leaderboard.index.store import Store

DOUBTS = "rb:doubts.1"  # a set of seasons

# Bounded by shards, which is what a manifest's size follows. A digest names its content, so none goes out of date.
_decoded: LRUCache[str, Manifest] = LRUCache(60_000, getsizeof=lambda m: min(20_000, len(m.buckets) + len(m.directory)))
_guard = threading.Lock()


class Pointer(NamedTuple):
    sequence: int
    digest: str  # empty while a discarded index is being rebuilt
    version: int
    fresh_at: float  # everything acknowledged before this time is in that version


def _key(season: str, name: str) -> str:
    return f"rb:{{{season}}}:{name}"


def manifest_key(season: str, digest: str) -> str:
    return _key(season, f"manifest:{digest}")


def read(store: Store, season: str) -> Pointer | None:
    return _parse(store.one(_reading(season)))


def read_with_check_request(store: Store, season: str) -> tuple[Pointer | None, bool]:
    """Also says whether the season is doubted."""
    held, doubted = store.run([_reading(season), ("SISMEMBER", DOUBTS, season)])
    return _parse(held), bool(doubted)


def _reading(season: str) -> Command:
    return ("HMGET", _key(season, "pointer"), *Pointer._fields)


def _parse(held: list[Any]) -> Pointer | None:
    return Pointer(int(held[0]), held[1].decode(), int(held[2]), float(held[3])) if None not in held else None


def move(season: str, to: Pointer) -> Command:
    return scripts.point((_key(season, "pointer"), manifest_key(season, to.digest)), *to)


def request_check(store: Store, season: str) -> None:
    """A reader asks the publisher to check every shard."""
    store.one(("SADD", DOUBTS, season))


def check_requests(store: Store) -> set[str]:
    return {season.decode() for season in store.one(("SMEMBERS", DOUBTS))}


def drop_check_requests(store: Store, seasons: Collection[str]) -> int:
    """Gives how many of these seasons were doubted."""
    return int(store.one(("SREM", DOUBTS, *seasons))) if seasons else 0


def take_check_request(store: Store, season: str) -> bool:
    return bool(drop_check_requests(store, [season]))


def save_manifest(store: Store, manifest: Manifest) -> str:
    digest, data = manifests.encode(manifest)
    store.one(("SET", manifest_key(manifest.season, digest), data))
    return digest


def load_manifest(store: Store, season: str, digest: str) -> Manifest:
    return manifests.decode(digest, store.one(("GET", manifest_key(season, digest))))


def cached_manifest(store: Store, season: str, digest: str) -> Manifest:
    with _guard:
        manifest = _decoded.get(digest)
    if manifest is None:
        manifest = load_manifest(store, season, digest)
        with _guard:
            _decoded[digest] = manifest
    return manifest
