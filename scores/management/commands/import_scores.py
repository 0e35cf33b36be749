from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from scores.imports import importer, terminal
from scores.imports.options import DATE_ORDERS, DECIMAL_MARKS, Options
from scores.imports.report import ImportReport, Progress
from seasons import commands


class ImportCommand(commands.RankbookCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("season", metavar="SEASON", help="the id of a season or a series")
        parser.add_argument("--dry-run", action="store_true", help="check everything and write nothing")
        parser.add_argument("--finished-at", metavar="TIME", help="the time of results that have none; by default, now")
        parser.add_argument("--timezone", metavar="ZONE", help="of times without an offset: UTC, Europe/Berlin, ...")
        parser.add_argument("--date-order", choices=DATE_ORDERS, help="how to read 01/02/2026")

    def run(self, job: Callable[[Progress], ImportReport]) -> None:
        report = terminal.run(job, lambda text: self.stderr.write(text, style_func=str))
        if not report.ok:
            raise CommandError(report.summary())
        self.stdout.write(report.summary())


class Command(ImportCommand):
    help = "Import results from a CSV or JSON Lines file. The whole file is checked first; a second run adds nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "file",
            metavar="FILE",
            type=Path,
            help="with player_id and score, and optionally event_id, match_id, finished_at, region, display_name",
        )
        parser.add_argument(
            "--decimal-mark", choices=DECIMAL_MARKS, help="with point, 1,200 is 1200; with comma, 1.200"
        )
        parser.add_argument("--delimiter", metavar="CHARACTER", help="if not a comma, semicolon, tab or |")
        parser.add_argument("--encoding", default=Options.encoding, help="if not UTF-8: cp1252, utf-16, ...")
        parser.add_argument("--match-id", metavar="NAME", help="the round or match of rows that name none")
        parser.add_argument(
            "--same-results", action="store_true", help="rows that look like imported results repeat them"
        )
        parser.add_argument(
            "--new-results", action="store_true", help="rows that look like imported results are new all the same"
        )

    def handle(self, *, season: str, file: Path, **flags: Any) -> None:
        options = Options(**{field.name: flags[field.name] for field in fields(Options)})
        self.run(lambda progress: importer.import_file(season, file, options, actor=self.actor, progress=progress))
