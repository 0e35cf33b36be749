from argparse import ArgumentParser
from typing import Any

from config.access import keys
from config.access.models import SCOPES
from seasons import commands


class Command(commands.RankbookCommand):
    help = "Make an API key and print it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--scope", action="append", choices=SCOPES, required=True, help="may be repeated")

    def handle(self, *args: Any, name: str, scope: list[str], **options: Any) -> None:
        self.stdout.write(keys.create(name, scope, actor=self.actor)[1])
