from django.core.management.base import CommandError

from leaderboard.models import Verification
from leaderboard.verification import rebuild
from leaderboard.verification.commands import CheckingCommand
from seasons.models import Season

WAIT_SECONDS = 60


class Command(CheckingCommand):
    help = "Build a season's index anew, mending its standings first if need be. Exits 0 only if every check passes."

    def run_checks(self, season: Season) -> Verification:
        result = rebuild.rebuild(season, actor=self.actor, wait=WAIT_SECONDS)
        if result is None:
            raise CommandError("Another rebuild, or the season's close, is still running. Try again when it is done.")
        return result
