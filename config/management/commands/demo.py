from argparse import ArgumentParser
from typing import Any

from config.demo import launch
from config.local.options import ServerCommand


class Command(ServerCommand):
    help = (
        "Run Rankbook with sample seasons and simulated matches. It always runs its own PostgreSQL and Redis, and "
        "refuses a RANKBOOK_HOME that holds a real installation."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--players", type=int, help=f"default: {launch.PLAYERS:,}, or as many as it has already")

    def handle(self, *, host: str, port: int, workers: int | None, players: int | None, **options: Any) -> None:
        launch.run(host=host, port=port, workers=workers, players=players)
