from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from config.demo import launch
from config.local.errors import CannotStart
from config.local.options import add_server_options


class Command(BaseCommand):
    help = (
        "Run Rankbook with sample seasons and simulated matches. It always runs its own PostgreSQL and Redis, and "
        "refuses a RANKBOOK_HOME that holds a real installation."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_server_options(parser)
        parser.add_argument("--players", type=int, help=f"default: {launch.PLAYERS:,}, or as many as it has already")

    def handle(self, *, host: str, port: int, workers: int | None, players: int | None, **options: Any) -> None:
        try:
            launch.run(host=host, port=port, workers=workers, players=players)
        except CannotStart as error:
            raise CommandError(error) from error
