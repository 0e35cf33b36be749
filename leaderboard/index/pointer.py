"""A season's pointer, which tells readers the current manifest, and the manifests themselves."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from leaderboard.index import manifest as manifests
from leaderboard.index import scripts
from leaderboard.index.manifest import Manifest
from leaderboard.index.scripts import Command
from leaderboard.index.store import Outbox, Store
from seasons.common.process_cache import ProcessCache

CHECK_REQUESTS = "rb:doubts.1"  # The set of seasons in which a reader has found a faulty shard.

# A manifest's size is counted in shards. Its key is the digest of its content, so it never goes out of date.
_manifests: ProcessCache[str, Manifest] = ProcessCache(60_000, lambda manifest: min(20_000, len(manifest.shards)))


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
    """The pointer, and whether a reader has asked for the season's shards to be checked."""
    return read_with_check_requests(store, [season])[0]


def read_with_check_requests(store: Store, seasons: Sequence[str]) -> list[tuple[Pointer | None, bool]]:
    *held, requested = store.run([*map(_reading, seasons), ("SMISMEMBER", CHECK_REQUESTS, *seasons)])
    return list(zip(map(_parse, held), map(bool, requested), strict=True))


def _reading(season: str) -> Command:
    return ("HMGET", _key(season, "pointer"), *Pointer._fields)


def _parse(held: list[Any]) -> Pointer | None:
    sequence, digest, version, fresh_at = held
    return None if None in held else Pointer(int(sequence), digest.decode(), int(version), float(fresh_at))


def move(season: str, to: Pointer) -> Command:
    return scripts.point((_key(season, "pointer"), manifest_key(season, to.digest)), *to)


def request_check(store: Store, season: str) -> None:
    """A reader asks the publisher to check every shard."""
    store.one(("SADD", CHECK_REQUESTS, season))


def check_requests(store: Store) -> set[str]:
    return {season.decode() for season in store.one(("SMEMBERS", CHECK_REQUESTS))}


def drop_check_requests(store: Store, seasons: Collection[str]) -> int:
    """Gives how many of these seasons had a request."""
    return int(store.one(("SREM", CHECK_REQUESTS, *seasons))) if seasons else 0


def take_check_request(store: Store, season: str) -> bool:
    return bool(drop_check_requests(store, [season]))


def save_manifest(store: Store | Outbox, manifest: Manifest) -> str:
    digest, data = manifests.encode(manifest)
    store.run([("SET", manifest_key(manifest.season, digest), data)])
    return digest


def load_manifest(store: Store, season: str, digest: str) -> Manifest:
    return load_manifests(store, [(season, digest)])[0]


def load_manifests(store: Store, named: Sequence[tuple[str, str]]) -> list[Manifest]:
    """Each is named by its season and its digest."""
    stored = store.run([("GET", manifest_key(season, digest)) for season, digest in named])
    return [manifests.decode(digest, data) for (_, digest), data in zip(named, stored, strict=True)]


def cached_manifest(store: Store, season: str, digest: str) -> Manifest:
    return _manifests.get(digest) or _manifests.put(digest, load_manifest(store, season, digest))
