from argparse import ArgumentParser
from typing import Any

from leaderboard import sorted_set_import
from scores.imports.options import Options
from scores.management.commands.import_scores import ImportCommand


class Command(ImportCommand):
    help = "Import a Redis sorted set, one result for each member. All is checked first; a second run adds nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("url", metavar="REDIS_URL", help="redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], or rediss://")
        parser.add_argument("key", metavar="KEY", help="the sorted set, which is only read")
        parser.add_argument("--scale", metavar="N", type=int, default=1, help="multiply by N: with 100, 12.34 is 1234")

    def handle(self, *, season: str, url: str, key: str, scale: int, **flags: Any) -> None:
        names = ("dry_run", "finished_at", "timezone", "date_order", "board")
        options = Options(**{name: flags[name] for name in names})
        self.run(
            lambda progress: sorted_set_import.import_sorted_set(
                season, url, key, options, scale=scale, actor=self.actor, progress=progress
            )
        )
