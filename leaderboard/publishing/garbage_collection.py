"""Removes index keys that no manifest names: abandoned attempts, replaced namespaces and final seasons."""

import re
from collections import defaultdict
from contextlib import suppress

from leaderboard import index_connections
from leaderboard.index import pointer
from leaderboard.index.errors import Lost
from leaderboard.index.manifest import Manifest
from leaderboard.models import Publication
from leaderboard.publishing import current_version
from seasons.models import Season, State

# `seq` is the sequence of the manifest from which a split or a rebuild made the shard.
_KEY = re.compile(r"rb:\{(?P<season>[0-9a-f]{12})(?:\.(?P<shard>(?P<namespace>\w+)\.(?:(?P<seq>\d+)-)?[\w-]+))?\}:.+")


def sweep(only: Season | None = None) -> int:
    """Collect the garbage of one season or of all. Give the number of keys that were removed or set to expire."""
    store = index_connections.for_writes()
    found: dict[str, list[re.Match[str]]] = defaultdict(list)
    # Redis is read before PostgreSQL, so whatever made a key that is seen has been recorded by then.
    for key in store.keys(f"rb:{{{only.uid if only else ''}*"):
        if match := _KEY.fullmatch(key):
            found[match["season"]].append(match)
    live = Season.objects.exclude(state=State.FINAL).in_bulk(found, field_name="uid")
    dead: list[str] = []
    retired: list[str] = []
    for uid, matches in found.items():
        if uid not in live:
            dead += [match[0] for match in matches]
        elif row := Publication.objects.filter(season=live[uid]).first():
            with suppress(Lost):  # The manifest has just been replaced, or is lost: leave it to the next run.
                _classify_keys(live[uid], row, matches, dead, retired)
    store.run([("UNLINK", key) for key in dead])
    current_version.retire(retired)
    return len(dead) + len(retired)


def _classify_keys(
    season: Season, row: Publication, matches: list[re.Match[str]], dead: list[str], retired: list[str]
) -> None:
    shards = [match for match in matches if match["shard"] and match["namespace"] != row.building]
    if row.lost:
        dead += [match[0] for match in shards if match["namespace"] != row.namespace or not row.digest]
        return
    manifest = current_version.manifest_of(season, row)
    named = {shard.name for shard in manifest.shards}
    readable = _kept_namespaces(manifest) if any(match["namespace"] != row.namespace for match in shards) else set()
    for match in shards:
        if match["namespace"] != row.namespace:
            (retired if match["namespace"] in readable else dead).append(match[0])
        elif match["shard"] not in named and int(match["seq"] or -1) < row.sequence:
            retired.append(match[0])
    current = pointer.manifest_key(season.uid, row.digest)
    retired += [match[0] for match in matches if ":manifest:" in match[0] and match[0] != current]


def _kept_namespaces(manifest: Manifest) -> set[str]:
    found = set()
    for kept in manifest.kept:
        with suppress(Lost):
            found.add(pointer.load_manifest(index_connections.for_writes(), manifest.season, kept.digest).namespace)
    return found
