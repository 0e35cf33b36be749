from argparse import ArgumentParser, ArgumentTypeError
from typing import Any
from urllib.parse import urlsplit

from django.core.management.base import CommandError
from django.db import DatabaseError

from leaderboard import distribution
from seasons import commands, lanes
from seasons.common import citus


def address(text: str) -> distribution.Address:
    try:
        found = urlsplit(f"//{text}")
        if found.hostname and found.netloc == text and not found.username:
            return found.hostname, found.port or 5432
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not HOST or HOST:PORT")


class Command(commands.RankbookCommand):
    help = "Spread the ledger, the standings and the finals' rows over a Citus cluster. It is safe to run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        place: dict[str, Any] = {"type": address, "metavar": "HOST:PORT"}
        parser.add_argument("--coordinator", help="the address at which the workers reach the coordinator", **place)
        parser.add_argument("--worker", action="append", default=[], help="a worker to add; can be repeated", **place)
        parser.add_argument(
            "--shards", type=int, choices=lanes.COUNTS[1:], default=16, help="the most workers it can use; default: 16"
        )

    def handle(
        self, *, coordinator: distribution.Address | None, worker: list[distribution.Address], shards: int, **_: Any
    ) -> None:
        try:
            distribution.add_nodes(coordinator, worker)
            moved = distribution.distribute(shards, actor=self.actor, say=self.stdout.write)
        except DatabaseError as error:
            raise CommandError(f"No table was moved. PostgreSQL said: {error}") from error
        self.stdout.write(f"The ledger {'is now' if moved else 'was already'} cut into {citus.shard_count()} shards.")
        for node in citus.nodes():
            self.stdout.write(str(node))
