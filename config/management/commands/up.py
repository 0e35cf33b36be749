from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from config.local import up
from config.local.errors import CannotStart
from config.local.options import add_server_options


class Command(BaseCommand):
    help = (
        "Migrate, then run the web server, the workers and beat until stopped. Runs its own "
        "PostgreSQL unless DATABASE_URL is set, and its own Redis unless REDIS_URL is."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_server_options(parser)

    def handle(self, *, host: str, port: int, workers: int | None, **options: Any) -> None:
        try:
            up.run(host=host, port=port, workers=workers)
        except CannotStart as error:
            raise CommandError(error) from error
