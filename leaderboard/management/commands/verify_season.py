from leaderboard import auditing
from leaderboard.checking_commands import CheckingCommand
from leaderboard.models import Verification
from seasons.models import Season


class Command(CheckingCommand):
    help = "Check a season's index, standings and finals against its ledger. Exits 0 only if every check passes."

    def run_checks(self, season: Season) -> Verification:
        return auditing.check(season, "manual")
