"""Publishes the next small version of many seasons at once. Each step takes one round trip for all of them.

The steps and checks are those of publisher.py, but only for its usual case. A season that needs anything else is left
to that module. So are all of them if a step fails, which is safe because every step can be repeated.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.db import InterfaceError

from leaderboard import index_connections
from leaderboard.index import builder, pointer, writer
from leaderboard.index.errors import Unreachable
from leaderboard.index.manifest import Manifest
from leaderboard.jobs import leases
from leaderboard.models import Publication
from leaderboard.publishing import apply_epoch, current_version, publisher
from leaderboard.publishing.current_version import Flip
from scores.ledger import epoch_reader
from seasons import epochs
from seasons.models import PendingEpoch, Season

log = logging.getLogger(__name__)


@dataclass
class _Draft:
    """One season's next version."""

    season: Season
    row: Publication
    base: Manifest
    sealed_at: float = 0

    @property
    def version(self) -> int:
        return self.base.version + 1


def publish(season_ids: Sequence[int]) -> set[int]:
    """Gives the ids of the seasons that it has left. One whose lease another worker holds is not among them."""
    names = {f"publish:{season_id}": season_id for season_id in season_ids}
    with leases.those_free(list(names)) as held:
        own = {names[name] for name in held}
        try:
            return own - _publish(own)
        except (InterfaceError, Unreachable):
            raise
        except Exception as error:
            log.warning("%d seasons are published one by one, after %r", len(own), error)
            return own


def _publish(season_ids: set[int]) -> set[int]:
    """Gives the ids of the seasons that need nothing more."""
    # Seating may wait for a lock, so a league would hold up the others.
    usual = Season.objects.filter(pk__in=season_ids, high_water=None, league__isnull=True, publication__lost=False)
    if not (seasons := list(usual.select_related("publication"))):
        return set()
    drafts = _sound(seasons)
    pending = PendingEpoch.objects.filter(season__in=season_ids, written_at__isnull=False)
    written = set(pending.values_list("season", "epoch"))
    idle = {draft.season.pk for draft in drafts if (draft.season.pk, draft.version) not in written}
    sealed = _seal([draft for draft in drafts if draft.season.pk not in idle])
    return idle | current_version.flip_all(_apply(sealed))


def _sound(seasons: list[Season]) -> list[_Draft]:
    """The seasons whose sealed epochs are all published, whose pointer agrees, and whose index nobody doubts."""
    store = index_connections.for_writes()
    pointers = pointer.read_with_check_requests(store, [season.uid for season in seasons])
    sound = []
    for season, (seen, check_requested) in zip(seasons, pointers, strict=True):
        row = season.publication
        in_step = seen and (seen.sequence, seen.digest) == (row.sequence, row.digest)
        if in_step and not check_requested and row.version == season.sealed_epoch:
            sound.append((season, row))
    bases = pointer.load_manifests(store, [(season.uid, row.digest) for season, row in sound])
    return [_Draft(season, row, base) for (season, row), base in zip(sound, bases, strict=True)]


def _seal(drafts: list[_Draft]) -> list[_Draft]:
    times = epochs.seal_unlocked([draft.season for draft in drafts])
    sealed = [draft for draft in drafts if draft.season.pk in times]
    changing = [draft.season.pk for draft in sealed if apply_epoch.rules_may_change(draft.season, draft.base)]
    read_again = Season.objects.in_bulk(changing)
    for draft in sealed:
        draft.season = read_again.get(draft.season.pk, draft.season)
        draft.sealed_at = times[draft.season.pk].timestamp()
    return sealed


def _apply(drafts: list[_Draft]) -> list[Flip]:
    """The verified manifests of those versions that are small."""
    store = index_connections.for_writes()
    below = min(publisher.SMALL_ENTRIES, 2 * settings.RANKBOOK_PART_ENTRIES, settings.RANKBOOK_REBUILD_ENTRIES)
    changes = epoch_reader.small_net_changes([(draft.season, draft.version) for draft in drafts], below=below)
    applied, completed = [], []
    with store.together() as outbox:
        for draft in (draft for draft in drafts if draft.season.pk in changes):
            base = draft.base.ranked_by(draft.season.board_rules)
            new_boards = epoch_reader.boards_begun(draft.season, draft.version, draft.version)
            applied.append((draft, base, writer.apply(outbox, base, changes[draft.season.pk], new_boards)))
    with store.together() as outbox:
        for draft, base, tally in applied:
            keep_from = base.oldest_readable(time.time())
            completed.append(writer.complete(outbox, base, tally, sealed_at=draft.sealed_at, keep_from=keep_from))
    return [
        Flip(draft.row, draft.base, builder.split_large(store, new, tally, settings.RANKBOOK_BUCKET_LIMIT))
        for (draft, _, tally), new in zip(applied, completed, strict=True)
    ]
