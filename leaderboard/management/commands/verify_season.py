from leaderboard.models import Verification
from leaderboard.verification import reconciliation
from leaderboard.verification.commands import CheckingCommand
from seasons.models import Season


class Command(CheckingCommand):
    help = "Check a season's index, standings and finals against its ledger. Exits 0 only if every check passes."

    def run_checks(self, season: Season) -> Verification:
        return reconciliation.check(season, "manual")
