"""Names, avatars and regions, joined to ranks only as a reply is made."""

import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import msgspec
from cachetools import LRUCache
from django.core.cache import cache
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Value
from django.db.models.functions import Collate, Lower

from scores.models import Profile
from scores.players import regions
from scores.validation import ProfileChange
from seasons import audit
from seasons.common import raw_sql

# A change is written through at once. This bounds how long a copy can outlive a change that the cache missed.
TRUSTED_SECONDS = 30
KEPT_SECONDS = 600

# When each of some unranked ids was last seen to have no profile. A caller can make up any number of such ids, so
# they are kept here, within a bound, and not in Redis. A profile that is set later is found in Redis first.
_absent: LRUCache[str, float] = LRUCache(50_000)
_guard = threading.Lock()


class Card(msgspec.Struct, frozen=True, gc=False):
    """What a reply shows of a player."""

    display_name: str | None
    avatar_url: str | None
    region: str | None


def upsert(changes: Sequence[ProfileChange]) -> dict[str, Card]:
    sent: dict[str, dict[str, str | None]] = {}
    for change in changes:
        sent.setdefault(change.player_id, {}).update(change.fields)
    stored = raw_sql.rows(
        raw_sql.load("scores.players", "upsert_profiles"), {"sent": msgspec.json.encode(sent).decode()}
    )
    cards = {row[0]: Card(*row[1:4]) for row in stored}
    transaction.on_commit(lambda: _share(cards), robust=True)
    regions.adopt([row[0] for row in stored if row[4]])
    return cards


def erase(player_id: str, *, actor: str) -> None:
    with transaction.atomic():
        if Profile.objects.filter(pk=player_id).delete()[0]:
            audit.record("profile.erased", actor=actor, player_id=player_id)
    transaction.on_commit(lambda: _share({player_id: None}), robust=True)


def cards(player_ids: Collection[str], *, unranked: Collection[str] = ()) -> dict[str, Card | None]:
    """One cache read, and no SQL once warm. While PostgreSQL is down, the cache's copies are all there is.

    `unranked` names those of the ids that may belong to nobody. They add nothing to Redis unless they have a profile.
    """
    copies = cache.get_many([_key(player) for player in player_ids])
    now = time.time()
    with _guard:
        strangers = {player: _absent.get(player, 0) for player in unranked if _key(player) not in copies}
    found: dict[str, Card | None] = {}
    doubtful = []
    for player in player_ids:
        at, fields = copies.get(_key(player)) or (strangers.get(player, 0), None)
        found[player] = Card(*fields) if fields else None
        if at < now - TRUSTED_SECONDS:
            doubtful.append(player)
    if doubtful:
        with suppress(OperationalError, InterfaceError):
            loaded = _load(doubtful)
            absent = {player: now for player, card in loaded.items() if card is None and player in strangers}
            with _guard:
                _absent.update(absent)
            found.update(_share({player: card for player, card in loaded.items() if player not in absent}))
    return found


def search(text: str, limit: int) -> list[str]:
    """Players whose name begins with `text`, in any case."""
    named = Profile.objects.alias(name=Collate(Lower("display_name"), "C"))
    found = named.filter(name__startswith=Lower(Value(text))).order_by("name")
    return list(found.values_list("pk", flat=True)[:limit])


def _share(read: Mapping[str, Card | None]) -> dict[str, Card | None]:
    """Store copies, then look again: they may have overwritten a later change, and that may be an erasure."""
    _keep(read)
    current = _load(list(read))
    if changed := {player: card for player, card in current.items() if card != read[player]}:
        _keep(changed)
    return current


def _load(player_ids: Collection[str]) -> dict[str, Card | None]:
    rows = Profile.objects.filter(pk__in=player_ids).values_list("pk", "display_name", "avatar_url", "region")
    return {**dict.fromkeys(player_ids), **{row[0]: Card(*row[1:]) for row in rows}}


def _key(player_id: str) -> str:
    return f"profile.1:{player_id}"


def _keep(found: Mapping[str, Card | None]) -> None:
    now = time.time()
    copies = {_key(player): (now, card and msgspec.structs.astuple(card)) for player, card in found.items()}
    cache.set_many(copies, KEPT_SECONDS)
