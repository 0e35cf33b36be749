"""What the two archive commands share."""

from typing import Any

from django.core.management.base import CommandError

from leaderboard.archives.manifest import ArchiveManifest
from seasons import commands


class ArchiveCommand(commands.RankbookCommand):
    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except OSError as error:
            raise CommandError(f"{error.filename or options['folder']}: {error.strerror or error}.") from error

    def say(self, step: str) -> None:
        self.stdout.write(step)
        self.stdout.flush()


def summary(manifest: ArchiveManifest) -> str:
    entries, standings = manifest.entries.content.rows, manifest.standings.content.rows
    return f"{manifest.season_id} (revision {manifest.revision}, entries: {entries:,}, standings: {standings:,})"
