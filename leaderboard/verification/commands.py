"""The base of commands that end in a list of checks."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from leaderboard.index.errors import IndexFailure
from leaderboard.models import Verification
from seasons import commands
from seasons.models import Season


class CheckingCommand(commands.RankbookCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("season")

    def run_checks(self, season: Season) -> Verification:
        raise NotImplementedError

    def handle(self, *args: Any, season: str, **options: Any) -> None:
        try:
            result = self.run_checks(self.season(season))
        except IndexFailure as error:
            raise CommandError(f"The index failed: {error}") from error
        for check in result.checks:
            self.stdout.write(f"{'ok' if check['passed'] else 'FAILED':6} {check['name']}: {check['detail']}")
        if not result.passed:
            raise CommandError(f"Version {result.version} of {result.season} failed its checks.")
        self.stdout.write(f"Version {result.version} of {result.season} passed every check.")
