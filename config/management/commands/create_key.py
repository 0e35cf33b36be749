from argparse import ArgumentParser, ArgumentTypeError
from datetime import UTC, datetime
from typing import Any

from config.access import keys
from config.access.models import SCOPES
from seasons import commands


def _time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError("give a day such as 2027-06-30, or a time such as 2027-06-30T18:00:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class Command(commands.RankbookCommand):
    help = "Make an API key and print it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--scope", action="append", choices=SCOPES, required=True, help="may be repeated")
        parser.add_argument(
            "--season",
            action="append",
            metavar="ID",
            help="reach only this season, this series, or a prefix such as 'kart-*'; may be repeated",
        )
        parser.add_argument(
            "--expires", type=_time, metavar="TIME", help="when it stops working, in UTC unless it has an offset"
        )

    def handle(self, *args: Any, name: str, scope: list[str], **options: Any) -> None:
        limits = {"seasons": options.get("season"), "expires": options.get("expires")}
        self.stdout.write(keys.create(name, scope, actor=self.actor, **limits)[1])
