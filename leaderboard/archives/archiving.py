"""Moves a final season's ledger to files: write, read back, mark the season archived, and only then drop."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import msgspec
from django.db import transaction

from leaderboard.archives import archive_lock, files, manifest, restoring, tables
from leaderboard.archives.manifest import ArchiveManifest, BadArchive, Part
from leaderboard.finals import kept_metadata, revisions
from leaderboard.models import Archive, Final
from scores.ledger import epoch_reader, partitions, standing_metadata
from seasons import lifecycle, locks
from seasons.models import Season, State


def archive(
    season: Season, folder: Path, *, actor: str, now: datetime, say: Callable[[str], object]
) -> ArchiveManifest:
    """After any failure, a second call finishes the job."""
    with archive_lock.alone(say):
        season = Season.objects.get(pk=season.pk)
        if season.archived_at:
            say("It is already archived. Reading the files back.")
            written = _check_existing_archive(season, folder)
        else:
            final = _up_to_date_final(season)
            _check_folder_can_be_used(folder, season)
            say("Writing the ledger.")
            written = _write(season, final, folder)
            say("Reading the files back.")
            _verify_files(season, folder, written)
            kept_metadata.copy_from_ledger(season)
            _mark_archived(season, folder, written, actor, now)
        kept_metadata.erase_again(season)
        say("Dropping the tables, once the queries that are running have ended.")
        tables.remove(season)
        return written


def _up_to_date_final(season: Season) -> Final:
    if season.state != State.FINAL:
        raise BadArchive(f"Season {season} is {season.state}. Only a final season can be archived.")
    final = revisions.get(season, None)
    if epoch_reader.newest_epoch(season) > final.version:
        raise BadArchive(f"Season {season} has a correction that no revision shows yet. Run this again after that.")
    return final


def _check_folder_can_be_used(folder: Path, season: Season) -> None:
    """An archive may be the only copy of a ledger, so one is replaced only by a ledger that holds all of it."""
    if folder.exists() and not folder.is_dir():
        raise BadArchive(f"{folder} is a file. Name a folder.")
    if (folder / manifest.NAME).exists():
        try:
            found = manifest.read(folder)
        except BadArchive as refusal:
            raise BadArchive(f"{refusal.detail} It was left alone: name another folder.") from None
        if found.season_uid != season.uid:
            raise BadArchive(f"{folder} holds the archive of another season, {found.season_id}. Name a new folder.")
        if not season.finals.filter(version=found.leaderboard_version, sha256=found.final_sha256).exists():
            raise BadArchive(f"{folder} holds a revision of {season} that this database lacks. Name a new folder.")


def _write(season: Season, final: Final, folder: Path) -> ArchiveManifest:
    def export(name: str, table: tables.Table) -> Part:
        file, names = f"{season.slug}.{name}.copy.gz", tables.columns(table, plain=season.is_plain)
        with tables.copy_out(season, table, names) as blocks:
            return Part(file, names, files.write(folder / file, blocks))

    partitions.create(season.pk)  # A season that nobody played has none yet.
    files.make_folder(folder)
    written = ArchiveManifest(
        format=manifest.FORMAT if season.is_plain else manifest.BOARDS_FORMAT,
        season_id=season.slug,
        season_uid=season.uid,
        order=season.order,
        policy=season.policy,
        ties=season.ties,
        revision=final.revision,
        leaderboard_version=final.version,
        final_sha256=final.sha256,
        entries=export("entries", tables.ENTRIES),
        standings=export("standings", tables.STANDINGS),
    )
    with files.durably(folder / manifest.NAME) as file:
        file.write(manifest.encode(written))
    return written


def _verify_files(season: Season, folder: Path, written: ArchiveManifest) -> None:
    if manifest.read(folder) != written:
        raise BadArchive(f"{folder / manifest.NAME} did not read back as it was written.")
    files.read_back(folder, written)
    for part, table in ((written.entries, tables.ENTRIES), (written.standings, tables.STANDINGS)):
        if part.content.rows != (rows := tables.count(season, table)):
            _check_no_new_correction(season, written)
            raise BadArchive(f"{folder / part.file} has {part.content.rows:,} rows, and the table {rows:,}.")


def _check_no_new_correction(season: Season, written: ArchiveManifest) -> None:
    newest = max(epoch_reader.newest_epoch(season), revisions.get(season, None).version)
    if newest > written.leaderboard_version:
        raise BadArchive(f"Season {season} was corrected meanwhile, so nothing was dropped. Run this again.")


@transaction.atomic
def _mark_archived(season: Season, folder: Path, written: ArchiveManifest, actor: str, now: datetime) -> None:
    # Under this lock a correction has either committed, and stops the archive, or will be told season_archived.
    copied, season = standing_metadata.shown_on(season), locks.for_changing(season)
    if standing_metadata.shown_on(season) != copied:
        raise BadArchive(f"The boards of {season} were edited meanwhile, so nothing was dropped. Run this again.")
    _check_no_new_correction(season, written)
    record = {"folder": str(folder.resolve()), "manifest": msgspec.to_builtins(written), "created_at": now}
    Archive.objects.update_or_create(season=season, defaults=record)
    lifecycle.mark_archived(season, at=now, actor=actor)


def _check_existing_archive(season: Season, folder: Path) -> ArchiveManifest:
    if not (folder / manifest.NAME).is_file() or manifest.read(folder).season_uid != season.uid:
        raise BadArchive(f"Season {season} is already archived, in {season.archive.folder}.")
    return restoring.check(folder)
