"""Brings an archived ledger back. It accepts only the exact files that the season was last archived to."""

from collections.abc import Callable
from pathlib import Path

import msgspec
from django.db import transaction

from leaderboard.archives import archive_lock, files, manifest, tables
from leaderboard.archives.manifest import ArchiveManifest, BadArchive
from leaderboard.models import Archive
from scores.corrections import redaction
from scores.ledger import partitions
from seasons import lifecycle
from seasons.models import Season


def check(folder: Path) -> ArchiveManifest:
    """Raise BadArchive unless the folder holds an intact copy of its season's last archive. This changes nothing."""
    found = manifest.read(folder)
    _check_is_last_archive(_season_of(found, folder), found, folder)
    files.read_back(folder, found)
    return found


def restore(folder: Path, *, actor: str, say: Callable[[str], object]) -> tuple[ArchiveManifest, bool]:
    """Load the ledger in one transaction. Give the manifest, and whether there was anything to do."""
    with archive_lock.alone(say):
        say("Checking the files.")
        found = check(folder)
        season = _season_of(found, folder)
        if not season.archived_at:
            return found, False
        say("Loading the ledger.")
        tables.remove(season)  # A stopped archive or restore may have left tables behind.
        partitions.create(season.pk)
        with transaction.atomic():
            for part, table in ((found.entries, tables.ENTRIES), (found.standings, tables.STANDINGS)):
                tables.copy_in(season, table, part.columns, files.read(folder, part))
            lifecycle.mark_archived(season, at=None, actor=actor)
            # The season is locked now, so an erasure has either been stored, or will find the ledger.
            redaction.of_restored_ledger(season)
        return found, True


def _season_of(found: ArchiveManifest, folder: Path) -> Season:
    # The id is compared in Python, as a damaged manifest can hold text that PostgreSQL refuses.
    archived = dict(Archive.objects.values_list("season__uid", "season"))
    if found.season_uid not in archived:
        raise BadArchive(
            f"{folder} holds a season {found.season_id!r} that this database never archived. "
            "An archive goes back only to the database that it came from, or to a later backup of it."
        )
    return Season.objects.get(pk=archived[found.season_uid])


def _check_is_last_archive(season: Season, found: ArchiveManifest, folder: Path) -> None:
    recorded = msgspec.convert(season.archive.manifest, ArchiveManifest)
    if found.revision != recorded.revision:
        raise BadArchive(
            f"{folder} holds {season} at revision {found.revision}, but it was last archived at revision "
            f"{recorded.revision}, to {season.archive.folder}. Use that archive."
        )
    if found != recorded:
        raise BadArchive(f"{folder / manifest.NAME} is not as it was written when {season} was archived.")
