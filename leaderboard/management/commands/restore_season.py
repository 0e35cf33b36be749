from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from leaderboard.archives import restoring
from leaderboard.archives.commands import ArchiveCommand, summary


class Command(ArchiveCommand):
    help = "Bring an archived season's ledger back from its files. Safe to run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path, help="as archive_season wrote it")
        parser.add_argument("--dry-run", action="store_true", help="only check that the files are whole")

    def handle(self, *args: Any, folder: Path, dry_run: bool, **options: Any) -> None:
        if dry_run:
            self.say(f"{folder} holds all of {summary(restoring.check(folder))}.")
            return
        found, restored = restoring.restore(folder, actor=self.actor, say=self.say)
        self.say(f"Restored {summary(found)}." if restored else f"Season {found.season_id} is already restored.")
