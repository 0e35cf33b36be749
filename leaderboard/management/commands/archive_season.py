from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from leaderboard.archives import archiving
from leaderboard.archives.commands import ArchiveCommand, summary


class Command(ArchiveCommand):
    help = "Move a final season's ledger to checked files. Its finals stay readable. Safe to run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("season")
        parser.add_argument("folder", metavar="DIR", type=Path, help="one for each season; made if need be")

    def handle(self, *args: Any, season: str, folder: Path, **options: Any) -> None:
        written = archiving.archive(self.season(season), folder, actor=self.actor, now=timezone.now(), say=self.say)
        self.say(f"Archived {summary(written)} to {folder}. These files are now the only copy of its ledger.")
