import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.core.management.base import CommandError

from leaderboard.finals import chunks, ranking, revisions
from seasons import commands
from seasons.models import State


class Command(commands.RankbookCommand):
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
        try:
            _write(parts)
        except OSError as error:
            with suppress(OSError):  # Left open, it would fail once more at exit.
                sys.stdout.close()
            if isinstance(error, BrokenPipeError):  # As after `| head`: the reader has all that it wants.
                sys.exit(1)
            raise CommandError(f"The standings were not written whole: {error.strerror}.") from error


def _write(parts: Iterable[bytes]) -> None:
    """As bytes: a final's digest must not depend on the terminal's encoding or line ends."""
    for part in parts:
        rest = memoryview(part)
        while rest:  # Under PYTHONUNBUFFERED a write may take only some, and say nothing.
            rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()
