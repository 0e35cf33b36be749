import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from scores.imports import importer, terminal
from scores.imports.options import DATE_ORDERS, DECIMAL_MARKS, UNITS, Options
from scores.imports.report import ImportReport, Progress
from seasons import commands


class ImportCommand(commands.RankbookCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("season", metavar="SEASON", help="the id of a season or a series")
        parser.add_argument("--dry-run", action="store_true", help="check everything and write nothing")
        parser.add_argument("--finished-at", metavar="TIME", help="the time of results that have none; by default, now")
        parser.add_argument("--timezone", metavar="ZONE", help="of times without an offset: UTC, Europe/Berlin, ...")
        parser.add_argument("--date-order", choices=DATE_ORDERS, help="how to read 01/02/2026")
        parser.add_argument("--board", metavar="ID", help="the board of every result; by default, main")

    def run(self, job: Callable[[Progress], ImportReport], command: str = "") -> None:
        """`command` is this one without its flags."""
        report = terminal.run(job, lambda text: self.stderr.write(text, style_func=str))
        if report.suggestion:
            guess = f"This is a guess. Check it before you run it:\n  {command} {report.suggestion.flags()}"
            self.stderr.write(guess, style_func=str)
        if not report.ok:
            raise CommandError(report.summary())
        self.stdout.write(report.summary())


class Command(ImportCommand):
    help = "Import results from CSV, JSON Lines or a workbook. All is checked first; a second run adds nothing."

    def create_parser(self, *args: Any, **kwargs: Any) -> CommandParser:
        """argparse would take the `-=skip` of `--score-word -=skip` for a flag, so the two are joined."""
        parser = super().create_parser(*args, **kwargs)
        parse = parser.parse_known_args

        def parse_joined(args: Sequence[str] | None = None, namespace: Any = None) -> Any:
            rest = iter(sys.argv[1:] if args is None else args)
            return parse([f"{arg}={next(rest, '')}" if arg == "--score-word" else arg for arg in rest], namespace)

        parser.parse_known_args = parse_joined  # type: ignore[method-assign, assignment]
        return parser

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", metavar="FILE", type=Path, help="CSV, JSON Lines, .xlsx, .xls or .ods")
        parser.add_argument("--sheet", metavar="NAME", help="of a workbook in which several hold data")
        parser.add_argument(
            "--column",
            metavar="FIELD=HEADER",
            action="append",
            default=[],
            help="the column of player_id, score, finished_at, match_id, event_id, region, display_name, board_id, "
            "tiebreakers.NAME or metadata.KEY; with no HEADER, the field is left out",
        )
        parser.add_argument("--score-columns", metavar="R1,R2", help="a result from each; its header is the match_id")
        parser.add_argument("--board-columns", metavar="A,B", help="a result from each; its header is the board")
        parser.add_argument(
            "--score-word", metavar="WORD=SCORE", action="append", default=[], help="as in E=0, DNF=skip or =skip"
        )
        parser.add_argument("--units", choices=UNITS, help="with 2 decimals, 12 is 12.00 (whole) or 0.12 (stored)")
        parser.add_argument("--scale", metavar="N", type=int, help="multiply by N: with 100, 12.34 is 1234")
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
        self.run(
            lambda progress: importer.import_file(season, file, options, actor=self.actor, progress=progress),
            shlex.join(["rankbook", "import_scores", season, str(file)]),
        )
