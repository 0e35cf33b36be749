"""Names, avatars and regions, joined to ranks only as a reply is made."""

import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import msgspec
from django.db import InterfaceError, OperationalError, transaction

from scores.models import Profile
from scores.players import regions
from scores.validation import ProfileChange
from seasons import audit
from seasons.common import raw_sql
from seasons.common.process_cache import ProcessCache
from seasons.common.shared_cache import SharedCache

# A change is written through at once. This bounds how long a copy can outlive a change that the cache missed.
TRUSTED_SECONDS = 30
KEPT_SECONDS = 600

# Each copy is the time when it was stored, and a Card's fields or None for a player without a profile.
_copies = SharedCache("profile.1", tuple[float, tuple[str | None, ...] | None], KEPT_SECONDS)
# Unranked ids that have no profile. A caller can make up any number of such ids, so they are kept here, within a
# bound, and not in Redis. A profile that is set later is found in Redis first.
_absent: ProcessCache[str, bool] = ProcessCache(50_000)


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
    cards = {player_id: Card(name, avatar_url, region) for player_id, name, avatar_url, region, _ in stored}
    transaction.on_commit(lambda: _share(cards), robust=True)
    regions.adopt([player_id for player_id, *_, region_pending in stored if region_pending])
    return cards


def erase(player_id: str, *, actor: str) -> None:
    with transaction.atomic():
        if Profile.objects.filter(pk=player_id).delete()[0]:
            audit.record("profile.erased", actor=actor, player_id=player_id)
    transaction.on_commit(lambda: _share({player_id: None}), robust=True)


def cards(player_ids: Collection[str], *, unranked: Collection[str] = ()) -> dict[str, Card | None]:
    """This takes one cache read, and no SQL once the cache is warm. While PostgreSQL is down, old copies serve.

    `unranked` names those of the ids that may belong to nobody. They add nothing to Redis unless they have a profile.
    """
    copies, now = _copies.get_many(player_ids), time.time()
    unknown = {player for player in unranked if player not in copies}
    found: dict[str, Card | None] = {}
    expired = []
    for player in player_ids:
        stored_at, fields = copies.get(player, (0, None))
        found[player] = Card(*fields) if fields else None
        if stored_at < now - TRUSTED_SECONDS and not (player in unknown and _absent.get(player, TRUSTED_SECONDS)):
            expired.append(player)
    if expired:
        with suppress(OperationalError, InterfaceError):
            loaded = _load(expired)
            absent = {player for player, card in loaded.items() if card is None and player in unknown}
            for player in absent:
                _absent.put(player, True)
            found.update(_share({player: card for player, card in loaded.items() if player not in absent}))
    return found


def _share(read: Mapping[str, Card | None]) -> dict[str, Card | None]:
    """Store copies, then read the rows again: a copy may have overwritten a later change, such as an erasure."""
    _keep(read)
    current = _load(list(read))
    if changed := {player: card for player, card in current.items() if card != read[player]}:
        _keep(changed)
    return current


def _load(player_ids: Collection[str]) -> dict[str, Card | None]:
    rows = Profile.objects.filter(pk__in=player_ids).values_list("pk", "display_name", "avatar_url", "region")
    return {**dict.fromkeys(player_ids), **{player_id: Card(*fields) for player_id, *fields in rows}}


def _keep(found: Mapping[str, Card | None]) -> None:
    now = time.time()
    _copies.put_many({player: (now, msgspec.structs.astuple(card) if card else None) for player, card in found.items()})
