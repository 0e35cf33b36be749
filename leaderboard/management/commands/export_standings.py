import sys
from argparse import ArgumentParser
from typing import Any

from leaderboard.finals import chunks, ranking, revisions
from seasons import commands
from seasons.models import State


class Command(commands.Command):
    help = "Write a season's standings to standard output as CSV: a final revision, or the live board."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("season")
        parser.add_argument("--revision", type=int, help="of the final; the newest by default")

    def handle(self, *args: Any, season: str, revision: int | None, **options: Any) -> None:
        found = self.season(season)
        if found.state == State.FINAL or revision is not None:
            parts = chunks.file(revisions.get(found, revision))
        else:
            parts = ranking.live_csv(found)
        # As bytes: a final's digest must not depend on the terminal's encoding or line ends.
        sys.stdout.buffer.writelines(parts)
